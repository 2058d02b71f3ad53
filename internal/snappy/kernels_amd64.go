//go:build !purego

package snappy

import (
	"encoding/binary"
	"slices"

	"golang.org/x/sys/cpu"
)

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasBMI2 // every such processor has LZCNT too

// stride is how eight bytes are written if their first ones match: a copy, then the rest as a literal.
type stride struct {
	tags       uint32 // the copy without its offset, and the literal's tag
	offsetMask uint32 // picks the offset's bits, from the places where either kind of copy has them
	tagBytes   uint8
	size       uint8 // of the tags and the literal
	skipped    uint8 // bits that the copy covers
	_          [5]uint8
}

// strides is indexed by the length of the match, plus 16 if it lies too far back for a near copy.
var strides = func() (all [32]stride) {
	for i := range all {
		s, length := &all[i], min(i%16, 8)
		var tags []byte
		switch {
		case length < minMatch:
			length = 0
		case i < 16:
			tags, s.offsetMask = appendCopy(nil, 0, length), 0xFFE0
		default:
			tags, s.offsetMask = []byte{byte(farCopy | (length-1)<<2), 0, 0}, 0xFFFF00
		}
		all := appendLiteral(tags, make([]byte, 8-length))
		s.tags, s.tagBytes = binary.LittleEndian.Uint32(append(all, 0, 0)), uint8(len(all)-(8-length))
		s.size, s.skipped = uint8(len(all)), uint8(8*length)
	}
	return all
}()

//go:noescape
func matchStridesBMI(dst *byte, src []byte, t *table, at int, ignored uint, shapes *[32]stride) (written int)

func matchStrides(dst, src []byte, t *table, at int, ignored uint) []byte {
	if !vectorised {
		return matchStridesPortable(dst, src, t, at, ignored)
	}
	dst = slices.Grow(dst, room(src)-min(len(dst), 32))
	return dst[:len(dst)+matchStridesBMI(&dst[:cap(dst)][len(dst)], src, t, at, ignored, &strides)]
}
