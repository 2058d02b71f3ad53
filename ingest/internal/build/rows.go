package build

import (
	"errors"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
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

// parse encodes a piece of a delivery.
func (w *worker) parse(p *part) error {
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
		if w.isStale {
			continue
		}
		w.packer.expect(r.rows(), int64(r.bytes()))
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
	encoder := w.packer.roomFor(p.segment, rows)
	for i := range w.program.Fields {
		v := vector(i)
		if v != nil && w.round.builder.def.Format == "delta" {
			p.misfit.look(w.fields[i], v)
		}
		encoder.Append(i, v, rows)
	}
	for i := len(w.program.Fields); i < len(w.fields); i++ {
		encoder.Repeat(i, w.addedValue(i, p.segment.input), rows)
	}
}

// addedValue returns an input's only value in a field that dayfold adds.
func (w *worker) addedValue(field int, in *Input) *column.Vector {
	w.added.Reset(w.fields[field].Type)
	shape.AppendAdded(&w.added, in.Day, []byte(in.LoadedAs()))
	return &w.added
}
