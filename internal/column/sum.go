package column

import (
	"math"
	"math/big"
	"math/bits"
	"strconv"
	"strings"
)

// Sum adds up numbers without overflow, and so that their order makes no difference worth printing. The zero value is zero.
type Sum struct {
	whole    big.Int // integers, and unscaled decimals
	floating big.Float
}

// Add takes in the values of a numeric vector, and ignores any other. NaN and the infinities are left out.
func (s *Sum) Add(v *Vector) {
	switch {
	case v.Type.Kind == Double:
		s.addDoubles(v.Words)
	case v.Type.Kind == Decimal && v.Type.InBytes():
		for i := range v.Bytes {
			s.whole.Add(&s.whole, v.unscaled(i))
		}
	case v.Type.Kind == Decimal || v.Type.Kind == Int64:
		var low, carry uint64
		var high int64
		for _, word := range v.Words {
			low, carry = bits.Add64(low, uint64(word), 0)
			high += word>>63 + int64(carry)
		}
		s.whole.Add(&s.whole, new(big.Int).Lsh(big.NewInt(high), 64))
		s.whole.Add(&s.whole, new(big.Int).SetUint64(low))
	}
}

// addDoubles carries the rounding error of each addition along, as Neumaier does.
func (s *Sum) addDoubles(words []int64) {
	const precision, largest = 256, 1e290
	add := func(f float64) { s.floating.SetPrec(precision).Add(&s.floating, big.NewFloat(f)) }
	var sum, lost float64
	for _, word := range words {
		f := math.Float64frombits(uint64(word))
		switch next := sum + f; {
		case math.IsNaN(f) || math.IsInf(f, 0):
		case math.Abs(f) > largest:
			add(f)
		case math.Abs(sum) >= math.Abs(f):
			lost += sum - next + f
			sum = next
		default:
			lost += f - next + sum
			sum = next
		}
	}
	add(sum)
	add(lost)
}

// Text spells the sum of values of a type, or returns "" if that is not numeric. Doubles get the 15 digits that they are sure to have.
func (s *Sum) Text(t Type) string {
	switch t.Kind {
	case Int64, Decimal:
		return string(appendScaled(nil, new(big.Int).Set(&s.whole), int(t.Scale)))
	case Double:
		text := s.floating.Text('g', 15)
		if f, err := strconv.ParseFloat(text, 64); err == nil && strings.Contains(text, "e") && math.Abs(f) < 1e21 {
			return strconv.FormatFloat(f, 'f', -1, 64)
		}
		return text
	default:
		return ""
	}
}
