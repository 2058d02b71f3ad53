package build

import (
	"context"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/output/datafile"
)

// round is tasks that share a spec, a guess and the machine's cores.
type round struct {
	builder *Builder
	stage   *output.Stage
	spec    *Spec
	guess   *schema.Guess
	codec   datafile.Codec
	surveys schema.Surveys
	// visit takes the rows under [VisitRows]. Several workers call it at once.
	visit func(batch)
	// visited, if set, has the only fields that visit looks at.
	visited []int

	// workers holds the idle ones.
	workers chan *worker
	// backlog bounds the jobs whose row groups are being made or wait to be written.
	backlog *semaphore.Weighted
	pace    pace
}

// Run carries out an order. Its tasks run side by side, so that one's writes overlap with another's parsing.
// After an error, the results of the tasks that did finish are still there. Only [WriteRows] needs a stage.
func (b *Builder) Run(ctx context.Context, stage *output.Stage, order *Order) ([]*Result, error) {
	r := b.newRound(&order.Spec, b.cores)
	r.stage = stage
	results := make([]*Result, len(order.Tasks))
	for done := 0; done < len(order.Tasks); {
		ready, err := b.fetchFor(ctx, order.Tasks[done:])
		if err == nil {
			err = r.runAll(ctx, order.Tasks[done:done+ready], results[done:])
		}
		if err != nil {
			return results, err
		}
		done += ready
	}
	return results, nil
}

// runAll fills in the result of each task that finishes.
func (r *round) runAll(ctx context.Context, tasks []Task, results []*Result) error {
	b := r.builder
	for i := range tasks {
		r.pace.left.Add(tasks[i].weight())
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(b.cores, 16))
	run := r.run
	if r.spec.Goal == FindDuplicates {
		group.SetLimit(b.cores)
		run = func(ctx context.Context, task *Task) (*Result, error) { return b.findDuplicates(ctx, r.spec, task) }
	}
	for i := range tasks {
		group.Go(func() (err error) {
			results[i], err = run(ctx, &tasks[i])
			return err
		})
	}
	return group.Wait()
}

func (b *Builder) newRound(spec *Spec, cores int) *round {
	r := &round{
		builder: b,
		spec:    spec,
		guess:   b.Rules.NewGuess(spec.Base, spec.Settled),
		codec:   datafile.Codecs[b.def.Compression],
		workers: make(chan *worker, cores),
		backlog: semaphore.NewWeighted(int64(cores + 1)),
	}
	for range cap(r.workers) {
		r.workers <- newWorker(r)
	}
	return r
}

// run carries out one task.
func (r *round) run(ctx context.Context, task *Task) (*Result, error) {
	segments, err := r.segments(ctx, task)
	if err != nil {
		return nil, err
	}
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	jobs := make(chan *job, cap(r.workers)+1)
	go r.dispatch(reading, task, segments, jobs)

	// Every job is drained, also after an error, so that the workers and the backlog are given back.
	out := newSink(r, task)
	for j := range jobs {
		for p := range j.products {
			if reading.Err() == nil {
				if err := out.take(ctx, p); err != nil {
					stop(err)
				}
			}
			p.release()
		}
		r.backlog.Release(1)
	}
	if err := context.Cause(reading); err != nil {
		out.abort()
		return nil, err
	}
	return out.finish()
}
