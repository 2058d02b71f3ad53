package build

import (
	"fmt"
	"maps"
	"slices"
	"unicode/utf8"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
)

// typedReader is the [reader] of a database's rows.
type typedReader struct {
	worker *worker
	part   *part
	rest   []byte
	block  record.Block
	bad    []csvread.BadRow

	// given has the block's columns as they came, and vectors in the table's types. One that nothing needs is nil there.
	given   []column.Vector
	vectors []*column.Vector
	// good has the places in the block of the rows that are left.
	good []int
}

func (r *typedReader) start(p *part) {
	r.part = p
	r.rest = p.records
	r.bad = nil
	names := p.header.Names
	p.survey = schema.Survey{Names: names, Columns: make([]schema.Observation, len(names))}
	r.given = slices.Grow(r.given[:0], len(names))[:len(names)]
	r.vectors = slices.Grow(r.vectors[:0], len(names))[:len(names)]

	w := r.worker
	var added []schema.Evidence
	for i, key := range p.header.Keys {
		if w.view.Index(key) < 0 {
			added = append(added, schema.Evidence{Name: names[i]})
		}
	}
	if len(added) > 0 {
		w.adopt(w.round.guess.Learn(added))
	}
}

func (r *typedReader) finish() { r.part.bad = r.bad }

func (r *typedReader) rows() int { return len(r.good) }

func (r *typedReader) bytes() int { return r.block.Bytes() }

func (r *typedReader) next() (bool, error) {
	if len(r.rest) == 0 {
		return false, nil
	}
	r.rest = r.block.Take(r.rest)
	w := r.worker
	reasons := map[int]string{}
	for i, key := range r.part.header.Keys {
		misfits := r.block.NextColumn(r.part.typed.Columns[i].Type, &r.given[i])
		r.vectors[i] = nil
		at := w.view.Index(key)
		if at < 0 || w.rules.Skip(key) {
			continue
		}
		c := &w.view.Columns[at]
		r.vectors[i], misfits = r.convert(c, &r.given[i], misfits)
		for _, misfit := range misfits {
			reasons[misfit.Row] = describeMisfit(c, misfit.Text)
		}
	}
	r.good = r.good[:0]
	for row := range r.block.Rows() {
		r.good = append(r.good, row)
	}
	return true, r.takeOut(reasons)
}

// convert gives values their column's type. Misfits get a second chance if that is not the one that they came in.
func (r *typedReader) convert(c *column.Column, given *column.Vector, misfits []record.RowText) (*column.Vector, []record.RowText) {
	if given.Type == c.Type {
		return given, misfits
	}
	reading := r.worker.rules.StoredReading(c)
	if converted, err := reading.Convert(given); err == nil && len(misfits) == 0 {
		return converted, nil
	}
	texts, misfits := spellAll(given, misfits)
	if c.Type.Kind == column.String {
		return texts, misfits
	}
	converted := new(column.Vector)
	_, unfit := reading.Parse(converted, texts.Cells())
	for i, row := range column.Rows(texts.Valid, unfit) {
		misfits = append(misfits, record.RowText{Row: row, Text: texts.Bytes[unfit[i]]})
	}
	return converted, misfits
}

// spellAll returns the text of some values with that of their misfits in between, and the misfits that are not UTF-8.
func spellAll(given *column.Vector, misfits []record.RowText) (texts *column.Vector, invalid []record.RowText) {
	texts = new(column.Vector)
	spelled := given.Spell().Bytes
	for row, isValid := range given.Valid {
		switch {
		case isValid == 1:
			texts.AppendBytes(spelled[0])
			spelled = spelled[1:]
		case len(misfits) == 0 || misfits[0].Row != row:
			texts.AppendNulls(1)
		case utf8.Valid(misfits[0].Text):
			texts.AppendBytes(misfits[0].Text)
			misfits = misfits[1:]
		default:
			texts.AppendNulls(1)
			invalid = append(invalid, misfits[0])
			misfits = misfits[1:]
		}
	}
	return texts, invalid
}

func describeMisfit(c *column.Column, text []byte) string {
	if !utf8.Valid(text) {
		return fmt.Sprintf("column %q: %s is not UTF-8. Convert it in the query", c.Name, csvread.Excerpt(text))
	}
	return fmt.Sprintf("column %q: %s has no form as a %s. Make it null in the query, or give the column another type under [[table.column]]",
		c.Name, csvread.Excerpt(text), c.Type)
}

// takeOut removes the rows of a new block that have a reason to be bad.
func (r *typedReader) takeOut(reasons map[int]string) error {
	if len(reasons) == 0 {
		return nil
	}
	rows := slices.Sorted(maps.Keys(reasons))
	keep := slices.Repeat([]byte{1}, r.block.Rows())
	for _, row := range rows {
		keep[row] = 0
	}
	for _, v := range r.vectors {
		if v != nil {
			v.Filter(keep)
		}
	}
	return r.reject(rows, func(i int) string { return reasons[rows[i]] })
}

func (r *typedReader) reject(rows []int, reason func(i int) string) error {
	allowed := r.worker.round.builder.def.BadRowLimit()
	for i, row := range rows {
		if len(r.bad) == allowed {
			return csvread.TooManyBadRows(csvread.BadRow{Reason: r.fault(row, reason(i)).Reason}, allowed)
		}
		r.bad = append(r.bad, csvread.BadRow{Reason: reason(i), Text: r.spell(row)})
	}
	for _, row := range slices.Backward(rows) {
		r.good = slices.Delete(r.good, row, row+1)
	}
	return nil
}

func (r *typedReader) spell(row int) string { return r.block.Spell(r.good[row], r.part.typed.Columns) }

// fault shows the row, since it has no line.
func (r *typedReader) fault(row int, reason string) *csvread.Fault {
	return &csvread.Fault{Reason: fmt.Sprintf("row %s: %s", csvread.Excerpt([]byte(r.spell(row))), reason)}
}

func (r *typedReader) fill(vectors []*column.Vector) {
	for i, key := range r.part.header.Keys {
		if r.vectors[i] != nil {
			vectors[r.worker.view.Index(key)] = r.vectors[i]
		}
	}
}
