package database

import (
	"context"
	"fmt"
	"slices"
	"sync"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Table says what is to be read.
type Table struct {
	Location   string
	Definition *config.Definition
	Zone       *time.Location
	// Cores limits the connections.
	Cores int
}

// Snapshot is a query's rows at one moment. [Snapshot.Rows] is safe for concurrent use, but not beside the other methods.
type Snapshot struct {
	table   Table
	session *session
	query   *query
	columns []Column
	// date and mark are places among the columns, or -1.
	date, mark int

	// counted has what Count has found, and fetched what Fetch has.
	counted Tallies
	fetched Tallies
	// kept has the days whose rows are in the spool.
	kept  partition.Ranges
	spool spool
}

// Open connects to a database, and learns the query's columns. The caller closes the snapshot.
func Open(ctx context.Context, table Table) (*Snapshot, error) {
	session, err := connect(ctx, table.Location, table.Zone)
	if err != nil {
		return nil, err
	}
	zoneCalendar := sync.OnceValue(func() calendar { return newCalendar(table.Zone) })
	s := &Snapshot{table: table, session: session, query: newQuery(session.dialect, table.Definition.Query, zoneCalendar)}
	s.query.grain = table.Definition.Refresh.Grain
	if err := s.describe(ctx); err != nil {
		s.Close()
		return nil, err
	}
	return s, nil
}

func (s *Snapshot) describe(ctx context.Context) (err error) {
	s.columns, err = s.session.describe(ctx, s.query.source())
	if err != nil {
		return err
	}
	if len(s.columns) == 0 || len(s.columns) > csvread.MaxColumns {
		return &config.Error{Key: "query", Err: fmt.Errorf("it has %d columns, and a table takes from 1 to %d", len(s.columns), csvread.MaxColumns)}
	}
	def := s.table.Definition
	s.mark, err = s.find("detect_changes", def.MarkColumn())
	if err != nil {
		return err
	}
	s.date, err = s.find("date_column", def.DateColumn)
	if err != nil || s.date < 0 {
		return err
	}
	date := &s.columns[s.date]
	if date.Clock == NoClock {
		const reason = "%q (%s) is no date, timestamp or integer YYYYMMDD: choose another column, or cast it in the query"
		return &config.Error{Key: "date_column", Err: fmt.Errorf(reason, date.Field.Name, date.Native)}
	}
	s.query.date = date
	return nil
}

// find returns the place of the column that a setting names, by the query's name for it or by the table's. It is -1 for no name.
func (s *Snapshot) find(setting, name string) (int, error) {
	if name == "" {
		return -1, nil
	}
	names := column.NamesOf(s.Fields())
	if at := slices.Index(names, name); at >= 0 {
		return at, nil
	}
	def := s.table.Definition
	if at := slices.IndexFunc(names, func(own string) bool { return def.SameColumn(own, name) }); at >= 0 {
		return at, nil
	}
	return -1, &config.Error{Key: setting, Err: fmt.Errorf("the query has no column %q; it has %.40q", name, names[:min(len(names), 30)])}
}

// Fields returns the query's columns.
func (s *Snapshot) Fields() []column.Field {
	fields := make([]column.Field, len(s.columns))
	for i := range s.columns {
		fields[i] = s.columns[i].Field
	}
	return fields
}

func typesOf(columns []Column) []column.Type {
	types := make([]column.Type, len(columns))
	for i := range columns {
		types[i] = columns[i].Field.Type
	}
	return types
}

// IsZoned reports whether a row's day depends on the zone.
func (s *Snapshot) IsZoned() bool { return s.date >= 0 && s.columns[s.date].Clock == Instant }

// Disconnect ends the transaction. Only what has been fetched can still be read.
func (s *Snapshot) Disconnect() {
	if s.session != nil {
		s.session.conn.Close()
		s.session = nil
	}
}

// Close also removes what has been fetched.
func (s *Snapshot) Close() {
	s.Disconnect()
	s.spool.clear()
}

var countType = column.Type{Kind: column.Int64}

// CountDayless counts the rows that belong to no day, given the tallies of the days that were asked about.
// With believed set it looks further than for nulls, and takes a date outside that for none.
func (s *Snapshot) CountDayless(ctx context.Context, tallies Tallies, believed *partition.Range) (rows int64, err error) {
	if len(tallies.Asked) == 0 {
		return 0, nil
	}
	if believed != nil && s.query.datesByText() { // a text that is no date can sort anywhere
		counter := s.newTallier(partition.NewRanges(*believed), everyDay)
		err = s.session.read(ctx, s.query.dates(), typesOf(s.columns[s.date:s.date+1]), func(row *record.Row) error {
			if counter.add(row.Cell(0), 1) == nil {
				rows++
			}
			return nil
		})
		return rows, err
	}
	err = s.session.read(ctx, s.query.dayless(tallies.Asked[len(tallies.Asked)-1], believed), []column.Type{countType}, func(row *record.Row) error {
		rows = tallies.Dayless + row.Cell(0).Word
		return nil
	})
	return rows, err
}

// Count tallies some days without fetching their rows, so the tallies have no hashes. Without a date column, all rows are day 0's.
func (s *Snapshot) Count(ctx context.Context, days partition.Ranges) (Tallies, error) {
	found := Tallies{Asked: days}
	for _, run := range s.runsOf(days) {
		counter := s.newTallier(days, run)
		if err := s.count(ctx, run, counter); err != nil {
			return Tallies{}, err
		}
		found.add(counter.tallies())
	}
	s.counted.add(found)
	return found, nil
}

func (s *Snapshot) count(ctx context.Context, run partition.Range, counter *tallier) error {
	if s.query.datesByText() {
		return s.countHere(ctx, run, counter)
	}
	types := []column.Type{{Kind: column.Date}, countType, {}}
	if s.date >= 0 && s.columns[s.date].Clock == Key {
		types[0] = s.columns[s.date].Field.Type
	}
	counter.dater.kind = types[0].Kind
	var mark *Column
	if s.mark >= 0 {
		mark = &s.columns[s.mark]
		types[2] = mark.Field.Type
	}
	return s.session.read(ctx, s.query.counts(run, mark), types, func(row *record.Row) error {
		if tally := counter.add(row.Cell(0), row.Cell(1).Word); tally != nil {
			tally.raise(row.Cell(2), types[2])
		}
		return nil
	})
}

// countHere reads the date and the mark of each row, for a database that cannot say which day a date is on.
func (s *Snapshot) countHere(ctx context.Context, run partition.Range, counter *tallier) error {
	columns := []Column{s.columns[s.date]}
	if s.mark >= 0 {
		columns = append(columns, s.columns[s.mark])
	}
	types := typesOf(columns)
	return s.session.read(ctx, s.query.over(run, s.query.selectList(columns), ""), types, func(row *record.Row) error {
		if tally := counter.add(row.Cell(0), 1); tally != nil && s.mark >= 0 {
			tally.raise(row.Cell(1), types[1])
		}
		return nil
	})
}
