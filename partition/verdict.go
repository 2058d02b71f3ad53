package partition

import (
	"cmp"
	"fmt"
	"slices"
)

// verdict is the decision about one day.
type verdict struct {
	*planner
	day     Day
	loaded  []Input
	offered []Delivery // by part, top version first

	mandate   mandate
	next      []Input
	change    string // why next differs from loaded
	protected bool   // expired, but kept
	Notices
}

// mandate is how far the user has asked for this day to change.
type mandate int

const (
	routine mandate = iota // a refresh: the policy decides
	swept                  // a rebuild covers the day
	release                // a rebuild names the day's held deliveries
	named                  // a rebuild names the day itself
)

// reach decides the day. A rebuild looks at the days it does not cover only to find what is held.
func (v *verdict) reach() {
	blank := *v
	selection := v.Rebuild
	if selection != nil && selection.Covers(v.day, v.Policy) {
		v.mandate = swept
		if slices.Contains(selection.Days, v.day) {
			v.mandate = named
		}
	}
	v.decide()
	if selection == nil || v.mandate != routine {
		return
	}
	held, inspect := v.Held, v.Inspect
	*v = blank
	v.next = v.loaded
	switch {
	case !selection.Held:
		v.Held = held
	case len(inspect) > 0:
		v.Inspect = inspect
	case len(held) > 0:
		v.next, v.mandate = nil, release
		v.decide()
	}
}

func (v *verdict) decide() {
	switch layout := v.plan.Layout; {
	case v.untouched():
		v.next = v.loaded
	case layout.Expired(v.day) && (v.Rebuild == nil || len(v.loaded) == 0):
		v.expire()
	case layout.Early(v.day) && len(v.loaded) == 0:
		for i := range v.offered {
			note(&v.Pending, &v.offered[i], "dated after the refresh window, which ends before %s", layout.Window.End)
		}
	default:
		v.loaded = v.followMoves()
		v.decideSet()
		v.refuseToEmpty()
	}
	v.reshape()
}

// outdated says why the unit's rows should be read again although their text is the same, if they should.
func (v *verdict) outdated(u *Input) string {
	switch {
	case v.Reread:
		return "read again for a column's new type"
	case len(v.Recipes) > 0 && !slices.Contains(v.Recipes, u.Recipe):
		return "the definition changed"
	case u.Lookups != v.Lookups && v.mayChange():
		return lookupChanged
	}
	return ""
}

const lookupChanged = "a lookup file changed"

// reshape brings the units that stay up to date with the shaping, from their stored rows.
func (v *verdict) reshape() {
	for i, u := range v.next {
		switch {
		case u.From == "" || !v.Reshape && u.Lookups == v.Lookups:
		case v.Reshape || v.mayChange():
			v.next = slices.Clone(v.next) // it may alias loaded
			v.next[i].Reshape, v.next[i].Lookups = true, v.Lookups
			v.change = cmp.Or(v.change, "shaped again from its stored rows")
		case !slices.ContainsFunc(v.Held, func(n Notice) bool { return n.File == u.Name }):
			note(&v.Held, &u.Delivery, "%s after the day was archived; %s", lookupChanged, v.command())
		}
	}
}

// untouched recognises the commonest case early: one loaded delivery, offered as it was.
func (v *verdict) untouched() bool {
	if len(v.loaded) != 1 || len(v.offered) != 1 || v.Detect == Always || v.mandate != routine {
		return false
	}
	l, d := &v.loaded[0], &v.offered[0]
	return l.Name == d.Name && l.Fingerprint == d.Fingerprint && !l.Redated && v.outdated(l) == "" && !v.plan.Layout.Expired(v.day)
}

// open reports whether the policy lets the day's loaded rows change.
func (v *verdict) open() bool {
	return !v.plan.Layout.Closed(v.day) || !v.previous.Closed(v.day) || slices.Contains(v.stored.Open, v.day)
}

func (v *verdict) mayChange() bool { return v.mandate != routine || v.ApplyCorrections || v.open() }

