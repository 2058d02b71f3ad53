package datafile

import (
	"slices"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/snappy"
)

// chunk encodes one column of a row group. It starts with a dictionary, and goes on in PLAIN once that stops paying.
type chunk struct {
	pager  *pager
	field  column.Field
	rows   int
	nulls  int
	bounds bounds
	habits habits

	indexing bool // values go through the dictionary
	indexed  bool // a closed page refers to it
	dict     dictionary

	open openPage
	// trailingNulls follow the open page. They are only counted, until it is known how long the run is.
	trailingNulls int

	pages    pieces
	expanded int                    // the size of the pages without compression
	copied   *format.ColumnMetaData // set if the pages were taken whole from another chunk
}

// habits are what has suited a column. They outlast a row group.
type habits struct {
	values     snappy.Choice
	dictionary snappy.Choice
	setback    setback
}

// openPage has either indexes or plain values.
type openPage struct {
	rows  int
	nulls int
	// levels is filled only once the page has a null.
	levels  []byte
	indexes []int32
	plain   []byte // after headroom bytes
}

func (p *openPage) reset() {
	p.rows = 0
	p.nulls = 0
	p.levels = p.levels[:0]
	p.indexes = p.indexes[:0]
	p.plain = slices.Grow(p.plain[:0], headroom)[:headroom]
}

func (p *openPage) size() int { return len(p.levels) + 4*len(p.indexes) + len(p.plain) }

// addRows counts rows. valid may be nil if they are all null or none is.
func (p *openPage) addRows(rows, nulls int, valid []byte) {
	if p.nulls == 0 && nulls > 0 {
		p.levels = appendOnes(p.levels, p.rows)
	}
	switch {
	case p.nulls+nulls == 0:
	case nulls == 0:
		p.levels = appendOnes(p.levels, rows)
	case nulls == rows:
		p.levels = append(p.levels, make([]byte, rows)...)
	default:
		p.levels = append(p.levels, valid...)
	}
	p.rows += rows
	p.nulls += nulls
}

var ones = slices.Repeat([]byte{1}, 4096)

func appendOnes(dst []byte, n int) []byte {
	for ; n > 0; n -= len(ones) {
		dst = append(dst, ones[:min(n, len(ones))]...)
	}
	return dst
}

// growIndexes returns room for n more.
func (p *openPage) growIndexes(n int) []int32 {
	if cap(p.indexes)-len(p.indexes) < n { // doubling leaves less garbage than append would
		p.indexes = slices.Grow(p.indexes, max(n, len(p.indexes)))
	}
	p.indexes = p.indexes[:len(p.indexes)+n]
	return p.indexes[len(p.indexes)-n:]
}

func (c *chunk) reset(field column.Field, p *pager) {
	if field != c.field {
		c.habits = habits{}
	}
	*c = chunk{pager: p, field: field, bounds: c.bounds, habits: c.habits, dict: c.dict, open: c.open}
	c.indexing = field.Type.Kind == column.String || field.Type.Kind != column.Bool && !field.Type.InBytes()
	c.bounds.reset()
	c.dict.reset()
	c.open.reset()
}

func (c *chunk) appendNulls(n int) {
	c.rows += n
	c.nulls += n
	c.trailingNulls += n
}

// placeNulls puts the trailing nulls into the open page, or a long run of them into a page of their own.
func (c *chunk) placeNulls() {
	n := c.trailingNulls
	c.trailingNulls = 0
	if n < c.pager.pageBytes {
		c.open.addRows(n, n, nil)
		return
	}
	c.closePage()
	c.open.rows = n
	c.open.nulls = n
	c.closePage()
}

// addRows counts rows of which some have a value.
func (c *chunk) addRows(rows, nulls int, valid []byte) {
	c.placeNulls()
	c.open.addRows(rows, nulls, valid)
	c.rows += rows
	c.nulls += nulls
}

func (c *chunk) append(v *column.Vector, outlook Outlook) {
	if isFirst := c.rows == c.nulls; isFirst && c.habits.setback.skipsGroup(outlook) {
		c.indexing = false
	}
	rest := *v
	if c.indexing {
		c.appendIndexed(&rest, outlook)
	}
	if rest.Len() > 0 {
		c.appendPlain(&rest)
	}
	limit := c.pager.pageBytes
	if !c.indexing && !c.field.Type.InBytes() {
		limit = min(limit, largestPage/4) // numbers compress as well in that
	}
	if c.open.size() >= limit {
		c.closePage()
	}
}

// appendIndexed takes rows off v for as long as the dictionary pays.
func (c *chunk) appendIndexed(v *column.Vector, outlook Outlook) {
	for c.indexing && v.Len() > 0 {
		some := v.Cut(min(v.Len(), step))
		c.addRows(some.Len(), some.Len()-some.Count(), some.Valid)
		entries := c.dict.len()
		memory := c.dict.memory()
		c.dict.index(c.open.growIndexes(some.Count()), &some)
		c.pager.dictionaryRoom -= c.dict.memory() - memory
		if c.dict.len() > entries && !c.dictionaryPays(entries, outlook) {
			c.noteSetback(outlook)
			c.stopIndexing()
		}
	}
}

