//go:build !purego

package scan

import "golang.org/x/sys/cpu"

var vectorised = cpu.X86.HasAVX2

//go:noescape
func markAVX2(dst []word, text []byte, separator, quote byte)

func mark(dst []word, text []byte, separator, quote byte) {
	if vectorised {
		markAVX2(dst, text[:len(dst)*wordBytes], separator, quote)
	} else {
		markPortable(dst, text, separator, quote)
	}
}

//go:noescape
func gatherBranchless(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (n int, spaced bool)

func gather(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (int, bool) {
	return gatherBranchless(spans[:len(rows)], valid[:len(rows)], text, ends, rows, quote)
}
