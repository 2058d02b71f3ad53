package column

import "slices"

// Parse fills dst with the values of the string vector text. It returns their traits, and the indexes into
// text.Bytes of the misfits: values that the reading cannot hold or decide. Misfits and markers become nulls.
func (r *Reading) Parse(dst, text *Vector) (seen Traits, misfits []int) {
	dst.Reset(r.Type)
	dst.Valid = append(dst.Valid, text.Valid...)
	cells := text.Bytes
	if !r.Type.InBytes() {
		dst.Words = resize(dst.Words, len(cells))
	}
	quick := r.quickParser()
	var (
		v     value
		nulls []int
	)
	for at := 0; at < len(cells); at++ {
		if quick != nil {
			n, traits := quick(dst.Words[at-len(nulls):], cells[at:], r)
			if at, seen = at+n, seen|traits; at == len(cells) {
				break
			}
		}
		v.read(cells[at], r)
		seen |= v.traits
		if v.traits != Marker && r.store(dst, at-len(nulls), &v, cells[at]) {
			continue
		}
		if nulls = append(nulls, at); v.traits != Marker {
			misfits = append(misfits, at)
		}
	}
	if !r.Type.InBytes() {
		dst.Words = dst.Words[:len(cells)-len(nulls)]
	}
	for _, row := range text.Rows(nulls) {
		dst.Valid[row] = 0
	}
	return seen, misfits
}

func (r *Reading) store(dst *Vector, at int, v *value, cell []byte) (ok bool) {
	if !r.Type.InBytes() {
		dst.Words[at], ok = v.word(cell, r)
		return ok
	}
	if !v.known || !v.traits.Has(Numeric) {
		return false
	}
	scaled := v.number.scaled(int(r.Type.Scale))
	if ok = scaled.digits <= int(r.Type.Precision); ok {
		wide := scaled.bytes()
		dst.Bytes = append(dst.Bytes, dst.Keep(wide[:]))
	}
	return ok
}

// A quickParser reads cells in the commonest spelling of a type, and stops at the first that is written any other way.
// Whatever it takes, it must read exactly as [value] does.
type quickParser func(dst []int64, cells [][]byte, r *Reading) (n int, seen Traits)

func (r *Reading) quickParser() quickParser {
	switch r.Type.Kind {
	case Bool:
		return quickBools
	case Int64:
		return quickIntegers
	case Double:
		return quickDoubles
	case Date:
		return quickDates
	case Timestamp, TimestampTZ:
		return quickTimestamps
	case Decimal:
		if !r.Type.InBytes() {
			return quickDecimals
		}
	case String, Int32:
	}
	return nil
}

// Survey returns the traits of the values of a string vector, and how many of them are text.
// It stops at the first value after which the column can only be text, unless all is set.
func (s Spelling) Survey(text *Vector, all bool) (seen Traits, texts int) {
	var v value
	r := Reading{Spelling: s}
	for _, cell := range text.Bytes {
		v.read(cell, &r)
		if v.traits == Text {
			texts++
		}
		if v.traits&^seen != 0 {
			if seen |= v.traits; !all && seen.Textual() {
				break
			}
		}
	}
	return seen, texts
}

// Find returns the index into text.Bytes of the first value that has one of the traits, or -1.
func (s Spelling) Find(text *Vector, traits Traits) int {
	return slices.IndexFunc(text.Bytes, func(cell []byte) bool { return s.Classify(cell).Has(traits) })
}
