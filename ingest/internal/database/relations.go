package database

import (
	"context"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
)

// Relation is a table, a view or a query.
type Relation struct {
	// Name is empty for a query.
	Name    string
	Query   string
	Columns []Column
	// Err says why it has no columns.
	Err error
}

// Relations describes the tables and views that the user may read, or just one query if that is given.
func Relations(ctx context.Context, location, query string, zone *time.Location) ([]Relation, error) {
	s, err := connect(ctx, location, zone)
	if err != nil {
		return nil, err
	}
	defer func() { s.conn.Close() }()
	var relations []Relation
	if query != "" {
		relations = []Relation{{Query: query}}
	} else {
		err = s.read(ctx, Statement{Text: s.dialect.Tables}, make([]column.Type, 2), func(row *record.Row) error {
			relations = append(relations, Relation{Name: string(row.Cell(0).Bytes), Query: "SELECT * FROM " + string(row.Cell(1).Bytes)})
			return nil
		})
	}
	if err != nil {
		return nil, err
	}
	for i := range relations {
		r := &relations[i]
		r.Columns, r.Err = s.describe(ctx, newQuery(s.dialect, r.Query, nil).source())
		if r.Err == nil {
			continue
		}
		next, err := connect(ctx, location, zone) // one broken view need not hide the others
		if err != nil {
			return nil, err
		}
		s.conn.Close()
		s = next
	}
	return relations, nil
}
