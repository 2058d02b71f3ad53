package column

import (
	"fmt"
	"math"
	"math/big"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Convert returns the values of src in the reading's type. It fails on one that the type cannot hold.
// [Reading.FirstAltered] finds those that it would hold as another value.
func (r Reading) Convert(src *Vector) (*Vector, error) {
	if src.Type == r.Type {
		return src, nil
	}
	dst := &Vector{Type: r.Type, Valid: src.Valid}
	if widen(dst, src) {
		return dst, nil
	}
	if days, ok := wholeDays(src, r.Type); ok {
		dst.Words = days
		return dst, nil
	}
	text := src
	if src.Type.Kind != String {
		// Every other change goes through the value's plain spelling.
		text = src.Spell()
		r.Spelling = plainSpelling
	}
	if r.Type.Kind == String {
		return text, nil
	}
	dst = new(Vector)
	if _, misfits := r.Parse(dst, text.Cells()); len(misfits) > 0 {
		return nil, fmt.Errorf("the stored value %q is not a %s", text.Bytes[misfits[0]], r.Type)
	}
	return dst, nil
}

// widen makes the conversions that happen by themselves without a detour through text.
func widen(dst, src *Vector) bool {
	if src.Type.IsTimestamp() && dst.Type.IsTimestamp() {
		dst.Words = src.Words
		return true
	}
	if !src.Type.WidensTo(dst.Type) {
		return false
	}
	dst.Words = make([]int64, len(src.Words))
	for i, word := range src.Words {
		if dst.Words[i] = word * DayMicros; dst.Type.Kind == Double {
			dst.Words[i] = int64(math.Float64bits(float64(word)))
		}
	}
	return true
}

// wholeDays returns the days of timestamps that are all at midnight, as those that were widened from dates are.
func wholeDays(src *Vector, to Type) (days []int64, ok bool) {
	if to.Kind != Date || !src.Type.IsTimestamp() || slices.ContainsFunc(src.Words, func(word int64) bool { return word%DayMicros != 0 }) {
		return nil, false
	}
	days = make([]int64, len(src.Words))
	for i, word := range src.Words {
		days[i] = word / DayMicros
	}
	return days, true
}

// Spell returns v as a vector of strings.
func (v *Vector) Spell() *Vector {
	text := &Vector{Valid: v.Valid, Bytes: make([][]byte, v.Count())}
	var scratch []byte
	for i := range text.Bytes {
		scratch = v.AppendText(scratch[:0], i)
		text.Bytes[i] = text.Keep(scratch)
	}
	return text
}

// AppendText appends the plain spelling of the i-th value that is not null.
func (v *Vector) AppendText(dst []byte, i int) []byte {
	switch v.Type.Kind {
	case String:
		return append(dst, v.Bytes[i]...)
	case Bool:
		return strconv.AppendBool(dst, v.Words[i] != 0)
	case Double:
		f, notation := math.Float64frombits(uint64(v.Words[i])), byte('f')
		if size := math.Abs(f); size >= 1e21 || 0 < size && size < 1e-7 {
			notation = 'e'
		}
		return strconv.AppendFloat(dst, f, notation, -1, 64)
	case Date:
		return time.UnixMicro(v.Words[i]*DayMicros).UTC().AppendFormat(dst, time.DateOnly)
	case Timestamp:
		return time.UnixMicro(v.Words[i]).UTC().AppendFormat(dst, "2006-01-02 15:04:05.999999")
	case TimestampTZ:
		return time.UnixMicro(v.Words[i]).UTC().AppendFormat(dst, "2006-01-02T15:04:05.999999Z")
	case Decimal:
		return appendScaled(dst, v.unscaled(i), int(v.Type.Scale))
	case Int64, Int32:
	}
	return strconv.AppendInt(dst, v.Words[i], 10)
}

// unscaled returns the i-th decimal that is not null, without its point.
func (v *Vector) unscaled(i int) *big.Int {
	if !v.Type.InBytes() {
		return big.NewInt(v.Words[i])
	}
	unscaled := new(big.Int).SetBytes(v.Bytes[i])
	if v.Bytes[i][0] >= 0x80 {
		unscaled.Sub(unscaled, new(big.Int).Lsh(big.NewInt(1), 8*WideBytes))
	}
	return unscaled
}

// appendScaled spells a decimal. It changes unscaled.
func appendScaled(dst []byte, unscaled *big.Int, scale int) []byte {
	if unscaled.Sign() < 0 {
		dst = append(dst, '-')
	}
	digits := unscaled.Abs(unscaled).String()
	digits = strings.Repeat("0", max(scale+1-len(digits), 0)) + digits
	dst = append(dst, digits[:len(digits)-scale]...)
	if scale > 0 {
		dst = append(dst, '.')
		dst = append(dst, digits[len(digits)-scale:]...)
	}
	return dst
}
