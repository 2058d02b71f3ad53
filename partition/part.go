package partition

import (
	"cmp"
	"fmt"
	"slices"
	"sort"
)

// decidePart settles one day and part: units are what is loaded, and versions what is offered, top first.
func (v *verdict) decidePart(units []*Input, versions []Delivery) {
	unit := v.soleUnit(units)
	versions, fallback := v.withoutOverwritten(unit, versions)
	if len(versions) == 0 {
		v.keepGone(unit, fallback)
		return
	}
	versions, ordered := v.comparable(unit, versions)
	if !ordered {
		v.keep(unit)
		return
	}
	if len(versions) == 0 {
		v.keepGone(unit, nil)
		return
	}
	top := versions[0].Version.Rank
	versions = v.skipBlank(unit, versions)
	if len(versions) == 0 {
		v.keep(unit)
		return
	}
	// Passing over a blank version never takes the day below the one that is loaded.
	if unit != nil && versions[0].Version.Rank < unit.Version.Rank && unit.Version.Rank <= top {
		v.keep(unit)
		return
	}
	// Files below the loaded version need no order while that stays.
	if unit != nil && top < unit.Version.Rank && !v.mayDrop() {
		v.keepGone(unit, nil)
		for i := range versions {
			v.notices.supersede(&versions[i], CodeOutranked, "%s is a higher version", unit.Name)
		}
		return
	}
	winner := v.topVersion(unit, versions)
	switch {
	case winner == nil:
		v.keep(unit)
	case unit == nil:
		v.load(nil, winner, newDay)
	case winner.Version.Rank < unit.Version.Rank:
		v.keepGone(unit, winner)
	default:
		v.decideChange(unit, winner)
	}
}

// soleUnit returns the part's unit, if any. There are several only after same_day or the pattern was edited.
// Then the outranked ones leave, provided that they could be loaded again.
func (v *verdict) soleUnit(units []*Input) *Input {
	if len(units) == 0 {
		return nil
	}
	slices.SortStableFunc(units, func(a, b *Input) int { return cmp.Compare(b.Version.Rank, a.Version.Rank) })
	top := units[0]
	for _, u := range units[1:] {
		outranked := u.Variant == top.Variant && u.Version.Below(top.Version)
		switch {
		case outranked && (v.req.AllowDrop || v.sourceOf(u) != nil):
			v.change = "outranked by another version"
		case v.onOffer(u.Name) != nil:
			v.keep(u)
		default:
			v.noteGone(u)
			v.keep(u)
		}
	}
	return top
}

// followUnit records where a unit's text lies now, and returns the one of those files that stands for it.
func (v *verdict) followUnit(unit *Input, files []*Delivery) *Delivery {
	own := files[0]
	for _, d := range files {
		if d.Name == unit.Name {
			own = d
		}
	}
	if own.Version.Rank != unit.Version.Rank {
		return own
	}
	unit.adopt(own)
	for _, d := range files {
		unit.visit(folderOf(d.Name))
	}
	return own
}

// adopt records that the unit's text is now offered as d.
func (u *Input) adopt(d *Delivery) {
	if u.sameFile(d) {
		return
	}
	origin := u.LoadedAs()
	folders := u.folders()
	u.Delivery = *d.In(u.Encoding)
	u.Wait = ""
	u.overwritten = false
	u.Origin = ""
	if origin != d.Name {
		u.Origin = origin
	}
	u.visit(folders...)
}

// The reasons for which a delivery loads by itself.
const (
	newDay     = "new day"
	newPart    = "new part"
	newSet     = "new set of parts"
	newContent = "new content"
	newVersion = "new version"
)

