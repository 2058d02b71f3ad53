package column

import (
	"encoding/binary"
	"math"
	"math/bits"

	"github.com/dayfold/dayfold/internal/scan"
)

// The parsers in this file load eight bytes at once, and so look past a cell's length, into the text's slack.

const (
	eachByte = 0x0101010101010101
	zeros    = '0' * eachByte
)

var powersOfTen = func() (p [20]uint64) {
	p[0] = 1
	for i := 1; i < len(p); i++ {
		p[i] = 10 * p[i-1]
	}
	return p
}()

// load returns the eight bytes from cell[at] on, with digits as their values.
func load(cell []byte, at int) uint64 { return binary.LittleEndian.Uint64(cell[at:at+8]) ^ zeros }

// nonDigits sets the top bit of each loaded byte that is not a digit. Only the lowest such bit is sure to be right.
func nonDigits(x uint64) uint64 { return ((x + 0x76*eachByte) | x) & (0x80 * eachByte) }

// eightDigits returns the number that eight loaded digits spell.
func eightDigits(x uint64) uint64 {
	x = x * (10<<8 + 1) >> 8 & 0x00FF00FF00FF00FF
	x = x * (100<<16 + 1) >> 16 & 0x0000FFFF0000FFFF
	return x * (10000<<32 + 1) >> 32
}

// firstBytes pads the first n (1 to 8) loaded bytes with leading zeros.
func firstBytes(x uint64, n int) uint64 { return x << (uint(64-8*n) & 63) }

// appendDigits continues the number n with the digits of cell[from:to]. bad is not zero if there is anything else.
func appendDigits(n uint64, cell []byte, from, to int) (_, bad uint64) {
	for ; from < to; from += 8 {
		count := min(to-from, 8)
		x := firstBytes(load(cell, from), count)
		n, bad = n*powersOfTen[count]+eightDigits(x), bad|nonDigits(x)
	}
	return n, bad
}

func isMinus(c byte) int {
	if c == '-' {
		return 1
	}
	return 0
}

// plainIntegers stops at the first cell that is not digits, after any minus sign.
func plainIntegers(dst []int64, text []byte, cells []scan.Span) (n int, seen Traits) {
	dst = dst[:len(cells)]
	for i := range cells {
		cell := text[cells[i].Start:cells[i].End]
		if len(cell) == 0 {
			break
		}
		sign := isMinus(cell[0])
		digits, x := len(cell)-sign, load(cell, sign)
		if digits == 0 || byte(x) == 0 && len(cell) > 1 {
			break
		}
		// The last eight digits, and those before them.
		low := firstBytes(load(cell, max(len(cell)-8, sign)), min(digits, 8))
		high := x << uint(128-8*min(digits, 16))
		value, bad := eightDigits(high)*1e8+eightDigits(low), nonDigits(high)|nonDigits(low)
		if digits >= 16 {
			if value, bad = appendDigits(0, cell, sign, len(cell)); digits > 19 || value > math.MaxInt64 {
				break
			} else if value > exactInDouble && bad == 0 {
				seen |= Big
			}
		}
		if bad != 0 {
			break
		}
		dst[i], n = int64(value)*int64(1-2*sign), i+1
	}
	if n > 0 {
		seen |= Integer
	}
	return n, seen
}

// shape records how a plain decimal is written: a bit for its count of fraction digits (0 without a mark),
// moved to the upper half if the digits before the mark rule out a thousands separator.
type shape uint64

const (
	wholeShapes shape = 1 | 1<<32
	loneShape   shape = 1 << 3
)

func shapeOf(whole, fraction int, startsWithZero bool) shape {
	at := uint(fraction)
	if whole > 3 {
		at |= 32
	}
	if startsWithZero {
		at |= 32
	}
	return 1 << (at & 63)
}

// decimalMark returns the mark that the quick parsers expect. Without a convention,
// they stop at three fraction digits unless nothing else could be meant.
func (r *Reading) decimalMark() (mark byte, undecided shape) {
	switch convention := r.Forced.Or(r.Convention); {
	case convention.Has(CommaMark):
		return ',', 0
	case convention.Has(PointMark):
		return '.', 0
	}
	return '.', loneShape
}

func (s shape) traits(mark byte, r *Reading) (seen Traits) {
	proof, lone := PointMark, LonePoint
	if mark == ',' {
		proof, lone = CommaMark, LoneComma
	}
	if s&wholeShapes != 0 {
		seen |= Integer
	}
	if s &^= wholeShapes; s&loneShape != 0 && !r.Forced.Has(Marks) {
		seen, s = seen|lone, s&^loneShape
	}
	if s != 0 {
		seen |= Fraction | proof
	}
	return seen
}

// plainDecimal reads digits with at most one mark between them or a point before them, 19 digits at most. It returns no shape for anything else.
func plainDecimal(cell []byte, mark byte) (mantissa uint64, fraction, sign int, s shape) {
	if len(cell) == 0 {
		return 0, 0, 0, 0
	}
	sign = isMinus(cell[0])
	length, x := len(cell)-sign, load(cell, sign)
	whole := min(bits.TrailingZeros64(nonDigits(x))/8, length)
	for whole >= 8 && whole < length && isDigit(cell[sign+whole]) {
		whole++
	}
	startsWithZero, marked := byte(x) == 0, whole < length
	if marked {
		fraction = length - whole - 1
	}
	if whole == 0 && (mark != '.' || !marked) || startsWithZero && (whole > 1 || !marked && sign == 1) || marked && (fraction == 0 || cell[sign+whole] != mark) {
		return 0, 0, 0, 0
	}
	var bad uint64
	if length <= 8 {
		before := uint64(1)<<(8*uint(whole)) - 1
		x = firstBytes(x&before|x>>8&^before, whole+fraction)
		mantissa, bad = eightDigits(x), nonDigits(x)
	} else {
		mantissa, _ = appendDigits(0, cell, sign, sign+whole)
		mantissa, bad = appendDigits(mantissa, cell, len(cell)-fraction, len(cell))
		fits := whole+fraction <= 19 || startsWithZero && fraction <= maxQuickFraction && onlyZeros(cell[sign+2:len(cell)-19])
		if !fits || !marked && mantissa > exactInDouble {
			bad = 1
		}
	}
	if bad != 0 {
		return 0, 0, 0, 0
	}
	return mantissa, fraction, sign, shapeOf(whole, fraction, startsWithZero || whole == 0)
}

