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
	// A word is compared over reach bytes, from lookBack before it. groupBytes of text are searched for gaps at once.
	reach, lookBack, groupBytes = 32, 8, 64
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

// isGap takes spaces, most punctuation, and the zeros in a value's length for the gaps between words.
func isGap(c byte) bool { return c < '0' }

// matchWordsPortable encodes src up to the end of its last match, and returns where that is.
func matchWordsPortable(dst, src []byte, t *table) (_ []byte, covered int) {
	for at := groupBytes; at < (len(src)-2*reach)/groupBytes*groupBytes; at++ {
		gap := func(distance int) bool { return uint(at%groupBytes+distance) < groupBytes && isGap(src[at+distance]) }
		if gap(0) == gap(-1) || !gap(0) && !gap(-3) { // neither does a gap start here, nor a long one end
			continue
		}
		width := minMatch
		for width < 8 && !gap(width) {
			width++
		}
		offset, start, end := t.swap(load(src, at)&(1<<(8*width)-1), at), at, at
		if offset == 0 || offset > at-lookBack {
			continue
		}
		for start > at-lookBack && src[start-1] == src[start-1-offset] {
			start--
		}
		for end < at-lookBack+reach && src[end] == src[end-offset] {
			end++
		}
		if start = max(start, covered); end-start >= minMatch {
			dst, covered = appendCopy(appendLiteral(dst, src[covered:start]), offset, end-start), end
		}
	}
	return dst, covered
}
