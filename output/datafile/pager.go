package datafile

import (
	"bytes"
	"encoding/binary"
	"math/bits"

	"github.com/parquet-go/parquet-go/encoding/rle"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
)

const (
	// largestPage keeps a page in the processor's cache from encoding to compression.
	largestPage  = 256 << 10
	smallestPage = 1 << 10
	// openPagesBytes is shared out among the open pages, and dictionariesBytes goes to the dictionaries that ask first.
	openPagesBytes    = 4 << 20
	dictionariesBytes = 12 << 20
)

// pager is what the chunks of an encoder share: their limits, the memory of their pages, and scratch space.
type pager struct {
	compressor compressor
	memory     arena

	pageBytes int
	// dictionaryRoom is what is left of dictionariesBytes.
	dictionaryRoom int
	// largeDictionaries is how many more may grow past fewNumbers.
	fewNumbers        int
	largeDictionaries int

	levels []byte
	runs   []byte
	page   []byte
	header bytes.Buffer
	thrift *thrift.Encoder
}

func (p *pager) reset(columns int, codec Codec) {
	p.compressor.codec = codec
	p.memory.release()
	p.pageBytes = min(max(openPagesBytes/max(columns, 1), smallestPage), largestPage)
	p.dictionaryRoom = dictionariesBytes
	p.fewNumbers, p.largeDictionaries = numberLimits(columns)
}

func (p *pager) encodeHeader(header *format.PageHeader) []byte {
	if p.thrift == nil {
		p.thrift = thrift.NewEncoder(new(thrift.CompactProtocol).NewWriter(&p.header))
	}
	p.header.Reset()
	must(0, p.thrift.Encode(header))
	return p.header.Bytes()
}

// startPage returns the start of a data page, which says which rows have a value. levels is needed only if some do and some do not.
func (p *pager) startPage(rows, nulls int, levels []byte) []byte {
	run := uint64(rows) << 1
	switch nulls {
	case 0:
		p.levels = append(binary.AppendUvarint(p.levels[:0], run), 1)
	case rows:
		p.levels = append(binary.AppendUvarint(p.levels[:0], run), 0)
	default:
		p.levels = must((&rle.Encoding{BitWidth: 1}).EncodeLevels(p.levels, levels))
	}
	p.page = binary.LittleEndian.AppendUint32(p.page[:0], uint32(len(p.levels)))
	p.page = append(p.page, p.levels...)
	return p.page
}

// addIndexes ends the page that has been started. It uses at least one bit an index, since not every reader takes a width of zero.
func (p *pager) addIndexes(indexes []int32, entries int) []byte {
	width := max(bits.Len(uint(max(entries-1, 0))), 1)
	p.runs = must((&rle.Encoding{BitWidth: width}).EncodeInt32(p.runs, indexes))
	p.page = append(p.page, byte(width))
	p.page = append(p.page, p.runs...)
	return p.page
}

// headroom is left free before a chunk's PLAIN values, so that the usual start of a page can go there without moving them.
const headroom = 16

// addPlain ends the page that has been started. The values come after headroom bytes.
func (p *pager) addPlain(padded []byte) []byte {
	if len(p.page) <= headroom {
		page := padded[headroom-len(p.page):]
		copy(page, p.page)
		return page
	}
	p.page = append(p.page, padded[headroom:]...)
	return p.page
}
