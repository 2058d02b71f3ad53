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

// worker turns one span at a time into a row group.
type worker struct {
	*Round
	encoder datafile.Encoder
	reader  blockReader
	added   column.Vector

	view    *schema.View
	program *shape.Program // nil if the shaping does not fit the guess
	fields  []column.Field
	batch   shape.Batch

	// The attempt at the present span.
	rows  int
	stale bool // the guess has changed under rows that are already encoded
}

// make encodes a span. If the guess turns out wrong on the way, it reads on to learn the rest, and then starts again.
func (w *worker) make(ctx context.Context, parts []*part, whole bool) *made {
	m := &made{parts: parts}
	for again := true; again && m.err == nil; again = w.stale {
		w.rows, w.stale = 0, false
		w.adopt(w.guess.View())
		w.encoder.Reset(w.fields, w.codec)
		if whole && w.program != nil {
			m.group, m.err = w.copyGroup(parts)
		} else {
			m.err = w.encode(ctx, parts)
		}
	}
	if m.group == nil && w.rows > 0 && m.err == nil {
		m.group = w.encoder.Finish()
	}
	m.fields, m.columns = w.fields, w.view.Columns
	return m
}

// adopt moves on to a newer guess.
func (w *worker) adopt(view *schema.View) {
	if view == w.view {
		return
	}
	same := w.view != nil && w.view.SameTypes(view)
	if w.view = view; same && !w.Shape.Computes() {
		return
	}
	// A shape that does not fit may fit the settled columns. If not, whoever settles them reports it.
	w.program, _ = w.Shape.Bind(view.Columns)
	fields := w.Fields(w.program)
	if same && slices.Equal(fields, w.fields) {
		return
	}
	if w.fields = fields; w.rows > 0 {
		w.stale = true
	} else {
		w.encoder.Reset(w.fields, w.codec)
	}
}

func (w *worker) encode(ctx context.Context, parts []*part) error {
	stored := storedGroups{worker: w}
	defer stored.release()
	var total, done int64
	for _, p := range parts {
		total += p.size()
	}
	for _, p := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.read, p.kept, p.spoiled = 0, 0, false
		switch {
		case p.file != nil:
			w.expect(p.rows, done+p.size(), total)
			if err := stored.add(p); err != nil {
				return err
			}
		case p.header != nil && p.err == nil:
			if p.err = w.parse(p, done, total); p.err != nil {
				p.faulty.Store(true)
			}
		}
		done += p.size()
	}
	return nil
}

func (p *part) size() int64 {
	if p.input.stored() {
		return p.weight
	}
	return int64(len(p.piece.Text))
}

// expect guesses the span's rows from those in its first done bytes, of which the last rows are not yet encoded.
func (w *worker) expect(rows int, done, total int64) {
	w.encoder.ExpectedRows = int(int64(w.rows+rows) * total / max(done, 1))
}

// parse encodes a piece of a delivery, which follows done of the span's total bytes.
func (w *worker) parse(p *part, done, total int64) error {
	r := &w.reader
	r.start(w, p)
	defer func() { p.bad, p.footer = r.blocks.Bad, r.blocks.Footer }()
	for {
		if more, err := r.next(); err != nil || !more {
			return err
		}
		done += int64(r.blocks.Bytes())
		w.expect(r.blocks.Rows(), done, total)
		if w.stale {
			continue
		}
		if w.program == nil {
			p.read, p.spoiled = p.read+r.blocks.Rows(), true
			continue
		}
		w.startBatch(p, r.blocks.Rows())
		r.fill(w.batch.Vectors)
		err := w.program.Run(&w.batch)
		if failure := (*shape.RowError)(nil); errors.As(err, &failure) {
			if w.spec.Settled != nil {
				return &csvread.Fault{Line: r.blocks.Line(failure.Row), Reason: failure.Error()}
			}
			p.spoiled = true // perhaps only under this guess
		} else if err != nil {
			return err
		} else {
			w.append(p, func(i int) *column.Vector { return w.program.Output(&w.batch, i) }, w.batch.Rows)
		}
		p.read += r.blocks.Rows()
	}
}

func (w *worker) startBatch(p *part, rows int) {
	vectors := slices.Grow(w.batch.Vectors[:0], len(w.program.Columns))[:len(w.program.Columns)]
	clear(vectors)
	w.batch = shape.Batch{Vectors: vectors, Rows: rows, Day: p.input.Day, File: p.input.LoadedAs()}
}

// append encodes rows of a part. vector gives each of the program's fields, or nil for nulls.
func (w *worker) append(p *part, vector func(field int) *column.Vector, rows int) {
	if w.spec.SurveyOnly || rows == 0 {
		return
	}
	for i := range w.program.Fields {
		if v := vector(i); v != nil {
			w.encoder.Append(i, v)
		} else {
			w.encoder.AppendNulls(i, rows)
		}
	}
	for i := len(w.program.Fields); i < len(w.fields); i++ {
		w.appendAdded(i, p, rows)
	}
	w.rows, p.kept = w.rows+rows, p.kept+rows
}

func (w *worker) appendAdded(field int, p *part, rows int) {
	w.added.Reset(w.fields[field].Type)
	shape.AppendAdded(&w.added, p.input.Day, []byte(p.input.LoadedAs()))
	w.encoder.Repeat(field, &w.added, rows)
}
