package datafile

import (
	"encoding/binary"
	"slices"

	"github.com/parquet-go/parquet-go/encoding/plain"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
)

// appendWords appends the PLAIN form of words. Booleans take a byte each until packBits.
func appendWords(dst []byte, words []int64, t column.Type) []byte {
	dst = slices.Grow(dst, 8*len(words))
	switch physical(t) {
	case format.Boolean:
		for _, word := range words {
			dst = append(dst, byte(word))
		}
	case format.Int32:
		for _, word := range words {
			dst = binary.LittleEndian.AppendUint32(dst, uint32(word))
		}
	default:
		dst = dst[:len(dst)+len(must(new(plain.Encoding).EncodeInt64(dst[len(dst):], words)))]
	}
	return dst
}

// appendText appends the PLAIN form of a string or a wide decimal.
func appendText(dst, text []byte, t column.Type) []byte {
	if t.Kind == column.String {
		dst = binary.LittleEndian.AppendUint32(dst, uint32(len(text)))
	}
	return append(dst, text...)
}

// packBits packs bytes that are 0 or 1, in place.
func packBits(flags []byte) []byte {
	size := (len(flags) + 7) / 8
	flags = append(flags, make([]byte, 8*size-len(flags))...)
	for i := range size {
		flags[i] = byte(binary.LittleEndian.Uint64(flags[8*i:]) * 0x0102040810204080 >> 56)
	}
	return flags[:size]
}

// unpackBits is the inverse of packBits, in memory of its own.
func unpackBits(packed []byte) []byte {
	flags := make([]byte, 8*len(packed))
	for i := range flags {
		flags[i] = packed[i/8] >> (i % 8) & 1
	}
	return flags
}

// readPlain adds count values to dst, and returns what follows them. Texts stay where they are. Booleans take a byte each.
func readPlain(dst *column.Vector, src []byte, count int) (rest []byte) {
	switch physical(dst.Type) {
	case format.Boolean:
		for _, flag := range src[:count] {
			dst.Words = append(dst.Words, int64(flag))
		}
		return src[count:]
	case format.Int32:
		for i := range count {
			dst.Words = append(dst.Words, int64(int32(binary.LittleEndian.Uint32(src[4*i:]))))
		}
		return src[4*count:]
	case format.ByteArray:
		texts := slices.Grow(dst.Bytes, count)
		for range count {
			end := 4 + binary.LittleEndian.Uint32(src)
			texts = append(texts, src[4:end])
			src = src[end:]
		}
		dst.Bytes = texts
		return src
	case format.FixedLenByteArray:
		dst.Bytes = slices.AppendSeq(dst.Bytes, slices.Chunk(src[:count*column.WideBytes], column.WideBytes))
		return src[count*column.WideBytes:]
	default:
		words := slices.Grow(dst.Words, count)
		added := must(new(plain.Encoding).DecodeInt64(words[len(words):], src[:8*count]))
		dst.Words = words[:len(words)+len(added)]
		return src[8*count:]
	}
}
