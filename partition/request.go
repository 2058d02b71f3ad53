package partition

import "slices"

// Request is everything besides the two states that a plan depends on.
type Request struct {
	Policy Policy
	// Previous is the policy of the last refresh.
	Previous Policy
	Today    Day // --as-of, or else Clock
	Clock    Day // the real today

	Detect           Detection
	ApplyCorrections bool // take changes to archived days instead of holding them
	MirrorDeletes    bool // in open days, rows leave with their delivery
	Latest           bool // the table is only the newest day
	AllowDrop        bool // release rows that have no source left

	// MaxShrink is the percentage of its rows that a unit may lose to a correction unasked.
	MaxShrink float64
	Repeats   Repeats

	// Rebuild limits the plan to the named days and reloads them. The window stays where it is.
	Rebuild *Selection
	// Only, if set, hides the deliveries of all other days.
	Only *Range

	// SealedOffer has the days that have deliveries which the planner is not given, since they are as they were.
	// Days that have only guests are left out, and HasSealedGuests says whether there are any.
	SealedOffer     []Day
	HasSealedGuests bool
	Unlisted        []Unlisted
	// Inquiry is set if the source is a database.
	Inquiry *Inquiry
	// Vet returns what is known of a guest's columns. It must be pure.
	Vet func(*Delivery) Vetting
	// Oversight is nil if no file has been overlooked.
	Oversight func(name string) Oversight

	// ReadName reads any name as the source reads those that it offers. It must be pure.
	ReadName func(name string) (Delivery, bool)
	// FoldersAreParts is set if a folder that the name does not explain marks a part.
	FoldersAreParts bool

	// Encoding is that of the offered deliveries.
	Encoding string
	// Recipe is the current [Unit.Recipe]. Units with another are reloaded where their text is still on offer, archived or not.
	Recipe string
	// Reread reloads such units whatever their recipe.
	Reread bool
	// Reshape asks for the units that are not reloaded to be shaped again from their stored rows.
	Reshape bool
	// ShapesByDay is set if the shaping reads a row's day, so that moving a unit to another day changes its rows.
	ShapesByDay bool
	// Lookups is the current [Unit.Lookups]. A difference is a change like any other, and follows the policy.
	Lookups string
	// RejoinLosesRows is set if stored rows are not enough to follow a changed lookup file.
	RejoinLosesRows bool
	// Rewrite, if set, is the reason why no stored file can stay as it is.
	Rewrite string

	// Findings returns what this run has learned under a key of [State.Findings], or the zero value. It must be pure.
	Findings func(key string) Finding
	// TaskBytes is how much input one build task gets, where day borders allow. Zero means 1 GiB.
	TaskBytes int64
}

// Detection says when a loaded day counts as changed.
type Detection int

const (
	// ByContent compares the hash of the text.
	ByContent Detection = iota
	// ByMark compares [Content.Mark], as Power BI's "detect data changes" does.
	ByMark
	// Always reloads open days on every run.
	Always
)

// Selection names the days of a rebuild, a drop or a dismissal.
type Selection struct {
	Days       []Day       `json:"days,omitempty"`
	Ranges     []Range     `json:"ranges,omitempty"`
	Partitions []Partition `json:"partitions,omitempty"`
	Held       bool        `json:"held,omitempty"`   // every day with a held delivery
	HeldOn     []Day       `json:"heldOn,omitempty"` // the held deliveries of just these days
	All        bool        `json:"all,omitempty"`
}

// TakesHeld reports whether the selection names the held deliveries of d.
func (s *Selection) TakesHeld(d Day) bool { return s.Held || slices.Contains(s.HeldOn, d) }

// Covers reports whether the selection names d, apart from what is held.
func (s *Selection) Covers(d Day, policy Policy) bool {
	return s.All || slices.Contains(s.Days, d) ||
		slices.ContainsFunc(s.Ranges, func(r Range) bool { return r.Contains(d) }) ||
		slices.ContainsFunc(s.Partitions, func(p Partition) bool { return p.Range().Contains(policy.seen(d)) })
}

// Named returns the days that the selection names, apart from All and Held.
func (s *Selection) Named(policy Policy) Ranges {
	ranges := slices.Concat(s.Ranges, RangesOf(s.Days...), RangesOf(s.HeldOn...))
	for _, p := range s.Partitions {
		ranges = append(ranges, policy.Days(p.Range()))
	}
	return NewRanges(ranges...)
}

// Reaches reports whether the selection names any of some days, apart from what is held.
func (s *Selection) Reaches(days Range, policy Policy) bool {
	overlaps := func(r Range) bool { return r.Start < days.End && days.Start < r.End }
	return s.All || slices.ContainsFunc(s.Days, days.Contains) || slices.ContainsFunc(s.Ranges, overlaps) ||
		slices.ContainsFunc(s.Partitions, func(p Partition) bool { return overlaps(policy.Days(p.Range())) })
}
