package ingest

import (
	"context"
	"errors"
	"fmt"
	"os"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
)

// executor does the I/O that the decisions of one table ask for.
type executor struct {
	name     string
	source   source.Source
	query    source.Query
	builder  *build.Builder
	settings build.Settings
	observer Observer
	now      func() time.Time

	// stage takes the files that are built. Without one the executor cannot write.
	stage *output.Stage
	// handOver, if set, takes each order in place of the builder.
	handOver func(*build.Order) error
}

// prepare gathers what a table's run starts from: its settings, its lookup files, and what its source offers.
func (r *run) prepare(ctx context.Context, entry catalog.Entry, stored *output.Snapshot, relist bool) (*draft.Basis, *executor, error) {
	out := stored.Table()
	invalidNames, err := out.InvalidNames(ctx, stored)
	if err != nil {
		return nil, nil, err
	}
	known := catalog.Stored{Manifest: stored.Manifest, InvalidNames: invalidNames}
	table, err := catalog.Resolve(entry, r.intent(entry.Table.Name), r.job.Today(), known)
	if err != nil {
		return nil, nil, err
	}
	folder, err := r.folder(ctx, table.Source)
	if err != nil {
		return nil, nil, err
	}
	query := table.Query(stored.Manifest)
	query.Fresh = relist
	offer, err := folder.List(ctx, query)
	if err != nil {
		return nil, nil, err
	}
	settings := build.Settings{
		Definition:     table.Definition,
		Renames:        table.Renames,
		MaxParallelism: table.Controls.MaxParallelism,
		Columns:        stored.Columns,
		Fields:         stored.Fields,
	}
	builder, err := build.New(ctx, settings, build.Access{
		Source:     folder,
		OpenLookup: r.job.openLookup,
		Output:     out,
		Locate:     stored.ReadableKey,
		Progress:   r.request.Observer.Built,
	})
	if err != nil {
		return nil, nil, err
	}

	basis := &draft.Basis{
		Table:           table,
		Stored:          stored.Manifest,
		Offer:           offer,
		Rules:           builder.Rules,
		Shape:           builder.Shape,
		Lost:            map[string]string{},
		Abandoned:       stored.Abandoned(r.job.Now()),
		OldSourceExists: mayExist(stored.Source),
	}
	for _, f := range stored.Lost() {
		basis.Lost[f.ID] = out.PublishedKey(f)
	}
	exec := &executor{
		name:     table.Name,
		source:   folder,
		query:    query,
		builder:  builder,
		settings: settings,
		observer: r.request.Observer,
		now:      r.job.Now,
	}
	return basis, exec, nil
}

// mayExist reports whether a source may still be there. A bucket is not asked.
func mayExist(location string) bool {
	if storage.IsS3(location) {
		return true
	}
	_, err := os.Stat(location)
	return err == nil
}

func (e *executor) relist(ctx context.Context, ledger *draft.Ledger, relist *draft.Relist) (*source.Offer, error) {
	pause := relist.Pause
	if !relist.Until.IsZero() {
		pause = relist.Until.Sub(e.now())
	}
	if pause > 2*time.Second {
		e.observer.waitf("table %s: waiting %s for new files to settle", e.name, pause.Round(time.Second))
	}
	select {
	case <-ctx.Done():
		return nil, context.Cause(ctx)
	case <-time.After(pause):
	}
	query := e.query
	query.Fresh = true
	offer, err := e.source.List(ctx, query)
	if err != nil {
		return nil, err
	}
	ledger.RecordRelist(relist)
	return offer, nil
}

func (e *executor) inspect(ctx context.Context, ledger *draft.Ledger, inspection *build.Inspection) error {
	found, err := e.builder.Inspect(ctx, inspection)
	if err != nil {
		return err
	}
	ledger.RecordInspection(inspection, found)
	return nil
}

func (e *executor) locate(ctx context.Context, ledger *draft.Ledger, searches []build.Search) error {
	places, err := e.builder.Locate(ctx, searches)
	if err != nil {
		return err
	}
	ledger.RecordPlaces(searches, places)
	return nil
}

// build records the tasks that finished even if others failed, so that another attempt does not redo them.
func (e *executor) build(ctx context.Context, ledger *draft.Ledger, order *build.Order) error {
	if e.handOver != nil {
		return e.handOver(order)
	}
	if e.observer.Building != nil {
		e.observer.Building(e.name, order.Weight())
	}
	results, err := e.builder.Run(ctx, e.stage, order)
	ledger.RecordResults(ledger.Expect(order), results)
	switch {
	case err != nil && ctx.Err() == nil && e.stage != nil && e.stage.Overtaken(ctx):
		return output.ErrConflict // the other writer has collected our inputs
	case errors.Is(err, output.ErrDamaged):
		return fmt.Errorf("%w; `dayfold verify` says how to mend it", err)
	}
	return err
}
