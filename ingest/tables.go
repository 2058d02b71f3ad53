package ingest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
)

// TableNames names the tables that a request would work on.
func (j *Job) TableNames(ctx context.Context, req Request) ([]string, error) {
	entries, err := j.newRun(req, req.Command(), catalog.Write).findTables(ctx)
	var names []string
	for _, entry := range entries {
		if !entry.Skipped {
			names = append(names, entry.Table.Name)
		}
	}
	return names, err
}

// findTables returns the configured tables, or those that are stored or discovered, and marks the ones the request leaves out.
func (r *run) findTables(ctx context.Context) ([]catalog.Entry, error) {
	c := r.job.config
	if err := c.Validate(); err != nil {
		return nil, err
	}
	entries := catalog.Configured(c)
	if len(entries) == 0 {
		var err error
		entries, err = r.discoverTables(ctx)
		if err != nil {
			return nil, err
		}
	}
	entries, err := catalog.Select(entries, r.request.Tables, r.request.Overrides)
	if err == nil && !r.request.Watching { // a watched table may yet appear
		err = catalog.CheckNames(entries, r.request.Tables)
	}
	switch {
	case err != nil:
		return nil, err
	case len(entries) == 0 && r.report.Command == statusCommand:
		r.report.warn(c.Output + " has no tables: refresh makes them")
	case len(entries) == 0:
		r.report.warn("there are no tables, and no CSV files with a date in their name; --pattern reads other names")
	}
	return entries, nil
}

// discoverTables finds the tables of a job that has only a source and an output. It looks at the two side by side.
func (r *run) discoverTables(ctx context.Context) ([]catalog.Entry, error) {
	c := r.job.config
	defaults, err := c.SourceTable()
	if err != nil {
		return nil, err
	}
	discovery := catalog.Discovery{Config: c, Named: r.request.Tables, Rebuilding: r.request.Rebuild != nil}
	needsSource := r.report.Command != statusCommand
	err = r.retry(ctx, &defaults.Controls, func(ctx context.Context) error {
		var group errgroup.Group
		if needsSource {
			group.Go(func() (err error) {
				discovery.Listing, err = r.listFeeds(ctx, c.Source)
				return err
			})
		}
		group.Go(func() (err error) {
			discovery.Existing, err = r.existingTables(ctx)
			return err
		})
		return group.Wait()
	})
	if err != nil {
		return nil, err
	}
	if !needsSource {
		return discovery.Stored()
	}
	entries, warnings, err := discovery.Fed()
	r.report.warn(warnings...)
	return entries, err
}

func (r *run) listFeeds(ctx context.Context, location string) (*source.Listing, error) {
	folder, err := r.folder(ctx, location)
	if err != nil {
		return nil, err
	}
	if err := folder.Rescan(ctx); err != nil {
		return nil, err
	}
	folder.Listing().Stems() // reads the names now, while the tables load
	return folder.Listing(), nil
}

func (r *run) existingTables(ctx context.Context) ([]catalog.Existing, error) {
	store, err := r.job.store(ctx, r.job.config.Output)
	if err != nil {
		return nil, err
	}
	names, err := output.Names(ctx, store, r.mode != catalog.Write)
	if err != nil {
		return nil, err
	}
	tables := make([]catalog.Existing, len(names))
	for i, name := range names {
		stored, err := r.job.load(ctx, name)
		switch {
		case IsRetryable(err) || ctx.Err() != nil:
			return nil, cmp.Or(err, ctx.Err())
		case err != nil:
			tables[i] = catalog.Existing{Name: name, Manifest: &output.Manifest{}, Err: err}
		default:
			tables[i] = catalog.Existing{Name: name, Manifest: stored.Manifest, SourceExists: mayExist(stored.Source)}
		}
	}
	return tables, nil
}

// reportIgnored lists the files that belong to no table. Tables that have not seen their source's last listing claim theirs first.
func (r *run) reportIgnored(ctx context.Context, entries []catalog.Entry) {
	for _, entry := range entries {
		folder := r.folders[entry.Table.Source]
		if folder != nil && folder.Listing() != nil && !folder.Listing().AskedBy(entry.Table.Name) {
			r.claimFiles(ctx, entry, folder.Listing())
		}
	}
	var unmatched []string
	for _, location := range slices.Sorted(maps.Keys(r.folders)) {
		listing := r.folders[location].Listing()
		if listing == nil {
			continue
		}
		for _, file := range listing.Ignored() {
			r.report.Ignored = append(r.report.Ignored, Ignored(file))
			if file.Unmatched {
				unmatched = append(unmatched, file.File)
			}
		}
	}
	if len(unmatched) > 0 {
		r.report.warn(fmt.Sprintf("no table takes %s, such as %s", count(len(unmatched), "dated CSV file"), unmatched[0]))
	}
}

// claimFiles does its best. A table that cannot be loaded or named says so when it runs.
func (r *run) claimFiles(ctx context.Context, entry catalog.Entry, listing *source.Listing) {
	manifest := &output.Manifest{}
	if stored, err := r.job.load(ctx, entry.Table.Name); err == nil {
		manifest = stored.Manifest
	}
	table, err := catalog.Resolve(entry, catalog.Intent{Mode: catalog.Plan}, r.job.Today(), catalog.Stored{Manifest: manifest})
	if err == nil {
		_, _ = listing.Offer(table.Query(manifest), storage.Properties{})
	}
}
