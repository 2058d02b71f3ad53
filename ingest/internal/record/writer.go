package record

import (
	"encoding/binary"
	"math"
	"math/bits"
	"slices"
	"unicode/utf8"

	"github.com/dayfold/dayfold/internal/column"
)

// Writer makes one row after another. Its user adds a cell for each column in turn, and then ends the row.
type Writer struct {
	types []column.Type
	take  func(*Row) error
	row   Row

	parser Parser
}

// Row is a finished row. It is valid until the next is begun.
type Row struct {
	// Bytes is all of it.
	Bytes  []byte
	starts []int
}

// Cell returns the value of one column.
func (r *Row) Cell(i int) Cell {
	cell, _ := cellAt(r.Bytes, r.starts[i])
	return cell
}

// NewWriter returns one for rows of the given types, which hands each to take.
func NewWriter(types []column.Type, take func(*Row) error) *Writer {
	return &Writer{types: types, take: take, row: Row{Bytes: make([]byte, lengthBytes)}}
}

// Types returns those of the columns.
func (w *Writer) Types() []column.Type { return w.types }

// Type returns that of the column whose cell comes next.
func (w *Writer) Type() column.Type { return w.types[len(w.row.starts)] }

func (w *Writer) startCell(tag byte) {
	w.row.starts = append(w.row.starts, len(w.row.Bytes))
	w.row.Bytes = append(w.row.Bytes, tag)
}

// Null adds a null.
func (w *Writer) Null() { w.startCell(nullTag) }

// Word adds a value as [column.Vector.Words] has it.
func (w *Writer) Word(word int64) {
	folded := foldSign(word)
	length := (bits.Len64(folded) + 7) / 8
	w.startCell(byte(length))
	end := len(w.row.Bytes) + length
	w.row.Bytes = binary.LittleEndian.AppendUint64(w.row.Bytes, folded)[:end]
}

// Double adds a value to a column of doubles.
func (w *Writer) Double(value float64) { w.Word(int64(math.Float64bits(value))) }

// Text adds a value to a column of text. One that is not UTF-8 is a misfit.
func (w *Writer) Text(text []byte) {
	if isShortASCII(text) || utf8.Valid(text) {
		w.bytes(text)
	} else {
		w.Misfit(text)
	}
}

// isShortASCII is quicker than a call for most values.
func isShortASCII(text []byte) bool {
	const short = 16
	var all byte
	for _, c := range text[:min(len(text), short)] {
		all |= c
	}
	return len(text) <= short && all < utf8.RuneSelf
}

func (w *Writer) bytes(value []byte) {
	if len(value) > math.MaxUint8-shortBytes {
		w.long(bytesTag, value)
		return
	}
	w.startCell(shortBytes + byte(len(value)))
	w.row.Bytes = append(w.row.Bytes, value...)
}

// Misfit adds the text of a value that its column's type cannot hold.
func (w *Writer) Misfit(text []byte) { w.long(misfitTag, text) }

func (w *Writer) long(tag byte, value []byte) {
	w.startCell(tag)
	w.row.Bytes = binary.LittleEndian.AppendUint32(w.row.Bytes, uint32(len(value)))
	w.row.Bytes = append(w.row.Bytes, value...)
}

// Parse adds a value of any type from its plain spelling.
func (w *Writer) Parse(text []byte) { w.ParseAs(text, w.Type()) }

// ParseAs is like Parse for the spelling of another type that is stored alike.
func (w *Writer) ParseAs(text []byte, t column.Type) {
	if t.Kind == column.String {
		w.Text(text)
		return
	}
	switch cell := w.parser.Parse(text, t); cell.Form {
	case Word:
		w.Word(cell.Word)
	case Bytes:
		w.bytes(cell.Bytes)
	default:
		w.Misfit(text)
	}
}

// EndRow hands the row over, and returns what became of that.
func (w *Writer) EndRow() error {
	row := &w.row
	binary.LittleEndian.PutUint32(row.Bytes, uint32(len(row.Bytes)))
	row.Bytes = slices.Grow(row.Bytes, Slack)
	err := w.take(row)
	row.Bytes = row.Bytes[:lengthBytes]
	row.starts = row.starts[:0]
	return err
}
