package partition

import (
	"cmp"
	"slices"
)

const redatedReason = "its name now gives this day"

// outdated says why a unit should be read again although its text is the same, if it should.
func (v *verdict) outdated(u *Input) string {
	switch {
	case v.req.Reread:
		return "read again for a column's new type"
	case u.Recipe != v.req.Recipe:
		return "the definition changed"
	case u.Redated && v.req.ShapesByDay:
		return redatedReason
	case u.Lookups != v.req.Lookups && v.mayChange():
		return "a lookup file changed"
	}
	return ""
}

// rereadOutdated reads the units that stay again where their text is still on offer, whatever else the day is waiting for.
func (v *verdict) rereadOutdated() {
	isInOtherEncoding := func(u *Input) bool { return u.Encoding != "" && u.Encoding != v.req.Encoding }
	isDue := func(u Input) bool { return u.Stored() && (v.outdated(&u) != "" || isInOtherEncoding(&u)) }
	if len(v.offered) == 0 || !slices.ContainsFunc(v.next, isDue) {
		return
	}
	decided := v.next
	v.next = nil
	for i := range decided {
		u := &decided[i]
		var source *Delivery
		if isDue(*u) {
			source = v.sourceOf(u)
		}
		if source == nil || v.outdated(u) == "" && v.keepsEncoding(u, source) {
			v.keep(u)
			continue
		}
		same := *source
		same.StandIn(&u.Delivery)
		v.load(u, &same, cmp.Or(v.outdated(u), "the encoding changed"))
		v.next[i].Replaces = u.Replaces
	}
	v.refuseToEmpty()
}

// reshape brings the units that stay up to date with the shaping, from their stored rows.
func (v *verdict) reshape() {
	req := v.req
	cloned := false
	for i := range v.next {
		u := v.next[i]
		if !u.Stored() {
			continue
		}
		oldLookup := u.Lookups != req.Lookups
		wantsLookup := oldLookup && (req.Reshape || v.mayChange())
		u.Rejoin = wantsLookup && (!req.RejoinLosesRows || req.AllowDrop)
		u.Reshape = u.Rejoin || req.Reshape || u.Redated && req.ShapesByDay
		if oldLookup && !u.Rejoin && !v.keepsOldLookup() {
			v.holdOldLookup(&u)
		}
		if !u.Reshape {
			continue
		}
		if u.Rejoin {
			u.Lookups = req.Lookups
		}
		if !cloned {
			v.next = slices.Clone(v.next) // it may be loaded itself
			cloned = true
		}
		v.next[i] = u
		v.change = cmp.Or(v.change, "shaped again from its stored rows")
	}
}

func (v *verdict) holdOldLookup(u *Input) {
	if !v.req.RejoinLosesRows || v.onOffer(u.Name) != nil && !v.mayChange() {
		v.notices.hold(&u.Delivery, CodeOldLookup, "a lookup file changed after the day was archived")
		return
	}
	v.notices.hold(&u.Delivery, CodeOldLookup, "a lookup file changed, but the stored rows cannot follow it without their source, so they stay as they are")
	remedy := Remedy{} // a rebuild with --allow-drop would remove the day
	if v.mayChange() {
		remedy = Remedy{Command: Refresh, AllowDrop: true}
	}
	v.notices.Held[len(v.notices.Held)-1].Remedy = remedy
}
