package column

import (
	"math"

	"github.com/dayfold/dayfold/internal/scan"
)

// shortFormat describes numbers of up to eight bytes after any minus sign, with a fixed number of decimals.
// Its masks apply once the number has been moved to the top of a word.
type shortFormat struct {
	markMask, mark  uint64
	whole, fraction uint64  // the bytes before the mark, and after it
	gap             uint64  // the mark's width in bits
	minLength       uint64  // with one digit before the mark
	negativeZero    uint64  // all ones if -0 is refused
	divisor         float64 // 0 for integers
}

var wholeFormat = shortFormat{whole: math.MaxUint64, minLength: 1, negativeZero: math.MaxUint64}

func fixedFormat(mark byte, decimals int) shortFormat {
	at := 8 * (7 - decimals)
	return shortFormat{
		markMask: 0xFF << at, mark: uint64(mark^'0') << at, whole: 1<<at - 1, fraction: math.MaxUint64 << (at + 8),
		gap: 8, minLength: uint64(decimals + 2), divisor: doublePowers[decimals],
	}
}

// shortNumbersPortable reads cells four at a time, and stops at the first four that are not all of the format.
func shortNumbersPortable(dst []int64, text []byte, cells []scan.Span, f *shortFormat) int {
	for i, span := range cells[:len(cells)&^3] {
		cell := text[span.Start:span.End]
		sign := isMinus(cell[:1][0])
		length, x := len(cell)-sign, load(cell, sign)
		leadingZero := byte(x) == 0 && (uint64(length) > f.minLength || sign == 1 && f.negativeZero != 0)
		x = firstBytes(x, length)
		digits := x&f.whole<<f.gap | x&f.fraction
		if length > 8 || uint64(length) < f.minLength || leadingZero || x&f.markMask != f.mark || nonDigits(digits) != 0 {
			return i &^ 3
		}
		if value := int64(eightDigits(digits)); f.divisor == 0 {
			dst[i] = value * int64(1-2*sign)
		} else {
			dst[i] = int64(math.Float64bits(float64(value)/f.divisor) | uint64(sign)<<63)
		}
	}
	return len(cells) &^ 3
}
