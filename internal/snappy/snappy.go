// Package snappy compresses pages in the Snappy block format.
//
// The general encoder, s2's, spends its time on mispredicted branches. A page of numbers has structure that it
// cannot know: they lie eight bytes apart. The methods here try a match only at such places, which needs no branch.
// Each is used only where a trial shows it to compress about as well as s2, which does everything else.
// The package imports no other dayfold package.
package snappy

import (
	"encoding/binary"
	"slices"

	"github.com/klauspost/compress/s2"
)

// Encoder holds one goroutine's working memory.
type Encoder struct{ table table }

// A method appends the elements that encode src.
type method func(dst, src []byte, t *table) []byte

var methods = []method{strided(1, 7), strided(2, 7), strided(3, 6), strided(4, 5), strided(5, 4), strided(7, 4), strided(7, 6), strided(0, 4)}

// strided returns a method for eight-byte numbers. It looks once in each, starting phase bytes into it,
// for an earlier place with the same width bytes. The top of a small integer and the bottom of the next
// repeat, for instance, and so does the bottom of a double that was written with few decimals.
func strided(phase, width int) method {
	return func(dst, src []byte, t *table) []byte {
		start := len(src)%8 + phase + 8
		dst = matchStrides(appendLiteral(dst, src[:start]), src, t, start, uint(64-8*width))
		return appendLiteral(dst, src[len(src)-(len(src)-start)%8:])
	}
}

// Choice remembers what suits the pages of one column.
type Choice struct {
	method method // nil for s2
	left   int    // pages until the next trial
}

// Encode returns src compressed, in dst's memory if that is large enough.
// It takes a choice for a page that ends in numbers of eight bytes each, and nil for any other.
func (e *Encoder) Encode(dst, src []byte, choice *Choice) []byte {
	const (
		smallPage, largePage = 2 << 10, 1 << 24
		trialBytes           = 32 << 10
		trialEvery           = 500
	)
	dst = slices.Grow(dst[:0], max(s2.MaxEncodedLen(len(src)), room(src)))
	if choice == nil || len(src) < smallPage || len(src) >= largePage {
		return s2.EncodeSnappy(dst, src)
	}
	if choice.left--; choice.left < 0 {
		choice.method = e.choose(dst, src[max(len(src)-trialBytes, 0):])
		choice.left = trialEvery
	}
	if choice.method == nil {
		return s2.EncodeSnappy(dst, src)
	}
	if dst = choice.method(binary.AppendUvarint(dst, uint64(len(src))), src, &e.table); len(dst) > len(src) {
		choice.left = 0 // the content has changed since the trial
		return s2.EncodeSnappy(dst[:0], src)
	}
	return dst
}

// room is what a method may write, scribbles past its end included.
func room(src []byte) int { return len(src) + len(src)/4 + 128 }

// choose returns the method that does best on a sample, or nil if s2 does clearly better or there is nothing to gain.
func (e *Encoder) choose(scratch, sample []byte) (best method) {
	const tolerance = 10 // percent of size, given up to compress several times faster
	limit := min(len(s2.EncodeSnappy(scratch, sample))*(100+tolerance)/100, len(sample)-len(sample)/32)
	for _, candidate := range methods {
		if size := len(candidate(scratch, sample, &e.table)); size < limit {
			best, limit = candidate, size
		}
	}
	return best
}
