package config

import (
	"errors"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/address"
)

// IsDatabase reports whether a source is asked with a query, and not listed.
func IsDatabase(source string) bool { return address.KindOf(source) == address.Database }

// databaseFile returns the path in an address of SQLite, unless only a variable can say where that leads.
func databaseFile(location string) (path string, isFile bool) {
	path, isFile = address.SQLitePath(location)
	return path, isFile && !address.HasVariable(path)
}

// CheckSource returns an [*Error] unless the table has a query just if its source is a database.
func (t *Table) CheckSource() error {
	switch hasQuery := strings.TrimSpace(t.Query) != ""; {
	case IsDatabase(t.Source) && !hasQuery:
		return &Error{Table: t.Name, Key: "source", Err: errors.New(`a database needs a query, such as query = "SELECT * FROM orders"`)}
	case !IsDatabase(t.Source) && hasQuery:
		return &Error{Table: t.Name, Key: "query", Err: errors.New("the source is no database: write postgres://, mysql://, sqlserver:// or sqlite:PATH")}
	}
	return nil
}

func (t *Table) checkQuery() (string, error) {
	switch {
	case t.Query == "" && t.DateColumn != "":
		return "date_column", errors.New("only a table with a query has one: a file's day is in its name")
	case t.Query == "":
		return "", nil
	case len(t.Pattern) > 0:
		return "pattern", errors.New("a table with a query has no files")
	case t.DateColumn == "" && t.Load != "latest":
		return "query", errors.New(`say which column gives a row its day, as in date_column = "created_at", or set load = "latest" to load all of a small table each time`)
	case t.DateColumn != "" && t.Load == "latest":
		return "date_column", errors.New(`load = "latest" takes all the rows of the query, so it has no use for one`)
	case t.DateColumn != "" && t.Refresh.Count == 0:
		return "date_column", errors.New(`say which days each run asks the database about, as in refresh = "10 days"`)
	}
	return "", nil
}

// SameColumn reports whether two names stand for one column of the table, by their letters or through from.
func (d *Definition) SameColumn(a, b string) bool { return d.keyOfTarget(a) == d.keyOfTarget(b) }

func (d *Definition) keyOfTarget(name string) string {
	isIt := func(other string) bool { return column.Key(other) == column.Key(name) }
	for _, c := range d.Columns {
		if slices.ContainsFunc(c.From, isIt) {
			return column.Key(c.Name)
		}
	}
	return column.Key(name)
}
