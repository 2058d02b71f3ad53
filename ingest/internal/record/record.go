// Package record is the form in which typed rows travel from a database to the builder. It does no I/O, and imports only column.
//
// A row is four bytes of length, and then a cell for each column. A day's hash is made from these bytes and is stored,
// so a change of the form has every table fetch its window once more, and makes verify name its archive.
package record

import (
	"encoding/binary"

	"github.com/dayfold/dayfold/internal/column"
)

// A cell starts with a tag. Up to longestWord, that is how many bytes of a word follow. From shortBytes on, it is the length of a short value.
const (
	longestWord = 8
	nullTag     = 9
	// A length follows these two.
	bytesTag  = 10
	misfitTag = 11

	shortBytes = 16
)

const (
	lengthBytes = 4
	// Slack is how much room there has to be behind the last row, so that whole words can be loaded.
	Slack = 16
)

// Form is what a cell holds.
type Form uint8

// The forms. Word and Bytes are as in [column.Vector].
const (
	Null Form = iota
	Word
	Bytes
	// Misfit is the text of a value that the column's type cannot hold.
	Misfit
)

// Cell is one value of a row.
type Cell struct {
	Form  Form
	Word  int64
	Bytes []byte
}

var wordMasks = [longestWord + 1]uint64{0, 1<<8 - 1, 1<<16 - 1, 1<<24 - 1, 1<<32 - 1, 1<<40 - 1, 1<<48 - 1, 1<<56 - 1, 1<<64 - 1}

// Words are stored with their sign in the lowest bit, which keeps small negative ones short.
func foldSign(word int64) uint64 { return uint64(word<<1) ^ uint64(word>>63) }

func wordAt(data []byte, at int, length byte) int64 {
	folded := binary.LittleEndian.Uint64(data[at:at+8]) & wordMasks[length]
	return int64(folded>>1) ^ -int64(folded&1)
}

// cellAt returns the cell that starts at an offset, and the offset of the next.
func cellAt(data []byte, at int) (cell Cell, next int) {
	tag := data[at]
	at++
	switch {
	case tag <= longestWord:
		return Cell{Form: Word, Word: wordAt(data, at, tag)}, at + int(tag)
	case tag == nullTag:
		return Cell{}, at
	case tag >= shortBytes:
		next = at + int(tag-shortBytes)
		return Cell{Form: Bytes, Bytes: data[at:next]}, next
	}
	next = at + lengthBytes + int(binary.LittleEndian.Uint32(data[at:]))
	cell = Cell{Form: Bytes, Bytes: data[at+lengthBytes : next]}
	if tag == misfitTag {
		cell.Form = Misfit
	}
	return cell, next
}

// AppendText appends the plain spelling of a cell of the given type. That of a null is empty.
func (c Cell) AppendText(dst []byte, t column.Type) []byte {
	switch c.Form {
	case Word:
		return (&column.Vector{Type: t, Words: []int64{c.Word}}).AppendText(dst, 0)
	case Bytes:
		return (&column.Vector{Type: t, Bytes: [][]byte{c.Bytes}}).AppendText(dst, 0)
	default:
		return append(dst, c.Bytes...)
	}
}
