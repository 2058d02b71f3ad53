package draft

import (
	"bytes"
	"cmp"
	"maps"
	"reflect"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Outcome is the end of a run's decisions.
type Outcome struct {
	// Manifest is to be committed. It is nil if nothing differs, or the run writes nothing. The gate has passed it.
	Manifest *output.Manifest
	// Withheld is set if faulty files keep everything else from being committed. There are no Partitions then.
	Withheld bool

	Layout     partition.Layout
	Partitions []Partition
	Notices    partition.Notices
	Warnings   []string
	// Columns and Fields are the table's after the run.
	Columns []column.Column
	Fields  []column.Field
	// Unreadable has the deliveries that were faulty or busy, with their findings.
	Unreadable []Unreadable
	// Differences is what a run in the mode [catalog.Verify] has found between the table and its source.
	Differences []Difference
}

// Partition is what a run does to one partition.
type Partition struct {
	Partition partition.Partition
	Action    partition.Action
	Reason    string
	// Rows, if nothing is written, counts only the rows that are stored already and stay.
	Rows int64
}

// Unreadable is a delivery that a run could not use.
type Unreadable struct {
	Delivery partition.Delivery
	Finding  partition.Finding
}

// conclude describes a proposal that is fully built, or with no work one that fails on its faults.
func conclude(b *Basis, l *Ledger, p *proposal, w *work) (Move, error) {
	o := &Outcome{
		Withheld:   w == nil,
		Layout:     p.plan.Layout,
		Notices:    p.plan.Notices,
		Columns:    b.Stored.Columns,
		Fields:     b.Stored.Fields,
		Unreadable: unreadable(l, p, w == nil),
	}
	mode := b.Table.Intent.Mode
	if o.Withheld && mode != catalog.Sample {
		return Move{Done: o}, nil
	}
	if searches := unanswered(l, p.columns.warnings); len(searches) > 0 {
		return Move{Locate: searches}, nil
	}
	o.Warnings = warnings(b, l, p)
	o.Columns = p.columns.settled
	o.Fields = p.columns.fields
	switch mode {
	case catalog.Write:
		o.Partitions = describePartitions(p, w)
		if next := nextManifest(b, l, p, w); differs(b, p, next) {
			o.Manifest = next
		}
	case catalog.Plan:
		o.Partitions = describePartitions(p, w)
	case catalog.Verify:
		o.Differences = differences(b, l, p)
	case catalog.Sample:
	}
	return Move{Done: o}, nil
}

func unreadable(l *Ledger, p *proposal, withheld bool) (found []Unreadable) {
	if len(p.plan.Notices.Rejected)+len(p.plan.Notices.Pending) == 0 {
		return nil
	}
	findings := p.request.Findings
	if withheld {
		findings = l.Findings // a file may be at odds only with another that is not loaded either
	}
	for _, d := range p.names.offered {
		f := findings[l.key(&d)]
		if f.Fingerprint == d.Fingerprint && (f.Fault != "" || f.Wait != "") {
			found = append(found, Unreadable{Delivery: d, Finding: f})
		}
	}
	return found
}

func describePartitions(p *proposal, w *work) []Partition {
	partitions := make([]Partition, len(p.plan.Steps))
	built := w.files != nil
	for i, step := range p.plan.Steps {
		var rows int64
		byDay := map[partition.Day]int64{}
		add := func(day partition.Day, n int64) {
			rows += n
			if len(step.Changes) > 0 {
				byDay[day] += n
			}
		}
		files := step.Kept
		if built {
			files = slices.Concat(files, w.files[i])
		}
		for _, f := range files {
			for j := range f.Units {
				add(f.Units[j].Day, f.Units[j].Rows)
			}
		}
		for j := 0; !built && j < len(step.Tasks); j++ {
			for _, in := range step.Tasks[j].Inputs {
				if yield, foreseen := w.yields[unitID{in.From, in.Index}]; foreseen {
					in.Rows = yield.Rows
				}
				add(in.Day, in.Rows)
			}
		}
		reason := step.Reason(func(day partition.Day) (int64, bool) { return byDay[day], built })
		partitions[i] = Partition{Partition: step.Partition, Action: step.Action, Reason: reason, Rows: rows}
	}
	return partitions
}

func nextManifest(b *Basis, l *Ledger, p *proposal, w *work) *output.Manifest {
	table := &b.Table
	next := &output.Manifest{
		Source:   config.Absolute(table.Source),
		Charter:  table.Charter(b.Stored, b.Offer.Feed),
		Columns:  p.columns.settled,
		Fields:   p.columns.fields,
		Header:   b.Stored.Header,
		Held:     p.plan.Notices.Held,
		Rejected: p.plan.Notices.Rejected,
		State:    p.plan.Next,
	}
	if table.Definition.Format == "delta" {
		next.Delta = &output.Delta{Retention: table.Definition.RetentionTime()}
	}
	for i, step := range p.plan.Steps {
		next.Files = append(next.Files, step.Kept...)
		next.Files = append(next.Files, w.files[i]...)
	}
	slices.SortFunc(next.Files, func(a, b partition.File) int { return cmp.Compare(a.FirstDay(), b.FirstDay()) })
	if len(next.Files) > 0 {
		units := next.Files[len(next.Files)-1].Units
		read := l.read(&partition.Input{Unit: units[len(units)-1]})
		if read != nil && len(read.Survey.Names) > 0 {
			next.Header = read.Survey.Present()
		}
	}
	if table.Intent.Rebuild != nil && b.Stored.Recovered == "" {
		keepOtherDays(b, next)
	}
	return next
}

// keepOtherDays leaves what a rebuild has not looked at as the last refresh did.
func keepOtherDays(b *Basis, next *output.Manifest) {
	table := &b.Table
	next.Source = b.Stored.Source
	next.Open = b.Stored.Open
	isRebuilt := func(n partition.Notice) bool { return table.Intent.Rebuild.Covers(n.Day, table.Definition.Policy()) }
	others := slices.DeleteFunc(slices.Clone(b.Stored.Rejected), isRebuilt)
	next.Rejected = append(others, next.Rejected...)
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
	unchanged := []bool{
		was.Recovered == "" && !b.Abandoned,
		slices.EqualFunc(p.names.state.Files, next.Files, sameFile),
		was.Source == next.Source,
		bytes.Equal(was.Definition, next.Definition),
		reflect.DeepEqual(was.Feed, next.Feed),
		slices.Equal(was.Columns, next.Columns),
		slices.Equal(was.Fields, next.Fields),
		slices.EqualFunc(was.Held, next.Held, sameDelivery),
		slices.EqualFunc(was.Rejected, next.Rejected, sameFault),
		reflect.DeepEqual(was.AsOf, next.AsOf),
		was.Keep == next.Keep,
		slices.Equal(was.Promises, next.Promises),
		slices.Equal(was.Open, next.Open),
		maps.Equal(was.Findings, next.Findings),
		maps.Equal(was.Leftovers, next.Leftovers),
	}
	return slices.Contains(unchanged, false)
}
