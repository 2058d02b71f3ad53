package ingest

import (
	"bytes"
	"cmp"
	"context"
	"maps"
	"reflect"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// commit makes the draft the table, if it differs from what is stored, and reports on it.
func (t *table) commit(ctx context.Context) error {
	d := t.draft
	t.reportNotices()
	var faulty error
	if len(d.plan.Rejected) > 0 {
		faulty = &FaultyError{d.plan.Rejected, t.partial()}
		if !t.partial() {
			t.rememberFaults(t.stored.Columns)
			t.reportStored()
			return faulty
		}
	}
	next := t.nextManifest()
	t.reportWarnings(ctx)
	if t.Rebuild != nil && !t.Rebuild.Held && !t.selectsAnything() {
		t.report.warnf("nothing was rebuilt: neither the source nor the table has any of those days")
	}
	if !t.DryRun && t.differs(next) {
		if err := t.write(ctx, next); err != nil {
			return err
		}
	}
	t.rememberFaults(next.Columns)
	t.reportPlan(next)
	return faulty
}

func (t *table) selectsAnything() bool {
	for u := range t.state.Units {
		if t.Rebuild.Covers(u.Day, t.Policy()) {
			return true
		}
	}
	return slices.ContainsFunc(t.offered, func(d partition.Delivery) bool { return t.Rebuild.Covers(d.Day, t.Policy()) })
}

// write commits and publishes. Once the commit is under way, a cancellation no longer stops either.
func (t *table) write(ctx context.Context, next *output.Manifest) (err error) {
	if ctx.Err() != nil {
		return context.Cause(ctx)
	}
	ctx = context.WithoutCancel(ctx)
	t.draft.inDoubt = true
	if err := t.out.Commit(ctx, t.stored.Manifest, next, t.ID, t.Now()); err != nil {
		return err
	}
	t.stored = nil
	if err := t.load(ctx); err != nil {
		return err
	}
	t.stored, err = t.out.Publish(ctx, t.stored, t.Now())
	return err
}

func (t *table) nextManifest() *output.Manifest {
	d := t.draft
	next := &output.Manifest{
		Source: t.stored.Source, Charter: d.spec.Charter, Delta: t.stored.Delta,
		Columns: d.spec.Settled, Fields: d.fields, Header: t.stored.Header, Held: d.plan.Held, Rejected: d.plan.Rejected, State: d.plan.Next,
	}
	for i, step := range d.plan.Steps {
		next.Files = append(append(next.Files, step.Kept...), d.finished[i]...)
	}
	slices.SortFunc(next.Files, func(a, b partition.File) int { return cmp.Compare(a.Units[0].Day, b.Units[0].Day) })
	if len(next.Files) > 0 {
		units := next.Files[len(next.Files)-1].Units
		if read := d.Reads[units[len(units)-1].Name]; read != nil && read.Survey != nil && len(read.Survey.Names) > 0 {
			next.Header = read.Survey.Present()
		}
	}
	if t.Rebuild != nil && t.stored.Recovered == "" {
		next.Keep, next.Open = t.stored.Keep, t.stored.Open
		next.Rejected = append(slices.DeleteFunc(slices.Clone(t.stored.Rejected), func(n partition.Notice) bool {
			return t.Rebuild.Covers(n.Day, t.Policy())
		}), next.Rejected...)
		return next
	}
	if next.Source, next.Delta = config.Absolute(t.Source), nil; t.Format == "delta" {
		next.Delta = &output.Delta{Retention: t.RetentionTime()}
	}
	return next
}

// differs reports whether next is worth a commit.
func (t *table) differs(next *output.Manifest) bool {
	was := t.stored
	if !was.Exists() {
		return len(next.Files) > 0
	}
	sameFile := func(a, b partition.File) bool {
		return a.ID == b.ID && a.Partition == b.Partition && slices.Equal(a.Units, b.Units)
	}
	same := was.Recovered == "" && len(was.Files) == len(next.Files) && slices.EqualFunc(t.state.Files, next.Files, sameFile) &&
		was.Source == next.Source && bytes.Equal(was.Definition, next.Definition) && reflect.DeepEqual(was.Feed, next.Feed) &&
		slices.Equal(was.Columns, next.Columns) && slices.Equal(was.Fields, next.Fields) &&
		slices.Equal(was.Held, next.Held) && slices.Equal(was.Rejected, next.Rejected) &&
		reflect.DeepEqual(was.AsOf, next.AsOf) && was.Keep == next.Keep && slices.Equal(was.Open, next.Open) && maps.Equal(was.Findings, next.Findings)
	return !same || t.out.Abandoned(was, t.Now())
}
