package catalog

import (
	"cmp"
	"slices"

	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Layouts returns the policy as the planner will lay it out, and as it was at the last refresh.
func (t *Table) Layouts(stored *output.Manifest) (layout, previous partition.Layout) {
	request := partition.Request{Today: t.Today, Clock: t.Clock}
	if !t.Intent.IsRefresh() {
		request.Rebuild = &partition.Selection{}
	}
	today, last := request.Days(&stored.State)
	policy := t.Definition.Policy()
	return policy.At(today), policy.At(last)
}

// chooseDaysToAsk fills in which days a database is asked about. Those after the window cannot load, and are never among them.
func (t *Table) chooseDaysToAsk(stored Stored) {
	if t.Definition.DateColumn == "" || t.Intent.Undo != nil {
		return
	}
	m := stored.Manifest
	intent := &t.Intent
	policy := t.Definition.Policy()
	layout, previous := t.Layouts(m)
	end := min(policy.Days(layout.Window).End, partition.LatestAsked)
	possible := partition.Range{Start: partition.EarliestAsked, End: end}
	kept := partition.Range{Start: max(policy.Days(partition.Range{Start: layout.Start}).Start, possible.Start), End: end}

	selection := cmp.Or(intent.Rebuild, intent.Drop, intent.Dismiss)
	switch {
	case intent.Range != nil:
		t.Asked = partition.NewRanges(policy.Days(*intent.Range)).Within(kept)
	case intent.Diff != nil:
		t.Asked = partition.RangesOf(*intent.Diff).Within(possible)
	case selection != nil && selection.All:
		t.Asked = partition.NewRanges(kept)
	case selection != nil:
		t.Asked = partition.NewRanges(slices.Concat(selection.Named(policy), undecidedDays(m))...).Within(possible)
	case t.needsHistory(stored):
		const yearOfDays = 366
		t.Asked = partition.NewRanges(kept)
		t.Believed = &partition.Range{Start: possible.Start, End: min(end+yearOfDays, partition.LatestAsked)}
	default:
		open := partition.Range{Start: policy.Days(previous.Window).Start, End: end} // what has left the window gets one last look
		if days := m.Days(); len(days) > 0 {
			open.Start = min(open.Start, days[len(days)-1]+1) // the database may have been behind for longer than the window
		}
		t.Asked = partition.NewRanges(append(undecidedDays(m), open)...).Within(kept)
	}
}

// undecidedDays returns those that the last run could not bring up to date. They are asked about until they are, or are dismissed.
func undecidedDays(m *output.Manifest) partition.Ranges {
	days := slices.Clone(m.Open)
	for _, notice := range slices.Concat(m.Held, m.Rejected) {
		days = append(days, notice.Day)
	}
	return partition.RangesOf(days...)
}

// needsHistory reports whether a refresh has to ask about the archive too.
func (t *Table) needsHistory(stored Stored) bool {
	m := stored.Manifest
	was := &t.Previous
	is := &t.Definition
	reasons := []bool{
		!m.Exists() || m.Trial,
		m.Recovered != "" || stored.HasLostFiles,
		t.Intent.Mode == Verify,
		is.Corrections == "apply",
		was.Query != is.Query || was.DateColumn != is.DateColumn || !SameZone(m.Zone, t.Zone),
		was.Keep != is.Keep || was.Closed != is.Closed,
		Recipe(was) != Recipe(is) || DropsAFrom(was, is),
	}
	return slices.Contains(reasons, true)
}

// SameZone reports whether two settings name one zone.
func SameZone(a, b string) bool { return cmp.Or(a, "UTC") == cmp.Or(b, "UTC") }

// PagesAsked returns the sealed pages that have any of the days which a database is asked about.
func (t *Table) PagesAsked(stored *output.Manifest) []int {
	return slices.DeleteFunc(stored.SealedPages(), func(page int) bool { return !t.Asked.Overlaps(stored.Span(page)) })
}
