package partition

import (
	"slices"
)

// verdict is the decision about one day.
type verdict struct {
	table *planner
	req   *Request

	day     Day
	scope   scope
	loaded  []Input
	offered []Delivery // by part, top version first
	blocked []Delivery // not among those

	next    []Input
	change  string // why next differs from loaded
	notices Notices
	inspect []Delivery
	doubt   Doubt    // why the day stays although it is older than keep
	copies  []string // describes the copies that would otherwise have loaded as parts
	// hasUnplaced is set if a file cannot be read, and may be a unit's own or its correction.
	hasUnplaced bool

	blockIndex *blockIndex    // once one has been needed
	byName     map[string]int // places in offered, once a large day has needed one
}

// scope is how far the user has asked for a day to change.
type scope int

const (
	byPolicy    scope = iota // a refresh: the policy decides
	passedOver               // a rebuild of other days
	inRange                  // a rebuild covers the day
	heldApplied              // a rebuild names the day's held deliveries
	byName                   // a rebuild names the day itself
)

// reach decides the day. A rebuild looks at the days it does not cover only to find what is held.
func (v *verdict) reach() {
	selection := v.req.Rebuild
	switch {
	case selection == nil:
		v.decide()
		return
	case slices.Contains(selection.Days, v.day):
		v.scope = byName
		v.decide()
		return
	case selection.Covers(v.day, v.req.Policy):
		v.scope = inRange
		v.decide()
		return
	}
	routine := *v
	routine.decide()
	if selection.TakesHeld(v.day) && len(routine.inspect) == 0 && len(routine.notices.Held) > 0 {
		v.scope = heldApplied
		v.decide()
		return
	}
	v.scope = passedOver
	v.next = v.loaded
	v.notices.Held = routine.notices.Held
	if selection.TakesHeld(v.day) {
		v.inspect = routine.inspect
	}
}

func (v *verdict) decide() {
	layout := &v.table.plan.Layout
	isNew := len(v.loaded) == 0
	expires := layout.Expired(v.day) && (v.req.Rebuild == nil || isNew)
	if !expires {
		v.passOverBlocked()
	}
	switch {
	case expires:
		v.expire()
	case v.untouched() || v.isUnasked():
		v.next = v.loaded
	case v.isPurged():
		for i := range v.loaded {
			v.noteGone(&v.loaded[i])
		}
		v.next = v.loaded
	case isNew && v.day > v.table.horizon && v.scope < byName:
		v.holdFuture()
	case isNew && layout.Early(v.day):
		for i := range v.offered {
			v.notices.postpone(&v.offered[i], CodeEarly, "dated after the refresh window, which ends before %s", layout.Window.End)
		}
	default:
		v.loaded = slices.Clone(v.loaded) // the units may move
		v.holdOverlooked()
		v.followCopies()
		v.decideSenders()
		v.refuseToEmpty()
		v.refuseToShrinkLatest()
	}
	v.rereadOutdated()
	v.reshape()
	v.spareBlocks()
}

// untouched recognises the commonest case early: the loaded deliveries, offered as they were, and no others.
func (v *verdict) untouched() bool {
	if len(v.loaded) != len(v.offered) || v.req.Detect == Always || v.scope != byPolicy {
		return false
	}
	for i := range v.loaded {
		u := &v.loaded[i]
		d := &v.offered[i]
		if !u.sameFile(d) || u.Redated {
			return false
		}
		if i > 0 && (u.Part == v.loaded[i-1].Part || u.Set != v.loaded[i-1].Set) {
			return false
		}
	}
	return true
}

// isPurged recognises the next commonest: nothing is on offer, and no unit can leave for that.
func (v *verdict) isPurged() bool {
	isRedated := func(u Input) bool { return u.Redated }
	return len(v.offered) == 0 && !v.req.AllowDrop && !v.mayDrop() && slices.IsSortedFunc(v.loaded, compareParts) && !slices.ContainsFunc(v.loaded, isRedated)
}

// isUnsettled reports whether the day has anything that a person has to hear of again, or that time alone could change.
func (v *verdict) isUnsettled() bool {
	n := &v.notices
	isUnmoved := func(notice Notice) bool { return notice.Code == CodeUnmoved }
	hasRemarks := len(n.Held)+len(n.Pending)+len(n.Rejected)+len(v.copies) > 0 || slices.ContainsFunc(n.Superseded, isUnmoved)
	return hasRemarks || v.doubt != NoDoubt
}

// holdFuture holds a day that is more likely a slip of the finger than a forecast. Only naming the day loads it.
func (v *verdict) holdFuture() {
	limit := "a year after both today and the newest day"
	if v.req.Latest {
		limit = "a week after today"
	}
	for i := range v.offered {
		v.notices.hold(&v.offered[i], CodeFuture, "dated more than %s", limit)
		if v.table.plan.Layout.Early(v.day) {
			v.notices.Held[i].Remedy = Remedy{} // the policy has no partition for it
		}
	}
}

// open reports whether the policy lets the day's loaded rows change.
func (v *verdict) open() bool {
	table := v.table
	return !table.plan.Layout.Closed(v.day) || !table.previous.Closed(v.day) || slices.Contains(table.stored.Open, v.day)
}

func (v *verdict) mayChange() bool { return v.scope != byPolicy || v.req.ApplyCorrections || v.open() }

// mayDrop reports whether rows may leave because their delivery has. A source without any files drops only a day that is named.
func (v *verdict) mayDrop() bool {
	if v.hasUnplaced {
		return false
	}
	sourceHasFiles := len(v.table.offeredDays) > 0
	if v.scope != byPolicy {
		return v.req.AllowDrop && (v.scope == byName || sourceHasFiles)
	}
	return v.req.MirrorDeletes && sourceHasFiles && !v.table.mirrored.Closed(v.day)
}

// onOffer returns the delivery of the given name, or nil.
func (v *verdict) onOffer(name string) *Delivery {
	const mostSearched = 16
	if len(v.offered) <= mostSearched {
		for i := range v.offered {
			if v.offered[i].Name == name {
				return &v.offered[i]
			}
		}
		return nil
	}
	if v.byName == nil {
		v.byName = make(map[string]int, len(v.offered))
		for i := range v.offered {
			v.byName[v.offered[i].Name] = i
		}
	}
	if i, ok := v.byName[name]; ok {
		return &v.offered[i]
	}
	return nil
}

// hasRows reports whether the deliveries of the decided day have rows, or may turn out to.
func (v *verdict) hasRows() bool {
	return slices.ContainsFunc(v.next, func(in Input) bool {
		if in.Stored() {
			return in.HadRows()
		}
		return !v.finding(&in.Delivery).Empty
	})
}

// undoChanges leaves the day as it is loaded.
func (v *verdict) undoChanges() {
	v.next = v.loaded
	v.change = ""
}
