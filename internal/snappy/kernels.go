package snappy

import (
	"encoding/binary"
	"math/bits"
)

// table has the low 16 bits of the last place of each hash. It is never cleared, since every match is checked.
type table [1 << tableBits]uint16

const (
	tableBits = 14
	spread    = 0x9E3779B185EBCA87

	// The kinds of element, in the low bits of a tag.
	nearCopy = 1 // two bytes: 4 to 11 bytes from up to 2,047 back
	farCopy  = 2 // three bytes: up to 64 bytes from up to 65,535 back

	minMatch = 4
)

// swap notes that key was seen at a place, and returns how far back it may have been seen before, or 0.
func (t *table) swap(key uint64, at int) int {
	slot := &t[key*spread>>(64-tableBits)]
	offset := int(uint16(at) - *slot)
	if *slot = uint16(at); offset > at {
		return 0
	}
	return offset
}

// appendLiteral takes less than 16 MiB.
func appendLiteral(dst, text []byte) []byte {
	const threeByteLength = 62 << 2
	switch n := len(text) - 1; {
	case n < 0:
	case n < 60:
		dst = append(dst, byte(n<<2))
	default:
		dst = binary.LittleEndian.AppendUint32(dst, uint32(threeByteLength|n<<8))
	}
	return append(dst, text...)
}

func appendCopy(dst []byte, offset, length int) []byte {
	if offset < 2048 && length < 12 {
		return append(dst, byte(nearCopy|(length-minMatch)<<2|offset>>8<<5), byte(offset))
	}
	return append(dst, byte(farCopy|(length-1)<<2), byte(offset), byte(offset>>8))
}

func load(src []byte, at int) uint64 { return binary.LittleEndian.Uint64(src[at:]) }

// matchStridesPortable encodes each whole eight bytes from at on, as a copy of the first ones and a literal of the rest.
// The top ignored bits of each are not hashed.
func matchStridesPortable(dst, src []byte, t *table, at int, ignored uint) []byte {
	for ; at+8 <= len(src); at += 8 {
		x := load(src, at)
		offset := t.swap(x<<ignored, at)
		if offset == 0 {
			offset = 8
		}
		length := bits.TrailingZeros64(x^load(src, at-offset)) / 8
		if length < minMatch {
			length = 0
		} else {
			dst = appendCopy(dst, offset, length)
		}
		dst = appendLiteral(dst, src[at+length:at+8])
	}
	return dst
}
