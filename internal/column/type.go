// Package column owns column types, vectors of typed values, and the reading of values from text.
//
// It does no I/O and imports only scan.
package column

import (
	"fmt"
	"slices"
	"strings"
)

// Kind is a family of types.
type Kind uint8

// The kinds. Int32 is only used for _date_key.
const (
	String Kind = iota
	Bool
	Int64
	Double
	Date
	Timestamp   // microseconds, as the wall clock showed them
	TimestampTZ // microseconds, in UTC
	Decimal
	Int32
)

var kindNames = []string{"string", "boolean", "int64", "double", "date", "timestamp", "timestamptz", "decimal", "int32"}

// Type is the type of a column.
type Type struct {
	Kind             Kind
	Precision, Scale uint8 // of a Decimal
}

const (
	maxPrecision     = 38
	maxWordPrecision = 18
	// WideBytes is the size of a decimal that does not fit a word.
	WideBytes = 16
)

// ParseType reads the name of a type that users can declare, such as "int64" or "decimal(18,2)".
func ParseType(name string) (Type, error) {
	bare := strings.ToLower(strings.ReplaceAll(name, " ", ""))
	if kind := slices.Index(kindNames, bare); kind >= 0 && Kind(kind) != Decimal && Kind(kind) != Int32 {
		return Type{Kind: Kind(kind)}, nil
	}
	t := Type{Kind: Decimal}
	if _, err := fmt.Sscanf(bare, "decimal(%d,%d)", &t.Precision, &t.Scale); err != nil || t.String() != bare {
		return Type{}, fmt.Errorf("%q is not a type: use string, boolean, int64, double, date, timestamp, timestamptz or decimal(p,s)", name)
	}
	if t.Precision < 1 || t.Precision > maxPrecision || t.Scale > t.Precision {
		return Type{}, fmt.Errorf("%q needs a precision from 1 to %d, and a scale no larger", name, maxPrecision)
	}
	return t, nil
}

func (t Type) String() string {
	if t.Kind == Decimal {
		return fmt.Sprintf("decimal(%d,%d)", t.Precision, t.Scale)
	}
	return kindNames[t.Kind]
}

// MarshalText writes the type's name.
func (t Type) MarshalText() ([]byte, error) { return []byte(t.String()), nil }

// UnmarshalText reads the type's name.
func (t *Type) UnmarshalText(text []byte) (err error) {
	if string(text) == kindNames[Int32] { // only dayfold's own date key has it
		*t = Type{Kind: Int32}
		return nil
	}
	*t, err = ParseType(string(text))
	return err
}

// InBytes reports whether values of the type live in [Vector.Bytes] rather than [Vector.Words].
func (t Type) InBytes() bool { return t.Kind == String || t.Precision > maxWordPrecision }

// IsTimestamp reports whether t is either kind of timestamp.
func (t Type) IsTimestamp() bool { return t.Kind == Timestamp || t.Kind == TimestampTZ }

// WidensTo reports whether a column of the type becomes one of the other when its values call for that.
func (t Type) WidensTo(other Type) bool {
	return t.Kind == Int64 && other.Kind == Double || t.Kind == Date && other.IsTimestamp()
}

// Field is a column as Parquet knows it.
type Field struct {
	Name string `json:"name"`
	Type Type   `json:"type"`
}

// NamesOf returns those of some fields.
func NamesOf(fields []Field) []string {
	names := make([]string, len(fields))
	for i := range fields {
		names[i] = fields[i].Name
	}
	return names
}

// Key returns the form of a column name in which letter case and outer spaces do not matter.
func Key(name string) string { return strings.ToLower(strings.TrimSpace(name)) }

// The columns that dayfold adds to every row.
const (
	FileDate = "_file_date"
	FileName = "_file_name"
	DateKey  = "_date_key"
)

// Added reports whether key names one of the columns that dayfold adds.
func Added(key string) bool { return key == FileDate || key == FileName || key == DateKey }

// Column is a source column with the evidence for its type.
type Column struct {
	Field
	// Seen is the union of the traits of the column's values.
	Seen Traits `json:"seen,omitempty"`
	// SelfEvident has the ambiguous traits in Seen that every file so far has decided by its own other values.
	// No later file can contradict how those were read.
	SelfEvident Traits `json:"selfEvident,omitempty"`
	// Provisional marks text that will be converted once its values allow one reading.
	Provisional bool `json:"provisional,omitempty"`
	// Pinned marks a type that the user or a database chose. No value widens it, even once the declaration is removed.
	Pinned bool `json:"pinned,omitempty"`
}