// decideChange compares a loaded unit with a winner of the same or a higher rank.
func (v *verdict) decideChange(unit *Input, d *Delivery) {
	isHigher := d.Version.Rank != unit.Version.Rank
	reason := newContent
	if isHigher {
		reason = newVersion
	}
	switch {
	case !unit.sameFile(d) && v.holdsBackPurge(unit, d):
		v.keep(unit)
		return
	case v.scope == inRange || v.scope == byName:
		v.load(unit, d, "rebuilt on request")
		return
	case v.req.Detect == Always && v.open() && v.scope == byPolicy:
		v.load(unit, d, "change detection is off")
		return
	case unit.sameFile(d):
		v.keep(unit)
		return
	}

	// A day that will be parsed anyway is not hashed first: parsing gives the hash too.
	f := v.finding(d)
	looksChanged := f.Hash == "" && d.Name == unit.Name && (d.Size != unit.Size || v.req.Inquiry != nil)
	if v.mayChange() && (looksChanged || isHigher && v.req.Detect != ByMark) {
		v.load(unit, d, reason)
		return
	}
	if v.mayBeFinishing(unit, d) {
		asked := *d.In(unit.Encoding)
		asked.GrewFrom = unit.Bytes
		if v.hash(&asked) != "" && v.finding(&asked).Start == unit.Hash {
			v.loadGrown(unit, d, reason)
			return
		}
	}
	hash := v.hashLike(unit, d)
	switch {
	case hash == unit.Hash && d.Wait == "":
		unit.adopt(d)
		v.keep(unit)
	case !v.ready(d) || !v.ready(d.In(unit.Encoding)) || hash == "":
		v.keep(unit)
	case !v.mayChange():
		size := ""
		if bytes := v.finding(d.In(unit.Encoding)).Bytes; 2*bytes < unit.Bytes {
			size = fmt.Sprintf(", with %d bytes in place of %d", bytes, unit.Bytes)
		}
		v.notices.hold(d, CodeArchived, "%s for an archived day%s", reason, size)
		v.keep(unit)
	case v.req.Detect == ByMark && f.Mark != "" && f.Mark == unit.Mark && v.scope == byPolicy:
		v.notices.supersede(d, CodeUnmoved, "its text differs, but the maximum that detect_changes watches is still %s", unit.Mark)
		v.keep(unit)
	default:
		v.load(unit, d, reason)
	}
}

// mayBeFinishing reports whether a closed day's file has grown since it was loaded, today or yesterday.
// If it only goes on from there, it was read before its upload had ended.
func (v *verdict) mayBeFinishing(unit *Input, d *Delivery) bool {
	loadedAt := v.table.stored.Runs[unit.Career.Loaded].Time
	isRecent := !loadedAt.IsZero() && DayOf(loadedAt) >= v.req.Clock-1 && !unit.Career.Chosen
	return !v.mayChange() && isRecent && d.Name == unit.Name && d.Size > unit.Size && unit.Bytes > 0
}

// loadGrown holds a faulty file like any other change to a closed day, so that it does not stop the table.
func (v *verdict) loadGrown(unit *Input, d *Delivery, reason string) {
	if v.finding(d).Fault == "" {
		v.load(unit, d, "its file was still being written")
		return
	}
	v.notices.hold(d, CodeArchived, "%s for an archived day", reason)
	v.keep(unit)
}

// load puts d in the place of unit, which stays if d cannot be read.
func (v *verdict) load(unit *Input, d *Delivery, reason string) {
	if unit != nil && unit.Encoding != d.Encoding && v.keepsEncoding(unit, d) && v.hashLike(unit, d) == unit.Hash {
		if remembered := d.In(unit.Encoding); !v.finding(remembered).Undecodable {
			d = remembered
		}
	}
	f := v.finding(d)
	if !v.readyBy(d, &f) || v.holdsBack(unit, d, &f) {
		v.keep(unit)
		return
	}
	next := Input{Unit: Unit{Delivery: *d, Recipe: v.req.Recipe, Lookups: v.req.Lookups}}
	next.overwritten = false
	if unit != nil {
		next.Corrects = !unit.sameFile(d) && f.Hash != unit.Hash
		next.visit(unit.folders()...)
	} else if len(v.loaded) > 0 {
		reason = newPart
	}
	others := v.offeredFor(d.Part)
	for i := range others {
		if other := &others[i]; other.Home == d.HomeName() && !other.overwritten {
			next.visit(folderOf(other.Name))
		}
	}
	v.next = append(v.next, next)
	v.change = cmp.Or(v.change, reason)
}

// offeredFor returns the deliveries of one part.
func (v *verdict) offeredFor(part string) []Delivery {
	start := sort.Search(len(v.offered), func(i int) bool { return comparePart(v.offered[i].Part, part) >= 0 })
	end := start
	for end < len(v.offered) && v.offered[end].Part == part {
		end++
	}
	return v.offered[start:end]
}

func (v *verdict) keep(unit *Input) {
	if unit != nil {
		v.next = append(v.next, *unit)
	}
}

// keepGone handles a unit whose delivery has left the source. lower is the best version that remains, if any.
func (v *verdict) keepGone(unit *Input, lower *Delivery) {
	switch {
	case !v.mayDrop() || v.isChosen(unit):
		v.noteGone(unit)
		if lower != nil {
			v.notices.supersede(lower, CodeOutranked, "%s is a higher version", unit.Name)
		}
		v.keep(unit)
	case lower != nil:
		v.load(unit, lower, "back to a lower version")
	default:
		v.change = "removed from the source"
	}
}

func (v *verdict) noteGone(unit *Input) {
	v.notices.Gone = append(v.notices.Gone, Notice{Day: unit.Day, File: unit.Name, Code: CodeGone, Reason: "no longer in the source; its rows stay"})
}
