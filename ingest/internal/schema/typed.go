package schema

import (
	"fmt"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/column"
)

// A database says what type each column has, so there is no evidence to weigh.

// UseTypes pins the columns that a source has given types, unless the definition declares them.
// A stored column widens where it can. Where it cannot, the error is a [*config.Error].
func (r *Rules) UseTypes(given []column.Field, stored []column.Column) error {
	if len(given) == 0 {
		return nil
	}
	header, err := r.Header(column.NamesOf(given))
	if err != nil {
		return &config.Error{Key: "column.from", Err: err}
	}
	base := NewView(r.Base(stored))
	types := make(map[string]column.Type, len(given))
	for i, key := range header.Keys {
		types[key] = given[i].Type
		at := base.Index(key)
		if at < 0 || r.declared[key].typ != nil {
			continue
		}
		was := &base.Columns[at]
		if was.Provisional && was.Seen == 0 {
			continue
		}
		common, exists := commonType(was.Type, given[i].Type)
		if !exists {
			const reason = "the column %q is stored as %s, and the query now gives %s: cast it in the query, or set its type under [[table.column]]"
			return &config.Error{Key: "query", Err: fmt.Errorf(reason, was.Name, was.Type, given[i].Type)}
		}
		types[key] = common
	}
	r.given = types
	return nil
}

// commonType returns the type that a stored column takes when its source gives another.
// It is never text unless that was the stored one: readers count on the type.
func commonType(stored, given column.Type) (common column.Type, exists bool) {
	switch {
	case stored == given || stored.Kind == column.String:
		return stored, true
	case stored.Kind == column.Timestamp && given.Kind == column.Date:
		return stored, true
	case stored.WidensTo(given) && given.Kind != column.TimestampTZ:
		return given, true
	case wholeDigits(stored) < 0 || wholeDigits(given) < 0:
		return column.Type{}, false
	}
	scale := int(max(stored.Scale, given.Scale))
	common, err := column.ParseType(fmt.Sprintf("decimal(%d,%d)", max(wholeDigits(stored), wholeDigits(given))+scale, scale))
	return common, err == nil
}

// wholeDigits returns how many digits an exact number can have before its point, or -1 for any other type.
func wholeDigits(t column.Type) int {
	switch t.Kind {
	case column.Int64:
		return len("9223372036854775807")
	case column.Decimal:
		return int(t.Precision - t.Scale)
	default:
		return -1
	}
}
