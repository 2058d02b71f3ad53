package partition

import (
	"cmp"
	"slices"
)

// Unit is a delivery whose rows are in the table: the one winner of a day and part.
type Unit struct {
	Delivery
	Content
	Rows int64 `json:"rows"`
	// Origin is the name at load, if the delivery has been renamed since.
	Origin string `json:"origin,omitempty"`
	// Visited has a line for each other folder in which the unit, or one that it replaced, has been seen.
	Visited string `json:"visited,omitempty"`
	// Replaces, on a day's first unit, has the hashes of deliveries that divided the day another way, so that they never come back.
	Replaces string `json:"replaces,omitempty"`
	// Recipe identifies the definition that the rows were read by, and Lookups the reference data joined to them.
	Recipe  string `json:"recipe,omitempty"`
	Lookups string `json:"lookups,omitempty"`
	// Quarantine names where the rows that were set aside are stored, and Quarantined counts them.
	Quarantine  string `json:"quarantine,omitempty"`
	Quarantined int    `json:"quarantined,omitempty"`
	Career      Career `json:"career,omitzero"`

	// Filtered is set if the delivery had rows, and where has left out all of them.
	Filtered bool `json:"filtered,omitempty"`
	// Redated is set while the rows carry another day than the name now gives,
	// and Misnamed while they carry another name than LoadedAs. Neither is ever committed.
	Redated  bool `json:"redated,omitempty"`
	Misnamed bool `json:"misnamed,omitempty"`
}

// LoadedAs returns the name that the unit's rows carry.
func (u *Unit) LoadedAs() string {
	if u.Origin != "" {
		return u.Origin
	}
	return u.Name
}

// HadRows reports whether the delivery had rows, even if none of them is stored.
func (u *Unit) HadRows() bool { return u.Rows > 0 || u.Filtered }

// Weight estimates the work that the unit takes, in bytes of text.
func (u *Unit) Weight() int64 { return max(u.Size, u.Bytes) }

// File is a stored run of whole days within one partition.
type File struct {
	ID        string    `json:"id"`
	Partition Partition `json:"partition"`
	Size      int64     `json:"size"`
	Hash      string    `json:"hash"`
	Units     []Unit    `json:"units"`
}

// Rows counts the file's rows.
func (f *File) Rows() (rows int64) {
	for i := range f.Units {
		rows += f.Units[i].Rows
	}
	return rows
}

// FirstDay returns the day of the file's first unit.
func (f *File) FirstDay() Day { return f.Units[0].Day }

// LastDay returns the day of the file's last unit.
func (f *File) LastDay() Day { return f.Units[len(f.Units)-1].Day }

// Outline is what is known of a file without its units.
type Outline struct {
	ID        string
	Partition Partition
	Size      int64
	Hash      string
	Rows      int64
	// Days has the runs of days that it has units for, in order.
	Days []Range
}

// Outline sums the file up.
func (f *File) Outline() Outline {
	o := Outline{ID: f.ID, Partition: f.Partition, Size: f.Size, Hash: f.Hash, Rows: f.Rows()}
	for i := range f.Units {
		day := f.Units[i].Day
		if n := len(o.Days); n > 0 && day <= o.Days[n-1].End {
			o.Days[n-1].End = day + 1
		} else {
			o.Days = append(o.Days, Range{Start: day, End: day + 1})
		}
	}
	return o
}

// FirstDay returns the day of the file's first unit.
func (o *Outline) FirstDay() Day { return o.Days[0].Start }

// LastDay returns the day of the file's last unit.
func (o *Outline) LastDay() Day { return o.Days[len(o.Days)-1].End - 1 }

// Leftover is a file that lost to another and was still in the source at the last run.
// Remembering it keeps it from winning, or from loading as a part, once it is tidied into another folder.
type Leftover struct {
	Day         Day
	Fingerprint string
	Size        int64
	// Hash is empty if the file has never been read.
	Hash     string
	Encoding string
	Home     string
	// Overwritten is set if another text of the same version has replaced this one.
	Overwritten bool
}

// Remembered is the finding about a delivery that did not load.
type Remembered struct {
	Day     Day
	Finding Finding
}

// State is what the planner knows of a stored table. The zero value is a table that does not exist yet.
//
// A run looks only at the days where something may have changed. Of the others it knows just Sealed.
type State struct {
	// AsOf is the today of the last refresh, and Keep its keep.
	AsOf *Day
	Keep Periods
	// Promises are the earlier policies that some days were loaded under.
	Promises []Promise
	// Open lists days that had a change waiting while they were open. They stay open until it lands.
	Open []Day
	// Purged is as the last refresh of a database found it: see [Inquiry].
	Purged Ranges

	// Files and Sealed are in day order. No day lies between two days of a file that is in another.
	Files  []File
	Sealed []Outline

	// Findings spares deliveries that did not load from being read on every run. It is by [Delivery.FindingKey].
	Findings map[string]Remembered
	// Leftovers is by name.
	Leftovers map[string]Leftover
	// Formers and Blocks are in day order, and Runs has the commits that they and the units name.
	Formers []Former
	Blocks  []Block
	Runs    map[int64]Run
}

// Sort puts the files, former units and blocks in day order, and leaves those of one day as they are.
func (s *State) Sort() {
	slices.SortFunc(s.Files, func(a, b File) int { return cmp.Compare(a.FirstDay(), b.FirstDay()) })
	slices.SortStableFunc(s.Formers, func(a, b Former) int { return cmp.Compare(a.Unit.Day, b.Unit.Day) })
	slices.SortStableFunc(s.Blocks, func(a, b Block) int { return cmp.Compare(a.Day, b.Day) })
}

// Outlines returns all the table's files, in day order.
func (s *State) Outlines() []Outline {
	outlines := slices.Clone(s.Sealed)
	for i := range s.Files {
		outlines = append(outlines, s.Files[i].Outline())
	}
	slices.SortFunc(outlines, func(a, b Outline) int { return cmp.Compare(a.FirstDay(), b.FirstDay()) })
	return outlines
}

// IsEmpty reports whether the table has no files.
func (s *State) IsEmpty() bool { return len(s.Files)+len(s.Sealed) == 0 }

// Rows counts the table's rows.
func (s *State) Rows() (rows int64) {
	for i := range s.Files {
		rows += s.Files[i].Rows()
	}
	for i := range s.Sealed {
		rows += s.Sealed[i].Rows
	}
	return rows
}

// Days returns every loaded day once, in order.
func (s *State) Days() (days []Day) {
	for i := range s.Sealed {
		for _, run := range s.Sealed[i].Days {
			for day := run.Start; day < run.End; day++ {
				days = append(days, day)
			}
		}
	}
	for u := range s.Units {
		if len(days) == 0 || days[len(days)-1] != u.Day {
			days = append(days, u.Day)
		}
	}
	slices.Sort(days)
	return slices.Compact(days)
}

// Units yields every unit of Files, in day order.
func (s *State) Units(yield func(*Unit) bool) {
	for i := range s.Files {
		for j := range s.Files[i].Units {
			if !yield(&s.Files[i].Units[j]) {
				return
			}
		}
	}
}
