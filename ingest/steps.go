package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io/fs"
	"time"

	"github.com/klauspost/compress/zstd"
	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
)

// Round is where one table stands in a run that is spread over machines which share the source and the output.
// It is small: the plan, the tasks and their results lie in the output, under its ID.
//
// Such a run is [Job.Run] taken apart. [Job.Advance] plans, [Job.Build] runs each task of each round,
// and Advance goes on from their results, until no round has tasks. Then [Job.Finish] commits.
// Any step may be repeated, or run twice at once.
type Round struct {
	Table string `json:"table"`
	ID    string `json:"id"`
	Tasks int    `json:"tasks"`
	// Failure, if the caller sets it, gives the table up with that error. A round without a Table stands for all that have none.
	Failure string `json:"failure,omitempty"`
}

// savedDraft is a table's run between two steps. It keeps the listing, so that the run works from one.
type savedDraft struct {
	Draft    *draft
	Objects  []storage.Object
	ListedAt time.Time
	Keys     []string // of the round's tasks
	Guessing bool
	Converts []bool // which of them have stored inputs
}

// order is all that another process needs for one task.
type order struct {
	Table  config.Table
	Known  []column.Column
	Fields []column.Field
	Spec   build.Spec
	Task   build.Task
}

func (r *Round) taskID(index int) string { return fmt.Sprintf("%s-%d", r.ID, index) }

func (r *Round) resultID(index int) string { return r.taskID(index) + "-result" }

// Advance plans each table's next round, with tasks of about taskBytes of input. previous is nil at first.
// A table that cannot be planned gets no round: Finish meets the same error, and reports it.
func (j *Job) Advance(ctx context.Context, req Request, previous []Round, taskBytes int64) (next []Round, err error) {
	r := j.newRun(req)
	r.taskBytes = taskBytes
	err = r.eachTable(ctx, func(ctx context.Context, t *table) error {
		round := roundOf(previous, t.Name)
		if previous != nil && (round.ID == "" || round.Tasks == 0 || round.Failure != "") {
			next = append(next, Round{Table: t.Name, ID: round.ID, Failure: round.Failure})
			return nil
		}
		round, err := t.advance(ctx, round)
		if next = append(next, round); IsRetryable(err) {
			return err
		}
		return nil
	})
	if IsRetryable(err) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	return next, nil
}

func roundOf(rounds []Round, table string) Round {
	found := Round{}
	for _, round := range rounds {
		if round.Table == table || round.Table == "" && found.Table == "" {
			found = round
		}
	}
	return found
}

// advance is the first half of refresh, with the tasks stored instead of run.
func (t *table) advance(ctx context.Context, previous Round) (Round, error) {
	stay := Round{Table: t.Name, ID: previous.ID}
	if err := t.resume(ctx, previous); err != nil {
		return stay, err
	}
	unlock, err := t.lock(ctx)
	if err != nil {
		return stay, err
	}
	defer unlock()
	if err := t.prepare(ctx); err != nil {
		return stay, err
	}
	tasks, err := t.plan(ctx)
	if err != nil {
		return stay, err
	}

	round := Round{Table: t.Name, ID: output.NewID(t.draft.spec.Sequence), Tasks: len(tasks)}
	saved := savedDraft{Draft: t.draft, Objects: t.listing.objects, ListedAt: t.listing.at, Guessing: t.draft.spec.Settled == nil}
	table := t.Table
	table.OnSuccess = nil
	var writers errgroup.Group
	writers.SetLimit(storage.Overlap)
	for i, task := range tasks {
		saved.Keys, saved.Converts = append(saved.Keys, task.Key), append(saved.Converts, task.Converts())
		t.draft.Notes = append(t.draft.Notes, t.out.WorkKey(round.taskID(i)), t.out.WorkKey(round.resultID(i)))
		writers.Go(func() error {
			return putNote(ctx, t.out, round.taskID(i), order{table, t.stored.Columns, t.stored.Fields, t.draft.spec, task})
		})
	}
	if err := writers.Wait(); err != nil {
		return stay, err
	}
	t.draft.Notes = append(t.draft.Notes, t.out.WorkKey(round.ID))
	return round, putNote(ctx, t.out, round.ID, saved)
}

