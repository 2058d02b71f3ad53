package ingest

import (
	"context"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/source"
)

// source returns where a table's deliveries come from. A database answers each attempt from a snapshot of its own.
func (r *run) source(ctx context.Context, table *catalog.Table) (source.Source, error) {
	if !config.IsDatabase(table.Source) {
		return r.folder(ctx, table.Source)
	}
	r.closeDatabase()
	database, err := source.NewDatabase(table.Source, &table.Definition, table.Zone, table.Controls.Parallelism(), r.job.Now)
	if err != nil {
		return nil, err
	}
	database.Resume(r.censuses[table.Name])
	r.database = database
	return database, nil
}

func (r *run) closeDatabase() {
	if r.database != nil {
		r.database.Close()
		r.database = nil
	}
}

// folder returns the source at a location. The tables of a run share its listing.
func (r *run) folder(ctx context.Context, location string) (*source.Folder, error) {
	if r.folders[location] == nil {
		store, err := r.job.reader(ctx, location)
		if err != nil {
			return nil, err
		}
		r.folders[location] = source.NewFolder(store, r.job.Now)
		r.folders[location].Memory = archiveMemory{job: r.job, location: location, mayWrite: r.mode == catalog.Write}
	}
	r.folders[location].Excludes = r.excludes[location]
	return r.folders[location], nil
}

func (r *run) noteExcludes(entries []catalog.Entry) {
	clear(r.excludes)
	for _, entry := range entries {
		r.excludes[entry.Table.Source] = append(r.excludes[entry.Table.Source], entry.Table.Exclude)
	}
}

func (r *run) closeFolders() {
	for _, folder := range r.folders {
		folder.Close()
	}
}

// checkFolder keeps a folder that is not there from leaving an empty output behind.
func (r *run) checkFolder(ctx context.Context, table *config.Table) error {
	intent := r.intent(table.Name)
	if config.IsDatabase(table.Source) || intent.Amends() {
		return nil
	}
	folder, err := r.folder(ctx, table.Source)
	if err != nil || folder.Listing() != nil {
		return err
	}
	return folder.Rescan(ctx)
}

// sourceState is what a source was found to have, for another process to go on from. One of the two is set.
type sourceState struct {
	Scan   source.Scan
	Census *source.Census
}

// saveSource describes the source of the table that has just been listed.
func (r *run) saveSource(location string) sourceState {
	if config.IsDatabase(location) {
		return sourceState{Census: r.database.Census()}
	}
	return sourceState{Scan: r.folders[location].Listing().Scan()}
}

func (r *run) resumeSource(ctx context.Context, table *config.Table, saved sourceState) error {
	if config.IsDatabase(table.Source) {
		r.censuses[table.Name] = saved.Census
		return nil
	}
	folder, err := r.folder(ctx, table.Source)
	if err == nil {
		folder.Resume(saved.Scan)
	}
	return err
}

// taskSource returns the source for a task that another process has planned. The caller closes it.
func (j *Job) taskSource(ctx context.Context, task *taskNote) (source.Source, error) {
	if !config.IsDatabase(task.Source) {
		store, err := j.reader(ctx, task.Source)
		if err != nil {
			return nil, err
		}
		return source.NewFolder(store, j.Now), nil
	}
	const connections = 1 // the tasks run side by side
	database, err := source.NewDatabase(task.Source, &task.Settings.Definition, task.Order.Spec.Charter.Zone, connections, j.Now)
	if err != nil {
		return nil, err
	}
	database.Resume(&source.Census{Columns: task.Settings.SourceColumns})
	return database, nil
}
