package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/partition"
)

// plan asks the planner until it needs nothing more that can be had without building, and returns the tasks still to run.
// Once every delivery to load has been read, it also settles the columns.
func (t *table) plan(ctx context.Context) ([]build.Task, error) {
	const maxRounds = 16
	d, req := t.draft, t.planRequest()
	if d.Rounds > maxRounds {
		return nil, errors.New("the source keeps changing while it is read")
	}
	for {
		d.plan = partition.Make(&t.state, t.offered, req)
		if wanted, count := t.toInspect(); len(wanted) > 0 {
			if err := t.inspect(ctx, wanted, count); err != nil {
				return nil, err
			}
			continue
		}
		if err := t.checkNewSource(); err != nil {
			return nil, err
		}
		d.spec = build.Spec{Sequence: t.stored.Sequence + 1, Charter: t.charter(), Base: t.baseColumns(), Past: t.past()}
		reads, complete := t.reads()
		if !complete {
			return t.tasks(nil), t.checkReshaping(nil)
		}

		outcome := t.builder.Rules.Settle(d.spec.Base, surveys(reads))
		if len(outcome.Faults) == 0 {
			var parts []string
			for _, read := range reads {
				parts = append(parts, read.Unit.Part)
			}
			header := schema.StoredHeader{Names: t.stored.Header}
			for u := range t.state.Units {
				header.Part = u.Part
			}
			outcome.Warnings = append(outcome.Warnings, t.builder.Rules.Arrivals(d.spec.Base, outcome.Columns, header, surveys(reads), parts)...)
		}
		if len(outcome.Faults) > 0 {
			if err := t.reject(ctx, reads, outcome.Faults); err != nil {
				return nil, err
			}
			continue
		}
		if (outcome.Respell || t.shapesDifferently(outcome.Columns)) && !req.Reread && t.Rebuild == nil {
			req.Reread = true
			continue
		}
		if err := t.settle(reads, outcome); err != nil {
			return nil, err
		}
		if t.stored.Exists() && !slices.Equal(d.fields, t.stored.Fields) && req.Rewrite == "" {
			req.Rewrite = "the columns changed"
			continue
		}
		if len(d.plan.Rejected) > 0 && !t.partial() {
			return nil, nil // nothing will be committed
		}
		return t.tasks(schema.NewView(outcome.Columns)), nil
	}
}

func (t *table) partial() bool { return t.CommitMode == "partial" || t.CommitMode == "" && t.Watching }

// inputs yields the inputs of every task of the plan, in day order.
func (d *draft) inputs(yield func(*partition.Input) bool) {
	for _, step := range d.plan.Steps {
		for _, task := range step.Tasks {
			for i := range task.Inputs {
				if !yield(&task.Inputs[i]) {
					return
				}
			}
		}
	}
}

// toInspect lists what to read before planning again. A dry run builds nothing,
// so it looks into the deliveries that would replace rows, to see whether they really would.
func (t *table) toInspect() (wanted []partition.Delivery, count bool) {
	d := t.draft
	if len(d.plan.Inspect) > 0 || !t.DryRun {
		return d.plan.Inspect, t.DryRun
	}
	loaded := map[partition.Day]bool{}
	for _, step := range d.plan.Steps {
		for _, change := range step.Changes {
			loaded[change.Day] = replacesRows(change)
		}
	}
	for in := range d.inputs {
		if _, opened := d.Opened[in.Name]; in.From == "" && !opened && loaded[in.Day] {
			wanted = append(wanted, in.Delivery)
		}
	}
	return wanted, true
}

func replacesRows(change partition.Change) bool {
	return change.Loaded && (change.Reason == partition.NewContent || change.Reason == partition.NewVersion)
}

// checkNewSource keeps two feeds of one name from overwriting each other's days. A source that
// was only moved or copied shows it by having at least one of the loaded files.
func (t *table) checkNewSource() error {
	if t.sameSource() || t.Rebuild != nil || len(t.config.Tables) > 0 || !t.oldSourceExists() {
		return nil
	}
	for u := range t.state.Units {
		if t.draft.Findings[u.Name].Hash == u.Hash {
			return nil
		}
	}
	for _, step := range t.draft.plan.Steps {
		for _, change := range step.Changes {
			if replacesRows(change) {
				return config.Errorf("the table is fed from %s, and %s would replace its day %s with a file of another source. "+
					"Use another output, or `rebuild --day %[3]s` if that is meant", t.stored.Source, t.Source, change.Day)
			}
		}
	}
	return nil
}
