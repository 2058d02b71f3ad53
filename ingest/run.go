package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/google/uuid"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/health"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// run is one request in progress. It holds only what its tables share.
type run struct {
	job     *Job
	request Request
	mode    catalog.Mode
	// taskBytes is the size of a build task, or 0 for the planner's default.
	taskBytes int64
	// diff is the day to compare, if that is what the run is for.
	diff *partition.Day
	// isDistributed is set if other machines build the tasks and call the hooks.
	isDistributed bool

	report  *Report
	folders map[string]*source.Folder // by location
	// database is the source of the table that is being worked on, if that has one. censuses has what other processes have found, by table.
	database *source.Database
	censuses map[string]*source.Census
	// glance is set if the run may turn out idle, and hasWritten once it is known not to be.
	glance     *output.Glance
	hasWritten bool
	// excludes has, by location, the globs of each table that a source feeds.
	excludes map[string][][]string
	// newFeeds has the column names of the tables that discovery has started, by their stems.
	newFeeds map[string][]string
	// standings has what is stored about the health of the tables, as far as the run has read or written it.
	standings map[string]output.Standing
	// recent has the last runs, once a table has needed them.
	recent []*Report
}

func (j *Job) newRun(req Request, command string, mode catalog.Mode) *run {
	req.ID = cmp.Or(req.ID, uuid.NewString())
	if req.Start.IsZero() {
		req.Start = j.Now()
	}
	return &run{
		job:       j,
		request:   req,
		mode:      mode,
		report:    NewReport(req.ID, command, req.Start),
		excludes:  map[string][][]string{},
		newFeeds:  map[string][]string{},
		standings: map[string]output.Standing{},
		folders:   map[string]*source.Folder{},
		censuses:  map[string]*source.Census{},
	}
}

// Run carries out a request. Tables succeed or fail independently. The report is never nil.
//
// A mistake in the configuration or the request is a [*config.Error], faulty files are a [*FaultyError],
// and a change that would lose rows of which the table is the only copy is a [*LossError].
func (j *Job) Run(ctx context.Context, req Request) (*Report, error) {
	if req.DryRun {
		r := j.newRun(req, req.Command(), catalog.Plan)
		return r.end(ctx, r.eachTable(ctx, r.plan))
	}
	r := j.newRun(req, req.Command(), catalog.Write)
	r.takeGlance(ctx)
	return r.conclude(ctx, r.eachTable(ctx, r.write))
}

// intent returns what the request asks of a table.
func (r *run) intent(table string) catalog.Intent {
	req := &r.request
	return catalog.Intent{
		Mode:        r.mode,
		Request:     req.ID,
		Rebuild:     cmp.Or(req.RebuildIn[table], req.RebuildIn[strings.ToLower(table)], req.Rebuild),
		Undo:        req.Undo,
		Drop:        req.Drop,
		Dismiss:     req.Dismiss,
		Diff:        r.diff,
		Check:       r.report.Command == checkCommand,
		AsOf:        req.AsOf,
		Range:       req.Range,
		AllowDrop:   req.AllowDrop,
		KeepWindow:  req.KeepWindow,
		Watching:    req.Watching,
		TaskBytes:   r.taskBytes,
		PageEntries: r.job.pageEntries,
	}
}

// tableWork does a command's work on one table, and fills in its report.
type tableWork func(context.Context, catalog.Entry, *TableReport) error

// eachTable finds the request's tables and works on each, whatever becomes of the others.
func (r *run) eachTable(ctx context.Context, work tableWork) error {
	defer r.closeFolders()
	entries, err := r.findTables(ctx)
	if err != nil {
		return err
	}
	r.noteExcludes(entries)
	var errs []error
	for _, entry := range entries {
		if entry.Skipped {
			continue
		}
		report := newTableReport(entry.Table.Name)
		r.report.Tables = append(r.report.Tables, report)
		if !entry.Table.IsEnabled() && r.report.Command != statusCommand {
			report.Status = Disabled
			continue
		}
		err := entry.Err
		if err == nil {
			err = work(ctx, entry, report)
			r.closeDatabase()
		}
		if err != nil {
			report.fail(err)
			errs = append(errs, fmt.Errorf("table %s: %w", report.Name, err))
		}
	}
	r.warnOfSiblings()
	r.reportIgnored(ctx, entries)
	return errors.Join(errs...)
}

// plan is a refresh with an executor that cannot write, and no commit.
func (r *run) plan(ctx context.Context, entry catalog.Entry, report *TableReport) error {
	var res result
	ledger := &draft.Ledger{}
	attempts := 0
	err := r.retry(ctx, &entry.Table.Controls, func(ctx context.Context) error {
		attempts++
		return r.read(ctx, entry, func(stored *output.Snapshot, again bool) error {
			basis, exec, err := r.prepare(ctx, entry, stored, again || attempts > 1)
			if err != nil {
				return err
			}
			ledger.Rebase(basis)
			outcome, err := decide(ctx, basis, ledger, exec)
			res = result{opening: output.Opening{Stored: exec.stored}, basis: basis, outcome: outcome}
			return err
		})
	})
	err = r.summarize(report, res, ledger, err)
	if res.outcome == nil {
		return err
	}
	facts := health.Facts{Unloaded: res.outcome.Unloaded, Coming: res.outcome.Coming}
	_, failure := r.assess(ctx, &res.basis.Table, res.opening.Stored, facts, report)
	return cmp.Or(err, withoutHealth(&entry, report, err != nil, failure))
}

// read loads a table for work that takes no lock. If that fails and a commit has got in between, which takes
// away the files that it replaces, it starts again.
func (r *run) read(ctx context.Context, entry catalog.Entry, work func(stored *output.Snapshot, again bool) error) error {
	for conflicts := 0; ; conflicts++ {
		stored, err := r.job.load(ctx, entry.Table.Name)
		if err != nil {
			return err
		}
		err = work(stored, conflicts > 0)
		if err == nil || conflicts == maxConflicts || !stored.Table().Overtaken(ctx, stored.Sequence) {
			return err
		}
	}
}

// end gives the report its status.
func (r *run) end(ctx context.Context, err error) (*Report, error) {
	r.report.End(r.job.Now(), err)
	tables := r.report.Tables
	anyRan := slices.ContainsFunc(tables, func(t *TableReport) bool { return t.Status != Disabled })
	switch {
	case errors.Is(err, context.Canceled) || err != nil && errors.Is(ctx.Err(), context.Canceled):
		r.report.Status = Cancelled
	case err == nil && len(tables) > 0 && !anyRan:
		r.report.Status = Disabled
	}
	return r.report, err
}

// conclude ends a run that may have written: it calls the hooks, and adds the run to the history.
func (r *run) conclude(ctx context.Context, err error) (*Report, error) {
	report, err := r.end(ctx, err)
	r.failStoredTables(ctx, err)
	if !r.isDistributed {
		if failure := r.callHooks(ctx); failure != nil {
			err = errors.Join(err, failure)
		}
	}
	r.record(ctx, err)
	return report, err
}
