package partition

import (
	"cmp"
	"slices"
)

// decidePart settles one day and part: units are what is loaded, and versions what is offered, top first.
func (v *verdict) decidePart(units []Input, versions []Delivery) {
	unit := v.soleUnit(units)
	if len(versions) == 0 {
		v.keepGone(unit, nil)
		return
	}
	if !v.comparable(unit, versions) {
		v.keep(unit)
		return
	}
	// Passing over a blank version never takes the day below the one that is loaded.
	top := versions[0].Version.Rank
	versions = v.skipBlank(unit, versions)
	if len(versions) == 0 || unit != nil && versions[0].Version.Rank < unit.Version.Rank && unit.Version.Rank <= top {
		v.keep(unit)
		return
	}
	winner, agreed := v.topVersion(unit, versions)
	switch {
	case !agreed:
		v.keep(unit)
	case unit == nil:
		v.load(nil, winner, "new day")
	case winner.Version.Rank < unit.Version.Rank:
		v.keepGone(unit, winner)
	default:
		v.decideChange(unit, winner)
	}
}

// soleUnit returns the part's unit, if any. There are several only after same_day or the pattern was edited.
// Then the outranked ones leave, provided that they could be loaded again.
func (v *verdict) soleUnit(units []Input) *Input {
	if len(units) == 0 {
		return nil
	}
	slices.SortStableFunc(units, func(a, b Input) int { return cmp.Compare(b.Version.Rank, a.Version.Rank) })
	for i := 1; i < len(units); i++ {
		u, top := &units[i], &units[0]
		outranked := u.Version.Rank < top.Version.Rank && u.Variant == top.Variant && sameScheme(u.Version, top.Version)
		switch offered := v.onOffer(u) != nil; {
		case outranked && (offered || v.AllowDrop):
			v.change = "outranked by another version"
		case offered:
			v.keep(u)
		default:
			v.keepGone(u, nil)
		}
	}
	return &units[0]
}

func sameScheme(a, b Version) bool { return a.Scheme == b.Scheme || a.Rank == "" || b.Rank == "" }

// comparable reports whether the names say which delivery wins. If not, it rejects those that are not loaded.
func (v *verdict) comparable(unit *Input, versions []Delivery) bool {
	first := &versions[0]
	if unit != nil && (v.onOffer(unit) != nil || !v.mayDrop()) {
		first = &unit.Delivery
	}
	ranked, ok := first, true
	for i := range versions {
		d := &versions[i]
		if ranked.Version.Rank == "" {
			ranked = d
		}
		if d.Variant != first.Variant {
			ok = false
			note(&v.Rejected, d, `%s is for the same day as %s, and the names do not say how they relate: `+
				`set same_day = "versions" if one replaces the other (for words, with versions = [...] in their order), `+
				`or same_day = "parts" if the day is both`, d.Name, first.Name)
		} else if !sameScheme(d.Version, ranked.Version) {
			ok = false
			note(&v.Rejected, d, `%s and %s are versions of one day, and words have no order: `+
				`list them, lowest first, as in versions = ["prelim", "final"]`, d.Name, ranked.Name)
		}
	}
	return ok
}

// skipBlank passes over top versions that have no bytes, or no rows while a lower version may have some.
func (v *verdict) skipBlank(unit *Input, versions []Delivery) []Delivery {
	for ; len(versions) > 0; versions = versions[1:] {
		d := &versions[0]
		mayHaveRows := func(o Delivery) bool { return o.Size > 0 && !v.finding(&o).Empty }
		switch f := v.finding(d); {
		case d.Size == 0 || f.Hash != "" && f.Bytes == 0:
			note(&v.Pending, d, "the file is empty")
		case f.Empty && d.Set == Whole && !v.mayEmpty() && (unit == nil || unit.Rows > 0) && slices.ContainsFunc(versions[1:], mayHaveRows):
			v.holdEmpty(d)
		default:
			return versions
		}
	}
	return nil
}

