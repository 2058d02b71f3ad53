package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/internal/storage"
)

// Distributed is [Job.Run] taken apart, for machines that share the source and the output. Package temporal drives it.
//
// Advance runs the usual loop until that orders something built, and stores the ledger. Build runs each task of each round.
// Advance goes on from their results until no round has tasks, and Finish commits. Any step may be repeated, or run twice at once.
type Distributed struct {
	Job     *Job
	Request Request
	// TaskBytes is about how much input a task gets.
	TaskBytes int64
}

// Round is where one table stands. It is small: the ledger, the tasks and their results lie in the output, in notes.
type Round struct {
	Table string `json:"table"`
	Txn   string `json:"txn,omitempty"`
	Note  string `json:"note,omitempty"`
	Tasks int    `json:"tasks"`
	// Failure, if the caller sets it, gives the table up with that error. A round without a Table stands for all that have none.
	Failure string `json:"failure,omitempty"`
}

func (r *Round) taskNote(index int) string { return fmt.Sprintf("%s-%d", r.Note, index) }

func (r *Round) resultNote(index int) string { return r.taskNote(index) + "-result" }

// checkpoint is a table's run between two steps. It keeps the listing, so that the run works from one.
type checkpoint struct {
	Ledger *draft.Ledger
	Source sourceState
	// Base is the commit that the run builds on.
	Base string
	// Expected has an entry for each task of the round, and Written the key of every file of the rounds before.
	Expected []draft.Built
	Written  []string
}

// taskNote is all that another process needs for one task.
type taskNote struct {
	Source   string
	Settings build.Settings
	// Lookups identifies the content of the lookup files that the task was planned with.
	Lookups  string
	Sequence int64
	Order    build.Order
}

type resultNote struct {
	Result  *build.Result
	Written []string
}

func (d *Distributed) newRun() *run {
	r := d.Job.newRun(d.Request, d.Request.Command(), catalog.Write)
	r.taskBytes = d.TaskBytes
	r.isDistributed = true
	return r
}

func roundOf(rounds []Round, table string) Round {
	found := Round{}
	for _, round := range rounds {
		if round.Table == table || round.Table == "" && found.Table == "" {
			found = round
		}
	}
	found.Table = table
	return found
}

// Advance plans each table's next round. previous is nil at first.
// A table that cannot be planned gets no tasks: Finish meets the same error, and reports it.
func (d *Distributed) Advance(ctx context.Context, previous []Round) ([]Round, error) {
	r := d.newRun()
	var next []Round
	err := r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, _ *TableReport) error {
		round := roundOf(previous, entry.Table.Name)
		isDue := previous == nil || round.Tasks > 0 && round.Failure == ""
		round.Tasks = 0
		var err error
		if isDue {
			round, err = r.advance(ctx, entry, round)
		}
		next = append(next, round)
		if IsRetryable(err) {
			return err
		}
		return nil
	})
	if IsRetryable(err) || ctx.Err() != nil {
		return nil, errors.Join(err, ctx.Err())
	}
	return next, nil
}

var errHandedOver = errors.New("the order has been handed over")

// advance is a refresh that stops where it would build or commit. After an error it returns the round that it was given.
func (r *run) advance(ctx context.Context, entry catalog.Entry, round Round) (Round, error) {
	c, written, err := r.resume(ctx, entry, round)
	if err != nil {
		return round, err
	}
	opening, err := r.begin(ctx, c)
	if err != nil {
		return round, err
	}
	defer c.txn.Release()
	basis, exec, err := r.prepare(ctx, entry, opening.Stored, c.needsListing(opening))
	if err != nil {
		return round, err
	}
	c.ledger.Rebase(basis)
	order := &build.Order{}
	exec.handOver = func(handed *build.Order) error {
		order = handed
		return errHandedOver
	}
	if _, err := decide(ctx, basis, c.ledger, exec); err != nil && !errors.Is(err, errHandedOver) {
		return round, err
	}
	if len(order.Tasks) == 0 && len(c.ledger.Inspected)+len(c.ledger.Built) == 0 {
		return round, nil // there is nothing to pass on
	}

	next := Round{Table: round.Table, Txn: c.txn.ID(), Note: c.txn.NewNote(), Tasks: len(order.Tasks)}
	settings := exec.settings
	settings.Definition = settings.Definition.Portable()
	var writers errgroup.Group
	writers.SetLimit(storage.Overlap)
	for i := range order.Tasks {
		writers.Go(func() error {
			return c.out.PutNote(ctx, next.taskNote(i), taskNote{
				Source:   config.Absolute(basis.Table.Source),
				Settings: settings,
				Lookups:  basis.Shape.Lookups,
				Sequence: c.txn.Stage().Sequence(),
				Order:    build.Order{Spec: order.Spec, Tasks: order.Tasks[i : i+1]},
			})
		})
	}
	writers.Go(func() error {
		return c.out.PutNote(ctx, next.Note, checkpoint{
			Ledger:   c.ledger,
			Source:   r.saveSource(basis.Table.Source),
			Base:     opening.Stored.ID,
			Expected: c.ledger.Expect(order),
			Written:  written,
		})
	})
	if err := writers.Wait(); err != nil {
		return round, err
	}
	return next, nil
}

