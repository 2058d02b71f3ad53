package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/output"
)

// executor does the I/O that the decisions of one table ask for.
type executor struct {
	name     string
	stored   *output.Snapshot
	source   source.Source
	query    source.Query
	builder  *build.Builder
	settings build.Settings
	observer Observer
	now      func() time.Time

	// stage takes the files that are built. Without one the executor cannot write.
	stage *output.Stage
	// handOver, if set, takes each order in place of the builder. It gets an empty one for rows to keep, which only the last step copies.
	handOver func(*build.Order) error
}

func (e *executor) open(ctx context.Context, basis *draft.Basis, pages []int) error {
	opened, err := e.stored.OpenPages(ctx, pages)
	if err != nil {
		return err
	}
	e.stored = opened
	basis.Use(opened.Manifest, basis.Offer)
	return nil
}

func (e *executor) relist(ctx context.Context, basis *draft.Basis, ledger *draft.Ledger, relist *draft.Relist) error {
	pause := relist.Pause
	if !relist.Until.IsZero() {
		pause = relist.Until.Sub(e.now())
	}
	if pause > 2*time.Second {
		e.observer.waitf("table %s: waiting %s for new files to settle", e.name, pause.Round(time.Second))
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
	}
	query := e.query
	query.Fresh = true
	offer, err := e.source.List(ctx, query)
	if err != nil {
		return err
	}
	ledger.RecordRelist(relist)
	basis.Use(basis.Stored, offer)
	return nil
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
	return e.explain(ctx, err)
}

func (e *executor) keep(ctx context.Context, ledger *draft.Ledger, excerpts []output.Excerpt) error {
	if e.handOver != nil {
		return e.handOver(&build.Order{})
	}
	places, err := e.stage.KeepRows(ctx, excerpts)
	if err != nil {
		return e.explain(ctx, err)
	}
	ledger.RecordKept(excerpts, places)
	return nil
}

// explain says more about an error of reading stored files.
func (e *executor) explain(ctx context.Context, err error) error {
	switch {
	case err != nil && ctx.Err() == nil && e.stored.Table().Overtaken(ctx, e.stored.Sequence):
		return output.ErrConflict // the other writer has collected our inputs
	case errors.Is(err, output.ErrDamaged):
		return fmt.Errorf("%w; `dayfold verify` says how to mend it", err)
	}
	return err
}
