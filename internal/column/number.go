package column

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/bits"
	"strconv"
	"unicode/utf8"
)

// number is a decimal number: digits times ten to the exponent.
type number struct {
	negative bool
	digits   []byte
	exponent int
	special  float64 // NaN or an infinity, if not zero

	fraction    bool // written with a decimal mark or an exponent
	punctuated  bool // has a point or a comma
	respelled   bool
	leadingZero bool
}

func (n *number) whole() bool { return !n.fraction }

// read classifies text, and leaves n as the convention reads it. known is false if that takes a convention and there is none.
func (n *number) read(text []byte, convention Traits, s Spelling) (traits Traits, known bool) {
	if s.noCommas && bytes.IndexByte(text, ',') >= 0 {
		return Text, true
	}
	if traits, known = n.readPlain(text, convention, s); traits != Text {
		return traits, known
	}
	return n.readDressed(text, convention, s)
}

func (n *number) readPlain(text []byte, convention Traits, s Spelling) (traits Traits, known bool) {
	if special, ok := specialDouble(text); ok {
		*n = number{digits: n.digits[:0], special: special, fraction: true}
		return Fraction, true
	}
	marked := bytes.ContainsAny(text, ".,")
	asComma := marked && !s.Forced.Has(PointMark) && n.parse(text, ',', s)
	asPoint := (!marked || !s.Forced.Has(CommaMark)) && n.parse(text, '.', s)
	if asComma && (!asPoint || convention.Has(CommaMark)) {
		n.parse(text, ',', s)
	}
	switch {
	case asComma && asPoint && bytes.IndexByte(text, '.') >= 0:
		return LonePoint, convention.Has(Marks)
	case asComma && asPoint:
		return LoneComma, convention.Has(Marks)
	case asComma && !isAddress(text):
		return n.traits(text, CommaMark, s), true
	case asPoint:
		return n.traits(text, PointMark, s), true
	}
	return Text, true
}

func specialDouble(text []byte) (_ float64, isSpecial bool) {
	switch string(text) {
	case "NaN", "nan":
		return math.NaN(), true
	case "inf", "Inf", "+Inf", "Infinity":
		return math.Inf(1), true
	case "-inf", "-Inf", "-Infinity":
		return math.Inf(-1), true
	}
	return 0, false
}

// isAddress tells 192.168.100.200 from a number with thousands points.
func isAddress(text []byte) bool {
	groups := bytes.Split(text, []byte("."))
	for _, group := range groups {
		if _, err := strconv.ParseUint(string(group), 10, 8); err != nil {
			return false
		}
	}
	return len(groups) == 4
}

const exactInDouble = 1 << 53

func (n *number) traits(text []byte, mark Traits, s Spelling) (traits Traits) {
	if n.punctuated {
		traits = mark
	}
	if mark == PointMark && bytes.IndexByte(text, ',') >= 0 {
		traits |= GroupingComma
	}
	if n.fraction {
		// Codes such as 12E3 and 37833E100 only look like exponents.
		lookalike := !n.punctuated && len(n.digits) > 1 && !bytes.ContainsAny(text[1:], "+-")
		if _, inRange := n.float(); !inRange || (n.leadingZero || lookalike) && !s.Declared {
			return Text
		}
		if n.isChangedAmount(text) {
			traits |= Big
		}
		return traits | Fraction
	}
	const phoneDigits = 7
	word, ok := n.scaled(0).word()
	if !ok || n.leadingZero || text[0] == '+' && len(n.digits) >= phoneDigits {
		return traits | Code
	}
	if word > exactInDouble || word < -exactInDouble {
		traits |= Big
	}
	if n.respelled || word == 0 && n.negative {
		traits |= Respelled
	}
	return traits | Integer
}

// Numbers of up to amountDecimals decimals may be money. Doubles hold any with up to sureDigits digits.
const (
	amountDecimals = 4
	sureDigits     = 15
)

// isChangedAmount reports whether the nearest double, printed with as many decimals, has other digits.
func (n *number) isChangedAmount(text []byte) bool {
	decimals := -n.exponent
	if len(n.digits) <= sureDigits || decimals > amountDecimals || bytes.ContainsAny(text, "eE") {
		return false
	}
	f, _ := n.float()
	printed := bytes.Replace(strconv.AppendFloat(nil, math.Abs(f), 'f', decimals, 64), []byte("."), nil, 1)
	return !bytes.Equal(bytes.TrimLeft(printed, "0"), bytes.TrimLeft(n.digits, "0"))
}