// stopIndexing keeps the dictionary only if a closed page needs it.
func (c *chunk) stopIndexing() {
	c.boundDictionary()
	if c.indexed {
		c.closePage()
	} else {
		c.open.plain = c.dict.appendPlain(c.open.plain, c.open.indexes, c.field.Type)
		c.open.indexes = c.open.indexes[:0]
		c.pager.dictionaryRoom += c.dict.memory()
		c.dict.discard()
	}
	c.indexing = false
}

func (c *chunk) appendPlain(v *column.Vector) {
	c.addRows(v.Len(), v.Len()-v.Count(), v.Valid)
	t := c.field.Type
	c.bounds.addWords(v.Words, t.Kind == column.Double)
	plain := appendWords(c.open.plain, v.Words, t)
	for _, text := range v.Bytes {
		c.bounds.addText(text, t.Kind == column.Decimal)
		plain = appendText(plain, text, t)
	}
	c.open.plain = plain
}

// repeat adds n copies of v's only value. It keeps the dictionary whatever that costs.
func (c *chunk) repeat(v *column.Vector, n int) {
	for n > 0 {
		rows := min(n, largestPage/4)
		n -= rows
		c.addRows(rows, 0, nil)
		indexes := c.open.growIndexes(rows)
		c.dict.index(indexes[:1], v)
		for filled := 1; filled < rows; filled *= 2 {
			copy(indexes[filled:], indexes[:filled])
		}
		if c.open.size() >= largestPage {
			c.closePage()
		}
	}
}

// boundDictionary takes the bounds from the distinct values, which is much less work than from all.
func (c *chunk) boundDictionary() {
	c.bounds.addWords(c.dict.words, c.field.Type.Kind == column.Double)
	for i := range c.dict.texts {
		c.bounds.addText(c.dict.text(int32(i)), false)
	}
}

func (c *chunk) closePage() {
	open := &c.open
	if open.rows == 0 {
		return
	}
	header := format.DataPageHeader{
		NumValues:               int32(open.rows),
		Encoding:                format.Plain,
		DefinitionLevelEncoding: format.RLE,
		RepetitionLevelEncoding: format.RLE,
		Statistics:              format.Statistics{NullCount: int64(open.nulls)},
	}
	c.pager.startPage(open.rows, open.nulls, open.levels)
	var page []byte
	switch {
	case c.indexing:
		c.indexed = true
		header.Encoding = format.RLEDictionary
		page = c.pager.addIndexes(open.indexes, c.dict.len())
	case c.field.Type.Kind == column.Bool:
		open.plain = append(open.plain[:headroom], packBits(open.plain[headroom:])...)
		page = c.pager.addPlain(open.plain)
	default:
		page = c.pager.addPlain(open.plain)
	}
	c.pages = c.store(c.pages, &format.PageHeader{Type: format.DataPage, DataPageHeader: thrift.New(header)}, page)
	open.reset()
}

// store compresses a page, and adds it to dst.
func (c *chunk) store(dst pieces, header *format.PageHeader, page []byte) pieces {
	var choice *snappy.Choice
	switch kind := physical(c.field.Type); {
	case kind != format.Int64 && kind != format.Double:
	case header.Type == format.DictionaryPage:
		choice = &c.habits.dictionary
	case header.DataPageHeader.V.Encoding == format.Plain:
		choice = &c.habits.values
	}
	compressed := c.pager.compressor.compress(page, choice)
	header.UncompressedPageSize = int32(len(page))
	header.CompressedPageSize = int32(len(compressed))
	encoded := c.pager.encodeHeader(header)
	c.expanded += len(encoded) + len(page)
	dst = c.pager.memory.store(dst, encoded)
	return c.pager.memory.store(dst, compressed)
}

func (c *chunk) finish() encodedChunk {
	if c.copied != nil {
		return encodedChunk{meta: *c.copied, pages: c.pages}
	}
	if c.indexing {
		c.boundDictionary()
		c.indexing = c.dict.len() > 0
	}
	c.placeNulls()
	c.closePage()
	meta := format.ColumnMetaData{
		Type:       physical(c.field.Type),
		Encoding:   plainEncodings,
		Codec:      c.pager.compressor.codec,
		NumValues:  int64(c.rows),
		Statistics: c.bounds.statistics(c.field.Type, c.nulls),
	}
	if c.indexed {
		dictionary := c.dictionaryPage()
		meta.Encoding = dictionaryEncodings
		meta.DataPageOffset = dictionary.size()
		c.pages = append(dictionary, c.pages...)
	}
	meta.TotalUncompressedSize = int64(c.expanded)
	meta.TotalCompressedSize = c.pages.size()
	return encodedChunk{meta: meta, pages: c.pages}
}

func (c *chunk) dictionaryPage() pieces {
	entries := c.dict.plain
	if !c.field.Type.InBytes() {
		c.pager.page = appendWords(c.pager.page[:0], c.dict.words, c.field.Type)
		entries = c.pager.page
	}
	header := format.DictionaryPageHeader{NumValues: int32(c.dict.len()), Encoding: format.Plain}
	return c.store(nil, &format.PageHeader{Type: format.DictionaryPage, DictionaryPageHeader: thrift.New(header)}, entries)
}

var (
	plainEncodings      = []format.Encoding{format.Plain, format.RLE}
	dictionaryEncodings = []format.Encoding{format.Plain, format.RLE, format.RLEDictionary}
)
