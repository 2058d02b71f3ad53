package schema

import (
	"testing"

	"github.com/dayfold/dayfold/internal/column"
)

// A file that widened the guess can be left out in the end. Its neighbours are then read again, not narrowed.
func TestOnlyWideningFits(t *testing.T) {
	for _, c := range []struct {
		stored, settled column.Kind
		fits            bool
	}{
		{column.Date, column.Timestamp, true},
		{column.Timestamp, column.Date, false},
		{column.Int64, column.Double, true},
		{column.Double, column.Int64, false},
		{column.String, column.Int64, false},
	} {
		survey := &Survey{Names: []string{"a"}, Columns: []Observation{{Handling: Handling{Kinds: 1 << c.stored}}}}
		settled := NewView([]column.Column{{Field: column.Field{Name: "a", Type: column.Type{Kind: c.settled}}}})
		if got := new(Rules).Fits(survey, settled, false); got != c.fits {
			t.Errorf("%v as %v: fits is %v", c.stored, c.settled, got)
		}
	}
}
