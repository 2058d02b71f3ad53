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
