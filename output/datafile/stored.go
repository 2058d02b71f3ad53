package datafile

import (
	"iter"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
)

// Stored is a row group that was read from a file. Its hash has been checked, so its pages are the ones that were written.
type Stored struct {
	Group *Group

	// cursors has one for each column that has been read.
	cursors []*cursor
	// expanded is the size of the pages without compression.
	expanded int64
}

// Load reads a row group and checks its hash, but does not decode it.
func (r *Reader) Load(index int) (*Stored, error) {
	meta := &r.file.Metadata().RowGroups[index]
	offset := meta.FileOffset
	end := offset + meta.TotalCompressedSize
	if offset < 0 || end < offset || end > r.file.Size() {
		return nil, ErrDamaged
	}
	g := &Group{Fields: r.Fields, chunks: make([]encodedChunk, len(meta.Columns))}
	var data pieces
	for at := offset; at < end; {
		room := g.memory.grow(int(end - at))
		data = append(data, room)
		at += int64(len(room))
	}
	if err := r.read(offset, data); err != nil {
		return nil, err
	}
	var hash xxh3.Hasher
	for _, piece := range data {
		_, _ = hash.Write(piece) // never fails
	}
	if hashText(hash.Sum64()) != r.hashes[index] {
		return nil, ErrDamaged
	}
	for i := range g.chunks {
		c := &g.chunks[i]
		c.meta = meta.Columns[i].MetaData
		c.meta.DataPageOffset -= offset
		c.meta.DictionaryPageOffset = 0
		c.pages, data = data.cut(int(c.meta.TotalCompressedSize))
		offset += c.meta.TotalCompressedSize
	}
	return &Stored{Group: g, cursors: make([]*cursor, len(g.chunks)), expanded: meta.TotalByteSize}, nil
}

// Release gives the group's memory back.
func (s *Stored) Release() { s.Group.Release() }

// Blocks cuts a run of the group's rows into runs whose values fit the processor's cache.
func (s *Stored) Blocks(run Run) iter.Seq[Run] {
	const blockBytes, mostRows = 256 << 10, 4096
	size := min(max(blockBytes*s.Group.Rows()/max(s.expanded, 1), 1), mostRows)
	return func(yield func(Run) bool) {
		for at := run.Offset; at < run.End(); at += size {
			if !yield(Run{Offset: at, Rows: min(size, run.End()-at)}) {
				return
			}
		}
	}
}

// Read returns some rows of a column, or nil if they are all null. It is quick if each block lies after the last.
// The caller may change the vector, which is valid until the next call for that column.
func (s *Stored) Read(col int, block Run) (*column.Vector, error) {
	chunk := &s.Group.chunks[col]
	if chunk.meta.Statistics.NullCount == chunk.meta.NumValues {
		return nil, nil
	}
	if s.cursors[col] == nil {
		s.cursors[col] = &cursor{field: s.Group.Fields[col], chunk: chunk}
	}
	return s.cursors[col].read(int(block.Offset), int(block.Rows))
}
