package build

import (
	"context"
	"sync/atomic"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/slab"
)

const (
	spanBytes = slab.Bytes
	// openingBytes is the size of a worker's first span. Most of what it learns about the types is in there,
	// and a span that is still in memory can be encoded again at little cost.
	openingBytes = 4 << 20
)

// feeder reads the segments of a portion in order, and sends them to its jobs in spans.
type feeder struct {
	builder    *Builder
	deliveries *lookahead
	// job is nil between two jobs. sent is the weight that it has got.
	job  *job
	sent int64
	// nextJob is set if the portion has several. It is told what the last has got, and returns nil if the task is over.
	nextJob func(sent int64) *job

	// The span that is being filled, and the free part of its memory.
	span span
	room []byte
}

func (f *feeder) feed(ctx context.Context, segments []segment) {
	for i := 0; i < len(segments) && f.isWanted(ctx); i++ {
		s := &segments[i]
		if s.input.Stored() {
			f.add(&part{segment: s, size: s.weight})
			continue
		}
		switch opened, err := f.deliveries.take(s.index); {
		case err != nil:
			f.add(&part{segment: s, last: true, err: err})
		case opened.Typed != nil:
			f.read(ctx, s, f.cutRecords(opened.Typed))
		default:
			f.read(ctx, s, f.cutText(opened.Text))
			opened.Close()
		}
	}
	f.endJob()
}

// isWanted reports whether the task goes on. If so, there is a job.
func (f *feeder) isWanted(ctx context.Context) bool {
	if f.job == nil {
		f.job = f.nextJob(f.sent)
		f.sent = 0
	}
	return f.job != nil && ctx.Err() == nil
}

// A cutter fills a part with the next piece of a delivery. It returns how much of the buffer that takes.
type cutter func(p *part, buffer []byte) (used int)

func (f *feeder) cutText(text *csvread.Text) cutter {
	file := csvread.NewFile(text, &f.builder.options)
	return func(p *part, buffer []byte) (used int) {
		p.piece, used, p.err = file.Next(buffer)
		if p.err == nil {
			p.header, p.err = f.builder.header(p.piece.Layout.Names, p.piece.Layout.Line)
		}
		p.size = int64(len(p.piece.Text))
		p.last = p.piece.Last
		p.content = text.Content()
		return used
	}
}

func (f *feeder) cutRecords(typed *source.Typed) cutter {
	return func(p *part, buffer []byte) (used int) {
		p.typed = typed
		p.records, used, p.err = typed.Rows.Next(buffer)
		if p.err == nil {
			p.header, p.err = f.builder.header(column.NamesOf(typed.Columns), 0)
		}
		p.size = int64(len(p.records))
		p.last = typed.Rows.IsDone()
		p.content = typed.Content
		return used
	}
}

// read adds a delivery to the spans.
func (f *feeder) read(ctx context.Context, s *segment, cut cutter) {
	faulty := new(atomic.Bool)
	for last := false; !last && f.isWanted(ctx); {
		if f.room == nil {
			f.makeRoom()
		}
		p := &part{segment: s, faulty: faulty}
		used := cut(p, f.room)
		f.room = f.room[used:]
		last = p.last || p.err != nil || faulty.Load()
		p.last = last
		isFull := !last || int64(used) < p.size || len(f.room) < csvread.MinBuffer
		f.add(p)
		if isFull {
			f.send()
		}
	}
}

func (f *feeder) makeRoom() {
	if f.job.isOpening && f.sent == 0 && f.job.weight > spanBytes-csvread.MinBuffer {
		f.room = make([]byte, min(f.job.weight+csvread.MinBuffer, openingBytes))
		return
	}
	f.span.slab = slab.Get()
	f.room = f.span.slab[:]
}

// add puts a part into the span, and ends a job of several once it has its share.
func (f *feeder) add(p *part) {
	f.span.parts = append(f.span.parts, p)
	f.sent += p.size
	if f.nextJob != nil && f.sent >= f.job.weight {
		f.endJob()
	}
}

func (f *feeder) send() {
	if len(f.span.parts) > 0 {
		f.job.spans <- f.span
	}
	f.span = span{}
	f.room = nil
}

func (f *feeder) endJob() {
	if f.job == nil {
		return
	}
	f.send()
	close(f.job.spans)
	f.job = nil
}
