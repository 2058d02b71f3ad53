package partition

import (
	"cmp"
	"slices"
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
	winner := v.topVersion(unit, versions)
	switch {
	case winner == nil:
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

// withoutOverwritten leaves out the copies of texts that have been replaced. If one of them is the top version on offer,
// it is what the part falls back to, and is returned alone. Without a unit, it counts like any other.
func (v *verdict) withoutOverwritten(unit *Input, versions []Delivery) (current []Delivery, fallback *Delivery) {
	if !slices.ContainsFunc(versions, func(d Delivery) bool { return d.overwritten }) {
		return versions, nil
	}
	var old []Delivery
	for _, d := range versions {
		if d.overwritten && (unit == nil || v.hashLike(unit, &d) != unit.Hash) {
			old = append(old, d)
		} else {
			current = append(current, d)
		}
	}
	isTop := len(old) > 0 && (len(current) == 0 || current[0].Version.Rank < old[0].Version.Rank)
	if isTop && unit == nil {
		return versions, nil
	}
	if isTop && old[0].Version.Rank <= unit.Version.Rank {
		fallback = &old[0]
		old = old[1:]
		for i := range current {
			v.notices.supersede(&current[i], CodeOutranked, "%s is a higher version", fallback.Name)
		}
		current = nil
	}
	for i := range old {
		v.notices.supersede(&old[i], CodeOutranked, "it is a copy of a text that has been replaced")
	}
	return current, fallback
}

// comparable reports whether the names say which delivery wins. If not, it rejects those that are not loaded.
// It returns the versions without those that only repeat another's text under a word such as "_old".
func (v *verdict) comparable(unit *Input, versions []Delivery) (ranked []Delivery, ordered bool) {
	first := v.reference(unit, versions)
	ordered = true
	ranked = versions[:0:0]
	numbered := first // the first that has a version
	for i := range versions {
		d := &versions[i]
		// A word that was allowed to win once stays a version of its day.
		version := d.Version
		if unit != nil && version.Scheme == unit.Version.Scheme {
			version.Unasked = unit.Version.Unasked
		}
		switch {
		case d.Variant == first.Variant && version.ComparesWith(numbered.Version) && version.ComparesWith(first.Version):
			ranked = append(ranked, *d)
			ranked[len(ranked)-1].Version = version
			if numbered.Version.Rank == "" {
				numbered = &ranked[len(ranked)-1]
			}
		case d.Variant != first.Variant:
			ordered = false
			v.notices.reject(d, CodeAmbiguous, `%s is for the same day as %s, and the names do not say how they relate: `+
				`set same_day = "versions" if one replaces the other (for words, with versions = [...] in their order), `+
				`same_day = "parts" if the day is both, or exclude if one does not belong`, d.Name, first.Name)
		case (version.Unasked || first.Version.Unasked) && v.repeats(unit, first, d):
			v.notices.supersede(d, CodeCopy, "has the same text as %s", first.Name)
		default:
			ordered = false
			v.notices.reject(d, CodeAmbiguous, `%s and %s are for the same day, and words have no order: `+
				`list them, lowest first, as in versions = ["prelim", "final"], or set exclude if one does not belong`, d.Name, numbered.Name)
		}
	}
	return ranked, ordered
}

// reference returns what the other names of a part have to be comparable with: the loaded one, unless that is leaving.
func (v *verdict) reference(unit *Input, versions []Delivery) *Delivery {
	if unit != nil && (v.onOffer(unit.Name) != nil || !v.mayDrop()) {
		return &unit.Delivery
	}
	if i := slices.IndexFunc(versions, func(d Delivery) bool { return !d.Version.Unasked }); i >= 0 {
		return &versions[i]
	}
	return &versions[0]
}

// repeats reports whether d has the text of first, which is the unit's delivery or one on offer.
func (v *verdict) repeats(unit *Input, first, d *Delivery) bool {
	if unit != nil && first == &unit.Delivery {
		return v.hashLike(unit, d) == unit.Hash
	}
	ours := v.hash(first)
	return v.hash(d) == ours && ours != ""
}

// skipBlank passes over top versions that have no bytes, or no rows while a lower version may have some.
func (v *verdict) skipBlank(unit *Input, versions []Delivery) []Delivery {
	mayHaveRows := func(d Delivery) bool { return d.Size > 0 && !v.finding(&d).Empty }
	worthKeeping := !v.mayEmpty() && (unit == nil || unit.Rows > 0 || unit.Filtered)
	for len(versions) > 0 {
		d := &versions[0]
		f := v.finding(d)
		switch {
		case d.Size == 0 || f.Hash != "" && f.Bytes == 0:
			v.notices.postpone(d, CodeNotReady, "the file is empty")
		case f.Empty && d.Set == Whole && worthKeeping && slices.ContainsFunc(versions[1:], mayHaveRows):
			v.holdEmpty(d)
		default:
			return versions
		}
		versions = versions[1:]
	}
	return nil
}

// topVersion returns the winner and notes the losers. It returns nil if deliveries of the top rank disagree.
func (v *verdict) topVersion(unit *Input, versions []Delivery) *Delivery {
	tied := 1
	for tied < len(versions) && versions[tied].Version.Rank == versions[0].Version.Rank {
		tied++
	}
	winner := &versions[0]
	if tied > 1 {
		winner = v.breakTie(unit, versions[:tied])
	}
	for i := tied; i < len(versions); i++ {
		v.notices.supersede(&versions[i], CodeOutranked, "%s is a higher version", cmp.Or(winner, &versions[0]).Name)
	}
	return winner
}

// breakTie chooses among deliveries of one rank. They must have one text, apart from copies of the loaded one:
// those give way to a correction that has arrived elsewhere.
func (v *verdict) breakTie(unit *Input, tied []Delivery) *Delivery {
	var loaded, fresh []*Delivery
	complete := true
	for i := range tied {
		d := &tied[i]
		switch {
		case unit != nil && v.hashLike(unit, d) == unit.Hash:
			loaded = append(loaded, d)
		case v.ready(d) && v.hash(d) != "":
			fresh = append(fresh, d)
		default:
			complete = false
		}
	}
	var kept *Delivery
	if len(loaded) > 0 {
		kept = v.followUnit(unit, loaded)
	}
	if !complete {
		return nil
	}
	winner := kept
	if len(fresh) > 0 {
		winner = fresh[0]
	}
	for _, d := range fresh {
		rival := winner
		if i := slices.IndexFunc(loaded, func(old *Delivery) bool { return sideBySide(old, d) }); i >= 0 {
			rival = loaded[i]
		} else if v.hash(d) == v.hash(winner) {
			continue
		}
		complete = false
		v.notices.reject(d, CodeAmbiguous, "%s and %s are the same version of one day, but their text differs: remove one, or give it a version",
			d.Name, rival.Name)
	}
	if !complete {
		return nil
	}
	for _, d := range slices.Concat(loaded, fresh) {
		switch {
		case d == winner:
		case len(fresh) > 0 && slices.Contains(loaded, d):
			v.notices.supersede(d, CodeOutranked, "%s corrects it", winner.Name)
		default:
			v.notices.supersede(d, CodeCopy, "has the same text as %s", winner.Name)
		}
	}
	return winner
}

// sideBySide reports whether two files stand for the same name in one folder, as .csv and .csv.gz do. Then neither is the newer.
func sideBySide(old, d *Delivery) bool {
	isMarkedCopy := old.Home != "" && folderOf(old.Home) == folderOf(old.Name)
	return folderOf(old.Name) == folderOf(d.Name) && !isMarkedCopy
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

// The reasons for which a delivery replaces loaded rows by itself.
const (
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
	resized := f.Hash == "" && d.Name == unit.Name && d.Size != unit.Size
	if v.mayChange() && (resized || isHigher && v.req.Detect != ByMark) {
		v.load(unit, d, reason)
		return
	}
	hash := v.hashLike(unit, d)
	switch {
	case hash == unit.Hash && d.Wait == "":
		unit.adopt(d)
		v.keep(unit)
	case !v.ready(d) || !v.ready(d.In(unit.Encoding)) || hash == "":
		v.keep(unit)
	case !v.mayChange():
		v.notices.hold(d, CodeArchived, "%s for an archived day", reason)
		v.keep(unit)
	case v.req.Detect == ByMark && f.Mark != "" && f.Mark == unit.Mark && v.scope == byPolicy:
		v.notices.supersede(d, CodeUnmoved, "its text differs, but the maximum that detect_changes watches is still %s", unit.Mark)
		v.keep(unit)
	default:
		v.load(unit, d, reason)
	}
}

// load puts d in the place of unit, which stays if d cannot be read.
func (v *verdict) load(unit *Input, d *Delivery, reason string) {
	if unit != nil && unit.Encoding != d.Encoding && v.keepsEncoding(unit, d) && v.hashLike(unit, d) == unit.Hash {
		if remembered := d.In(unit.Encoding); !v.finding(remembered).Undecodable {
			d = remembered
		}
	}
	if !v.ready(d) {
		v.keep(unit)
		return
	}
	next := Input{Unit: Unit{Delivery: *d, Recipe: v.req.Recipe, Lookups: v.req.Lookups}}
	next.overwritten = false
	if unit != nil {
		next.Corrects = !unit.sameFile(d) && v.finding(d).Hash != unit.Hash
		next.visit(unit.folders()...)
	} else if len(v.loaded) > 0 {
		reason = "new part"
	}
	for _, other := range v.offeredFor(d.Part) {
		if other.Home == d.HomeName() && !other.overwritten {
			next.visit(folderOf(other.Name))
		}
	}
	v.next = append(v.next, next)
	v.change = cmp.Or(v.change, reason)
}

// offeredFor returns the deliveries of one part.
func (v *verdict) offeredFor(part string) []Delivery {
	start, _ := slices.BinarySearchFunc(v.offered, part, func(d Delivery, part string) int { return comparePart(d.Part, part) })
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
	case !v.mayDrop():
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
	v.notices.Gone = append(v.notices.Gone, notice(&unit.Delivery, CodeGone, "no longer in the source; its rows stay"))
}
