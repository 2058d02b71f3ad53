package datafile

import (
	"encoding/binary"
	"errors"
	"fmt"
	"io"
	"math"
	"slices"
	"strings"

	"github.com/parquet-go/parquet-go"
	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
)

// ErrDamaged means that a file's bytes are not the ones that were written.
var ErrDamaged = errors.New("the file is damaged")

// Fetch fills the buffers, one after the other, with the bytes of a file from offset on.
type Fetch func(offset int64, buffers ...[]byte) error

// Reader is an open file. It is safe for concurrent use.
type Reader struct {
	Fields []column.Field
	// Hash and Contents are what [Writer.Close] returned and was given.
	Hash, Contents string

	fetch  Fetch
	tail   window
	file   *parquet.File
	hashes []string
}

// window is a part of a file, in memory.
type window struct {
	data   []byte
	offset int64
}

func (w window) ReadAt(p []byte, offset int64) (int, error) {
	if offset < w.offset || offset > w.offset+int64(len(w.data)) {
		return 0, ErrDamaged
	}
	if n := copy(p, w.data[offset-w.offset:]); n < len(p) {
		return n, io.EOF
	}
	return len(p), nil
}

// Open reads a file's footer. If hash is not empty, the footer must have it.
func Open(fetch Fetch, size int64, hash string) (*Reader, error) {
	const firstRead, trailer = 64 << 10, 8
	r := &Reader{fetch: fetch}
	if size < int64(len(magic))+trailer {
		return nil, ErrDamaged
	}
	if err := r.fetchTail(size, min(size, firstRead)); err != nil {
		return nil, err
	}
	length := int64(binary.LittleEndian.Uint32(r.tail.data[len(r.tail.data)-trailer:])) + trailer
	if length > size {
		return nil, ErrDamaged
	}
	if length > firstRead {
		if err := r.fetchTail(size, length); err != nil {
			return nil, err
		}
	}
	if r.Hash = hashText(xxh3.Hash(r.tail.data[size-length-r.tail.offset:])); hash != "" && hash != r.Hash {
		return nil, ErrDamaged
	}
	if err := r.parseFooter(size); err != nil {
		return nil, fmt.Errorf("%w: %w", ErrDamaged, err)
	}
	return r, nil
}

func (r *Reader) fetchTail(size, length int64) error {
	r.tail = window{make([]byte, length), size - length}
	return r.fetch(r.tail.offset, r.tail.data)
}

// read is like fetch, and spares it what came with the footer.
func (r *Reader) read(offset int64, buffers pieces) error {
	if offset < r.tail.offset {
		return r.fetch(offset, buffers...)
	}
	rest := r.tail.data[offset-r.tail.offset:]
	for _, buffer := range buffers {
		rest = rest[copy(buffer, rest):]
	}
	return nil
}

func (r *Reader) parseFooter(size int64) (err error) {
	r.file, err = parquet.OpenFile(r.tail, size, parquet.SkipMagicBytes(true), parquet.SkipPageIndex(true), parquet.SkipBloomFilters(true))
	if err != nil {
		return err
	}
	hashes, _ := r.file.Lookup(hashesKey)
	r.hashes = strings.Fields(hashes)
	if r.Contents, _ = r.file.Lookup(contentsKey); r.Contents == "" || len(r.hashes) != len(r.file.RowGroups()) {
		return errors.New("dayfold did not write it")
	}
	elements := r.file.Metadata().Schema[1:]
	r.Fields = make([]column.Field, len(elements))
	for i := range elements {
		if r.Fields[i], err = fieldOf(&elements[i]); err != nil {
			return err
		}
	}
	return nil
}

// DateBounds returns the least and the greatest value of a date column, in days. It reports false if there are none.
func (r *Reader) DateBounds(name string) (low, high int32, hasValues bool) {
	at := slices.IndexFunc(r.Fields, func(f column.Field) bool { return f.Name == name })
	if at < 0 {
		return 0, 0, false
	}
	low, high = math.MaxInt32, math.MinInt32
	for _, group := range r.file.Metadata().RowGroups {
		if bounds := group.Columns[at].MetaData.Statistics; len(bounds.MinValue) == 4 && len(bounds.MaxValue) == 4 {
			low = min(low, int32(binary.LittleEndian.Uint32(bounds.MinValue)))
			high = max(high, int32(binary.LittleEndian.Uint32(bounds.MaxValue)))
		}
	}
	return low, high, low <= high
}

// Place says where a row group lies among a file's rows, and how many bytes it takes.
type Place struct {
	Run   Run
	Bytes int64
}

// Groups returns the place of each row group.
func (r *Reader) Groups() []Place {
	places := make([]Place, len(r.hashes))
	var offset int64
	for i, group := range r.file.Metadata().RowGroups {
		places[i] = Place{Run: Run{Offset: offset, Rows: group.NumRows}, Bytes: group.TotalCompressedSize}
		offset += group.NumRows
	}
	return places
}

// Check reads every byte of the file, and fails with [ErrDamaged] if one has changed.
func (r *Reader) Check() error {
	var head [len(magic)]byte
	if err := r.fetch(0, head[:]); err != nil {
		return err
	}
	if string(head[:]) != magic {
		return ErrDamaged
	}
	for i := range r.hashes {
		g, err := r.Load(i)
		if err != nil {
			return err
		}
		g.Release()
	}
	return nil
}
