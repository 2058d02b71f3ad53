package build

import (
	"context"
	"errors"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output/datafile"
)

// reader gives the rows of a part as vectors, a block at a time.
type reader interface {
	start(p *part)
	// next moves to the next block, and reports false after the last.
	next() (bool, error)
	// rows and bytes describe the block. fill puts its vectors in the places that their columns have in the view.
	rows() int
	bytes() int
	fill(vectors []*column.Vector)
	// reject sets some of its rows aside as bad. They must ascend, and reason is asked about each by its index in rows.
	reject(rows []int, reason func(i int) string) error
	// fault says where a row is.
	fault(row int, reason string) *csvread.Fault
	// finish notes in the part what has been set aside.
	finish()
}

// worker turns one span at a time into a row group.
type worker struct {
	round   *round
	rules   *schema.Rules
	shape   *shape.Shape
	encoder datafile.Encoder
	text    blockReader
	typed   typedReader
	added   column.Vector

	view    *schema.View
	program *shape.Program // nil if the shaping does not fit the guess
	fields  []column.Field
	batch   shape.Batch

	// The attempt at the present span.
	rows  int
	stale bool // the guess has changed under rows that are already encoded
}

func newWorker(r *round) *worker {
	w := &worker{round: r, rules: r.builder.Rules, shape: r.builder.Shape}
	w.text = blockReader{worker: w, examined: map[string]int{}}
	w.typed = typedReader{worker: w}
	return w
}

// encodeSpan makes a row group. If the guess turns out wrong on the way, it reads on to learn the rest, and then starts again.
// wholeGroup is set if the parts are exactly one stored row group.
func (w *worker) encodeSpan(ctx context.Context, parts []*part, wholeGroup bool) *encodedSpan {
	span := &encodedSpan{parts: parts}
	for {
		w.rows = 0
		w.stale = false
		w.adopt(w.round.guess.View())
		w.encoder.Reset(w.fields, w.round.codec)
		if wholeGroup && w.program != nil && w.round.spec.Goal == WriteRows {
			span.group, span.err = w.copyGroup(parts)
		} else {
			span.err = w.encodeParts(ctx, parts)
		}
		if span.err != nil || !w.stale {
			break
		}
	}
	if span.group == nil && w.rows > 0 && span.err == nil {
		span.group = w.encoder.Finish()
	}
	span.fields = w.fields
	span.columns = w.view.Columns
	return span
}

// adopt moves on to a newer guess.
func (w *worker) adopt(view *schema.View) {
	if view == w.view {
		return
	}
	sameTypes := w.view != nil && w.view.SameTypes(view)
	w.view = view
	if sameTypes && !w.shape.Computes() {
		return
	}
	// A shape that does not fit may fit the settled columns. If not, whoever settles them reports it.
	w.program, _ = w.shape.Bind(view.Columns)
	fields := Fields(w.round.builder.def, w.program)
	if sameTypes && slices.Equal(fields, w.fields) {
		return
	}
	w.fields = fields
	if w.rows > 0 {
		w.stale = true
	} else {
		w.encoder.Reset(w.fields, w.round.codec)
	}
}

func (w *worker) encodeParts(ctx context.Context, parts []*part) error {
	stored := storedRows{worker: w}
	defer stored.release()
	var total, done int64
	for _, p := range parts {
		total += p.size()
	}
	for _, p := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.reset()
		switch {
		case p.segment.file != nil:
			w.expect(p.segment.rows, done+p.size(), total)
			if err := stored.add(p); err != nil {
				return err
			}
		case p.header != nil && p.err == nil:
			p.err = w.parse(p, done, total)
			if p.err != nil {
				p.faulty.Store(true)
			}
		}
		done += p.size()
	}
	return nil
}

// expect guesses the span's rows from those in its first done bytes, of which the last rows are not yet encoded.
func (w *worker) expect(rows int, done, total int64) {
	w.encoder.ExpectedRows = int(int64(w.rows+rows) * total / max(done, 1))
}

// parse encodes a piece of a delivery, which follows done of the span's total bytes.
func (w *worker) parse(p *part, done, total int64) error {
	var r reader = &w.text
	if p.typed != nil {
		r = &w.typed
	}
	r.start(p)
	defer r.finish()
	for {
		if more, err := r.next(); err != nil || !more {
			return err
		}
		done += int64(r.bytes())
		w.expect(r.rows(), done, total)
		if w.stale {
			continue
		}
		p.read += r.rows()
		if err := w.shapeBlock(p, r); err != nil {
			return err
		}
	}
}

func (w *worker) shapeBlock(p *part, r reader) error {
	if w.program == nil {
		p.unshaped = true
		return nil
	}
	w.startBatch(p, r.rows())
	r.fill(w.batch.Vectors)
	err := w.program.Run(&w.batch)
	var failure *shape.RowError
	switch {
	case err == nil:
		return w.appendChecked(p, r)
	case !errors.As(err, &failure):
		return err
	case w.round.spec.Settled != nil:
		return r.fault(failure.Row, failure.Error())
	default:
		p.unshaped = true // perhaps only under this guess
	}
	return nil
}

// appendChecked takes the rows that fail a check for bad ones, and encodes the others.
func (w *worker) appendChecked(p *part, r reader) error {
	violations := w.program.Check(&w.batch, w.round.builder.def.BadRowLimit())
	if len(violations) > 0 && w.round.spec.Settled == nil {
		p.unshaped = true // perhaps only under this guess
		return nil
	}
	if len(violations) > 0 {
		rows := make([]int, len(violations))
		for i, violation := range violations {
			rows[i] = violation.Row
		}
		if err := r.reject(rows, func(i int) string { return violations[i].Reason }); err != nil {
			return err
		}
		p.read -= len(rows)
	}
	w.appendBatch(p)
	return nil
}

func (w *worker) startBatch(p *part, rows int) {
	slots := len(w.program.Columns)
	vectors := slices.Grow(w.batch.Vectors[:0], slots)[:slots]
	clear(vectors)
	in := p.segment.input
	w.batch = shape.Batch{Vectors: vectors, Rows: rows, Day: in.Day, File: in.LoadedAs(), Home: in.HomeName()}
}

func (w *worker) appendBatch(p *part) {
	w.append(p, func(field int) *column.Vector { return w.program.Output(&w.batch, field) }, w.batch.Rows)
}

// append encodes rows of a part. vector gives each of the program's fields, or nil for nulls.
func (w *worker) append(p *part, vector func(field int) *column.Vector, rows int) {
	p.kept += rows
	if w.round.spec.Goal == DigestRows {
		p.digest += digest(vector, len(w.program.Fields), rows)
	}
	if w.round.visit != nil && rows > 0 {
		w.round.visit(batch{input: p.segment.index, rows: rows, vector: vector})
	}
	if w.round.spec.Goal != WriteRows || rows == 0 {
		return
	}
	for i := range w.program.Fields {
		if v := vector(i); v != nil {
			if w.round.builder.def.Format == "delta" {
				p.misfit.look(w.fields[i], v)
			}
			w.encoder.Append(i, v)
		} else {
			w.encoder.AppendNulls(i, rows)
		}
	}
	for i := len(w.program.Fields); i < len(w.fields); i++ {
		w.appendAdded(i, p, rows)
	}
	w.rows += rows
}

func (w *worker) appendAdded(field int, p *part, rows int) {
	in := p.segment.input
	w.added.Reset(w.fields[field].Type)
	shape.AppendAdded(&w.added, in.Day, []byte(in.LoadedAs()))
	w.encoder.Repeat(field, &w.added, rows)
}
