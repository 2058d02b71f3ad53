package partition

import (
	"cmp"
	"maps"
	"slices"
)

// A folder shows all its days at once. A database is asked about some, and says nothing about the others.

// Ranges is a set of days. Its ranges are in order, and neither touch nor are empty.
type Ranges []Range

// NewRanges returns the days that are in any of some ranges.
func NewRanges(ranges ...Range) (set Ranges) {
	byStart := func(a, b Range) int { return cmp.Compare(a.Start, b.Start) }
	for _, r := range slices.SortedFunc(slices.Values(ranges), byStart) {
		switch last := len(set) - 1; {
		case r.End <= r.Start:
		case last >= 0 && r.Start <= set[last].End:
			set[last].End = max(set[last].End, r.End)
		default:
			set = append(set, r)
		}
	}
	return set
}

// RangesOf returns the set of some days.
func RangesOf(days ...Day) Ranges {
	ranges := make([]Range, len(days))
	for i, day := range days {
		ranges[i] = Range{Start: day, End: day + 1}
	}
	return NewRanges(ranges...)
}

// Contains reports whether the set has d.
func (set Ranges) Contains(d Day) bool { return set.Overlaps(Range{Start: d, End: d + 1}) }

// Overlaps reports whether the set has any day of r.
func (set Ranges) Overlaps(r Range) bool {
	at, _ := slices.BinarySearchFunc(set, r.Start+1, func(own Range, end Day) int { return cmp.Compare(own.End, end) })
	return at < len(set) && set[at].Start < r.End
}

// Within returns those of the days that lie in limits.
func (set Ranges) Within(limits Range) Ranges {
	ranges := make([]Range, len(set))
	for i, r := range set {
		ranges[i] = Range{Start: max(r.Start, limits.Start), End: min(r.End, limits.End)}
	}
	return NewRanges(ranges...)
}

// A date outside EarliestAsked and LatestAsked stands for none, as the year 1 and the year 9999 do in many tables.
var (
	EarliestAsked = Date(1000, 1, 4)
	LatestAsked   = Date(9999, 1, 1)
)

// Inquiry is what the planner needs to know about a database, besides its deliveries.
type Inquiry struct {
	// Asked has the days that the deliveries account for.
	Asked Ranges `json:"asked"`
	// Purged has the days whose missing rows have more likely been cleared out as old than deleted as wrong.
	Purged Ranges `json:"purged,omitempty"`
}

// Counts is how many rows a database has for the days that it was asked about.
type Counts struct {
	Asked Ranges
	// Rows has no entry for a day without any. Besides the days of Asked, it may have those that [Counts.Witnesses] named.
	Rows map[Day]int64
}

// hasLostRows reports whether the database has fewer rows for a unit's day than the unit was made of.
func (c *Counts) hasLostRows(u *Unit) bool {
	return c.Asked.Contains(u.Day) && c.Rows[u.Day] < max(u.Records, u.Rows)+int64(u.Quarantined)
}

// atOldEnd returns the units of a range that have lost rows, and that no day of the range with rows comes before.
func (c *Counts) atOldEnd(stored *State, asked Range) (days []Day) {
	oldest := asked.End - 1
	for day := range c.Rows {
		if asked.Contains(day) {
			oldest = min(oldest, day)
		}
	}
	for u := range stored.Units {
		if asked.Start <= u.Day && u.Day <= oldest && c.hasLostRows(u) {
			days = append(days, u.Day)
		}
	}
	return days
}

// witnessesOf returns the last few stored days before a range. While the database has rows for any of them, no purge has reached the range.
func witnessesOf(storedDays []Day, asked Range) []Day {
	const most = 7
	end, _ := slices.BinarySearch(storedDays, asked.Start)
	return storedDays[max(end-most, 0):end]
}

// Witnesses returns the other days whose rows have to be counted before [Counts.Purged] can tell. Nearly always there are none.
// The units of the asked days must be in the state.
func (c *Counts) Witnesses(stored *State) Ranges {
	var days []Day
	isNews := func(day Day) bool { return !stored.Purged.Contains(day) }
	for _, asked := range c.Asked {
		if slices.ContainsFunc(c.atOldEnd(stored, asked), isNews) {
			days = append(days, witnessesOf(stored.Days(), asked)...)
		}
	}
	return RangesOf(slices.DeleteFunc(days, c.Asked.Contains)...)
}

// Purged returns the stored days that have lost rows at the database's old end: the oldest day that has any, and those before it.
// A day stays purged until it has as many rows again, so that one late row on an earlier day does not make the loss a deletion.
func (c *Counts) Purged(stored *State) Ranges {
	storedDays := stored.Days()
	days := slices.DeleteFunc(slices.Clone(storedDays), func(day Day) bool { return !stored.Purged.Contains(day) || c.Asked.Contains(day) })
	for u := range stored.Units {
		if stored.Purged.Contains(u.Day) && c.hasLostRows(u) {
			days = append(days, u.Day)
		}
	}
	hasRows := func(day Day) bool { return c.Rows[day] > 0 }
	for _, asked := range c.Asked {
		if !slices.ContainsFunc(witnessesOf(storedDays, asked), hasRows) {
			days = append(days, c.atOldEnd(stored, asked)...)
		}
	}
	return RangesOf(days...)
}

// Offered returns the days that have a delivery, in order: those with rows, and the stored ones whose rows have all been deleted.
func (c *Counts) Offered(stored *State, purged Ranges) []Day {
	days := slices.Collect(maps.Keys(c.Rows))
	for u := range stored.Units {
		if !purged.Contains(u.Day) {
			days = append(days, u.Day)
		}
	}
	days = slices.DeleteFunc(days, func(day Day) bool { return !c.Asked.Contains(day) })
	slices.Sort(days)
	return slices.Compact(days)
}

// isUnasked reports whether the source has said nothing about the day.
func (v *verdict) isUnasked() bool {
	return v.req.Inquiry != nil && !v.req.Inquiry.Asked.Contains(v.day)
}

// mirrorsEmptyDays reports whether a delivery without rows only says that they have all been deleted. A file like that is more likely a stub.
func (v *verdict) mirrorsEmptyDays() bool { return v.req.Inquiry != nil }

// holdsBackPurge notes what a purge has left of a unit's day. Only naming the day, or --allow-drop, lets that take its place.
func (v *verdict) holdsBackPurge(unit *Input, d *Delivery) bool {
	isAskedFor := v.scope == byName || v.scope != byPolicy && v.req.AllowDrop
	if v.req.Inquiry == nil || !v.req.Inquiry.Purged.Contains(v.day) || isAskedFor {
		return false
	}
	v.notices.Held = append(v.notices.Held, NewNotice(d, CodePurged,
		"has fewer than the %d rows that were loaded, and no older day has any: that looks like a purge, so the rows stay. "+
			"`dayfold dismiss --day %s` accepts that, and `dayfold rebuild --day %[2]s` takes the deletion", unit.Records, v.day))
	return true
}

// nextPurged returns [State.Purged] after the plan. Only a refresh asks about enough days to tell.
func (p *planner) nextPurged() Ranges {
	switch {
	case p.req.Rebuild != nil:
		return p.stored.Purged
	case p.req.Inquiry != nil:
		return p.req.Inquiry.Purged
	}
	return nil
}