// resume takes up a stored draft with the results of its round. If another writer's commit has collected it, the table starts over.
func (t *table) resume(ctx context.Context, round Round) error {
	var saved savedDraft
	if round.ID == "" {
		return nil
	}
	if err := getNote(ctx, t.out, round.ID, &saved); err != nil {
		return ignoreMissing(err)
	}
	results := make([]*build.Result, len(saved.Keys))
	var readers errgroup.Group
	readers.SetLimit(storage.Overlap)
	for i := range results {
		readers.Go(func() error { return ignoreMissing(getNote(ctx, t.out, round.resultID(i), &results[i])) })
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	for i, result := range results {
		saved.Draft.absorb(saved.Keys[i], saved.Guessing && saved.Converts[i], result)
	}
	saved.Draft.Rounds++
	saved.Draft.inDoubt = t.out.Overtaken(ctx, &output.Manifest{Commit: saved.Draft.Base}) // an earlier attempt may have committed it
	t.draft, t.resumed = saved.Draft, &saved
	return nil
}

func ignoreMissing(err error) error {
	if errors.Is(err, fs.ErrNotExist) {
		return nil
	}
	return err
}

// Build runs one task of a round, and stores its result. Of two attempts the first to finish counts.
func (j *Job) Build(ctx context.Context, round Round, index int) error {
	out, err := j.outputTable(ctx, round.Table)
	if err != nil {
		return err
	}
	if _, err := out.Store.Stat(ctx, out.WorkKey(round.resultID(index))); !errors.Is(err, fs.ErrNotExist) {
		return err
	}
	var o order
	if err := getNote(ctx, out, round.taskID(index), &o); err != nil {
		return ignoreMissing(err) // the table has moved on, as the next Advance will find
	}
	source, err := j.store(ctx, o.Table.Source)
	if err != nil {
		return err
	}
	builder, err := build.New(ctx, &o.Table, o.Known, o.Fields, source, out, j.openLookup)
	if err != nil {
		return err
	}
	result, err := builder.Start(o.Spec).Run(ctx, &o.Task)
	if err != nil {
		if out.Overtaken(ctx, &output.Manifest{Commit: output.Commit{Sequence: o.Spec.Sequence - 1}}) {
			return nil
		}
		return err
	}
	// If this fails, the result may be stored all the same, so the files stay. The commit collects those it does not use.
	if err = putNote(ctx, out, round.resultID(index), result); errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Finish commits each table's rounds, and reports as [Job.Run] does.
// With cancelled set it commits nothing, and removes what was built.
func (j *Job) Finish(ctx context.Context, req Request, rounds []Round, taskBytes int64, cancelled bool) (*Report, error) {
	r := j.newRun(req)
	r.taskBytes = taskBytes
	err := r.eachTable(ctx, func(ctx context.Context, t *table) error {
		round := roundOf(rounds, t.Name)
		if err := t.resume(ctx, round); err != nil {
			return err
		}
		if !cancelled && round.Failure == "" {
			return r.refreshWithRetries(ctx, t)
		}
		// An earlier attempt at this step may have committed the draft.
		if t.draft != nil && t.load(ctx) == nil && t.stored.Sequence == t.draft.Base.Sequence {
			t.discardDraft(ctx)
		}
		if cancelled {
			return context.Canceled
		}
		return errors.New(round.Failure)
	})
	return r.conclude(ctx, err)
}

func putNote(ctx context.Context, out *output.Table, id string, note any) error {
	text, err := json.Marshal(note)
	if err != nil {
		return err
	}
	return out.Store.PutNew(ctx, out.WorkKey(id), zstd.EncodeTo(nil, text))
}

func getNote(ctx context.Context, out *output.Table, id string, note any) error {
	data, err := storage.ReadAll(ctx, out.Store, storage.Object{Key: out.WorkKey(id)})
	if err == nil {
		data, err = zstd.DecodeTo(nil, data)
	}
	if err != nil {
		return err
	}
	return json.Unmarshal(data, note)
}
