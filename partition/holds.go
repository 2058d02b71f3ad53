package partition

import (
	"fmt"
	"path"
	"slices"
	"strings"
)

// A delivery can be well formed and still give a wrong total. These are the ones that wait for a person.

// leastRowsToShrink is the size from which losing many rows says something. Small files halve all the time.
const leastRowsToShrink = 100

// RepeatKind says how sure it is that a text which the table already has should not be counted again.
type RepeatKind uint8

// The kinds. Their numbers are stored.
const (
	NoRepeat RepeatKind = iota
	// SameText is all that is known. A snapshot often does not change.
	SameText
	// SameDate means that the rows also say that they are the other day's.
	SameDate
	// Renamed means that the other file is of the same day, and that its sender seems to have been given a new name.
	Renamed
)

// Repeat names the file whose text a delivery has. The zero value means that there is none.
type Repeat struct {
	Kind RepeatKind `json:"kind"`
	Day  Day        `json:"day"`
	File string     `json:"file"`
}

// Repeats says which repeats are held.
type Repeats int

// The values of repeats.
const (
	HoldSureRepeats Repeats = iota
	HoldNoRepeats
	HoldAllRepeats
)

// Holds reports whether a repeat of the given kind is held.
func (r Repeats) Holds(kind RepeatKind) bool {
	return kind != NoRepeat && (r == HoldAllRepeats || r == HoldSureRepeats && kind != SameText)
}

// holdsBack notes a new text that looks wrong in the place of unit, which may be nil. f is what reading it has shown so far.
func (v *verdict) holdsBack(unit *Input, d *Delivery, f *Finding) bool {
	if v.mayOverrule() || unit != nil && (unit.sameFile(d) || f.Hash == unit.Hash) {
		return false
	}
	if v.req.Repeats.Holds(f.Repeat.Kind) {
		v.notices.hold(d, CodeRepeat, "%s", f.Repeat.describe())
		return true
	}
	if unit == nil {
		return v.holdsBackNested(d)
	}
	if f.Empty && unit.HadRows() && !v.mirrorsEmptyDays() {
		v.holdEmpty(d)
		return true
	}
	code, reason := v.compareSizes([]Input{*unit}, []Input{{Unit: Unit{Delivery: *d}}})
	if code != "" {
		v.notices.hold(d, code, "%s", reason)
	}
	return code != ""
}

// holdsBackNested notes a file whose folder makes it a sender, although that lies within another sender's, as S001/retry/ does.
func (v *verdict) holdsBackNested(d *Delivery) bool {
	if !isNamedByFolder(d) {
		return false
	}
	for folder := path.Dir(path.Dir(d.HomeName())); folder != "."; folder = path.Dir(folder) {
		if owner := v.table.senderFolders()[folder+"/"]; owner != "" && owner != d.Sender() {
			v.notices.hold(d, CodeNested, "would load as a part of its own, beside that of %s/, in whose folder it lies: move it up, or exclude its folder", folder)
			return true
		}
	}
	return false
}

// isNamedByFolder reports whether a folder is among what gives a delivery its sender.
func isNamedByFolder(d *Delivery) bool { return d.Sender() != "" && strings.Contains(d.Alias, "/") }

// findSenderFolders returns the sender of each folder that names one.
func (p *planner) findSenderFolders() map[string]string {
	senders := map[string]string{}
	add := func(d *Delivery) {
		if isNamedByFolder(d) {
			senders[folderOf(d.HomeName())] = d.Sender()
		}
	}
	for i := range p.loaded {
		add(&p.loaded[i].Delivery)
	}
	for i := range p.offered {
		add(&p.offered[i])
	}
	return senders
}

func (r Repeat) describe() string {
	switch r.Kind {
	case SameDate:
		return fmt.Sprintf("has the same text as %s, and its rows are dated %s", r.File, r.Day)
	case Renamed:
		return fmt.Sprintf("has the same text as %s, which has gone: under a new name, its rows would count twice", r.File)
	default:
		return fmt.Sprintf("has the same text as %s of %s", r.File, r.Day)
	}
}

// holdsBackAll is like holdsBack for the decided deliveries together, where they take the place of other units than one each.
func (v *verdict) holdsBackAll(replaced []Input) bool {
	if v.mayOverrule() || len(v.next) == 0 {
		return false
	}
	code, reason := v.compareSizes(replaced, v.next)
	for i := 0; code != "" && i < len(v.next); i++ {
		v.notices.hold(&v.next[i].Delivery, code, "%s", reason)
	}
	return code != ""
}

// compareSizes returns a code if some deliveries, once all have been counted, look like a stub or a cut-off copy of the units.
func (v *verdict) compareSizes(units, deliveries []Input) (code Code, reason string) {
	var before, after int64
	for i := range units {
		before += units[i].Records
	}
	endsAbruptly := false
	for i := range deliveries {
		f := v.finding(&deliveries[i].Delivery)
		if f.Records == 0 && !f.Empty {
			return "", ""
		}
		after += f.Records
		endsAbruptly = endsAbruptly || f.Unterminated
	}
	endedSoBefore := slices.ContainsFunc(units, func(u Input) bool { return u.Unterminated })
	sizes := fmt.Sprintf("would replace %d rows with %d", before, after)
	switch limit := v.req.MaxShrink; {
	case limit >= 100 || after >= before || after == 0 && !v.mirrorsEmptyDays():
		return "", ""
	case endsAbruptly && !endedSoBefore:
		return CodeCutOff, sizes + ", and has lost its final line end: it looks cut off"
	case before >= leastRowsToShrink && 100*float64(before-after) > limit*float64(before):
		return CodeShrinks, fmt.Sprintf("%s, and max_shrink is %g%%", sizes, limit)
	}
	return "", ""
}

// refuseToShrinkLatest compares a new day with the one that it would replace under [Request.Latest].
func (v *verdict) refuseToShrinkLatest() {
	loaded := v.table.loaded
	if !v.req.Latest || len(v.loaded) > 0 || len(loaded) == 0 || v.day < loaded[len(loaded)-1].Day {
		return
	}
	if v.holdsBackAll(onDay(loaded, loaded[len(loaded)-1].Day, func(u *Input) Day { return u.Day })) {
		v.undoChanges()
	}
}

// mayOverrule reports whether a person has asked for the day whatever it looks like.
func (v *verdict) mayOverrule() bool {
	return v.scope >= heldApplied || v.scope == inRange && v.req.AllowDrop
}

// refuseToEmpty holds deliveries without rows that would replace all the rows of a day.
func (v *verdict) refuseToEmpty() {
	hadRows := slices.ContainsFunc(v.loaded, func(u Input) bool { return u.HadRows() })
	isNews := func(in Input) bool { return !in.Stored() && !v.wasEmptyBefore(&in) }
	if !hadRows || v.hasRows() || v.mayOverrule() || v.mirrorsEmptyDays() || !slices.ContainsFunc(v.next, isNews) {
		return
	}
	for i := range v.next {
		if !v.next[i].Stored() {
			v.holdEmpty(&v.next[i].Delivery)
		}
	}
	v.undoChanges()
}

// wasEmptyBefore reports whether a delivery is only being read again, and had no rows the last time.
func (v *verdict) wasEmptyBefore(in *Input) bool {
	return !in.Corrects && slices.ContainsFunc(v.loaded, func(u Input) bool { return u.Part == in.Part && !u.HadRows() })
}

func (v *verdict) holdEmpty(d *Delivery) {
	place := "day"
	if d.Part != "" {
		place = "part"
	}
	v.notices.hold(d, CodeEmptiesDay, "has no rows, and would empty its %s", place)
}
