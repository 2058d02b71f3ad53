// Package database asks a database for the rows of some days. It decides nothing about which days those are.
//
// All that differs between databases is in a [Dialect], which a package under ingest registers. So this one links no driver.
// It imports config, record, csvread for its limits, partition and the leaves.
package database

import (
	"context"
	"errors"
	"fmt"
	"strings"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/address"
)

// Dialect is what is particular to one kind of database.
type Dialect struct {
	// Connect starts a transaction that sees one state of the database, and that is never committed.
	Connect func(ctx context.Context, place *address.DatabasePlace, zone *time.Location) (Conn, error)
	// IsFinal reports whether an error is an answer that another try would get again.
	IsFinal func(error) bool

	// Quote writes a name.
	Quote func(name string) string
	// Verbatim is a regular expression for the texts, quoted names and comments that standard SQL does not have.
	Verbatim string
	// Parameter writes the n-th parameter, counted from 1. Its value is an int64 for [Key], and otherwise a text in Layouts.
	Parameter func(n int, clock Clock) string
	// Layouts says how to write a time for [Wall] and for [Instant]. The time is in UTC.
	Layouts map[Clock]string
	// DateOf writes the date of a [Wall] column, and ShiftedDateOf that of an [Instant] column in UTC, once some seconds are added.
	// Both are nil if a column's values may each be written another way. Those are then compared as text, and dated here.
	DateOf        func(name string) string
	ShiftedDateOf func(name, seconds string) string
	// Selected, if set, writes a column of a select list.
	Selected func(name string) string
	// Tables selects the name of each table and view that the user may read, and how to write it after FROM.
	Tables string
}

var dialects = map[address.Engine]*Dialect{}

// Register adds a dialect. Only an init function may call it.
func Register(engine address.Engine, dialect *Dialect) { dialects[engine] = dialect }

// Conn is a connection within its transaction. One goroutine uses it at a time, and after an error only closes it.
type Conn interface {
	// Describe returns the columns of what a statement's text, put after FROM, has. It need not read any row.
	Describe(ctx context.Context, from Statement) ([]Column, error)
	// Read writes the rows of a statement, in the types that the writer has. It stops at the writer's first error.
	Read(ctx context.Context, statement Statement, rows *record.Writer) error
	Close()
}

// Sharer is a [Conn] whose state of the database another connection can see too.
type Sharer interface {
	// Share returns nil and no error if the server takes no more connections.
	Share(ctx context.Context) (Conn, error)
}

// Statement is SQL with the values of its parameters.
type Statement struct {
	Text      string
	Arguments []any
}

// Column is one of a query's.
type Column struct {
	Field column.Field
	// Native is what the database calls its type.
	Native string
	Clock  Clock
}

// Clock is how a column's values give a day.
type Clock uint8

// The clocks.
const (
	NoClock Clock = iota
	Wall          // a date, or a time as the wall clock showed it
	Instant       // a time whose day depends on the zone
	Key           // the number YYYYMMDD
)

// NewColumn returns one with the clock that its type suggests.
func NewColumn(name, native string, t column.Type) Column {
	c := Column{Field: column.Field{Name: name, Type: t}, Native: native}
	switch {
	case t.Kind == column.Date || t.Kind == column.Timestamp:
		c.Clock = Wall
	case t.Kind == column.TimestampTZ:
		c.Clock = Instant
	case t.Kind == column.Int64 || t.Kind == column.Decimal && t.Scale == 0 && !t.InBytes():
		c.Clock = Key
	}
	return c
}

// DecimalType returns the type that holds a database's decimal, which is text if there is none. The scale may be negative, or above the precision.
func DecimalType(precision, scale int64) column.Type {
	t, err := column.ParseType(fmt.Sprintf("decimal(%d,%d)", max(precision, scale, precision-scale), max(scale, 0)))
	if err != nil {
		return column.Type{Kind: column.String}
	}
	return t
}

// Quoter returns a [Dialect.Quote] for names between two marks.
func Quoter(opening, closing string) func(name string) string {
	return func(name string) string {
		return opening + strings.ReplaceAll(name, closing, closing+closing) + closing
	}
}

// ErrColumnsChanged says that a query no longer has the columns that it had when the run began.
var ErrColumnsChanged = errors.New("the query's columns changed during the run: run it again")
