package partition

import (
	"cmp"
	"fmt"
	"slices"
)

// Notices accounts for what a plan does not load.
type Notices struct {
	Held       []Notice // changes that wait for a rebuild
	Pending    []Notice // deliveries that are not ready
	Rejected   []Notice // faulty or ambiguous deliveries
	Gone       []Notice // loaded deliveries that the source no longer has
	Superseded []Notice // deliveries that lost to another
	Expired    []Notice // deliveries older than keep
	Unusable   []Notice // guests that were likely meant to load, and cannot
}

// Notice says why a delivery is in one of the lists of [Notices]. Programs go by Code and Remedy; Reason is for people.
type Notice struct {
	Day    Day    `json:"day"`
	File   string `json:"file"`
	Reason string `json:"reason"`
	Code   Code   `json:"code,omitempty"`
	Remedy Remedy `json:"remedy,omitzero"`
	// Part and Fingerprint are the delivery's.
	Part        string `json:"-"`
	Fingerprint string `json:"-"`
}

// Code is the kind of a notice.
type Code string

// The codes of held deliveries.
const (
	CodeArchived      Code = "archived"       // a change to a day outside the window
	CodeEmptiesDay    Code = "empties-day"    // it has no rows, and would replace some
	CodeShrinks       Code = "shrinks"        // it has far fewer rows than it would replace
	CodeCutOff        Code = "cut-off"        // it has fewer, and has lost its final line end
	CodePurged        Code = "purged"         // a database has fewer rows for its oldest day
	CodeRepeat        Code = "repeat"         // it has a text that the table has elsewhere
	CodeNested        Code = "nested"         // its folder names a sender, and lies within another's
	CodeOtherDivision Code = "other-division" // it divides the day differently from another
	CodeFuture        Code = "future"         // its day is too far ahead to be believed
	CodeOverlooked    Code = "overlooked"     // an earlier release ignored it, and it would change a loaded day
	CodeOldLookup     Code = "old-lookup"     // its rows were joined to an earlier lookup file
)

// The codes of the other lists.
const (
	CodeNotReady   Code = "not-ready"
	CodeNotLoaded  Code = "not-loaded"
	CodeIncomplete Code = "incomplete-set"
	CodeEarly      Code = "early"
	CodeFaulty     Code = "faulty"
	CodeAmbiguous  Code = "ambiguous"
	CodeSameDay    Code = "same-day"
	CodeUnrelated  Code = "unrelated"
	CodeUnusable   Code = "unusable"
	CodeGone       Code = "gone"
	CodeOutranked  Code = "outranked"
	CodeCopy       Code = "copy"
	CodeBlocked    Code = "blocked"
	CodeUnmoved    Code = "mark-unmoved"
	CodeExpired    Code = "expired"
)

// Remedy is a run that would settle something. The zero value means that no run would.
type Remedy struct {
	Command Command `json:"command"`
	// Days are those to rebuild.
	Days      Range `json:"days,omitzero"`
	AllowDrop bool  `json:"allowDrop,omitempty"`
	// OnlyHeld limits it to the held deliveries of its day.
	OnlyHeld bool `json:"onlyHeld,omitempty"`
}

// Command is a kind of run.
type Command string

// The commands.
const (
	Refresh Command = "refresh"
	Rebuild Command = "rebuild"
	Undo    Command = "undo"
	Drop    Command = "drop"
	Dismiss Command = "dismiss"
	Diff    Command = "diff"
)

// RebuildDays returns the remedy of rebuilding from first to last.
func RebuildDays(first, last Day) Remedy {
	return Remedy{Command: Rebuild, Days: Range{Start: first, End: last + 1}}
}

func (n *Notices) add(other *Notices) {
	n.Held = append(n.Held, oncePerFile(other.Held)...)
	n.Pending = append(n.Pending, other.Pending...)
	n.Rejected = append(n.Rejected, oncePerFile(other.Rejected)...)
	n.Gone = append(n.Gone, other.Gone...)
	n.Superseded = append(n.Superseded, other.Superseded...)
	n.Expired = append(n.Expired, other.Expired...)
}

func (n *Notices) sortByDay() {
	for _, list := range [][]Notice{n.Pending, n.Rejected, n.Superseded, n.Expired} {
		slices.SortStableFunc(list, func(a, b Notice) int { return cmp.Compare(a.Day, b.Day) })
	}
}

// oncePerFile keeps the first notice about each file.
func oncePerFile(notices []Notice) []Notice {
	if len(notices) < 2 {
		return notices
	}
	named := map[string]bool{}
	return slices.DeleteFunc(slices.Clone(notices), func(n Notice) bool {
		isRepeated := named[n.File]
		named[n.File] = true
		return isRepeated
	})
}

// NewNotice returns one about a delivery.
func NewNotice(d *Delivery, code Code, format string, args ...any) Notice {
	return Notice{Day: d.Day, File: d.Name, Code: code, Reason: fmt.Sprintf(format, args...), Part: d.Part, Fingerprint: d.Fingerprint}
}

// hold notes a change that rebuilding its day would apply.
func (n *Notices) hold(d *Delivery, code Code, format string, args ...any) {
	held := NewNotice(d, code, format, args...)
	held.Remedy = RebuildDays(d.Day, d.Day)
	n.Held = append(n.Held, held)
}

func (n *Notices) postpone(d *Delivery, code Code, format string, args ...any) {
	n.Pending = append(n.Pending, NewNotice(d, code, format, args...))
}

func (n *Notices) reject(d *Delivery, code Code, format string, args ...any) {
	n.Rejected = append(n.Rejected, NewNotice(d, code, format, args...))
}

func (n *Notices) supersede(d *Delivery, code Code, format string, args ...any) {
	n.Superseded = append(n.Superseded, NewNotice(d, code, format, args...))
}
