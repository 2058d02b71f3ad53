package ingest

import (
	"cmp"
	"context"
	"fmt"
	"maps"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/output"
)

// TableNames names the tables that a request would work on.
func (j *Job) TableNames(ctx context.Context, req Request) ([]string, error) {
	entries, err := j.newRun(req, req.Command(), catalog.Plan).findTables(ctx)
	return namesOf(entries), err
}

// StoredTableNames is like [Job.TableNames], but does not look for new feeds in the source.
func (j *Job) StoredTableNames(ctx context.Context, req Request) ([]string, error) {
	entries, err := j.newRun(Request{Tables: req.Tables}, historyCommand, catalog.Plan).findTables(ctx)
	return namesOf(entries), err
}

func namesOf(entries []catalog.Entry) (names []string) {
	for _, entry := range entries {
		if !entry.Skipped {
			names = append(names, entry.Table.Name)
		}
	}
	return names
}

// findsFeeds reports whether the run is about all that the source has, and not only about the stored tables.
func (r *run) findsFeeds() bool {
	onlyDescribes := slices.Contains([]string{statusCommand, historyCommand, powerQueryCommand}, r.report.Command)
	return !r.request.amends() && r.diff == nil && !onlyDescribes
}

// findTables returns the configured tables, or those that are stored or discovered, and marks the ones the request leaves out.
func (r *run) findTables(ctx context.Context) ([]catalog.Entry, error) {
	c := r.job.config
	if err := cmp.Or(c.Validate(), r.request.validate()); err != nil {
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
	case (r.request.Undo != nil || r.request.Drop != nil) && len(namesOf(entries)) > 1:
		return nil, config.Errorf("%s takes one table: choose among %q with --table", r.request.Command(), namesOf(entries))
	case len(entries) == 0 && r.request.amends():
		return nil, config.Errorf("%s has no tables", address.Public(c.Output))
	case len(entries) == 0 && !r.findsFeeds():
		r.report.warn(address.Public(c.Output) + " has no tables: refresh makes them")
	case len(entries) == 0:
		r.report.warn("there are no tables, and no data files with a date in their name; --pattern reads other names")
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
	needsSource := r.findsFeeds()
	isDatabase := config.IsDatabase(c.Source)
	r.excludes[c.Source] = [][]string{defaults.Exclude}
	err = r.retry(ctx, &defaults.Controls, func(ctx context.Context) error {
		var group errgroup.Group
		if needsSource && !isDatabase {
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
	if r.report.Command == statusCommand {
		return discovery.Stored()
	}
	// Those whose first run has failed are only found to show that.
	exists := func(t catalog.Existing) bool { return t.Err != nil || t.Manifest.Exists() }
	unborn := slices.DeleteFunc(slices.Clone(discovery.Existing), exists)
	discovery.Existing = slices.DeleteFunc(discovery.Existing, func(t catalog.Existing) bool { return !exists(t) })
	if !needsSource {
		return discovery.StoredFromSource()
	}
	if isDatabase {
		return discovery.Queried()
	}
	entries, warnings, err := discovery.Fed()
	r.report.warn(warnings...)
	if err == nil && r.mode == catalog.Write {
		r.forgetAbandoned(ctx, unborn, entries)
	}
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
	folder.Listing().ReadNames() // while the tables load
	return folder.Listing(), nil
}

func (r *run) existingTables(ctx context.Context) ([]catalog.Existing, error) {
	store, err := r.job.output(ctx)
	if err != nil {
		return nil, err
	}
	var names []string
	hasNames := false
	if r.glance != nil {
		names, hasNames = r.glance.Names()
	}
	if !hasNames {
		names, err = output.Names(ctx, store, r.mode == catalog.Verify)
	}
	if err != nil {
		return nil, err
	}
	if r.mode == catalog.Plan {
		// A table whose state is lost shows in the last runs, which spares a search of all that the output holds.
		runs, _ := r.recentRuns(ctx)
		names = withTablesOf(names, runs)
	}
	tables := make([]catalog.Existing, len(names))
	var loaders errgroup.Group
	loaders.SetLimit(storage.Overlap)
	for i, name := range names {
		loaders.Go(func() error {
			stored, err := r.load(ctx, name)
			switch {
			case IsRetryable(err) || ctx.Err() != nil:
				return cmp.Or(err, ctx.Err())
			case err != nil:
				tables[i] = catalog.Existing{Name: name, Manifest: &output.Manifest{}, Err: err}
			default:
				tables[i] = catalog.Existing{Name: name, Manifest: stored.Manifest, SourceExists: mayExist(stored.Source), HasFailed: stored.Standing.Failure != ""}
			}
			return nil
		})
	}
	err = loaders.Wait()
	return slices.DeleteFunc(tables, func(t catalog.Existing) bool {
		return err != nil || t.Err == nil && !t.Manifest.Exists() && !t.HasFailed
	}), err
}

func withTablesOf(names []string, runs []*Report) []string {
	for _, past := range runs {
		for _, table := range past.Tables {
			if table.Rows > 0 {
				names = append(names, table.Name)
			}
		}
	}
	slices.Sort(names)
	return slices.Compact(names)
}

// reportIgnored lists the files that belong to no table. Tables that have not seen their source's last listing claim theirs first.
func (r *run) reportIgnored(ctx context.Context, entries []catalog.Entry) {
	if !r.findsFeeds() {
		return
	}
	for _, entry := range entries {
		folder := r.folders[entry.Table.Source]
		if folder != nil && folder.Listing() != nil && !folder.Listing().AskedBy(entry.Table.Name) {
			r.claimFiles(ctx, entry, folder.Listing())
		}
	}
	var unmatched, hinted []source.Ignored
	for _, location := range slices.Sorted(maps.Keys(r.folders)) {
		listing := r.folders[location].Listing()
		if listing == nil {
			continue
		}
		for _, file := range listing.Ignored() {
			r.report.Ignored = append(r.report.Ignored, Ignored{File: file.File, Reason: file.Reason, Unmatched: file.Unmatched})
			if file.Unmatched {
				unmatched = append(unmatched, file)
			}
			if file.Hint != "" {
				hinted = append(hinted, file)
			}
		}
	}
	if len(unmatched) > 0 {
		r.report.warn(fmt.Sprintf("no table takes %s, such as %s: %s", count(len(unmatched), "dated file"), unmatched[0].File, unmatched[0].Reason))
	}
	if len(hinted) > 0 && !slices.ContainsFunc(r.report.Tables, func(t *TableReport) bool { return t.Rows > 0 || t.Changed() || t.Error != nil }) {
		r.report.warn(fmt.Sprintf("%s has no date that can be read without a pattern: %s", hinted[0].File, hinted[0].Hint))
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
