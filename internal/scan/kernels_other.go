//go:build !amd64 || purego

package scan

func mark(dst []word, text []byte, separator, quote byte) { markPortable(dst, text, separator, quote) }

func flatten(dst []uint32, masks []uint64, base uint32) int { return flattenPortable(dst, masks, base) }

func gather(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (int, bool) {
	return gatherPortable(spans, valid, text, ends, rows, quote)
}
