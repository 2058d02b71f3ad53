//go:build !amd64 || purego

package scan

func mark(dst []word, text []byte, separator, quote byte) { markPortable(dst, text, separator, quote) }

func gather(spans []Span, valid, text []byte, ends, rows []uint32, quote byte) (int, bool) {
	return gatherPortable(spans, valid, text, ends, rows, quote)
}
