package ingest

import (
	"bytes"
	"context"
	"os"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/output"
)

// prepare gathers what a table's run starts from: its settings, its lookup files, and what its source offers.
func (r *run) prepare(ctx context.Context, entry catalog.Entry, stored *output.Snapshot, relist bool) (*draft.Basis, *executor, error) {
	stored, table, err := r.resolve(ctx, entry, stored)
	if err != nil {
		return nil, nil, err
	}
	out := stored.Table()
	from, err := r.source(ctx, &table)
	if err != nil {
		return nil, nil, err
	}
	query := table.Query(stored.Manifest)
	query.Fresh = relist
	query.WillBuild = r.mode == catalog.Write && !r.isDistributed
	offer, err := listFor(ctx, &table, from, query)
	if err != nil {
		return nil, nil, err
	}
	settings := build.Settings{
		Definition:     table.Building(),
		Renames:        table.Renames,
		MaxParallelism: table.Controls.MaxParallelism,
		Columns:        stored.Columns,
		Fields:         stored.Fields,
	}
	if table.Intent.Shapes() {
		settings.SourceColumns = offer.Columns
	}
	builder, err := build.New(ctx, settings, build.Access{
		Source:     from,
		OpenLookup: r.job.openLookup,
		Output:     out,
		Locate:     stored.ReadableKey,
		Progress:   r.request.Observer.Built,
	})
	if err != nil {
		return nil, nil, err
	}

	basis := r.newBasis(&table, stored)
	basis.Rules = builder.Rules
	basis.Shape = builder.Shape
	basis.Use(stored.Manifest, offer)
	exec := &executor{
		name:     table.Name,
		stored:   stored,
		source:   from,
		query:    query,
		builder:  builder,
		settings: settings,
		observer: r.request.Observer,
		now:      r.job.Now,
	}
	return basis, exec, nil
}

// resolve settles a table's settings, and opens the pages that it takes to do so and to list the source.
func (r *run) resolve(ctx context.Context, entry catalog.Entry, stored *output.Snapshot) (*output.Snapshot, catalog.Table, error) {
	intent := r.intent(entry.Table.Name)
	pages := stored.MissingPages()
	if intent.UndoesRun() {
		pages = stored.SealedPages()
	}
	stored, err := stored.OpenPages(ctx, pages)
	if err != nil {
		return nil, catalog.Table{}, err
	}
	invalidNames, err := stored.Table().InvalidNames(ctx, stored)
	if err != nil {
		return nil, catalog.Table{}, err
	}
	known := catalog.Stored{Manifest: stored.Manifest, InvalidNames: invalidNames, HasLostFiles: len(stored.Lost()) > 0}
	table, err := catalog.Resolve(entry, intent, r.job.Today(), known)
	if err != nil {
		return nil, catalog.Table{}, err
	}
	pages = table.PagesAsked(stored.Manifest)
	if !bytes.Equal(table.Charter(nil).Definition, stored.Definition) { // the stored names may settle the order of a feed's dates
		pages = stored.SealedPages()
	}
	stored, err = stored.OpenPages(ctx, pages)
	return stored, table, err
}

// listFor returns the offer that a table's run goes by. An undo needs none, and a drop or a diff makes do without.
func listFor(ctx context.Context, table *catalog.Table, from source.Source, query source.Query) (*source.Offer, error) {
	intent := &table.Intent
	if intent.Undo != nil {
		return source.NoOffer(), nil
	}
	offer, err := list(ctx, table, from, query)
	if err != nil && ctx.Err() == nil && (intent.Drop != nil || intent.Diff != nil) {
		table.Warnings = append(table.Warnings, "only the table was looked at: "+err.Error())
		return source.NoOffer(), nil
	}
	if err == nil {
		table.Warnings = append(table.Warnings, offer.Warnings...)
	}
	return offer, err
}

// list first makes sure that the source is of the kind which the definition is for.
func list(ctx context.Context, table *catalog.Table, from source.Source, query source.Query) (*source.Offer, error) {
	settings := config.Table{Name: table.Name, Source: table.Source, Definition: table.Definition}
	if err := settings.CheckSource(); err != nil {
		return nil, err
	}
	return from.List(ctx, query)
}

// newBasis fills in what the stored table shows.
func (r *run) newBasis(table *catalog.Table, stored *output.Snapshot) *draft.Basis {
	now := r.job.Now().UTC()
	basis := &draft.Basis{
		Table:           *table,
		Stored:          stored.Manifest,
		Now:             now,
		Unloaded:        stored.Unloaded(),
		Lost:            map[string]string{},
		Abandoned:       stored.Abandoned(now),
		OldSourceExists: mayExist(stored.Source),
		HasKept:         stored.HasKept,
	}
	for _, f := range stored.Lost() {
		basis.Lost[f.ID] = stored.Table().PublishedKey(f)
	}
	return basis
}

// mayExist reports whether a source may still be there. A server is not asked.
func mayExist(location string) bool {
	if address.IsRemote(location) {
		return true
	}
	_, err := os.Stat(location)
	return err == nil
}
