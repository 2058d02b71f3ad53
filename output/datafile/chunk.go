package datafile

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/snappy"
)

// pageBytes keeps a page in the processor's cache from encoding to compression.
// Numbers compress as well in a quarter of that, which saves memory on wide tables.
const pageBytes = 256 << 10

// chunk encodes one column of a row group. It starts with a dictionary, and holds back every
// page while it has one, so that it can still turn the whole chunk to PLAIN.
type chunk struct {
	pager       *pager
	field       column.Field
	rows, nulls int
	bounds      bounds

	indexed bool
	dict    dictionary
	indexes []int32

	// The open page. levels is filled only once the page has a null.
	pageRows, pageNulls int
	levels              []byte
	plain               []byte

	choices  [2]snappy.Choice // for values and for dictionaries; they outlast a row group
	pages    []byte
	expanded int                    // the size of pages without compression
	copied   *format.ColumnMetaData // set if pages were taken whole from a stored chunk
}

func (c *chunk) reset(field column.Field, p *pager) {
	if field != c.field {
		clear(c.choices[:])
	}
	c.pager, c.field, c.rows, c.nulls, c.pageRows, c.pageNulls, c.expanded, c.copied = p, field, 0, 0, 0, 0, 0, nil
	c.indexes, c.levels, c.plain, c.pages = c.indexes[:0], c.levels[:0], c.plain[:0], c.pages[:0]
	c.indexed = field.Type.Kind == column.String || field.Type.Kind != column.Bool && !field.Type.InBytes()
	c.dict.reset()
	c.bounds.reset()
}

// append adds a vector. expectedRows is a guess at the chunk's final length.
func (c *chunk) append(v *column.Vector, expectedRows int) {
	words, texts := v.Words, v.Bytes
	c.addLevels(v.Len(), v.Len()-v.Count(), v.Valid)
	for c.indexed && len(words)+len(texts) > 0 {
		n := min(len(words)+len(texts), step)
		if dst := c.growIndexes(n); len(words) > 0 {
			c.dict.indexWords(dst, words[:n])
			words = words[n:]
		} else {
			c.dict.indexTexts(dst, texts[:n])
			texts = texts[n:]
		}
		if !c.dict.pays(len(c.indexes), max(expectedRows, c.rows)*(c.rows-c.nulls)/c.rows) {
			c.dropDictionary()
		}
	}
	if !c.indexed {
		c.addPlain(words, texts)
		if len(c.plain) >= pageBytes || len(c.plain) >= pageBytes/4 && len(v.Words) > 0 {
			c.flushPlain()
		}
	}
}

// repeat adds n copies of v's only value. It keeps the dictionary whatever that costs.
func (c *chunk) repeat(v *column.Vector, n int) {
	if n == 0 {
		return
	}
	c.addLevels(n, 0, nil)
	dst := c.growIndexes(n)
	if v.Type.InBytes() {
		c.dict.indexTexts(dst, v.Bytes)
	} else {
		c.dict.indexWords(dst, v.Words)
	}
	for filled := 1; filled < n; filled *= 2 {
		copy(dst[filled:], dst[:filled])
	}
}

func (c *chunk) growIndexes(n int) []int32 {
	if cap(c.indexes)-len(c.indexes) < n { // doubling leaves less garbage than append would
		c.indexes = slices.Grow(c.indexes, max(n, len(c.indexes)))
	}
	c.indexes = c.indexes[:len(c.indexes)+n]
	return c.indexes[len(c.indexes)-n:]
}

// addLevels counts rows. valid may be nil if they are all null or none is.
func (c *chunk) addLevels(rows, nulls int, valid []byte) {
	if c.pageNulls == 0 && nulls > 0 {
		c.levels = appendOnes(c.levels, c.pageRows)
	}
	switch {
	case c.pageNulls+nulls == 0:
	case nulls == 0:
		c.levels = appendOnes(c.levels, rows)
	case nulls == rows:
		c.levels = append(c.levels, make([]byte, rows)...)
	default:
		c.levels = append(c.levels, valid...)
	}
	c.rows, c.nulls, c.pageRows, c.pageNulls = c.rows+rows, c.nulls+nulls, c.pageRows+rows, c.pageNulls+nulls
}

var ones = slices.Repeat([]byte{1}, 4096)

func appendOnes(dst []byte, n int) []byte {
	for ; n > 0; n -= len(ones) {
		dst = append(dst, ones[:min(n, len(ones))]...)
	}
	return dst
}

func (c *chunk) addPlain(words []int64, texts [][]byte) {
	t := c.field.Type
	c.bounds.addWords(words, t.Kind == column.Double)
	plain := appendWords(c.plain, words, t)
	for _, text := range texts {
		c.bounds.addText(text, t.Kind == column.Decimal)
		plain = appendText(plain, text, t)
	}
	c.plain = plain
}

