package ingest

import (
	"context"
	"slices"
	"strings"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// reportNotices accounts for what was read, and for what the plan does not load.
func (t *table) reportNotices() {
	r, plan := t.report, t.draft.plan
	list := func(notices []partition.Notice) []partition.Notice { return append([]partition.Notice{}, notices...) }
	r.Held, r.Pending, r.Rejected, r.Gone, r.Superseded = list(plan.Held), list(plan.Pending), list(plan.Rejected), list(plan.Gone), list(plan.Superseded)
	for _, n := range plan.Expired {
		t.run.report.Ignored = append(t.run.report.Ignored, Ignored{File: n.File, Reason: n.Reason})
	}
	r.FilesRead, r.BytesRead = len(t.draft.Opened), 0
	for _, size := range t.draft.Opened {
		r.BytesRead += size
	}
	t.run.report.dueBy(t.firstDue)
	const busyPause = 50 * time.Millisecond // closing a file sends no event
	if t.draft.waits() {
		t.run.report.dueBy(t.Now().Add(busyPause + 10*t.Now().Sub(t.listing.at)))
	}
}

// reportStored lists the partitions as they are stored.
func (t *table) reportStored() {
	r, today := t.report, t.today()
	if t.stored.AsOf != nil {
		today = *t.stored.AsOf
	}
	def := t.storedDefinition()
	layout := def.Policy().At(today)
	r.Rows, r.Partitions = t.stored.Rows(), []PartitionReport{}
	for i := range t.stored.Files {
		f := &t.stored.Files[i]
		if i == 0 || f.Partition != t.stored.Files[i-1].Partition {
			r.Partitions = append(r.Partitions, describePartition(f.Partition, layout))
		}
		r.Partitions[len(r.Partitions)-1].Rows += f.Rows()
	}
}

// reportPlan lists the partitions as the plan leaves them.
func (t *table) reportPlan(next *output.Manifest) {
	r, d := t.report, t.draft
	r.Rows, r.Partitions = 0, []PartitionReport{}
	for i, step := range d.plan.Steps {
		p, byDay := describePartition(step.Partition, d.plan.Layout), map[partition.Day]int64{}
		for _, f := range slices.Concat(step.Kept, d.finished[i]) {
			p.Rows += f.Rows()
			for j := 0; len(step.Changes) > 0 && j < len(f.Units); j++ {
				byDay[f.Units[j].Day] += f.Units[j].Rows
			}
		}
		for j := 0; t.DryRun && j < len(step.Tasks); j++ {
			p.Rows += (&partition.File{Units: unitsOf(step.Tasks[j].Inputs)}).Rows()
		}
		p.Action, p.Reason = step.Action, step.Reason(func(day partition.Day) (int64, bool) { return byDay[day], !t.DryRun })
		r.Rows, r.Partitions = r.Rows+p.Rows, append(r.Partitions, p)
	}
	if !t.DryRun {
		t.reportStaleness(next)
	}
}

func unitsOf(inputs []partition.Input) (units []partition.Unit) {
	for i := range inputs {
		units = append(units, inputs[i].Unit)
	}
	return units
}

func (t *table) reportStaleness(m *output.Manifest) {
	if t.StaleAfter == 0 {
		return
	}
	if len(m.Files) == 0 {
		t.report.Stale = true
		t.report.warnf("the feed is stale: nothing has been loaded")
		return
	}
	units := m.Files[len(m.Files)-1].Units
	if newest := units[len(units)-1].Day; t.today().Time().Sub(newest.Time()) > time.Duration(t.StaleAfter) {
		t.report.Stale = true
		t.report.warnf("the feed is stale: its newest day is %s, and stale_after is %s", newest, t.StaleAfter)
	}
}

// reportWarnings gives the planner's and the schema's warnings, and names what was skipped or changed unasked.
func (t *table) reportWarnings(ctx context.Context) {
	r, d := t.report, t.draft
	for _, warning := range d.plan.Warnings {
		r.warnf("%s", warning)
	}
	if len(t.offered) == 0 && !t.stored.Exists() {
		r.warnf("the source has no files for this table yet")
	}
	for i, text := range t.describe(ctx, d.issues) {
		r.warnf("%s: %s", d.issues[i].read.Unit.Name, text)
	}
	reads, _ := t.reads()
	t.warnOfReads(reads, "the title %s was skipped; skip_rows under [table.csv] says how many lines to skip", func(r *build.Read) string { return r.Title })
	t.warnOfReads(reads, "the row %s was taken for units and skipped; skip_rows = 0 under [table.csv] loads it", func(r *build.Read) string { return r.Units })
	t.warnOfReads(reads, "the footer %s was skipped; skip_footer under [table.csv] says how many rows to skip", func(r *build.Read) string { return r.Footer })
	t.warnOfReads(reads, "%s", func(r *build.Read) string { return strings.Join(r.Renamed, "; ") })
	t.warnOfReads(reads, "%s", func(r *build.Read) string {
		if r.Unit.Quarantined == 0 {
			return ""
		}
		return count(r.Unit.Quarantined, "bad row") + " set aside in " + t.out.QuarantineKey(r.Unit.Quarantine)
	})
	if len(reads) > 0 {
		t.warnOfColumns()
	}
}

// warnOfReads gives one warning for all the files that have something to remark.
func (t *table) warnOfReads(reads []*build.Read, format string, remark func(*build.Read) string) {
	reads = slices.DeleteFunc(slices.Clone(reads), func(r *build.Read) bool { return remark(r) == "" })
	switch len(reads) {
	case 0:
	case 1:
		t.report.warnf("%s: "+format, reads[0].Unit.Name, remark(reads[0]))
	default:
		t.report.warnf("%s (and %s likewise): "+format, reads[0].Unit.Name, count(len(reads)-1, "more file"), remark(reads[0]))
	}
}

// warnOfColumns remarks on the schema when it is new or has changed.
func (t *table) warnOfColumns() {
	d := t.draft
	if slices.Equal(d.fields, t.stored.Fields) {
		return
	}
	var empty, awkward []string
	for _, c := range d.spec.Settled {
		isNew := !slices.ContainsFunc(d.spec.Base, func(b column.Column) bool { return b.Name == c.Name })
		if c.Provisional && c.Seen&^column.Marker == 0 && !t.builder.Shape.Skips(column.Key(c.Name)) && isNew {
			empty = append(empty, c.Name)
		}
	}
	for _, f := range d.fields {
		if t.Format == "delta" && strings.ContainsAny(f.Name, " ,;{}()\n\t=") {
			awkward = append(awkward, f.Name)
		}
	}
	const most = 10
	if len(empty) > 0 {
		t.report.warnf("no values yet in %s (%q): text until some arrive, unless type and format are set under [[table.column]]",
			count(len(empty), "column"), head(empty, most))
	}
	if len(awkward) > 0 {
		t.report.warnf("Spark refuses Delta columns with spaces or ,;{}()= in their names (%q): rename them with from under [[table.column]]",
			head(awkward, most))
	}
	for _, name := range t.builder.Rules.Declared() {
		is := func(c column.Column) bool { return column.Key(c.Name) == column.Key(name) }
		if !slices.ContainsFunc(d.spec.Settled, is) && !slices.ContainsFunc(d.fields, func(f column.Field) bool { return is(column.Column{Field: f}) }) {
			t.report.warnf("column %q is declared, but no file has it", name)
		}
	}
}
