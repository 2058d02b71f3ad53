package build

import (
	"context"
	"sync"
)

// job is what one worker does without a break. It usually gives one row group.
type job struct {
	// weight and days describe what the spans will hold.
	weight int64
	days   int
	// isWhole is set if there is one span, which is exactly one stored row group.
	isWhole bool
	// isOpening is set for a worker's first job.
	isOpening bool

	spans    chan span
	products chan *product
}

// dispatcher starts the jobs of one task. A worker may wait for the sink, and the sink takes the jobs in order.
// So a job gets its worker before any later one does, and then it never waits for those.
type dispatcher struct {
	round *round
	jobs  chan<- *job
}

// dispatch sends a task's jobs to the channel as it starts them, and closes that once all have been fed.
func (r *round) dispatch(ctx context.Context, task *Task, segments []segment, jobs chan<- *job) {
	defer close(jobs)
	deliveries := newLookahead(ctx, r.builder.access.Source, r.builder.def, task.Inputs)
	defer deliveries.close()
	var feeders sync.WaitGroup
	defer feeders.Wait()

	lots := makeLots(segments)
	r.pace.left.Add(totalWeight(lots) - task.weight())
	d := dispatcher{round: r, jobs: jobs}
	for len(lots) > 0 {
		w := d.hire(ctx, func() { deliveries.openFrom(lots[0].segments[0].index) })
		if w == nil {
			return
		}
		var next portion
		next, lots = nextPortion(lots, r.pace.sizes(cap(r.workers)))
		f := &feeder{builder: r.builder, deliveries: deliveries}
		if next.isShared {
			d.share(ctx, w, f, next)
			continue
		}
		f.job = d.start(ctx, w, next)
		feeders.Go(func() { f.feed(ctx, next.segments) })
	}
}

// share feeds a large day to one worker after the other, starting with the given one.
func (d *dispatcher) share(ctx context.Context, first *worker, f *feeder, day portion) {
	left := day.weight
	startShare := func(w *worker) *job {
		sizes := d.round.pace.sizes(cap(d.round.workers))
		day.weight = sizes.full
		if left > 0 { // a compressed file may be longer than it seemed
			day.weight = sizes.divide(left)
		}
		return d.start(ctx, w, day)
	}
	f.job = startShare(first)
	f.nextJob = func(sent int64) *job {
		left -= sent
		if w := d.hire(ctx, func() {}); w != nil {
			return startShare(w)
		}
		return nil
	}
	f.feed(ctx, day.segments)
}

// hire waits for room in the backlog, calls getReady, and waits for a worker. It returns nil if the task is over.
func (d *dispatcher) hire(ctx context.Context, getReady func()) *worker {
	if ctx.Err() != nil || d.round.backlog.Acquire(ctx, 1) != nil {
		return nil
	}
	getReady()
	return <-d.round.workers
}

// start sets a worker to a portion, or to a share of one.
func (d *dispatcher) start(ctx context.Context, w *worker, p portion) *job {
	j := &job{
		weight:    p.weight,
		days:      p.days,
		isWhole:   p.isWhole,
		isOpening: w.view == nil,
		spans:     make(chan span, 1),
		products:  make(chan *product, 1),
	}
	if workers := int64(cap(d.round.workers)); p.isShared && workers > 1 {
		// A file is read in order, so the next worker can start only once the rest of this one's share is in memory.
		// Workers that start one after the other need a little less than all of it.
		spans := j.weight / spanBytes
		j.spans = make(chan span, spans-spans/(2*workers)+1)
	}
	d.jobs <- j
	go func() {
		last := w.do(ctx, j)
		d.round.workers <- w
		j.products <- last
		close(j.products)
	}()
	return j
}