// boundDictionary takes the bounds from the distinct values, which is much less work than from all.
func (c *chunk) boundDictionary() {
	c.bounds.addWords(c.dict.words, c.field.Type.Kind == column.Double)
	for i := range c.dict.texts {
		c.bounds.addText(c.dict.text(int32(i)), false)
	}
}

func (c *chunk) dropDictionary() {
	c.indexed = false
	c.boundDictionary()
	var words [256]int64
	for indexes := range slices.Chunk(c.indexes, len(words)) {
		for i, index := range indexes {
			if c.field.Type.InBytes() {
				c.plain = appendText(c.plain, c.dict.text(index), c.field.Type)
			} else {
				words[i] = c.dict.words[index]
			}
		}
		if !c.field.Type.InBytes() {
			c.plain = appendWords(c.plain, words[:len(indexes)], c.field.Type)
		}
	}
}

func (c *chunk) flushPlain() {
	if c.field.Type.Kind == column.Bool {
		c.plain = packBits(c.plain)
	}
	c.addDataPage(format.Plain, c.plain)
	c.plain = c.plain[:0]
}

// addDataPage closes the open page with the given encoded values.
func (c *chunk) addDataPage(encoding format.Encoding, values []byte) {
	p := c.pager
	if c.pageNulls == 0 {
		p.levels = append(binary.AppendUvarint(p.levels[:0], uint64(c.pageRows)<<1), 1) // one run of ones
	} else {
		p.levels = must((&rle.Encoding{BitWidth: 1}).EncodeLevels(p.levels, c.levels))
	}
	p.page = append(append(binary.LittleEndian.AppendUint32(p.page[:0], uint32(len(p.levels))), p.levels...), values...)
	c.addPage(&format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(format.DataPageHeader{
		NumValues: int32(c.pageRows), Encoding: encoding, DefinitionLevelEncoding: format.RLE, RepetitionLevelEncoding: format.RLE,
		Statistics: format.Statistics{NullCount: int64(c.pageNulls)},
	})}, p.page)
	c.pageRows, c.pageNulls, c.levels = 0, 0, c.levels[:0]
}

func (c *chunk) addPage(header *format.PageHeader, page []byte) {
	content, choice := snappy.Other, &c.choices[0]
	if header.Type == format.DictionaryPage {
		choice = &c.choices[1]
	}
	switch kind := physical(c.field.Type); {
	case header.DataPageHeader.V.Encoding == format.RLEDictionary:
	case kind == format.ByteArray:
		content, choice.Tolerance = snappy.Text, c.pager.textTolerance
	case kind == format.Int64 || kind == format.Double:
		content, choice.Tolerance = snappy.Numbers, numberTolerance
	}
	compressed := c.pager.compress(page, content, choice)
	header.UncompressedPageSize, header.CompressedPageSize = int32(len(page)), int32(len(compressed))
	encoded := c.pager.encodeHeader(header)
	c.pages = append(append(c.pages, encoded...), compressed...)
	c.expanded += len(encoded) + len(page)
}

// finish closes the chunk. The page offsets in the result count from the start of c.pages.
func (c *chunk) finish() format.ColumnMetaData {
	if c.copied != nil {
		return *c.copied
	}
	meta := format.ColumnMetaData{Type: physical(c.field.Type), Encoding: plainEncodings, Codec: c.pager.codec, NumValues: int64(c.rows)}
	switch {
	case c.indexed && c.dict.len() > 0:
		c.boundDictionary()
		values := c.dict.plain
		if !c.field.Type.InBytes() {
			c.plain = appendWords(c.plain, c.dict.words, c.field.Type)
			values = c.plain
		}
		c.addPage(&format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(format.DictionaryPageHeader{
			NumValues: int32(c.dict.len()), Encoding: format.Plain,
		})}, values)
		meta.Encoding, meta.DataPageOffset = dictionaryEncodings, int64(len(c.pages))
		c.addDataPage(format.RLEDictionary, c.pager.encodeIndexes(c.indexes, c.dict.len()))
	case c.pageRows > 0:
		c.flushPlain()
	}
	meta.TotalUncompressedSize, meta.TotalCompressedSize = int64(c.expanded), int64(len(c.pages))
	meta.Statistics = c.bounds.statistics(c.field.Type, c.nulls)
	return meta
}

var (
	plainEncodings      = []format.Encoding{format.Plain, format.RLE}
	dictionaryEncodings = []format.Encoding{format.Plain, format.RLE, format.RLEDictionary}
)
