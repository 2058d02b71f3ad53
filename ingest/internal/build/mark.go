package build

import (
	"bytes"
	"cmp"
	"math"

	"github.com/dayfold/dayfold/internal/column"
)

// mark is the greatest value of the column that detect_changes watches. It compares across a widening.
type mark struct {
	rank float64
	text string // empty if there is no value
}

func (m *mark) add(v *column.Vector) {
	if v.Count() == 0 {
		return
	}
	rank := func(i int) float64 {
		switch {
		case v.Type.InBytes():
			return 0
		case v.Type.Kind == column.Double:
			return math.Float64frombits(uint64(v.Words[i]))
		case v.Type.Kind == column.Date:
			return float64(v.Words[i] * column.DayMicros)
		}
		return float64(v.Words[i])
	}
	top := 0
	for i := range v.Count() {
		var order int
		if v.Type.InBytes() {
			order = bytes.Compare(v.Bytes[i], v.Bytes[top])
		} else {
			order = cmp.Or(cmp.Compare(rank(i), rank(top)), cmp.Compare(v.Words[i], v.Words[top]))
		}
		if order > 0 {
			top = i
		}
	}
	m.raise(mark{rank: rank(top), text: string(v.AppendText(nil, top))})
}

func (m *mark) raise(to mark) {
	if to.text != "" && (m.text == "" || cmp.Or(cmp.Compare(to.rank, m.rank), cmp.Compare(to.text, m.text)) > 0) {
		*m = to
	}
}
