package partition

import (
	"maps"
	"slices"
)

// Amendment gives one day other units, whatever the source offers.
type Amendment struct {
	// Leave has the present units that go, and Return the former ones that come back.
	Leave  []Unit
	Return []Former
	Reason string
}

// Amend plans a change by hand. The window stays where it is, nothing expires, and no other day changes.
// Of the request it takes the policies, ReadName, Reshape, Rewrite and TaskBytes.
func Amend(stored *State, amendments map[Day]Amendment, req Request) *Plan {
	req.Rebuild = &Selection{}
	p := newPlanner(stored, nil, req)
	p.plan.Next.Open = stored.Open
	p.plan.Next.Purged = stored.Purged
	p.plan.Next.Findings = stored.Findings
	p.plan.Next.Leftovers = stored.Leftovers

	loaded := map[Day][]Input{}
	for _, in := range p.loaded {
		loaded[in.Day] = append(loaded[in.Day], in)
	}
	all := slices.AppendSeq(slices.Collect(maps.Keys(loaded)), maps.Keys(amendments))
	slices.Sort(all)
	var days []verdict
	for _, day := range slices.Compact(all) {
		v := verdict{day: day, loaded: loaded[day], next: loaded[day]}
		if a, ok := amendments[day]; ok {
			v.next = a.Apply(v.loaded, req.Reshape)
			v.change = a.Reason
		}
		days = append(days, v)
	}
	p.plan.Steps = p.arrange(days)
	return p.plan
}

// Apply returns a day's inputs after the amendment. With reshape set, those that come back go through the shaping again.
func (a *Amendment) Apply(loaded []Input, reshape bool) []Input {
	leaves := map[Identity]bool{}
	for i := range a.Leave {
		leaves[a.Leave[i].Identity()] = true
	}
	next := slices.DeleteFunc(slices.Clone(loaded), func(in Input) bool { return leaves[in.Identity()] })
	for i := range a.Return {
		f := &a.Return[i]
		next = append(next, Input{Unit: f.Unit, Kept: &f.Kept, Reshape: reshape})
	}
	slices.SortStableFunc(next, compareParts)
	return next
}
