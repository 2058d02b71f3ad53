//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var vectorised = cpu.X86.HasAVX2 && cpu.X86.HasBMI1 && cpu.X86.HasPOPCNT

//go:noescape
func markAVX2(dst []word, text []byte, separator, quote byte)

//go:noescape
func flattenBMI(dst []uint32, masks []uint64, base uint32) int

func mark(dst []word, text []byte, separator, quote byte) {
	if vectorised {
		markAVX2(dst, text[:len(dst)*wordBytes], separator, quote)
	} else {
		markPortable(dst, text, separator, quote)
	}
}

func flatten(dst []uint32, masks []uint64, base uint32) int {
	if vectorised {
		return flattenBMI(dst[:len(masks)*wordBytes+flattenSlack], masks, base)
	}
	return flattenPortable(dst, masks, base)
}

//go:noescape
func gatherBranchless(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (n int, spaced bool)

func gather(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (int, bool) {
	return gatherBranchless(spans[:len(rows)], valid[:len(rows)], text, ends, rows, quote)
}
