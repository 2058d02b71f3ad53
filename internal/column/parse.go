package column

import (
	"bytes"
	"slices"

	"github.com/dayfold/dayfold/internal/scan"
)

// Cells is a run of one column's values as they stand in a text. Nulls have no span.
type Cells struct {
	// Text must go on for Slack bytes after the last span, so that whole words can be loaded.
	Text  []byte
	Spans []scan.Span
	Valid []byte
}

// Slack is how far the parsers may look past the end of a cell.
const Slack = 16

// At returns the i-th value that is not null.
func (c *Cells) At(i int) []byte { return c.Text[c.Spans[i].Start:c.Spans[i].End] }

// Cells copies a string vector of less than 4 GiB.
func (v *Vector) Cells() *Cells {
	c := &Cells{Valid: v.Valid, Spans: make([]scan.Span, len(v.Bytes))}
	for i, value := range v.Bytes {
		c.Spans[i], c.Text = scan.Span{Start: uint32(len(c.Text)), End: uint32(len(c.Text) + len(value))}, append(c.Text, value...)
	}
	c.Text = append(c.Text, make([]byte, Slack)...)
	return c
}

// Parse fills dst with the values of cells. It returns their traits, and the indexes among the spans
// of the misfits: values that the reading cannot hold or decide. Misfits and markers become nulls.
func (r *Reading) Parse(dst *Vector, text *Cells) (seen Traits, misfits []int) {
	dst.Reset(r.Type)
	dst.Valid = append(dst.Valid, text.Valid...)
	cells := text.Spans
	if !r.Type.InBytes() {
		dst.Words = resize(dst.Words, len(cells))
	}
	quick := r.quickParser()
	var (
		v     value
		nulls []int
	)
	for at := 0; at < len(cells); at++ {
		if quick != nil {
			n, traits := quick(dst.Words[at-len(nulls):], text.Text, cells[at:], r)
			if at, seen = at+n, seen|traits; at == len(cells) {
				break
			}
		}
		cell := text.At(at)
		v.read(cell, r)
		seen |= v.traits
		isStored := !v.traits.Has(Marker) && r.store(dst, at-len(nulls), &v, cell)
		// A cell that takes time often stands all the way down: the file's date, or a mark for no value.
		end := at + 1
		for !r.Type.InBytes() && end < len(cells) && bytes.Equal(text.At(end), cell) {
			end++
		}
		for i := at; i < end; i++ {
			switch {
			case !isStored && v.traits.Has(Marker):
				nulls = append(nulls, i)
			case !isStored:
				nulls = append(nulls, i)
				misfits = append(misfits, i)
			case i > at:
				dst.Words[i-len(nulls)] = dst.Words[at-len(nulls)]
			}
		}
		at = end - 1
	}
	if !r.Type.InBytes() {
		dst.Words = dst.Words[:len(cells)-len(nulls)]
	}
	for _, row := range Rows(text.Valid, nulls) {
		dst.Valid[row] = 0
	}
	return seen, misfits
}

// ParseQuickly is [Reading.Parse] for cells that are all in the commonest spelling of a type that lives in words. It reports whether they are.
func (r *Reading) ParseQuickly(dst []int64, text *Cells) bool {
	quick := r.quickParser()
	if quick == nil {
		return false
	}
	n, _ := quick(dst, text.Text, text.Spans, r)
	return n == len(text.Spans)
}

func (r *Reading) store(dst *Vector, at int, v *value, cell []byte) (ok bool) {
	if !r.Type.InBytes() {
		dst.Words[at], ok = v.word(cell, r)
		return ok
	}
	if !v.known || !v.traits.Has(Numeric) {
		return false
	}
	scaled := v.number.scaled(int(r.Type.Scale))
	if ok = scaled.digits <= int(r.Type.Precision); ok {
		wide := scaled.bytes()
		dst.Bytes = append(dst.Bytes, dst.Keep(wide[:]))
	}
	return ok
}

// A quickParser reads cells in the commonest spelling of a type, and stops at the first that is written any other way.
// Whatever it takes, it must read exactly as [value] does.
type quickParser func(dst []int64, text []byte, cells []scan.Span, r *Reading) (n int, seen Traits)

func (r *Reading) quickParser() quickParser {
	switch r.Type.Kind {
	case Bool:
		return quickBools
	case Int64:
		return quickWholeNumbers
	case Double:
		return quickDoubles
	case Date:
		return quickDates
	case Timestamp, TimestampTZ:
		return quickTimestamps
	case Decimal:
		if !r.Type.InBytes() {
			return quickDecimals
		}
	case String, Int32:
	}
	return nil
}

// Survey returns the traits of the values of a string vector, and how many of them are text.
// It stops at the first value after which the column can only be text, unless all is set.
func (s Spelling) Survey(text *Vector, all bool) (seen Traits, texts int) {
	var v value
	r := Reading{Spelling: s}
	for _, cell := range text.Bytes {
		v.read(cell, &r)
		if v.traits.Has(Text) {
			texts++
		}
		if v.traits&^seen != 0 {
			if seen |= v.traits; !all && seen.Textual() {
				break
			}
		}
	}
	return seen, texts
}

// Failures counts the values that stand for an error.
func (c *Cells) Failures() (n int) {
	for i := range c.Spans {
		if isFailure(bytes.TrimSpace(c.At(i))) {
			n++
		}
	}
	return n
}

// Find returns the index into text.Bytes of the first value that has one of the traits, or -1.
func (s Spelling) Find(text *Vector, traits Traits) int {
	return slices.IndexFunc(text.Bytes, func(cell []byte) bool { return s.Classify(cell).Has(traits) })
}
