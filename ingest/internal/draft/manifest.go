package draft

import (
	"maps"
	"reflect"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// nextManifest returns the table after a proposal that is fully built, or else the rows that have yet to be copied aside.
// It uses up the proposal's tasks.
func nextManifest(b *Basis, l *Ledger, p *proposal, w *work) (*output.Manifest, []output.Excerpt) {
	table := &b.Table
	next := &output.Manifest{
		Command:   table.Intent.Command(),
		Source:    config.Absolute(table.Source),
		Trial:     table.Intent.Range != nil || b.Stored.Trial && !table.Intent.IsRefresh(),
		Charter:   table.Charter(b.Offer.Feed),
		Columns:   p.columns.settled,
		Fields:    p.columns.fields,
		Header:    b.Stored.Header,
		Habits:    p.habits,
		Held:      p.plan.Notices.Held,
		Rejected:  unloaded(b, p).Rejected,
		Dismissed: standingDismissals(b, p),
		State:     p.plan.Next,
	}
	if table.Definition.Format == "delta" {
		next.Delta = &output.Delta{Retention: table.Definition.RetentionTime()}
	}
	switch {
	case p.amendment != nil:
		edition := table.Edition
		next.Source = b.Stored.Source
		next.Columns = p.amendment.sourceColumns(b)
		next.Header = edition.Header
		next.Dismissed = slices.Concat(next.Dismissed, p.amendment.dismissals)
		next.Keep = edition.Keep
		next.Promises = edition.Promises
	case table.Intent.Rebuild != nil && b.Stored.Recovered == "":
		keepOtherDays(b, next)
	}

	c := newChronicler(b, l, p, w, next)
	c.addFiles()
	if header := newestHeader(l, next); header != nil {
		next.Header = header
	}
	if excerpts := c.retireUnits(); len(excerpts) > 0 {
		return nil, excerpts
	}
	c.closeEdition()
	forget(b, p, next)
	next.Paginate(b.Stored.Pages, b.pageEntries())
	settlePages(b, p.plan, next)
	return next, nil
}

// newestHeader returns the column names of the table's last file, if this run has read it.
func newestHeader(l *Ledger, next *output.Manifest) []string {
	if len(next.Files) == 0 {
		return nil
	}
	units := next.Files[len(next.Files)-1].Units
	last := units[len(units)-1]
	if n := len(next.Sealed); n > 0 && next.Sealed[n-1].FirstDay() > last.Day {
		return nil
	}
	if read := l.read(&partition.Input{Unit: last}); read != nil && len(read.Survey.Names) > 0 {
		return read.Survey.Present()
	}
	return nil
}

// keepOtherDays leaves what a rebuild has not looked at as the last refresh did.
func keepOtherDays(b *Basis, next *output.Manifest) {
	table := &b.Table
	next.Source = b.Stored.Source
	next.Open = b.Stored.Open
	if len(catalog.Edits(&table.Previous, &table.Definition)) > 0 {
		next.Findings = b.Stored.Findings // the rebuild's own hold only under settings that are not stored
	}
}

// differs reports whether next is worth a commit.
func differs(b *Basis, p *proposal, next *output.Manifest) bool {
	was := b.Stored
	if !was.Exists() {
		return len(next.Files) > 0
	}
	sameFile := func(x, y partition.File) bool {
		return x.ID == y.ID && x.Partition == y.Partition && slices.Equal(x.Units, y.Units)
	}
	sameDelivery := func(x, y partition.Notice) bool { return x.Day == y.Day && x.File == y.File }
	sameFault := func(x, y partition.Notice) bool { return sameDelivery(x, y) && x.Reason == y.Reason }
	isDamaged := func(page output.Page) bool { return page.Damaged }
	unchanged := []bool{
		was.Format == output.FormatVersion && was.Recovered == "" && !slices.ContainsFunc(was.Pages, isDamaged) && !b.Abandoned,
		slices.EqualFunc(p.names.state.Files, next.Files, sameFile),
		was.Source == next.Source,
		was.Trial == next.Trial,
		was.SameSettings(&next.Charter),
		was.NameRules == next.NameRules,
		slices.Equal(was.Columns, next.Columns),
		slices.Equal(was.Fields, next.Fields),
		slices.EqualFunc(was.Held, next.Held, sameDelivery),
		slices.EqualFunc(was.Rejected, next.Rejected, sameFault),
		slices.EqualFunc(was.Dismissed, next.Dismissed, func(x, y output.Dismissal) bool { return x.Days == y.Days }),
		reflect.DeepEqual(was.AsOf, next.AsOf),
		was.Keep == next.Keep,
		slices.Equal(was.Promises, next.Promises),
		slices.Equal(was.Open, next.Open),
		slices.Equal(was.Purged, next.Purged),
		maps.Equal(was.Findings, next.Findings),
		maps.Equal(was.Leftovers, next.Leftovers),
		slices.Equal(was.Formers, next.Formers),
		slices.Equal(was.Blocks, next.Blocks),
		len(was.Past.Editions) == len(next.Past.Editions),
		slices.Equal(was.Past.Undone, next.Past.Undone),
		!settlesMore(b, next),
	}
	return slices.Contains(unchanged, false)
}