// parse reads text with the given decimal mark. The other mark may group thousands.
func (n *number) parse(text []byte, mark byte, s Spelling) bool {
	*n = number{digits: n.digits[:0]}
	switch first, size := utf8.DecodeRune(text); first {
	case '-', '+', '−':
		n.negative, n.respelled, text = first != '+', first != '-', text[size:]
	}
	text, run := n.takeDigits(text)
	n.leadingZero = run > 1 && n.digits[0] == '0'

	if group, size := utf8.DecodeRune(text); groupsThousands(group, mark, s) {
		if run == 0 || run > 3 || n.digits[0] == '0' {
			return false
		}
		n.respelled, n.punctuated = true, group == '.' || group == ','
		for separator := text[:size]; bytes.HasPrefix(text, separator); {
			if text, run = n.takeDigits(text[size:]); run != 3 {
				return false
			}
		}
	}
	if len(text) > 0 && text[0] == mark {
		text, run = n.takeDigits(text[1:])
		n.fraction, n.punctuated, n.exponent = true, true, -run
		if mark == ',' && (run == 0 || run == len(n.digits)) {
			return false
		}
	}
	if len(text) > 1 && text[0]|0x20 == 'e' {
		exponent, err := strconv.ParseInt(string(text[1:]), 10, 16)
		n.fraction, n.exponent = true, n.exponent+int(exponent)
		return err == nil && len(n.digits) > 0
	}
	return len(text) == 0 && len(n.digits) > 0
}

func groupsThousands(r rune, mark byte, s Spelling) bool {
	switch r {
	case '.', ',':
		return r != rune(mark)
	case '\u00a0', '\u202f', '\'', '’':
		return true
	}
	return r == ' ' && s.SpacedThousands
}

func isDigit(c byte) bool { return c-'0' < 10 }

func (n *number) takeDigits(text []byte) (rest []byte, count int) {
	for count < len(text) && isDigit(text[count]) {
		count++
	}
	n.digits = append(n.digits, text[:count]...)
	return text[count:], count
}

// float returns the nearest double, or false if the number is beyond the range of doubles.
func (n *number) float() (float64, bool) {
	if n.special != 0 {
		return n.special, true
	}
	if decimals := -n.exponent; len(n.digits) <= sureDigits && 0 <= decimals && decimals < len(doublePowers) {
		var mantissa int64
		for _, c := range n.digits {
			mantissa = 10*mantissa + int64(c-'0')
		}
		f := float64(mantissa) / doublePowers[decimals] // both are exact, so the one rounding is the correct one
		if n.negative {
			f = -f
		}
		return f, true
	}
	var buffer [64]byte
	text := strconv.AppendInt(append(append(buffer[:0], n.digits...), 'e'), int64(n.exponent), 10)
	f, err := strconv.ParseFloat(string(text), 64)
	underflow := f == 0 && len(bytes.Trim(n.digits, "0")) > 0
	if n.negative {
		f = -f
	}
	return f, err == nil && !underflow
}

// integer is a whole number of up to 38 digits.
type integer struct {
	negative bool
	hi, lo   uint64
	digits   int // more than any precision if the number is not whole or too long
}

// scaled returns the number times ten to the scale.
func (n *number) scaled(scale int) integer {
	digits, zeros := bytes.TrimLeft(n.digits, "0"), n.exponent+scale
	if len(digits) == 0 && n.special == 0 {
		return integer{}
	}
	for zeros < 0 && bytes.HasSuffix(digits, []byte("0")) {
		digits, zeros = digits[:len(digits)-1], zeros+1
	}
	i := integer{negative: n.negative, digits: len(digits) + zeros}
	if zeros < 0 || n.special != 0 || i.digits > maxPrecision {
		return integer{digits: math.MaxInt}
	}
	for at := range i.digits {
		var digit, carry uint64
		if at < len(digits) {
			digit = uint64(digits[at] - '0')
		}
		hi, lo := bits.Mul64(i.lo, 10)
		i.lo, carry = bits.Add64(lo, digit, 0)
		i.hi = i.hi*10 + hi + carry
	}
	return i
}

func (i integer) word() (int64, bool) {
	fits := i.digits <= maxPrecision && i.hi == 0
	if i.negative {
		return -int64(i.lo), fits && i.lo <= 1<<63
	}
	return int64(i.lo), fits && i.lo < 1<<63
}

func (i integer) bytes() (wide [WideBytes]byte) {
	if i.negative {
		var borrow uint64
		i.lo, borrow = bits.Sub64(0, i.lo, 0)
		i.hi = -i.hi - borrow
	}
	binary.BigEndian.PutUint64(wide[:], i.hi)
	binary.BigEndian.PutUint64(wide[8:], i.lo)
	return wide
}
