package scan

import (
	"encoding/binary"
	"math/bits"
)

// markPortable fills dst from the first 64*len(dst) bytes of text.
func markPortable(dst []word, text []byte, separator, quote byte) {
	for i := range dst {
		var m word
		chunk := text[i*wordBytes:][:wordBytes]
		for at := 0; at < wordBytes; at += 8 {
			x := binary.LittleEndian.Uint64(chunk[at:])
			m.quote |= equalBytes(x, quote) << at
			m.separator |= equalBytes(x, separator) << at
			m.lf |= equalBytes(x, '\n') << at
			m.cr |= equalBytes(x, '\r') << at
		}
		dst[i] = m
	}
}

// equalBytes returns one bit for each byte of x that equals c.
func equalBytes(x uint64, c byte) uint64 {
	const ones, low7 = 0x0101010101010101, 0x7F7F7F7F7F7F7F7F
	x ^= ones * uint64(c)
	zero := ^(x&low7 + low7 | x | low7)
	return (zero >> 7) * 0x0102040810204080 >> 56
}

// flattenPortable writes the offset of each set bit to dst, and returns how many there are.
func flattenPortable(dst []uint32, masks []uint64, base uint32) (n int) {
	for _, mask := range masks {
		for ; mask != 0; mask &= mask - 1 {
			dst[n] = base + uint32(bits.TrailingZeros64(mask))
			n++
		}
		base += wordBytes
	}
	return n
}

// gatherPortable is [Index.Gather] for ends that start at the column.
func gatherPortable(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (n int, spaced bool) {
	for row, at := range rows {
		start, end := ends[at]+1, ends[at+1]
		if start < end && text[end-1] == '\r' {
			end--
		}
		if start < end && (text[start] <= ' ' || text[end-1] <= ' ') {
			spaced = true
		}
		if start < end && text[start] == quote {
			start, end = start+1, end-1
		}
		if valid[row] = 0; start < end {
			valid[row], spans[n] = 1, Span{start, end}
			n++
		}
	}
	return n, spaced
}
