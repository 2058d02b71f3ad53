package datafile

import (
	"slices"

	"github.com/dayfold/dayfold/internal/column"
)

// Encoder builds one row group at a time, reusing its memory. The caller gives every column the same number of rows.
// It compresses values a page at a time, so a group takes little more memory than it will take on disk.
type Encoder struct {
	// Outlook helps to decide early whether a dictionary pays.
	Outlook Outlook

	fields []column.Field
	chunks []chunk
	pager  pager
}

// Outlook is a guess at what a row group will hold in the end.
type Outlook struct {
	Rows int
	// Days is how many deliveries of like content make up the rows. Values often repeat between them, and not within one.
	Days int
}

// Reset starts a row group, and discards one that has not been finished.
func (e *Encoder) Reset(fields []column.Field, codec Codec) {
	e.fields = fields
	e.pager.reset(len(fields), codec)
	e.chunks = slices.Grow(e.chunks[:0], len(fields))[:len(fields)]
	for i, field := range fields {
		e.chunks[i].reset(field, &e.pager)
	}
}

// Append adds so many rows to a column. v has them, in the column's type, or is nil if they are all null.
func (e *Encoder) Append(col int, v *column.Vector, rows int) {
	if v == nil || v.Count() == 0 {
		e.chunks[col].appendNulls(rows)
		return
	}
	e.chunks[col].append(v, e.Outlook)
}

// Repeat adds n copies of v's only value to a string, date or integer column. Such a column takes no Append.
func (e *Encoder) Repeat(col int, v *column.Vector, n int) { e.chunks[col].repeat(v, n) }

// Copy makes a column the given chunk of another group, without decoding it.
func (e *Encoder) Copy(col int, from *Group, fromCol int) {
	c := &e.chunks[col]
	c.copied = new(from.chunks[fromCol].meta)
	for _, piece := range from.chunks[fromCol].pages {
		c.pages = e.pager.memory.store(c.pages, piece)
	}
}

// Size returns the bytes of the pages that have been closed.
func (e *Encoder) Size() int { return e.pager.memory.size }

// Finish returns the row group.
func (e *Encoder) Finish() *Group {
	g := &Group{Fields: e.fields, chunks: make([]encodedChunk, len(e.chunks))}
	for i := range e.chunks {
		g.chunks[i] = e.chunks[i].finish()
	}
	g.memory = e.pager.memory
	e.pager.memory = arena{}
	return g
}
