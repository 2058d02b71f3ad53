package csvread

import (
	"bytes"
	"slices"

	"github.com/dayfold/dayfold/internal/column"
)

// Column fills dst with one column of the block, as text that aliases the piece. Empty fields are null.
func (b *Blocks) Column(col int, dst *column.Vector) {
	dst.Reset(column.Type{})
	text, ends, quote := b.text, b.index.Ends[col:], b.piece.Layout.syntax.Quote
	valid, cells := slices.Grow(dst.Valid, len(b.rows))[:len(b.rows)], slices.Grow(dst.Bytes, len(b.rows))[:len(b.rows)]
	n := 0
	for row, at := range b.rows {
		start, end := ends[at]+1, ends[at+1]
		if start == end {
			valid[row] = 0
			continue
		}
		cell := text[start:end]
		if first := cell[0]; first <= ' ' || first == quote || cell[len(cell)-1] <= ' ' {
			if cell = b.clean(cell, dst); len(cell) == 0 {
				valid[row] = 0
				continue
			}
		}
		valid[row], cells[n] = 1, cell
		n++
	}
	dst.Valid, dst.Bytes = valid, cells[:n]
	if nulls := b.piece.Layout.options.Nulls; nulls != nil {
		dropNulls(dst, *nulls)
	}
}

// clean trims and unquotes a field.
func (b *Blocks) clean(field []byte, dst *column.Vector) []byte {
	layout := b.piece.Layout
	quote, cell := layout.syntax.Quote, trimSpaces(field)
	if len(cell) < 2 || cell[0] != quote {
		if trim := layout.options.Trim; trim != nil && !*trim {
			return bytes.TrimSuffix(field, []byte("\r"))
		}
		return cell
	}
	if cell = cell[1 : len(cell)-1]; b.index.Escaped && bytes.IndexByte(cell, quote) >= 0 {
		b.scratch = unescape(b.scratch[:0], cell, quote)
		return dst.Keep(b.scratch)
	}
	return cell
}

func dropNulls(v *column.Vector, nulls []string) {
	kept, at := v.Bytes[:0], 0
	for row, valid := range v.Valid {
		if valid == 0 {
			continue
		}
		if cell := v.Bytes[at]; slices.ContainsFunc(nulls, func(null string) bool { return null == string(cell) }) {
			v.Valid[row] = 0
		} else {
			kept = append(kept, cell)
		}
		at++
	}
	v.Bytes = kept
}
