package datafile

import (
	"bytes"
	"math/bits"
	"slices"
	"sync"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
)

// Encoder builds one row group at a time, reusing its memory. The caller gives every column the same number of rows.
type Encoder struct {
	// ExpectedRows is a guess at the group's length. It helps to decide early whether a dictionary pays.
	ExpectedRows int

	fields []column.Field
	chunks []chunk
	pager  pager
}

// Reset starts a row group.
func (e *Encoder) Reset(fields []column.Field, codec Codec) {
	e.fields, e.pager.codec = fields, codec
	e.chunks = slices.Grow(e.chunks[:0], len(fields))[:len(fields)]
	texts := 0
	for i, field := range fields {
		if e.chunks[i].reset(field, &e.pager); field.Type.Kind == column.String {
			texts++
		}
	}
	// Where text is the smaller part of a table, it may give up more without the table doing so.
	if e.pager.textTolerance = textTolerance; 2*texts < len(fields) {
		e.pager.textTolerance = minorTextTolerance
	}
}

// How many percent of size a page may give up to be compressed several times faster.
const numberTolerance, textTolerance, minorTextTolerance = 10, 12, 20

// Append adds values to a column. They must be of its type.
func (e *Encoder) Append(col int, v *column.Vector) { e.chunks[col].append(v, e.ExpectedRows) }

// AppendNulls adds n nulls to a column.
func (e *Encoder) AppendNulls(col, n int) { e.chunks[col].addLevels(n, n, nil) }

// Repeat adds n copies of v's only value to a string, date or integer column. Such a column takes no Append.
func (e *Encoder) Repeat(col int, v *column.Vector, n int) { e.chunks[col].repeat(v, n) }

// Copy makes a column the given chunk of a stored group, without decoding it.
func (e *Encoder) Copy(col int, from *Group, fromCol int) {
	c, meta := &e.chunks[col], &from.chunks[fromCol]
	start := from.start(fromCol)
	c.pages, c.copied = append(c.pages, from.data[start:start+meta.TotalCompressedSize]...), meta
}

// Finish returns the row group.
func (e *Encoder) Finish() *Group {
	g := &Group{Fields: e.fields, chunks: make([]format.ColumnMetaData, len(e.chunks))}
	size := 0
	for i := range e.chunks {
		g.chunks[i] = e.chunks[i].finish()
		size += len(e.chunks[i].pages)
	}
	g.data = borrow(size)[:0]
	for i := range e.chunks {
		g.data = append(g.data, e.chunks[i].pages...)
	}
	g.hash = xxh3.Hash(g.data)
	return g
}

// Group is an encoded row group that belongs to no file yet.
type Group struct {
	Fields []column.Field

	data   []byte
	hash   uint64
	chunks []format.ColumnMetaData // DataPageOffset counts from the start of its chunk
}

// Rows counts the group's rows.
func (g *Group) Rows() int64 { return g.chunks[0].NumValues }

// Codec returns how the group is compressed.
func (g *Group) Codec() Codec { return g.chunks[0].Codec }

func (g *Group) start(col int) (offset int64) {
	for i := range col {
		offset += g.chunks[i].TotalCompressedSize
	}
	return offset
}

// Release gives the group's memory back. Neither the group nor its decoded values may be used afterwards.
func (g *Group) Release() {
	data := g.data
	g.data = nil
	buffers.Put(&data)
}

var buffers sync.Pool

func borrow(size int) []byte {
	if data, ok := buffers.Get().(*[]byte); ok && cap(*data) >= size {
		return (*data)[:size]
	}
	return make([]byte, size, size+size/16)
}

// pager holds the scratch space with which an encoder's chunks make pages.
type pager struct {
	compressor
	textTolerance               int
	levels, indexes, runs, page []byte
	header                      bytes.Buffer
	thrift                      *thrift.Encoder
}

func (p *pager) encodeHeader(header *format.PageHeader) []byte {
	if p.thrift == nil {
		p.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&p.header))
	}
	p.header.Reset()
	must(0, p.thrift.Encode(header))
	return p.header.Bytes()
}

// encodeIndexes uses at least one bit an index, since not every reader takes a width of zero.
func (p *pager) encodeIndexes(indexes []int32, entries int) []byte {
	width := max(bits.Len(uint(entries-1)), 1)
	p.runs = must((&rle.Encoding{BitWidth: width}).EncodeInt32(p.runs, indexes))
	p.indexes = append(append(p.indexes[:0], byte(width)), p.runs...)
	return p.indexes
}
