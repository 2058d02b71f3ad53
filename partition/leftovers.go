package partition

import (
	"maps"
	"slices"
)

// departedLeftovers returns, by day, the leftovers that are no longer on offer under their names.
func (p *planner) departedLeftovers() map[Day][]Delivery {
	if len(p.stored.Leftovers) == 0 {
		return nil
	}
	absent := maps.Clone(p.stored.Leftovers)
	for i := range p.offered {
		delete(absent, p.offered[i].Name)
	}
	departed := map[Day][]Delivery{}
	for _, name := range slices.Sorted(maps.Keys(absent)) {
		d, ok := p.req.ReadName(name)
		if !ok {
			continue
		}
		left := absent[name]
		d.Size = left.Size
		d.Encoding = left.Encoding
		p.restore(&d, left)
		departed[d.Day] = append(departed[d.Day], d)
	}
	return departed
}

// restore gives a delivery the home that it had as a leftover.
func (p *planner) restore(d *Delivery, left Leftover) {
	d.overwritten = left.Overwritten
	if left.Home == "" {
		return
	}
	if home, ok := p.req.ReadName(left.Home); ok && home.Day == d.Day {
		d.StandIn(&home)
	}
}

// isUnchanged reports whether a delivery is still the leftover of its name.
func (v *verdict) isUnchanged(left Leftover, d *Delivery) bool {
	switch {
	case left.Fingerprint == d.Fingerprint:
		return true
	case left.Hash == "":
		return left.Size == d.Size
	}
	return v.hash(d.In(left.Encoding)) == left.Hash
}

// rememberLeftovers records the files that have lost to another of their day.
func (v *verdict) rememberLeftovers(next *State) {
	leftovers := map[string]Leftover{}
	if v.scope == passedOver {
		for _, d := range slices.Concat(v.offered, v.table.departed[v.day]) {
			if left, ok := v.table.stored.Leftovers[d.Name]; ok {
				leftovers[d.Name] = left
			}
		}
	} else if len(v.next) > 0 {
		leftovers = v.leftovers()
	}
	if next.Leftovers == nil && len(leftovers) > 0 {
		next.Leftovers = map[string]Leftover{}
	}
	maps.Copy(next.Leftovers, leftovers)
}

func (v *verdict) leftovers() map[string]Leftover {
	lost := map[string]bool{}
	for _, n := range v.notices.Superseded {
		lost[n.File] = n.Code != CodeUnmoved
	}
	units := map[string]*Input{} // by part
	for i := range v.loaded {
		units[v.loaded[i].Part] = &v.loaded[i]
	}
	successors := map[string]*Input{}
	for i := range v.next {
		successors[v.next[i].Part] = &v.next[i]
	}
	leftovers := map[string]Leftover{}
	for i := range v.offered {
		d := &v.offered[i]
		before, wasLeft := v.table.stored.Leftovers[d.Name]
		unchanged := wasLeft && before.Fingerprint == d.Fingerprint
		successor := successors[d.Part]
		if !lost[d.Name] {
			// A leftover stays one while its day is undecided, as it is when another file of it is rejected.
			hasWon := successor != nil && successor.Name == d.Name
			if unchanged && !hasWon {
				leftovers[d.Name] = before
			}
			continue
		}
		left := Leftover{
			Day:         v.day,
			Fingerprint: d.Fingerprint,
			Size:        d.Size,
			Hash:        v.finding(d).Hash,
			Encoding:    d.Encoding,
			Home:        d.Home,
			Overwritten: d.overwritten,
		}
		if unchanged && before.Hash != "" {
			left.Hash = before.Hash
			left.Encoding = before.Encoding
		}
		if u := units[d.Part]; u != nil && (u.sameFile(d) || v.finding(d.In(u.Encoding)).Hash == u.Hash) {
			left.Hash = u.Hash
			left.Encoding = u.Encoding
			left.Overwritten = successor != nil && successor.Corrects && successor.Version.Rank == d.Version.Rank
		}
		leftovers[d.Name] = left
	}
	return leftovers
}
