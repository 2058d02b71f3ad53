package csvread

import (
	"bytes"
	"slices"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/scan"
)

// Cells returns one column of the block, in memory that the next call reuses. Empty fields are null.
// A doubled quote is still doubled: no typed value has one.
func (b *Blocks) Cells(col int) *column.Cells {
	c, layout := &b.cells, b.piece.Layout
	c.Text = b.text[:len(b.text)+column.Slack]
	c.Spans, c.Valid = slices.Grow(c.Spans[:0], len(b.rows))[:len(b.rows)], slices.Grow(c.Valid[:0], len(b.rows))[:len(b.rows)]
	if len(b.rows) == 0 {
		return c
	}
	var n int
	needsCare := layout.options.Nulls != nil || b.row(0).startsWithSpace(col)
	if !needsCare {
		n, needsCare = b.index.Gather(c.Spans, c.Valid, b.text, b.rows, col, layout.syntax.Quote)
	}
	if needsCare {
		n = b.gatherCarefully(col)
	}
	c.Spans = c.Spans[:n]
	if b.index.Ordinary || b.index.Escaped {
		unwrapFormulas(c)
	}
	return c
}

// CellKind says what a workbook has in a column of a block.
type CellKind uint8

// The kinds. A CSV file has only Untyped.
const (
	Untyped CellKind = iota
	// OnlyText means that every cell is text, whatever it looks like.
	OnlyText
	// SomeValues means that there are numbers, dates or booleans. They are spelled in one way, whatever the table's files do.
	SomeValues
)

// Kind looks at one column of the block.
func (b *Blocks) Kind(col int) CellKind {
	if !b.piece.Layout.options.typed {
		return Untyped
	}
	for _, at := range b.rows {
		first := b.text[b.index.Ends[int(at)+col]+1]
		isError := first == '#'
		if first != '"' && first != ',' && first != '\n' && !isError {
			return SomeValues
		}
	}
	return OnlyText
}

// TextCellsWith returns the rows of a workbook's block whose cell in a column is text, and has a character.
func (b *Blocks) TextCellsWith(col int, character byte) (rows []int) {
	for row := range b.rows {
		if field := b.row(row).field(col); bytes.HasPrefix(field, []byte(`"`)) && bytes.IndexByte(field, character) >= 0 {
			rows = append(rows, row)
		}
	}
	return rows
}

// unwrapFormulas takes 0012 out of ="0012", which is how exports keep a spreadsheet from making a number of it.
func unwrapFormulas(c *column.Cells) {
	var emptied []int
	for i, span := range c.Spans {
		if c.Text[span.Start] != '=' {
			continue
		}
		quote := `"`
		if span.Start > 0 && c.Text[span.Start-1] == '"' {
			quote = `""`
		}
		inside, opens := bytes.CutPrefix(c.At(i), []byte("="+quote))
		inside, closes := bytes.CutSuffix(inside, []byte(quote))
		if !opens || !closes || bytes.IndexByte(inside, '"') >= 0 {
			continue
		}
		c.Spans[i] = scan.Span{Start: span.Start + 1 + uint32(len(quote)), End: span.End - uint32(len(quote))}
		if len(inside) == 0 {
			emptied = append(emptied, i)
		}
	}
	if len(emptied) == 0 {
		return
	}
	for _, row := range column.Rows(c.Valid, emptied) {
		c.Valid[row] = 0
	}
	c.Spans = slices.DeleteFunc(c.Spans, func(span scan.Span) bool { return span.Start == span.End })
}

// gatherCarefully also trims spaces, and applies the nulls setting.
func (b *Blocks) gatherCarefully(col int) (n int) {
	options := b.piece.Layout.options
	quote := b.piece.Layout.syntax.Quote
	isPlain := options.Nulls == nil && (options.Trim == nil || *options.Trim)
	text := b.text
	ends := b.index.Ends[col:]
	spans := b.cells.Spans
	valid := b.cells.Valid[:len(b.rows)]
	for row, at := range b.rows {
		// Nearly every such cell is bare, after one space.
		span := scan.Span{Start: ends[at] + 2, End: ends[at+1]}
		isBare := isPlain && span.Start < span.End && text[span.Start-1] == ' ' &&
			text[span.Start] > ' ' && text[span.Start] != quote && text[span.End-1] > ' '
		if !isBare {
			span = b.trim(text[span.Start-1 : span.End])
		}
		valid[row] = 0
		if span.Start < span.End {
			valid[row] = 1
			spans[n] = span
			n++
		}
	}
	return n
}

// trim returns where a field has its value. That is nowhere for a null.
func (b *Blocks) trim(field []byte) scan.Span {
	options := b.piece.Layout.options
	cell := trimSpaces(field)
	if len(cell) >= 2 && cell[0] == b.piece.Layout.syntax.Quote {
		cell = cell[1 : len(cell)-1]
	} else if options.Trim != nil && !*options.Trim {
		cell = bytes.TrimSuffix(field, []byte("\r"))
	}
	if len(cell) == 0 || options.Nulls != nil && slices.Contains(*options.Nulls, string(cell)) {
		return scan.Span{}
	}
	start := uint32(cap(b.text) - cap(cell))
	return scan.Span{Start: start, End: start + uint32(len(cell))}
}

// Column fills dst with one column of the block, as text that aliases the piece.
func (b *Blocks) Column(col int, dst *column.Vector) {
	c := b.Cells(col)
	dst.Reset(column.Type{})
	dst.Valid, dst.Bytes = append(dst.Valid, c.Valid...), slice(slices.Grow(dst.Bytes, len(c.Spans)), c.Text, c.Spans)
	if !b.index.Escaped {
		return
	}
	quote := b.piece.Layout.syntax.Quote
	for i, span := range c.Spans {
		if span.Start > 0 && c.Text[span.Start-1] == quote && bytes.IndexByte(dst.Bytes[i], quote) >= 0 {
			b.scratch = unescape(b.scratch[:0], dst.Bytes[i], quote)
			dst.Bytes[i] = dst.Keep(b.scratch)
		}
	}
}

func slice(dst [][]byte, text []byte, spans []scan.Span) [][]byte {
	dst = dst[:len(spans)]
	for i, span := range spans {
		dst[i] = text[span.Start:span.End]
	}
	return dst
}
