package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// table is one table's share of a run.
type table struct {
	*run
	config.Table
	out    *output.Table
	report *TableReport

	// Rebuild is the request's selection for this table.
	Rebuild *partition.Selection

	bystander bool    // the request leaves it out
	failure   error   // why it cannot run at all
	stem      *string // the feed that discovery has matched it with

	stored  *output.Snapshot
	listing *listing
	named
	builder     *build.Builder
	draft       *draft
	lookedAgain bool
	resumed     *savedDraft // from an earlier step of a run on several machines
}

// refresh is one attempt at the whole job for one table. Refreshing, planning, rebuilding,
// watching and serving differ only in the request.
func (t *table) refresh(ctx context.Context) error {
	unlock, err := t.lock(ctx)
	if err != nil {
		return err
	}
	defer unlock()

	// List and name: what is stored, and what the source offers.
	if err := t.prepare(ctx); err != nil {
		return err
	}

	// Plan and build. Reading a file can show that it is faulty, empty or unchanged, or that a column
	// needs another type. So the planner is asked again, until what it wants is what has been built.
	for {
		tasks, err := t.plan(ctx)
		if err != nil {
			return err
		}
		switch {
		case len(tasks) > 0 && !t.DryRun:
			err = t.build(ctx, tasks)
		case t.interrupted():
			err = t.lookAgain(ctx)
		default:
			return t.commit(ctx)
		}
		if err != nil {
			return err
		}
	}
}

// lock keeps other writers from doing the same work. It then looks at the table again, since it may have waited for one.
func (t *table) lock(ctx context.Context) (unlock func(), err error) {
	if t.DryRun {
		return func() {}, nil
	}
	if t.listing == nil && t.resumed == nil && t.listings[t.Source] == nil {
		// A source that is not there should not leave an empty output behind.
		if err := t.scan(ctx); err != nil {
			return nil, err
		}
	}
	host, _ := os.Hostname()
	owner := fmt.Sprintf("dayfold %s (process %d on %s, since %s)", t.Command(), os.Getpid(), host, t.Now().UTC().Format(time.RFC3339))
	waited := false
	unlock, err = t.out.Lock(ctx, owner, t.LockWait(), func(holder string) {
		waited = true
		t.waiting(fmt.Sprintf("table %s: waiting for %s", t.Name, holder))
	})
	if t.stored = nil; waited {
		delete(t.listings, t.Source)
	}
	return unlock, err
}

// prepare loads the table, lists its source, and names the deliveries.
func (t *table) prepare(ctx context.Context) error {
	if err := t.load(ctx); err != nil {
		return err
	}
	if err := errors.Join(t.adoptRecovered(), t.checkRequest(), t.adoptStoredLayout()); err != nil {
		return err
	}
	if err := t.mend(ctx); err != nil {
		return err
	}
	if err := t.scanSettled(ctx); err != nil {
		return err
	}
	return t.startDraft(ctx)
}

func (t *table) load(ctx context.Context) (err error) {
	if t.stored == nil {
		if t.stored, err = t.out.Load(ctx); err != nil {
			t.stored = nil
		}
	}
	return err
}

// mend finishes whatever an earlier run left unpublished, and restores deleted files.
func (t *table) mend(ctx context.Context) (err error) {
	if t.stored.Recovered != "" {
		t.report.warnf("%s, so the table was recovered from its Parquet files", t.stored.Recovered)
	}
	for _, name := range t.stored.StrangeParquet() {
		t.report.warnf("%s/%s is not part of the table, but readers of the folder will count its rows", t.Name, name)
	}
	switch {
	case t.DryRun:
	case t.stored.Recovered != "":
		_, err = t.out.RestoreData(ctx, t.stored)
	default:
		found := t.stored
		if t.stored, err = t.out.Publish(ctx, found, t.Now()); err == nil && t.stored != found && t.stored.Sequence == found.Sequence {
			t.report.warnf("the table's files did not match its last commit, and were put right")
		}
	}
	return err
}

func (t *table) checkRequest() error {
	switch {
	case t.Range != nil && t.stored.Exists():
		return config.Errorf("--range-start and --range-end are for trying a definition out, and need an empty output")
	case t.Rebuild != nil && !t.stored.Exists():
		return config.Errorf("the table does not exist yet: run refresh first")
	}
	return nil
}

// today is the day as of which the table is laid out.
func (t *table) today() partition.Day {
	switch {
	case t.KeepWindow && t.stored.AsOf != nil:
		return *t.stored.AsOf
	case t.AsOf != nil:
		return *t.AsOf
	}
	return t.Today()
}
