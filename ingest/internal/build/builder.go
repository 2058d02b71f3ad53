package build

import (
	"context"
	"errors"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"
	"golang.org/x/sync/semaphore"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// Builder runs the tasks of one table. It is safe for concurrent use.
type Builder struct {
	Rules *schema.Rules
	Shape *shape.Shape
	// Progress, if set, is told how many bytes of [partition.Unit.Weight] have been done.
	Progress func(bytes int64)

	table   *config.Table
	source  storage.Store
	output  *output.Table
	options csvread.Options
	headers sync.Map // resolved headers, by their names
}

// New reads the table's lookup files through open. known and fields are the stored ones.
func New(ctx context.Context, table *config.Table, known []column.Column, fields []column.Field, source storage.Store, out *output.Table, open shape.Opener) (*Builder, error) {
	b := &Builder{Rules: schema.NewRules(&table.Definition), table: table, source: source, output: out}
	b.options = csvread.Options{CSV: table.CSV, Names: b.Rules.Declared(), Known: map[string]bool{}}
	for _, c := range known {
		b.options.Known[column.Key(c.Name)] = true
	}
	var err error
	if b.Shape, err = shape.Load(ctx, &table.Definition, b.Rules, fields, open); err != nil {
		return nil, err
	}
	b.Rules.Skip = b.Shape.Skips
	return b, nil
}

// Fields returns the schema of the data files that a program's rows go to.
func (b *Builder) Fields(program *shape.Program) []column.Field {
	var fields []column.Field
	if program != nil {
		fields = slices.Clone(program.Fields)
	}
	for i, f := range fields {
		// Direct Lake refuses Delta's timestamps without a zone, so the wall clock is labelled UTC.
		if f.Type.Kind == column.Timestamp && b.table.Format == "delta" {
			fields[i].Type.Kind = column.TimestampTZ
		}
	}
	for _, name := range []string{column.FileDate, column.FileName, column.DateKey} {
		if name != column.DateKey || b.table.DateKey {
			fields = append(fields, column.Field{Name: name, Type: shape.AddedType(name)})
		}
	}
	return fields
}

func (b *Builder) header(layout *csvread.Layout) (*schema.Header, error) {
	key := strings.Join(layout.Names, "\x00")
	if known, ok := b.headers.Load(key); ok {
		header, _ := known.(*schema.Header)
		return header, nil
	}
	header, err := b.Rules.Header(layout.Names)
	if err != nil {
		return nil, &csvread.Fault{Line: layout.Line, Reason: err.Error()}
	}
	b.headers.Store(key, header)
	return header, nil
}

func (b *Builder) open(ctx context.Context, d *partition.Delivery) (*csvread.Text, error) {
	return csvread.OpenText(ctx, b.source, storage.Object{Key: naming.Unescape(d.Name), Size: d.Size, Version: d.Fingerprint}, b.table.Encoding)
}

// findingOf turns an error that concerns only one delivery into a finding, and returns any other.
func findingOf(d *partition.Delivery, err error) (partition.Finding, error) {
	f := partition.Finding{Fingerprint: d.Fingerprint}
	var fault *csvread.Fault
	switch {
	case errors.As(err, &fault) || errors.Is(err, storage.ErrArchived) || storage.IsForbidden(err):
		f.Fault = err.Error()
	case errors.Is(err, storage.ErrChanged) || errors.Is(err, storage.ErrBusy):
		f.Wait = err.Error()
	default:
		return f, err
	}
	return f, nil
}

// Round is tasks that share a spec, a guess and the machine's cores.
type Round struct {
	*Builder
	spec  Spec
	guess *schema.Guess
	codec datafile.Codec
	cores int

	// workers and buffers hold the idle ones. There is a worker for each core,
	// and one buffer more, so that reading goes on while all of them encode.
	workers chan *worker
	buffers chan []byte
	// backlog bounds the row groups that are being made or wait to be written.
	backlog *semaphore.Weighted
}

// Start begins a round.
func (b *Builder) Start(spec Spec) *Round {
	cores := b.table.Parallelism()
	r := &Round{
		Builder: b, spec: spec, guess: b.Rules.NewGuess(spec.Base, spec.Settled), codec: datafile.Codecs[b.table.Compression], cores: cores,
		workers: make(chan *worker, cores), buffers: make(chan []byte, cores+1), backlog: semaphore.NewWeighted(int64(2*cores + 1)),
	}
	for range cap(r.workers) {
		r.workers <- &worker{Round: r, reader: blockReader{examined: map[string]int{}}}
	}
	for range cap(r.buffers) {
		r.buffers <- nil
	}
	return r
}

// RunAll runs tasks side by side, so that one's writes overlap with another's parsing.
// After an error, the results of the tasks that did finish are still there.
func (r *Round) RunAll(ctx context.Context, tasks []Task) ([]*Result, error) {
	results := make([]*Result, len(tasks))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(r.cores, 16))
	for i := range tasks {
		group.Go(func() (err error) {
			results[i], err = r.Run(ctx, &tasks[i])
			return err
		})
	}
	return results, group.Wait()
}

// Run carries out one task. After an error it leaves no file behind, if it can help it.
func (r *Round) Run(ctx context.Context, task *Task) (*Result, error) {
	jobs, err := r.divide(ctx, task)
	if err != nil {
		return nil, err
	}
	reading, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	started := make(chan *job, len(jobs))
	go func() {
		defer close(started)
		for _, j := range jobs {
			if r.backlog.Acquire(reading, int64(cap(j.groups))) != nil {
				return
			}
			started <- j
			go j.run(reading)
		}
	}()

	// Every job is drained, also after an error, so that the workers and the backlog are given back.
	out := &sink{Round: r, task: task}
	for j := range started {
		for future := range j.groups {
			if made := <-future; reading.Err() == nil {
				if err := out.take(ctx, made); err != nil {
					stop(err)
				}
			}
		}
		r.backlog.Release(int64(cap(j.groups)))
	}
	if err = context.Cause(reading); err == nil {
		err = out.finishFile()
	}
	if err != nil {
		out.discard(ctx)
		return nil, err
	}
	return &out.Result, nil
}
