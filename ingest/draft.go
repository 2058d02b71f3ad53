package ingest

import (
	"context"
	"errors"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// draft is what a run has learned and built on the way to one commit. Its exported fields can be stored.
type draft struct {
	// Base is the commit that it builds on.
	Base   output.Commit
	Rounds int
	// Findings, Reads and Opened are by the delivery's name. Opened has its size.
	Findings map[string]partition.Finding
	Reads    map[string]*build.Read
	Opened   map[string]int64
	// Built has the result of every task so far, oldest first.
	Built []*built

	// Notes has the keys under which a run on several machines has stored its drafts, tasks and results.
	Notes []string

	// The last plan, and what goes with it.
	plan     *partition.Plan
	spec     build.Spec
	fields   []column.Field
	issues   []issue
	finished [][]partition.File // by step

	// inDoubt is set once a commit has been tried, after which the files may be the table's.
	inDoubt bool
}

// built is a finished task.
type built struct {
	Key string
	// Guessed is set if it converted stored rows before the columns were settled.
	Guessed bool
	*build.Result
}

// waits reports whether the plan leaves out a file because reading it was interrupted.
func (d *draft) waits() bool {
	return slices.ContainsFunc(d.plan.Pending, func(n partition.Notice) bool { return d.Findings[n.File].Wait != "" })
}

// startDraft begins a draft, or goes on with that of an earlier attempt if the table has not moved since.
func (t *table) startDraft(ctx context.Context) (err error) {
	if t.builder, err = build.New(ctx, &t.Table, t.stored.Columns, t.stored.Fields, t.listing.store, t.out, t.openLookup); err != nil {
		return err
	}
	t.builder.Progress = t.Built
	if t.draft == nil || t.draft.Base.Sequence != t.stored.Sequence || t.draft.Base.ID != t.stored.ID {
		t.discardDraft(ctx)
		t.draft = &draft{Base: t.stored.Commit, Findings: map[string]partition.Finding{}, Reads: map[string]*build.Read{}, Opened: map[string]int64{}}
		t.recallFaults(ctx)
	}
	if err := t.forgetLostFiles(); err != nil {
		return err
	}
	return t.dateUndated(ctx)
}

func (j *Job) openLookup(ctx context.Context, location, encoding string) (*csvread.Text, error) {
	folder, name := path.Split(filepath.ToSlash(config.Absolute(location)))
	store, err := j.store(ctx, folder)
	if err != nil {
		return nil, err
	}
	object, err := store.Stat(ctx, name)
	if err != nil {
		return nil, err
	}
	return csvread.OpenText(ctx, store, object, encoding)
}

// forgetLostFiles takes data files of which no copy is left out of the state, so that their days load again.
// If a day could not, that needs the user's leave.
func (t *table) forgetLostFiles() (err error) {
	t.state.Files = slices.DeleteFunc(t.state.Files, func(f partition.File) bool {
		if !t.out.Lost(t.stored, &f) {
			return false
		}
		first, last := f.Units[0].Day, f.Units[len(f.Units)-1].Day
		gone := t.purgedDays(&f)
		switch {
		case t.Rebuild != nil && slices.ContainsFunc(f.Units, func(u partition.Unit) bool { return !t.Rebuild.Covers(u.Day, t.Policy()) }):
			return false
		case len(gone) > 0 && !t.AllowDrop && !t.DryRun:
			err = fmt.Errorf("%s (%s to %s) is missing or cut short, and the source no longer has the files of %s: restore the file from a backup, "+
				"or use --allow-drop to go on with the days that the source still has", t.out.PublishedKey(&f), first, last, spellDays(gone))
		case len(gone) > 0:
			t.report.warnf("%s is missing or cut short, and the source no longer has the files of %s: their rows are lost", t.out.PublishedKey(&f), spellDays(gone))
		default:
			t.report.warnf("%s is missing or cut short; %s to %s load again from the source", t.out.PublishedKey(&f), first, last)
		}
		return true
	})
	return err
}

// purgedDays returns the days of a stored file that have a unit which the source no longer has.
func (t *table) purgedDays(f *partition.File) (days []partition.Day) {
	for _, u := range f.Units {
		if t.listing.find(u.Name) < 0 {
			days = append(days, u.Day)
		}
	}
	return slices.Compact(days)
}

// inspect hashes deliveries for the planner. With count set it also finds out whether they have rows.
func (t *table) inspect(ctx context.Context, deliveries []partition.Delivery, count bool) error {
	slices.SortFunc(deliveries, func(a, b partition.Delivery) int { return strings.Compare(a.Name, b.Name) })
	deliveries = slices.CompactFunc(deliveries, func(a, b partition.Delivery) bool { return a.Name == b.Name })
	found, err := t.builder.Inspect(ctx, deliveries, count)
	if err != nil {
		return err
	}
	for i, d := range deliveries {
		t.draft.Findings[d.Name], t.draft.Opened[d.Name] = found[i].Finding, d.Size
	}
	return nil
}

// build runs a round of tasks in this process.
func (t *table) build(ctx context.Context, tasks []build.Task) error {
	if t.Building != nil {
		var bytes int64
		for _, task := range tasks {
			for i := range task.Inputs {
				bytes += task.Inputs[i].Weight()
			}
		}
		t.Building(t.Name, bytes)
	}
	results, err := t.builder.Start(t.draft.spec).RunAll(ctx, tasks)
	for i, result := range results {
		t.draft.absorb(tasks[i].Key, t.draft.spec.Settled == nil && tasks[i].Converts(), result)
	}
	if err == nil {
		t.draft.Rounds++
	}
	if err != nil && ctx.Err() == nil && t.out.Overtaken(ctx, t.stored.Manifest) {
		return output.ErrConflict // the other writer has collected our inputs
	}
	if errors.Is(err, output.ErrDamaged) {
		return fmt.Errorf("%w; `dayfold verify` says how to mend it", err)
	}
	return err
}

// absorb takes in a task's result, which is nil if it did not finish.
func (d *draft) absorb(key string, guessed bool, result *build.Result) {
	if result == nil {
		return
	}
	d.Built = append(d.Built, &built{key, guessed, result})
	for _, read := range result.Reads {
		name := read.Unit.Name
		d.Findings[name], d.Reads[name], d.Opened[name] = read.Finding, read, read.Unit.Size
	}
	result.Reads = nil
}

// discardDraft deletes what was built for a commit that did not happen. Whatever it misses is collected after the next one.
func (t *table) discardDraft(ctx context.Context) {
	d := t.draft
	if t.draft = nil; d == nil || d.inDoubt || len(d.Built)+len(d.Notes) == 0 {
		return
	}
	keys := d.Notes
	for _, b := range d.Built {
		keys = append(keys, b.Created...)
	}
	ctx, cancel := storage.CleanupContext(ctx)
	defer cancel()
	_ = t.out.Store.Delete(ctx, keys...)
}