// resume takes up a round's checkpoint with the results of its tasks, and returns the keys of all the files that have been built.
// If the checkpoint has been collected or given up, the table starts over.
func (r *run) resume(ctx context.Context, entry catalog.Entry, round Round) (c *change, written []string, err error) {
	c, err = r.newChange(ctx, entry)
	if err != nil {
		return nil, nil, err
	}
	c.txn = c.out.SharedTxn(round.Txn, r.job.Now)
	if round.Note == "" {
		return c, nil, nil
	}
	aborted, err := c.txn.Aborted(ctx, round.Note)
	if aborted {
		c.txn = c.out.SharedTxn("", r.job.Now)
	}
	if aborted || err != nil {
		return c, nil, err
	}
	var saved checkpoint
	if found, err := c.out.ReadNote(ctx, round.Note, &saved); !found || err != nil {
		return c, nil, err
	}
	notes := make([]resultNote, len(saved.Expected))
	var readers errgroup.Group
	readers.SetLimit(storage.Overlap)
	for i := range notes {
		readers.Go(func() error {
			_, err := c.out.ReadNote(ctx, round.resultNote(i), &notes[i])
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, nil, err
	}
	results := make([]*build.Result, len(notes))
	written = saved.Written
	for i, note := range notes {
		results[i] = note.Result
		written = append(written, note.Written...)
	}
	c.ledger = saved.Ledger
	c.ledger.RecordResults(saved.Expected, results)
	c.listedFor = &saved.Base
	return c, written, r.resumeSource(ctx, &entry.Table, saved.Source)
}

// Build runs one task of a round, and stores its result. Of two attempts the first to finish counts.
// It needs only the job's output. If the table or a lookup file has moved on it does nothing, and the next Advance plans again.
func (d *Distributed) Build(ctx context.Context, round Round, index int) error {
	out, err := d.Job.outputTable(ctx, round.Table)
	if err != nil {
		return err
	}
	if done, err := out.ReadNote(ctx, round.resultNote(index), new(resultNote)); done || err != nil {
		return err
	}
	var task taskNote
	if found, err := out.ReadNote(ctx, round.taskNote(index), &task); !found || err != nil {
		return err
	}
	from, err := d.Job.taskSource(ctx, &task)
	if err != nil {
		return err
	}
	defer from.Close()
	builder, err := build.New(ctx, task.Settings, build.Access{
		Source:     from,
		OpenLookup: d.Job.openLookup,
		Output:     out,
		Locate:     out.DataKey,
	})
	if err != nil || builder.Shape.Lookups != task.Lookups {
		return err
	}
	stage := out.NewStage(task.Sequence)
	results, err := builder.Run(ctx, stage, &task.Order)
	if err != nil {
		stage.Discard(ctx)
		if stage.Overtaken(ctx) {
			return nil
		}
		return err
	}
	// If this fails, the result may be stored all the same, so the files stay. The commit collects those that it does not use.
	err = out.PutNote(ctx, round.resultNote(index), resultNote{Result: results[0], Written: stage.Written()})
	if errors.Is(err, fs.ErrExist) {
		return nil
	}
	return err
}

// Finish commits each table's rounds, and reports as [Job.Run] does. With cancelled set it commits nothing, and removes what was built.
// It calls no hook: see [Job.CallHooks]. If ctx ends first it leaves everything in place for another attempt.
func (d *Distributed) Finish(ctx context.Context, rounds []Round, cancelled bool) (*Report, error) {
	r := d.newRun()
	return r.conclude(ctx, r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, report *TableReport) error {
		round := roundOf(rounds, entry.Table.Name)
		var c *change
		var written []string
		err := r.retry(ctx, &entry.Table.Controls, func(ctx context.Context) (err error) {
			c, written, err = r.resume(ctx, entry, round)
			return err
		})
		if err != nil {
			return err
		}
		switch {
		case cancelled:
			err = context.Canceled
		case round.Failure != "":
			err = errors.New(round.Failure)
		default:
			err = r.complete(ctx, c, report)
		}
		if ctx.Err() == nil {
			c.txn.Abort(ctx, written...)
		}
		return err
	}))
}
