package record

import (
	"bytes"
	"encoding/binary"
	"encoding/csv"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/internal/column"
)

// blockBytes keeps a block and its vectors in the processor's cache.
const blockBytes = 128 << 10

// Block reads some rows a column at a time. It can be reused.
type Block struct {
	data []byte
	// starts has where each row's first cell is, and cursors where its next one is.
	starts  []int
	cursors []int
}

// Take makes the block the first of some rows, and returns the others. The rows must have [Slack] behind them.
func (b *Block) Take(rows []byte) (rest []byte) {
	b.starts = b.starts[:0]
	end := 0
	for end < min(len(rows), blockBytes) {
		b.starts = append(b.starts, end+lengthBytes)
		end += int(binary.LittleEndian.Uint32(rows[end:]))
	}
	b.data = rows[:end]
	b.cursors = append(b.cursors[:0], b.starts...)
	return rows[end:]
}

// Rows counts the block's rows.
func (b *Block) Rows() int { return len(b.starts) }

// Bytes returns the block's size.
func (b *Block) Bytes() int { return len(b.data) }

// RowText is the text of a cell, with its row.
type RowText struct {
	Row  int
	Text []byte
}

// NextColumn fills a vector with the next column, which has the given type. Misfits become nulls, and are returned.
func (b *Block) NextColumn(t column.Type, into *column.Vector) (misfits []RowText) {
	into.Reset(t)
	data := b.data
	valid := slices.Grow(into.Valid, len(b.cursors))[:len(b.cursors)]
	words := into.Words
	values := into.Bytes
	for row, at := range b.cursors {
		valid[row] = 1
		switch tag := data[at]; {
		case tag <= longestWord:
			words = append(words, wordAt(data, at+1, tag))
			b.cursors[row] = at + 1 + int(tag)
		case tag >= shortBytes:
			b.cursors[row] = at + 1 + int(tag-shortBytes)
			values = append(values, data[at+1:b.cursors[row]])
		default:
			var cell Cell
			cell, b.cursors[row] = cellAt(data, at)
			if cell.Form == Bytes {
				values = append(values, cell.Bytes)
				continue
			}
			valid[row] = 0
			if cell.Form == Misfit {
				misfits = append(misfits, RowText{Row: row, Text: cell.Bytes})
			}
		}
	}
	into.Valid = valid
	into.Words = words
	into.Bytes = values
	return misfits
}

// Spell returns a row as a line of CSV.
func (b *Block) Spell(row int, fields []column.Field) string {
	cells := make([]string, len(fields))
	at := b.starts[row]
	for i, field := range fields {
		var cell Cell
		cell, at = cellAt(b.data, at)
		cells[i] = string(cell.AppendText(nil, field.Type))
	}
	var line bytes.Buffer
	_ = csv.NewWriter(&line).WriteAll([][]string{cells}) // it writes to memory
	return strings.TrimSuffix(line.String(), "\n")
}
