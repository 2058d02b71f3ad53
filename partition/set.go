package partition

import (
	"cmp"
	"slices"
	"strings"
)

// decideSet chooses among the ways in which the day is divided: one file, open parts, or N of M.
func (v *verdict) decideSet() {
	var replaced []string
	for i := range v.loaded {
		replaced = append(replaced, strings.Fields(v.loaded[i].Replaces)...)
	}
	current, rivals := v.sets(replaced)
	switch {
	case len(rivals) > 1 && !switches(rivals[0][0].Set, rivals[1][0].Set) &&
		slices.ContainsFunc(rivals[1], func(d Delivery) bool { return d.Version.Rank >= rankOf(rivals[0]) }):
		v.holdAll(slices.Concat(rivals[:2]...), "the day came in two complete sets of parts, and nothing says which is newer; remove one of the two")
		v.decideParts(v.loaded, current)
	case len(v.loaded) == 0 && len(rivals) > 0:
		current, rivals = rivals[0], rivals[1:]
		if i := slices.IndexFunc(rivals, func(r []Delivery) bool { return switches(current[0].Set, r[0].Set) }); i >= 0 {
			v.holdAll(slices.Concat(current, rivals[i]), "the day came both as one file and in parts; remove one of the two")
			return
		}
		v.decideParts(nil, current)
		replaced = v.supersede(slices.Concat(rivals...))
	case len(rivals) > 0 && v.replaceSet(rivals[0]):
		replaced = append(replaced, v.supersede(slices.Concat(append(rivals[1:], current)...))...)
		for i := range v.loaded {
			replaced = append(replaced, v.loaded[i].Hash)
		}
	default:
		v.decideParts(v.loaded, current)
	}
	slices.Sort(replaced)
	for i := range v.next {
		v.next[i].Replaces, replaced = strings.TrimSpace(strings.Join(slices.Compact(replaced), " ")), nil
	}
}

func switches(from, to int) bool { return from != to && (from <= 0 || to <= 0) }

// sets returns the deliveries that divide the day as it is loaded, and the other complete sets, best first.
// A set whose every text has been replaced before is not among them.
func (v *verdict) sets(replaced []string) (current []Delivery, rivals [][]Delivery) {
	for _, d := range v.offered {
		if len(v.loaded) > 0 && d.Set == v.loaded[0].Set {
			current = append(current, d)
		} else if i := slices.IndexFunc(rivals, func(r []Delivery) bool { return r[0].Set == d.Set }); i >= 0 {
			rivals[i] = append(rivals[i], d)
		} else {
			rivals = append(rivals, []Delivery{d})
		}
	}
	rivals = slices.DeleteFunc(rivals, func(set []Delivery) bool {
		if len(replaced) > 0 && (v.mandate == routine || !v.AllowDrop) && v.wasReplaced(set, replaced) {
			v.supersede(set)
			return true
		}
		parts := len(splitParts(set))
		for i := 0; parts < set[0].Set && i < len(set); i++ {
			note(&v.Pending, &set[i], "%d of %d parts have arrived", parts, set[0].Set)
		}
		return parts < set[0].Set
	})
	slices.SortFunc(rivals, func(a, b []Delivery) int {
		return cmp.Or(cmp.Compare(rankOf(b), rankOf(a)), cmp.Compare(b[0].Set, a[0].Set))
	})
	return current, rivals
}

// wasReplaced looks at every delivery, so that all the missing hashes are asked for at once.
func (v *verdict) wasReplaced(set []Delivery, replaced []string) bool {
	all := true
	for i := range set {
		all = set[i].Wait == "" && slices.Contains(replaced, v.hash(&set[i])) && all
	}
	return all
}

// rankOf returns the version that every part of a set has reached. Correcting one part does not raise it.
func rankOf(set []Delivery) string {
	return slices.MinFunc(splitParts(set), func(a, b []Delivery) int { return cmp.Compare(a[0].Version.Rank, b[0].Version.Rank) })[0].Version.Rank
}

// replaceSet tries to put another division of the day in place of the loaded one, whole or not at all.
func (v *verdict) replaceSet(set []Delivery) bool {
	switch outranks := func(u Input) bool { return u.Version.Rank <= rankOf(set) }; {
	case switches(v.loaded[0].Set, set[0].Set) && v.mandate < release:
		v.holdAll(set, "the day switches between one file and parts; "+v.command())
		return false
	case !slices.ContainsFunc(v.loaded, outranks) && v.mandate < release:
		v.holdAll(set, "new set of parts with a lower version than the loaded one; "+v.command())
		return false
	case !v.mayChange():
		v.holdAll(set, "new set of parts for an archived day; "+v.command())
		return false
	}
	v.decideParts(nil, set)
	if len(v.next) < len(splitParts(set)) {
		v.next, v.change = nil, ""
		return false
	}
	v.change = "new set of parts"
	return true
}

// supersede notes that deliveries have lost to another set, and returns their hashes.
func (v *verdict) supersede(losers []Delivery) (hashes []string) {
	for i := range losers {
		note(&v.Superseded, &losers[i], "another set of parts replaces it")
		hashes = append(hashes, v.hash(&losers[i]))
	}
	return hashes
}

// splitParts cuts deliveries that are sorted by part into one slice a part.
func splitParts(set []Delivery) (parts [][]Delivery) {
	for len(set) > 0 {
		n := 1
		for n < len(set) && set[n].Part == set[0].Part {
			n++
		}
		parts, set = append(parts, set[:n]), set[n:]
	}
	return parts
}

func (v *verdict) decideParts(loaded []Input, offered []Delivery) {
	units := make(map[string][]Input, len(loaded))
	for _, u := range loaded {
		units[u.Part] = append(units[u.Part], u)
	}
	parts := splitParts(offered)
	for _, versions := range parts {
		v.decidePart(units[versions[0].Part], versions)
		delete(units, versions[0].Part)
	}
	for _, u := range loaded {
		if gone, ok := units[u.Part]; ok {
			v.decidePart(gone, nil)
			delete(units, u.Part)
		}
	}
	if len(loaded) == 0 && len(offered) > 0 && len(v.next) < offered[0].Set {
		for i := range v.next {
			note(&v.Pending, &v.next[i].Delivery, "waits for the other parts of its set")
		}
		v.next, v.change = nil, ""
	}
	slices.SortStableFunc(v.next, func(a, b Input) int { return comparePart(a.Part, b.Part) })
}