// topVersion returns the winner and notes the losers. Deliveries of equal rank must agree on their text.
func (v *verdict) topVersion(unit *Input, versions []Delivery) (winner *Delivery, agreed bool) {
	winner, agreed = &versions[0], true
	for i := range versions {
		if d := &versions[i]; unit != nil && d.Name == unit.Name && d.Version.Rank == winner.Version.Rank {
			winner = d
		}
	}
	for i := range versions {
		switch d := &versions[i]; {
		case d == winner:
		case d.Version.Rank < winner.Version.Rank:
			note(&v.Superseded, d, "%s is a higher version", winner.Name)
		case !v.ready(d) || !v.ready(winner):
			agreed = false
		default:
			ours, theirs := v.hash(winner), v.hash(d)
			if ours == theirs && ours != "" {
				note(&v.Superseded, d, "has the same text as %s", winner.Name)
				continue
			}
			agreed = false
			if ours != "" && theirs != "" {
				note(&v.Rejected, d, "%s and %s are the same version of one day, but their text differs: remove one, or give it a version",
					d.Name, winner.Name)
			}
		}
	}
	return winner, agreed
}

// decideChange compares a loaded unit with a winner of the same or a higher rank.
func (v *verdict) decideChange(unit *Input, d *Delivery) {
	same := d.Name == unit.Name && d.Fingerprint == unit.Fingerprint
	newVersion := d.Version.Rank != unit.Version.Rank
	reason := NewContent
	if newVersion {
		reason = NewVersion
	}
	switch {
	case v.mandate == swept || v.mandate == named:
		v.load(unit, d, "rebuilt on request")
		return
	case v.Detect == Always && v.open() && v.mandate == routine:
		v.load(unit, d, "change detection is off")
		return
	case same:
		v.keepOrReread(unit, d)
		return
	case !v.ready(d):
		v.keep(unit)
		return
	}

	// A day that will be parsed anyway is not hashed first: parsing gives the hash too.
	f := v.finding(d)
	if v.mayChange() && f.Hash == "" && d.Name == unit.Name && d.Size != unit.Size || v.mayChange() && newVersion && v.Detect != ByMark {
		v.load(unit, d, reason)
		return
	}
	switch hash := v.hash(d); {
	case hash == "":
		v.keep(unit)
	case hash == unit.Hash:
		unit.adopt(d)
		v.keepOrReread(unit, d)
	case !v.mayChange():
		note(&v.Held, d, "%s for an archived day; %s", reason, v.command())
		v.keep(unit)
	case v.Detect == ByMark && f.Parsed && f.Mark == unit.Mark && v.mandate == routine:
		note(&v.Superseded, d, "its text differs, but the maximum that detect_changes watches is still %s", unit.Mark)
		v.keep(unit)
	default:
		v.load(unit, d, reason)
	}
}

// ready reports whether d can be read, and notes why not.
func (v *verdict) ready(d *Delivery) bool {
	f := v.finding(d)
	if wait := cmp.Or(d.Wait, f.Wait); wait != "" {
		note(&v.Pending, d, "%s", wait)
		return false
	}
	if f.Fault != "" {
		note(&v.Rejected, d, "%s", f.Fault)
		return false
	}
	return true
}

// load puts d in the place of unit, which stays if d cannot be read.
func (v *verdict) load(unit *Input, d *Delivery, reason string) {
	if !v.ready(d) {
		v.keep(unit)
		return
	}
	if unit == nil && len(v.loaded) > 0 {
		reason = "new part"
	}
	next := Unit{Delivery: *d, Lookups: v.Lookups}
	if len(v.Recipes) > 0 {
		next.Recipe = v.Recipes[0]
	}
	v.next, v.change = append(v.next, Input{Unit: next}), cmp.Or(v.change, reason)
}

func (v *verdict) keep(unit *Input) {
	if unit != nil {
		v.next = append(v.next, *unit)
	}
}

func (v *verdict) keepOrReread(unit *Input, d *Delivery) {
	if reason := v.outdated(unit); reason != "" {
		v.load(unit, d, reason)
	} else {
		v.keep(unit)
	}
}

// keepGone handles a unit whose delivery has left the source. lower is the best version that remains, if any.
func (v *verdict) keepGone(unit *Input, lower *Delivery) {
	switch {
	case !v.mayDrop():
		note(&v.Gone, &unit.Delivery, "no longer in the source; its rows stay")
		if lower != nil {
			note(&v.Superseded, lower, "%s is a higher version", unit.Name)
		}
		v.keep(unit)
	case lower != nil:
		v.load(unit, lower, "back to a lower version")
	default:
		v.change = "removed from the source"
	}
}
