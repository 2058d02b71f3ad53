package build

import (
	"context"
	"sync"
	"sync/atomic"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// job reads its sources in order, and hands each full span to a worker.
type job struct {
	*Round
	sources []source
	weight  int64
	whole   bool // the sources are exactly one stored row group
	// groups has a future for each span, in order.
	groups chan chan *made

	// The span that is being filled.
	buffer []byte
	parts  []*part
	used   int
}

// part is one source's share of a span, and what became of it.
type part struct {
	source
	piece   csvread.Piece
	header  *schema.Header
	content partition.Content // set on the last part of a delivery
	// faulty is shared by the parts of a delivery, so that it is not read on after a fault.
	faulty *atomic.Bool

	err     error // a fault, or why the delivery cannot be read
	read    int   // rows before where
	kept    int
	survey  schema.Survey
	bad     []csvread.BadRow
	footer  string
	mark    mark
	spoiled bool
}

// made is a span after its worker is done.
type made struct {
	parts   []*part
	group   *datafile.Group // nil without rows
	fields  []column.Field
	columns []column.Column
	err     error
}

func (j *job) run(ctx context.Context) {
	defer close(j.groups)
	texts := j.openAhead(ctx)
	defer texts.close()
	for i := 0; i < len(j.sources) && ctx.Err() == nil; i++ {
		if s := j.sources[i]; s.input.stored() {
			j.parts = append(j.parts, &part{source: s})
		} else {
			text, err := texts.take(i)
			j.read(ctx, s, text, err)
		}
	}
	j.dispatch(ctx)
}

// read adds a delivery to the spans. One that exceeds a span is cut into pieces of about equal size.
func (j *job) read(ctx context.Context, s source, text *csvread.Text, err error) {
	if err != nil {
		j.parts = append(j.parts, &part{source: s, err: err})
		return
	}
	defer text.Close()
	file, faulty := csvread.NewFile(text, &j.options), new(atomic.Bool)
	size, limit := int(min(j.weight, spanBytes))+csvread.MinBuffer, spanBytes+csvread.MinBuffer
	if naming.Compression(s.input.Name) != "" && j.used == 0 {
		size = limit // its weight is only a guess
	}
	if pieces := int(s.weight/spanBytes) + 1; pieces > 1 {
		limit = int(s.weight)/pieces + csvread.MinBuffer
	}
	for done := false; !done; {
		if j.buffer != nil && len(j.buffer)-j.used < csvread.MinBuffer {
			j.dispatch(ctx)
		}
		buffer := j.room(size)
		p := &part{source: s, faulty: faulty}
		var used int
		if p.piece, used, p.err = file.Next(buffer[:min(len(buffer), limit)]); p.err == nil {
			p.header, p.err = j.header(p.piece.Layout)
		}
		done = p.piece.Last || p.err != nil || faulty.Load() || ctx.Err() != nil
		if p.last = done; done {
			p.content = text.Content()
		}
		j.parts, j.used = append(j.parts, p), j.used+used
		if !done || used < len(p.piece.Text) {
			j.dispatch(ctx)
		}
	}
}

// room returns the free part of the span's buffer, first waiting for one of the given size.
// The wait ends, since no worker ever waits for the sink.
func (j *job) room(size int) []byte {
	if j.buffer == nil {
		if j.buffer = <-j.buffers; len(j.buffer) < size {
			j.buffer = make([]byte, min(size+size/8, spanBytes+csvread.MinBuffer))
		}
	}
	return j.buffer[j.used:]
}

// dispatch hands the parts so far to the next idle worker.
func (j *job) dispatch(ctx context.Context) {
	if len(j.parts) == 0 {
		return
	}
	buffer, parts, future := j.buffer, j.parts, make(chan *made, 1)
	j.buffer, j.parts, j.used = nil, nil, 0
	go func() {
		w := <-j.workers
		future <- w.make(ctx, parts, j.whole)
		if j.workers <- w; buffer != nil {
			j.buffers <- buffer
		}
	}()
	j.groups <- future
}

// lookahead opens a job's deliveries before their turn, so that the latency of a remote store does not add up.
type lookahead struct {
	open    func(i int) (*csvread.Text, error)
	sources []source
	ahead   int
	pending []func() (*csvread.Text, error) // by source; nil once taken
}

func (j *job) openAhead(ctx context.Context) *lookahead {
	l := &lookahead{sources: j.sources, open: func(i int) (*csvread.Text, error) { return j.open(ctx, &j.sources[i].input.Delivery) }}
	if j.source.Properties().HighLatency {
		l.ahead = storage.Overlap
	}
	return l
}

func (l *lookahead) take(i int) (*csvread.Text, error) {
	if l.ahead == 0 {
		return l.open(i)
	}
	for next := len(l.pending); next < min(i+l.ahead, len(l.sources)); next++ {
		if l.pending = append(l.pending, nil); !l.sources[next].input.stored() {
			opened := sync.OnceValues(func() (*csvread.Text, error) { return l.open(next) })
			l.pending[next] = opened
			go opened() //nolint:errcheck // the result is kept for take or close
		}
	}
	opened := l.pending[i]
	l.pending[i] = nil
	return opened()
}

func (l *lookahead) close() {
	for _, opened := range l.pending {
		if opened == nil {
			continue
		}
		if text, err := opened(); err == nil {
			text.Close()
		}
	}
}
