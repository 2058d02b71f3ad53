package partition

import (
	"cmp"
	"math"
	"slices"
	"time"
)

// Every unit knows the commit since which it has been in the table, and every former one the commit until which it was.
// So the units that a day had before any commit can be looked up, and undoing is going back to those.

// Career says when a unit came about, by the numbers of commits. Zero is a commit from before the table kept a history.
type Career struct {
	// Loaded is when its text arrived, Made when its rows were last read or reshaped, and Since when they last came into the table.
	Loaded int64 `json:"loaded,omitempty"`
	Made   int64 `json:"made,omitempty"`
	Since  int64 `json:"since,omitempty"`
	// Ordinal tells it from the others of its day that were made at the same time.
	Ordinal int32 `json:"ordinal,omitempty"`
	// Chosen is set once an undo has brought its text back. From then on it does not leave with its file.
	Chosen bool `json:"chosen,omitempty"`
}

// Identity is equal for the same rows, whatever their file is called, and however often they have left and come back.
type Identity struct {
	Day     Day
	Made    int64
	Ordinal int32
}

// Identity returns that of the unit's rows.
func (u *Unit) Identity() Identity {
	return Identity{Day: u.Day, Made: u.Career.Made, Ordinal: u.Career.Ordinal}
}

// WasRestored reports whether an undo has brought the unit back.
func (u *Unit) WasRestored() bool { return u.Career.Since != u.Career.Made }

// Former is a unit that has left the table.
type Former struct {
	Unit  Unit
	Until int64
	// Rewritten is set if its text stayed, and only an edit or a new type gave it other rows.
	Rewritten bool
	// PastKeep is set if its day was older than keep when it left.
	PastKeep bool
	// Kept is where its rows are. It is zero if there are none, or if they are no longer kept.
	Kept Place
}

// Place is where some rows start.
type Place struct {
	File   string `json:"file"`
	Size   int64  `json:"size"`
	Hash   string `json:"hash"`
	Offset int64  `json:"offset"`
}

// Run is the run that made a commit.
type Run struct {
	Time    time.Time
	Request string
	Command Command
	// BackTo, for an undo, is the commit whose earlier state it restored.
	BackTo int64
}

// Block keeps one text from loading for one day and part.
type Block struct {
	Day  Day
	Part string
	Name string
	// Hash is of the text, in Encoding. A file that cannot be read has none, and is blocked by its name and Fingerprint.
	Hash        string
	Encoding    string
	Fingerprint string
	// Lookups, if set, makes the block one of that content of the lookup files, and not of a text.
	Lookups string
	// By is the commit that set it.
	By int64
}

// History is one day's units, now and before.
type History struct {
	Units   []Unit
	Formers []Former
	Runs    map[int64]Run
}

// History returns that of a day which is not sealed.
func (s *State) History(day Day) History {
	h := History{Formers: onDay(s.Formers, day, func(f *Former) Day { return f.Unit.Day }), Runs: s.Runs}
	for i := range s.Files {
		if f := &s.Files[i]; f.FirstDay() <= day && day <= f.LastDay() {
			h.Units = onDay(f.Units, day, func(u *Unit) Day { return u.Day })
		}
	}
	return h
}

// onDay returns the part of a list in day order that is about one day.
func onDay[T any](list []T, day Day, dayOf func(*T) Day) []T {
	start, _ := slices.BinarySearchFunc(list, day, func(item T, day Day) int { return cmp.Compare(dayOf(&item), day) })
	end := start
	for end < len(list) && dayOf(&list[end]) == day {
		end++
	}
	return list[start:end:end]
}

// changes returns the commits that gave the day other deliveries, in order. Those that only rewrote its rows are not among them.
func (h *History) changes() []int64 {
	var commits []int64
	rewrote := map[int64]bool{}
	for i := range h.Formers {
		if f := &h.Formers[i]; f.Rewritten {
			rewrote[f.Until] = true
		} else {
			commits = append(commits, f.Until)
		}
	}
	arrive := func(u *Unit) {
		if since := u.Career.Since; since == u.Career.Loaded || u.WasRestored() && !rewrote[since] {
			commits = append(commits, since)
		}
	}
	for i := range h.Units {
		arrive(&h.Units[i])
	}
	for i := range h.Formers {
		arrive(&h.Formers[i].Unit)
	}
	slices.Sort(commits)
	return slices.Compact(commits)
}

// LastChange returns the last commit that gave the day other deliveries, or 0.
func (h *History) LastChange() int64 {
	return slices.Max(append(h.changes(), 0))
}

// LastStanding is like LastChange, but passes over undos and what they took back.
func (h *History) LastStanding() int64 {
	before := int64(math.MaxInt64)
	for _, commit := range slices.Backward(h.changes()) {
		switch backTo := h.Runs[commit].BackTo; {
		case commit >= before:
		case backTo != 0:
			before = backTo
		default:
			return commit
		}
	}
	return 0
}

// Reversal is what it takes to give a day the rows that it had before some commit.
type Reversal struct {
	// Stay and Leave divide the day's present units, and Return has those that come back.
	Stay, Leave []Unit
	Return      []Former
}

// Before returns the way back to just before a commit.
func (h *History) Before(commit int64) Reversal {
	wanted := map[Identity]bool{}
	var formers []Former
	for _, f := range h.Formers {
		if f.Unit.Career.Since < commit && commit <= f.Until {
			wanted[f.Unit.Identity()] = true
			formers = append(formers, f)
		}
	}
	var r Reversal
	for _, u := range h.Units {
		if u.Career.Since < commit || wanted[u.Identity()] {
			r.Stay = append(r.Stay, u)
			delete(wanted, u.Identity())
		} else {
			r.Leave = append(r.Leave, u)
		}
	}
	r.Return = slices.DeleteFunc(formers, func(f Former) bool { return !wanted[f.Unit.Identity()] })
	return r
}

// DeliveriesBefore is like Before, but leaves a unit as it is if later edits have only given its text other rows.
func (h *History) DeliveriesBefore(commit int64) Reversal {
	type text struct{ part, hash string }
	exact := h.Before(commit)
	present := map[text]bool{}
	for i := range exact.Leave {
		present[text{exact.Leave[i].Part, exact.Leave[i].Hash}] = true
	}
	r := Reversal{Stay: exact.Stay}
	stays := map[text]bool{}
	for _, f := range exact.Return {
		if key := (text{f.Unit.Part, f.Unit.Hash}); f.Rewritten && present[key] {
			stays[key] = true
		} else {
			r.Return = append(r.Return, f)
		}
	}
	for _, u := range exact.Leave {
		if stays[text{u.Part, u.Hash}] {
			r.Stay = append(r.Stay, u)
		} else {
			r.Leave = append(r.Leave, u)
		}
	}
	return r
}