// mayDrop reports whether rows may leave because their delivery has.
func (v *verdict) mayDrop() bool {
	if v.mandate != routine {
		return v.AllowDrop && (v.mandate == named || len(v.planner.offered) > 0)
	}
	return v.MirrorDeletes && len(v.planner.offered) > 0 && !v.plan.Layout.Closed(v.day)
}

// onOffer returns the delivery that has the unit's name, or nil.
func (v *verdict) onOffer(u *Input) *Delivery {
	for i := range v.offered {
		if v.offered[i].Name == u.Name {
			return &v.offered[i]
		}
	}
	return nil
}

// expire drops a day that is older than keep, unless that is probably a mistake and could not be undone.
func (v *verdict) expire() {
	for i := range v.offered {
		note(&v.Expired, &v.offered[i], "older than keep (%s)", v.Policy.Keep)
	}
	onlyCopy := slices.ContainsFunc(v.loaded, func(u Input) bool {
		d := v.onOffer(&u)
		return d == nil || d.Size != u.Size
	})
	if onlyCopy && !v.AllowDrop && (v.stalled || !v.owed.Expired(v.day)) {
		v.next, v.protected = v.loaded, true
	} else if len(v.loaded) > 0 {
		v.change = fmt.Sprintf("older than keep (%s)", v.Policy.Keep)
	}
}

// followMoves renames units whose text has turned up elsewhere, so that it does not load a second time.
func (v *verdict) followMoves() []Input {
	units := slices.Clone(v.loaded)
	for i := range units {
		u := &units[i]
		if v.onOffer(u) != nil {
			continue
		}
		for j := range v.offered {
			d := &v.offered[j]
			taken := func(o Input) bool { return o.Name == d.Name }
			if d.Alias == u.Alias && d.Wait == "" && !slices.ContainsFunc(units, taken) && v.hash(d) == u.Hash {
				u.adopt(d)
				break
			}
		}
	}
	return units
}

// adopt records that the unit's text is now offered as d.
func (u *Input) adopt(d *Delivery) {
	origin := u.LoadedAs()
	u.Delivery, u.Origin = *d, ""
	if origin != d.Name {
		u.Origin = origin
	}
}

// unitOf returns the loaded unit that was read from d as it is now, or nil.
func (v *verdict) unitOf(d *Delivery) *Input {
	for i := range v.loaded {
		if u := &v.loaded[i]; u.Name == d.Name && u.Fingerprint == d.Fingerprint {
			return u
		}
	}
	return nil
}

// hash returns the hash of d's text. If that is not known, it asks for it and returns "".
func (v *verdict) hash(d *Delivery) string {
	if u := v.unitOf(d); u != nil {
		return u.Hash
	}
	f := v.finding(d)
	if f.Hash == "" && f.Fault == "" && f.Wait == "" {
		v.Inspect = append(v.Inspect, *d)
	}
	return f.Hash
}

func (v *verdict) holdAll(set []Delivery, reason string) {
	for i := range set {
		note(&v.Held, &set[i], "%s", reason)
	}
}

func (v *verdict) command() string {
	return fmt.Sprintf("apply it with `dayfold rebuild --day %s`", v.day)
}

// hasRows reports whether the decided day has rows, or may turn out to.
func (v *verdict) hasRows() bool {
	return slices.ContainsFunc(v.next, func(in Input) bool {
		return in.From != "" && in.Rows > 0 || in.From == "" && !v.finding(&in.Delivery).Empty
	})
}

// refuseToEmpty holds deliveries without rows that would replace all the rows of a day.
func (v *verdict) refuseToEmpty() {
	hadRows := slices.ContainsFunc(v.loaded, func(u Input) bool { return u.Rows > 0 })
	loads := slices.ContainsFunc(v.next, func(in Input) bool { return in.From == "" })
	if !hadRows || !loads || v.hasRows() || v.mayEmpty() {
		return
	}
	for i := range v.next {
		if v.next[i].From == "" {
			v.holdEmpty(&v.next[i].Delivery)
		}
	}
	v.next, v.change = v.loaded, ""
}

func (v *verdict) mayEmpty() bool { return v.mandate >= release || v.mandate == swept && v.AllowDrop }

func (v *verdict) holdEmpty(d *Delivery) {
	note(&v.Held, d, "has no rows, and would empty its day; %s", v.command())
}
