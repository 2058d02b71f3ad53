package build

import (
	"context"
	"sync/atomic"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// job reads its segments in order, and hands each full span to a worker.
type job struct {
	round      *round
	segments   []segment
	weight     int64
	wholeGroup bool // the segments are exactly one stored row group
	// groups has a future for each span, in order.
	groups chan chan *encodedSpan

	// The span that is being filled.
	buffer []byte
	parts  []*part
	used   int
}

// part is one segment's share of a span, and what became of it.
type part struct {
	segment *segment

	// piece is a file's share. typed is set for a database's, which is records.
	piece   csvread.Piece
	typed   *source.Typed
	records []byte
	header  *schema.Header
	last    bool              // of its delivery
	content partition.Content // whole on the last part
	// faulty is shared by the parts of a delivery, so that it is not read on after a fault.
	faulty *atomic.Bool

	err      error // a fault, or why the delivery cannot be read
	read     int   // rows before where
	kept     int
	survey   schema.Survey
	bad      []csvread.BadRow
	skipped  *csvread.Skipped // nil if nothing was
	mark     mark
	digest   uint64
	altered  *Alteration
	misfit   LakeMisfit
	unshaped bool
}

func (p *part) size() int64 {
	if p.segment.input.Stored() {
		return p.segment.weight
	}
	return int64(len(p.piece.Text) + len(p.records))
}

// reset forgets an attempt under another guess. The evidence stays.
func (p *part) reset() {
	p.read = 0
	p.kept = 0
	p.mark = mark{}
	p.digest = 0
	p.altered = nil
	p.misfit = LakeMisfit{}
	p.unshaped = false
}

// encodedSpan is a span after its worker is done.
type encodedSpan struct {
	parts   []*part
	group   *datafile.Group // nil without rows
	fields  []column.Field
	columns []column.Column
	err     error
}

func (j *job) run(ctx context.Context) {
	defer close(j.groups)
	deliveries := newLookahead(ctx, j.round.builder.access.Source, j.round.builder.def, j.segments)
	defer deliveries.close()
	for i := 0; i < len(j.segments) && ctx.Err() == nil; i++ {
		s := &j.segments[i]
		if s.input.Stored() {
			j.parts = append(j.parts, &part{segment: s})
			continue
		}
		switch opened, err := deliveries.take(i); {
		case err != nil:
			j.parts = append(j.parts, &part{segment: s, last: true, err: err})
		case opened.Typed != nil:
			j.read(ctx, s, opened.Typed.Content.Bytes, j.cutRecords(opened.Typed))
		default:
			j.read(ctx, s, s.weight, j.cutText(opened.Text))
			opened.Close()
		}
	}
	j.dispatch(ctx)
}

// A cutter fills a part with the next piece of a delivery. It returns how much of the buffer that takes.
type cutter func(p *part, buffer []byte) (used int)

func (j *job) cutText(text *csvread.Text) cutter {
	builder := j.round.builder
	file := csvread.NewFile(text, &builder.options)
	return func(p *part, buffer []byte) (used int) {
		p.piece, used, p.err = file.Next(buffer)
		if p.err == nil {
			p.header, p.err = builder.header(p.piece.Layout.Names, p.piece.Layout.Line)
		}
		p.last = p.piece.Last
		p.content = text.Content()
		return used
	}
}

func (j *job) cutRecords(typed *source.Typed) cutter {
	return func(p *part, buffer []byte) (used int) {
		p.typed = typed
		p.records, used, p.err = typed.Rows.Next(buffer)
		if p.err == nil {
			p.header, p.err = j.round.builder.header(column.NamesOf(typed.Columns), 0)
		}
		p.last = typed.Rows.IsDone()
		p.content = typed.Content
		return used
	}
}

// read adds a delivery of about the given size to the spans. One that exceeds a span is cut into pieces of about equal size.
func (j *job) read(ctx context.Context, s *segment, bytes int64, cut cutter) {
	faulty := new(atomic.Bool)
	size := int(min(max(j.weight, bytes), spanBytes)) + csvread.MinBuffer
	limit := spanBytes + csvread.MinBuffer
	if naming.PackingOf(s.input.Name) != naming.Unpacked && j.used == 0 {
		size = limit // its weight is only a guess
	}
	if pieces := int(bytes/spanBytes) + 1; pieces > 1 {
		limit = int(bytes)/pieces + csvread.MinBuffer
	}
	for {
		if j.buffer != nil && len(j.buffer)-j.used < csvread.MinBuffer {
			j.dispatch(ctx)
		}
		buffer := j.room(size)
		p := &part{segment: s, faulty: faulty}
		used := cut(p, buffer[:min(len(buffer), limit)])
		last := p.last || p.err != nil || faulty.Load() || ctx.Err() != nil
		p.last = last
		j.parts = append(j.parts, p)
		j.used += used
		if !last || int64(used) < p.size() {
			j.dispatch(ctx)
		}
		if last {
			return
		}
	}
}

// room returns the free part of the span's buffer, first waiting for one of the given size.
// The wait ends, since no worker ever waits for the sink.
func (j *job) room(size int) []byte {
	if j.buffer == nil {
		j.buffer = <-j.round.buffers
		if len(j.buffer) < size {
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
	buffer := j.buffer
	parts := j.parts
	future := make(chan *encodedSpan, 1)
	go func() {
		w := <-j.round.workers
		future <- w.encodeSpan(ctx, parts, j.wholeGroup)
		j.round.workers <- w
		if buffer != nil {
			j.round.buffers <- buffer
		}
	}()
	j.buffer = nil
	j.parts = nil
	j.used = 0
	j.groups <- future
}
