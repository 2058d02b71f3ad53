package ingest

import (
	"context"
	"errors"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// baseColumns returns the columns that new rows have to agree with.
// If a changed definition has every row read again, the types start afresh.
func (t *table) baseColumns() []column.Column {
	before := t.storedDefinition()
	afresh := t.Rebuild == nil && t.stored.Exists() && recipe(&before) != recipe(&t.Definition) &&
		!slices.ContainsFunc(t.draft.plan.Steps, func(s partition.Step) bool { return len(s.Kept) > 0 })
	for in := range t.draft.inputs {
		afresh = afresh && in.From == ""
	}
	if afresh {
		return nil
	}
	return t.builder.Rules.Base(t.stored.Columns)
}

// reads returns what is known of the deliveries that the plan loads, and whether that is all of them.
func (t *table) reads() (reads []*build.Read, complete bool) {
	for in := range t.draft.inputs {
		if in.From != "" {
			continue
		}
		read := t.draft.read(in)
		if read == nil {
			return nil, false
		}
		reads = append(reads, read)
	}
	return reads, true
}

// read returns the last successful reading of an input as it is now, or nil.
func (d *draft) read(in *partition.Input) *build.Read {
	if r := d.Reads[in.Name]; r != nil && r.Survey != nil && r.Unit.Fingerprint == in.Fingerprint && r.Unit.Day == in.Day && r.Unit.Lookups == in.Lookups {
		return r
	}
	return nil
}

func surveys(reads []*build.Read) []*schema.Survey {
	all := make([]*schema.Survey, len(reads))
	for i, read := range reads {
		all[i] = read.Survey
	}
	return all
}

// reject records the schema's faults, for the planner to leave those files out.
func (t *table) reject(ctx context.Context, reads []*build.Read, faults []schema.Issue) error {
	texts := t.describe(ctx, attach(reads, faults))
	for i, fault := range slices.Backward(faults) { // a file's first fault is the one that stays
		finding := reads[fault.File].Finding
		finding.Fault = texts[i]
		t.draft.Findings[reads[fault.File].Unit.Name] = finding
	}
	return context.Cause(ctx)
}

func attach(reads []*build.Read, issues []schema.Issue) (attached []issue) {
	for _, i := range issues {
		attached = append(attached, issue{i, reads[i.File]})
	}
	return attached
}

// describe words issues, each with the line and value that it is about.
func (t *table) describe(ctx context.Context, issues []issue) []string {
	texts := make([]string, len(issues))
	var readers errgroup.Group
	readers.SetLimit(t.builder.Overlap())
	for i, issue := range issues {
		readers.Go(func() error {
			texts[i] = t.builder.Describe(ctx, &issue.read.Unit.Delivery, issue.read.Survey, issue.Issue)
			return nil
		})
	}
	_ = readers.Wait() // none fails
	return texts
}

// settle makes the outcome the draft's schema, and checks the definition against it.
func (t *table) settle(reads []*build.Read, outcome *schema.Outcome) error {
	d := t.draft
	d.spec.Settled, d.issues = outcome.Columns, attach(reads, outcome.Warnings)
	if len(outcome.Columns) == 0 { // nothing has been delivered yet
		d.fields = t.builder.Fields(nil)
		return nil
	}
	program, err := t.builder.Shape.Bind(outcome.Columns)
	if err != nil {
		return err
	}
	if name := t.MarkColumn(); name != "" && schema.NewView(outcome.Columns).Index(column.Key(name)) < 0 {
		return &config.Error{Key: "detect_changes", Err: fmt.Errorf("the source has no column %q", name)}
	}
	d.fields = t.builder.Fields(program)
	return errors.Join(t.checkColumnsKept(), t.checkReshaping(program))
}

// shapesDifferently reports whether a column that the shaping uses has just become text, so that stored rows may have been shaped from other values.
func (t *table) shapesDifferently(settled []column.Column) bool {
	for i, was := range t.draft.spec.Base {
		is := settled[i]
		if is.Type.Kind == column.String && !is.Provisional && was.Seen != 0 && (was.Provisional || was.Type != is.Type) && t.builder.Shape.Uses(column.Key(is.Name)) {
			return true
		}
	}
	return false
}

// checkColumnsKept refuses to lose a stored column that the definition has not given up.
func (t *table) checkColumnsKept() error {
	if t.AllowDrop || t.reshaped() || t.draft.spec.Base == nil {
		return nil
	}
	kept := map[string]bool{}
	for _, f := range t.draft.fields {
		kept[column.Key(f.Name)] = true
	}
	for _, f := range t.stored.Fields {
		if key := column.Key(t.builder.Rules.Target(f.Name)); !kept[key] && !column.Added(key) {
			return fmt.Errorf("no lookup file has the column %q any more, and the table would lose it on every day: put it back, or use --allow-drop", f.Name)
		}
	}
	return nil
}

// checkReshaping refuses a change of shaping that the stored rows of days without a source cannot follow.
// Before the columns are settled, it goes by the stored ones, so that a doomed run ends early and a plan shows it.
func (t *table) checkReshaping(program *shape.Program) error {
	var days []partition.Day
	for in := range t.draft.inputs {
		if in.Reshape && in.Rows+int64(len(t.draft.spec.Past.Where)) > 0 {
			days = append(days, in.Day)
		}
	}
	if len(days) == 0 {
		return nil
	}
	if program == nil {
		if program, _ = t.builder.Shape.Bind(t.draft.spec.Base); program == nil {
			return nil // it may need a column that is only now arriving
		}
	}
	if _, err := program.Restate(t.draft.spec.Past); err != nil {
		return fmt.Errorf("the shaping has changed, but the source no longer has the loaded text of %s, and the stored rows will not do: %w. "+
			"Put the files back, undo the change, or use --allow-drop to make do with what is stored", spellDays(slices.Compact(days)), err)
	}
	return nil
}

// issue is a schema's warning with the delivery that it is about.
type issue struct {
	schema.Issue
	read *build.Read
}
