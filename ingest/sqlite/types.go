package sqlite

import (
	"database/sql/driver"
	"fmt"
	"strings"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
)

// SQLite holds any value in any column, has no type for times, and declares none for an expression. So values have a say too.

// declaredColumn goes by words in the declared type, as SQLite does. Without any that it knows, the column is text.
func declaredColumn(native database.NativeColumn) database.Column {
	var t column.Type
	var precision, scale int64
	name := strings.ReplaceAll(native.Type, " ", "")
	_, size, _ := strings.Cut(name, "(")
	_, _ = fmt.Sscanf(size, "%d,%d", &precision, &scale) // either may be left out
	switch {
	case hasAny(name, "INT"):
		t.Kind = column.Int64
	case hasAny(name, "BOOL"):
		t.Kind = column.Bool
	case hasAny(name, "DEC", "NUMERIC") && precision > 0:
		t = database.DecimalType(precision, scale)
	case hasAny(name, "REAL", "FLOA", "DOUB", "DEC", "NUMERIC"):
		t.Kind = column.Double
	case hasAny(name, "DATETIME", "TIMESTAMP"):
		t.Kind = column.Timestamp
	case hasAny(name, "DATE"):
		t.Kind = column.Date
	}
	return database.NewColumn(native.Name, native.Type, t)
}

func hasAny(name string, words ...string) bool {
	for _, word := range words {
		if strings.Contains(name, word) {
			return true
		}
	}
	return false
}

// sample counts the kinds of value that a column's first rows have.
type sample struct {
	integers, floats, others int
	// Of the others, moments counts the dates and times, and the rest some of those.
	moments, withOffset, withTime, tooPrecise int

	parser record.Parser
}

func (s *sample) add(value driver.Value) {
	switch value := value.(type) {
	case nil:
	case int64:
		s.integers++
	case float64:
		s.floats++
	case string:
		s.others++
		s.addText([]byte(value))
	default:
		s.others++
	}
}

func (s *sample) addText(text []byte) {
	_, hasOffset, isMoment := s.parser.Moment(text)
	if !isMoment {
		return
	}
	s.moments++
	kind := column.Timestamp
	if hasOffset {
		s.withOffset++
		kind = column.TimestampTZ
	}
	if len(text) > len("2006-01-02") {
		s.withTime++
	}
	if s.parser.Parse(text, column.Type{Kind: kind}).Form == record.Misfit {
		s.tooPrecise++
	}
}

// complete settles what the declared type leaves open.
func (s *sample) complete(declared database.Column) database.Column {
	t := declared.Field.Type
	isTemporal := declared.Clock == database.Wall
	isOpen := isTemporal || declared.Native == "" || declared.Native == "ANY"
	switch {
	case isOpen && s.others == 0 && s.floats > 0:
		t.Kind = column.Double
	case isOpen && s.others == 0 && s.integers > 0:
		t.Kind = column.Int64
	case isTemporal && (s.tooPrecise > 0 || s.others > 0 && s.moments == 0 || 0 < s.withOffset && s.withOffset < s.moments):
		t.Kind = column.String
	case isTemporal && s.withOffset > 0:
		t.Kind = column.TimestampTZ
	case isTemporal && s.withTime > 0:
		t.Kind = column.Timestamp
	}
	c := database.NewColumn(declared.Field.Name, declared.Native, t)
	switch {
	case t.Kind != column.String:
	case s.withOffset > 0:
		c.Clock = database.Instant
	case s.moments > 0 || s.integers+s.floats+s.others == 0: // with no values yet, it may turn out to have dates
		c.Clock = database.Wall
	}
	return c
}
