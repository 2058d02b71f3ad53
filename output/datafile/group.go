package datafile

import (
	"slices"

	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/slab"
)

// Group is an encoded row group that belongs to no file yet.
type Group struct {
	Fields []column.Field

	chunks []encodedChunk
	memory arena
}

// encodedChunk is one column of a [Group].
type encodedChunk struct {
	// meta has a DataPageOffset that counts from the start of the chunk.
	meta  format.ColumnMetaData
	pages pieces
}

// Rows counts the group's rows.
func (g *Group) Rows() int64 { return g.chunks[0].meta.NumValues }

// Size returns the bytes that the group takes in a file.
func (g *Group) Size() int64 { return int64(g.memory.size) }

// Codec returns how the group is compressed.
func (g *Group) Codec() Codec { return g.chunks[0].meta.Codec }

// Release gives the group's memory back. Neither the group nor values read from it may be used afterwards.
func (g *Group) Release() {
	g.chunks = nil
	g.memory.release()
}

// pieces are bytes that follow each other in a file, but need not in memory.
type pieces [][]byte

func (p pieces) size() (bytes int64) {
	for _, piece := range p {
		bytes += int64(len(piece))
	}
	return bytes
}

// join returns the bytes in one piece. It copies only if it must.
func (p pieces) join() []byte {
	if len(p) == 1 {
		return p[0]
	}
	return slices.Concat(p...)
}

// cut returns the first n bytes, and the rest. There must be as many.
func (p pieces) cut(n int) (head, rest pieces) {
	whole := 0
	for n > 0 && n >= len(p[whole]) {
		n -= len(p[whole])
		whole++
	}
	head, rest = p[:whole:whole], p[whole:]
	if n == 0 {
		return head, rest
	}
	return append(head, rest[0][:n]), append(pieces{rest[0][n:]}, rest[1:]...)
}

// arena holds the pages of all columns of a group, in the order in which they were made. It grows without moving them.
type arena struct {
	slabs []*slab.Slab
	size  int
}

// grow takes room for up to n more bytes, and returns it.
func (a *arena) grow(n int) []byte {
	used := a.size % slab.Bytes
	if used == 0 {
		a.slabs = append(a.slabs, slab.Get())
	}
	room := a.slabs[len(a.slabs)-1][used:min(used+n, slab.Bytes)]
	a.size += len(room)
	return room
}

// store copies data, and adds its new places to dst.
func (a *arena) store(dst pieces, data []byte) pieces {
	for len(data) > 0 {
		room := a.grow(len(data))
		data = data[copy(room, data):]
		dst = append(dst, room)
	}
	return dst
}

func (a *arena) release() {
	for _, s := range a.slabs {
		s.Release()
	}
	*a = arena{}
}
