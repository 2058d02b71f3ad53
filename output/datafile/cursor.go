package datafile

import (
	"bytes"
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/parquet-go/parquet-go"
	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
)

// cursor reads one column of a stored row group. It holds one decoded page, and passes over others by their headers.
type cursor struct {
	field column.Field
	chunk *encodedChunk
	// rest has the pages that are still to come, from the row end on.
	rest pieces
	// entries has the dictionary's values.
	entries column.Vector

	// The present page has the rows from next up to end left.
	next, end int
	page      decodedPage

	// values is what was read last.
	values column.Vector
}

// decodedPage is what is left of a data page.
type decodedPage struct {
	// levels is nil if every row is null.
	levels []byte
	// A page has indexes or plain values. Booleans take a byte each.
	isIndexed bool
	indexes   []int32
	plain     []byte

	// Memory for the next page.
	levelRoom []byte
	indexRoom []int32
	textRoom  []byte
}

// read returns so many rows from the given one on, or nil if they are all null.
func (c *cursor) read(from, rows int) (*column.Vector, error) {
	if from < c.next || c.end == 0 {
		c.rest = c.chunk.pages
		c.next = 0
		c.end = 0
	}
	c.values.Reset(c.field.Type)
	nulls := 0 // that go before the next value
	for stop := from + rows; from < stop; {
		if err := c.moveTo(from); err != nil {
			return nil, fmt.Errorf("%w: column %q: %w", ErrDamaged, c.field.Name, err)
		}
		n := min(stop, c.end) - from
		from += n
		c.next = from
		if c.page.levels == nil {
			nulls += n
			continue
		}
		c.values.AppendNulls(nulls)
		nulls = 0
		c.take(n)
	}
	if c.values.Count() == 0 {
		return nil, nil
	}
	c.values.AppendNulls(nulls)
	return &c.values, nil
}

// moveTo makes a row the next.
func (c *cursor) moveTo(row int) error {
	for row >= c.end {
		if err := c.turnPage(row); err != nil {
			return err
		}
	}
	if p := &c.page; p.levels != nil && row > c.next {
		count := bytes.Count(p.levels[:row-c.next], []byte{1})
		p.levels = p.levels[row-c.next:]
		if p.isIndexed {
			p.indexes = p.indexes[count:]
		} else {
			p.plain = readPlain(&column.Vector{Type: c.field.Type}, p.plain, count)
		}
	}
	return nil
}

// take adds the page's next n rows to the values.
func (c *cursor) take(n int) {
	p := &c.page
	count := bytes.Count(p.levels[:n], []byte{1})
	c.values.Valid = append(c.values.Valid, p.levels[:n]...)
	p.levels = p.levels[n:]
	if !p.isIndexed {
		p.plain = readPlain(&c.values, p.plain, count)
		return
	}
	c.values.Words = lookUp(c.values.Words, c.entries.Words, p.indexes[:count])
	c.values.Bytes = lookUp(c.values.Bytes, c.entries.Bytes, p.indexes[:count])
	p.indexes = p.indexes[count:]
}

func lookUp[T any](dst, entries []T, indexes []int32) []T {
	if len(entries) == 0 {
		return dst
	}
	dst = slices.Grow(dst, len(indexes))
	for _, index := range indexes {
		dst = append(dst, entries[index])
	}
	return dst
}

// turnPage moves past one page, and decodes it if it is needed for the wanted row.
func (c *cursor) turnPage(wanted int) error {
	header, body, err := c.cutPage()
	if err != nil {
		return err
	}
	if header.Type == format.DictionaryPage {
		text, err := c.decompress(nil, body)
		if err != nil {
			return err
		}
		c.entries.Reset(c.field.Type)
		readPlain(&c.entries, text, int(header.DictionaryPageHeader.V.NumValues))
		return nil
	}
	data := &header.DataPageHeader.V
	c.next = c.end
	c.end += int(data.NumValues)
	c.page.levels = nil
	if wanted >= c.end || data.Statistics.NullCount == int64(data.NumValues) {
		return nil
	}
	return c.decodePage(data, body)
}

func (c *cursor) cutPage() (header format.PageHeader, body []byte, err error) {
	const longestHeader = 64
	start, _ := c.rest.cut(int(min(c.rest.size(), longestHeader)))
	reader := new(thrift.CompactProtocol).NewReaderFromBytes(start.join())
	if err := thrift.NewDecoder(reader).Decode(&header); err != nil {
		return header, nil, err
	}
	page, rest := c.rest.cut(reader.BytesRead() + int(header.CompressedPageSize))
	c.rest = rest
	return header, page.join()[reader.BytesRead():], nil
}

func (c *cursor) decompress(room, body []byte) ([]byte, error) {
	return parquet.LookupCompressionCodec(c.chunk.meta.Codec).Decode(room, body)
}

func (c *cursor) decodePage(header *format.DataPageHeader, body []byte) (err error) {
	p := &c.page
	if len(c.values.Bytes) > 0 {
		p.textRoom = nil // they may lie in it
	}
	if p.textRoom, err = c.decompress(p.textRoom, body); err != nil {
		return err
	}
	valuesStart := 4 + int(binary.LittleEndian.Uint32(p.textRoom))
	if p.levelRoom, err = (&rle.Encoding{BitWidth: 1}).DecodeLevels(p.levelRoom, p.textRoom[4:valuesStart]); err != nil {
		return err
	}
	p.levels = p.levelRoom[:header.NumValues]
	p.plain = p.textRoom[valuesStart:]
	p.isIndexed = header.Encoding == format.RLEDictionary
	switch {
	case p.isIndexed:
		p.indexRoom, err = new(rle.DictionaryEncoding).DecodeInt32(p.indexRoom, p.plain)
		p.indexes = p.indexRoom
	case c.field.Type.Kind == column.Bool:
		p.plain = unpackBits(p.plain)
	}
	return err
}