func onlyZeros(digits []byte) bool {
	for _, c := range digits {
		if c != '0' {
			return false
		}
	}
	return true
}

// sureMantissas is the first that has more than sureDigits digits.
const sureMantissas = 1e15

// maxQuickFraction is the largest power of ten that a double holds exactly.
const maxQuickFraction = 22

var doublePowers, powersOfFive = func() (ten [maxQuickFraction + 1]float64, five [maxQuickFraction + 1]uint64) {
	ten[0], five[0] = 1, 1
	for i := 1; i < len(ten); i++ {
		ten[i], five[i] = 10*ten[i-1], 5*five[i-1]
	}
	return ten, five
}()

func quickDoubles(dst []int64, text []byte, cells []scan.Span, r *Reading) (n int, seen Traits) {
	mark, undecided := r.decimalMark()
	var shapes shape
	dst = dst[:len(cells)]
	// A column usually has the same number of decimals all the way down.
	if _, fraction, _, s := plainDecimal(text[cells[0].Start:cells[0].End], mark); s != 0 && 0 < fraction && fraction < 7 && 1<<fraction&undecided == 0 {
		format := fixedFormat(mark, fraction)
		n = shortNumbers(dst, text, cells, &format)
		shapes = fixedShapes(dst[:n], fraction)
	}
	for i := n; i < len(cells); i++ {
		cell := text[cells[i].Start:cells[i].End]
		mantissa, fraction, sign, s := plainDecimal(cell, mark)
		if s&^undecided == 0 {
			g := r.readGrouped(cell)
			if g.traits == 0 {
				break
			}
			mantissa, fraction, sign, s = g.mantissa, g.fraction, g.sign, 0
			seen |= g.traits
		}
		// Both operands are exact, so the one rounding of the division is the correct one.
		f := float64(int64(mantissa)) / doublePowers[fraction]
		if mantissa >= sureMantissas {
			if 0 < fraction && fraction <= amountDecimals {
				break
			}
			if mantissa > exactInDouble {
				f = longQuotient(mantissa, fraction)
			}
		}
		dst[i], shapes, n = int64(math.Float64bits(f)|uint64(sign)<<63), shapes|s, i+1
	}
	return n, seen | shapes.traits(mark, r)
}

// fixedShapes returns the shapes of doubles that were all written with the same number of decimals.
// Only with three does it matter which they are.
func fixedShapes(doubles []int64, fraction int) (shapes shape) {
	for _, word := range doubles {
		whole := 1
		if size := math.Abs(math.Float64frombits(uint64(word))); size < 1 || size >= 1000 {
			whole = 4
		}
		if shapes |= shapeOf(whole, fraction, false); fraction != 3 || shapes == loneShape|loneShape<<32 {
			break
		}
	}
	return shapes
}

// longQuotient returns mantissa / 10^fraction, correctly rounded. It divides by the power of five in 128 bits,
// and keeps whether anything remained in the lowest bit, far below the 53 that the conversion rounds to.
func longQuotient(mantissa uint64, fraction int) float64 {
	divisor := powersOfFive[fraction]
	up, down := bits.LeadingZeros64(mantissa), bits.LeadingZeros64(divisor)
	mantissa <<= up
	quotient, remainder := bits.Div64(mantissa>>2, mantissa<<62, divisor<<down)
	if remainder != 0 {
		quotient |= 1
	}
	const exponentBias = 1023
	return float64(int64(quotient)) * math.Float64frombits(uint64(exponentBias+down-up-62-fraction)<<52)
}

func quickDecimals(dst []int64, text []byte, cells []scan.Span, r *Reading) (n int, seen Traits) {
	mark, undecided := r.decimalMark()
	var shapes shape
	for i, span := range cells {
		cell := text[span.Start:span.End]
		mantissa, fraction, sign, s := plainDecimal(cell, mark)
		pad := int(r.Type.Scale) - fraction
		if s&^undecided == 0 || pad < 0 || mantissa >= min(powersOfTen[int(r.Type.Precision)-pad], sureMantissas) {
			break
		}
		dst[i], shapes, n = int64(mantissa*powersOfTen[pad])*int64(1-2*sign), shapes|s, i+1
	}
	return n, shapes.traits(mark, r)
}

func quickBools(dst []int64, text []byte, cells []scan.Span, _ *Reading) (n int, seen Traits) {
	const (
		lower = 0x20 * eachByte
		yes   = 't' | 'r'<<8 | 'u'<<16 | 'e'<<24
		no    = 'f' | 'a'<<8 | 'l'<<16 | 's'<<24 | 'e'<<32
	)
	spelled := [2]uint64{yes, no}
	for i, span := range cells {
		cell := text[span.Start:span.End]
		longer := uint(len(cell) - len("true"))
		if longer > 1 || (binary.LittleEndian.Uint64(cell[:8])|lower)&(1<<(32+8*longer)-1) != spelled[longer] {
			break
		}
		dst[i], n, seen = int64(1-longer), i+1, Truth
	}
	return n, seen
}
