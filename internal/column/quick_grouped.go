package column

import "github.com/dayfold/dayfold/internal/scan"

// grouped is a number such as -1,234.50, of at most sureDigits digits. It has no traits if the cell is anything else.
type grouped struct {
	mantissa uint64
	fraction int
	sign     int // 1 for a minus
	traits   Traits
}

// readGrouped takes thousands that are grouped by the other one of point and comma.
func (r *Reading) readGrouped(cell []byte) grouped {
	mark, undecided := r.decimalMark()
	separator := '.' ^ ',' ^ mark
	if len(cell) < len("1,000") || r.noCommas {
		return grouped{}
	}
	g := grouped{sign: isMinus(cell[0])}
	at := g.sign
	for at < g.sign+3 && isDigit(cell[at]) {
		g.mantissa = 10*g.mantissa + uint64(cell[at]-'0')
		at++
	}
	if at == g.sign || cell[g.sign] == '0' {
		return grouped{}
	}
	groups := 0
	var bad uint64
	for ; at+4 <= len(cell) && cell[at] == separator; at += 4 {
		digits := firstBytes(load(cell, at+1), 3)
		g.mantissa = 1000*g.mantissa + eightDigits(digits)
		bad |= nonDigits(digits)
		groups++
	}
	if at < len(cell) {
		g.fraction = len(cell) - at - 1
		if cell[at] != mark || g.fraction == 0 {
			return grouped{}
		}
	}
	digits := at - g.sign - groups + g.fraction
	if groups == 0 || bad != 0 || digits > sureDigits {
		return grouped{}
	}
	if g.mantissa, bad = appendDigits(g.mantissa, cell, len(cell)-g.fraction, len(cell)); bad != 0 {
		return grouped{}
	}

	proof, lone := PointMark|GroupingComma, LoneComma
	if mark == ',' {
		proof, lone = CommaMark, LonePoint
	}
	isLone := groups == 1 && !r.Forced.Has(Marks)
	switch {
	case g.fraction > 0:
		g.traits = proof | Fraction
	case isLone && undecided != 0:
	case isLone:
		g.traits = lone
	case mark == ',' && groups == 3: // it may be a network address
	default:
		g.traits = proof | Integer | Respelled
	}
	return g
}

// quickWholeNumbers takes plain and grouped ones.
func quickWholeNumbers(dst []int64, text []byte, cells []scan.Span, r *Reading) (n int, seen Traits) {
	n = shortNumbers(dst, text, cells, &wholeFormat)
	if n > 0 {
		seen = Integer
	}
	for n < len(cells) {
		plain, traits := plainIntegers(dst[n:], text, cells[n:])
		n += plain
		seen |= traits
		if n == len(cells) {
			break
		}
		g := r.readGrouped(text[cells[n].Start:cells[n].End])
		if g.traits == 0 || g.fraction > 0 {
			break
		}
		dst[n] = int64(g.mantissa) * int64(1-2*g.sign)
		seen |= g.traits
		n++
	}
	return n, seen
}
