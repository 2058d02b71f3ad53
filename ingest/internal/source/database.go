package source

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/google/uuid"
	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Database is the rows of one table's query. Each day of them is a delivery. It answers from one snapshot, until it is closed.
type Database struct {
	table    database.Table
	now      func() time.Time
	snapshot *database.Snapshot
	census   *Census
}

// NewDatabase returns one that has not connected yet. The caller closes it.
func NewDatabase(location string, def *config.Definition, zone string, cores int, now func() time.Time) (*Database, error) {
	place, err := time.LoadLocation(zone)
	if err != nil {
		return nil, err
	}
	return &Database{table: database.Table{Location: location, Definition: def, Zone: place, Cores: cores}, now: now}, nil
}

// Close ends the transaction, and removes what has been fetched.
func (d *Database) Close() {
	if d.snapshot != nil {
		d.snapshot.Close()
		d.snapshot = nil
	}
}

// Census returns what the last listing found, or nil.
func (d *Database) Census() *Census { return d.census }

// Resume goes on from what another process has found. The rows are then those of a later snapshot.
func (d *Database) Resume(census *Census) { d.census = census }

// List implements [Source].
func (d *Database) List(ctx context.Context, query Query) (*Offer, error) {
	if d.census == nil || query.Fresh {
		d.Close()
		d.census = nil
		census, err := d.takeCensus(ctx, query)
		if err != nil {
			return nil, err
		}
		d.census = census
	}
	return d.census.offer(d.isUndated()), nil
}

func (d *Database) isUndated() bool { return d.table.Definition.DateColumn == "" }

func (d *Database) connect(ctx context.Context) (err error) {
	d.snapshot, err = database.Open(ctx, d.table)
	if err == nil && d.census != nil && !slices.Equal(d.census.Columns, d.snapshot.Fields()) {
		d.Close()
		return database.ErrColumnsChanged
	}
	return err
}

func (d *Database) takeCensus(ctx context.Context, query Query) (*Census, error) {
	asked := query.Asked
	if d.isUndated() {
		asked = partition.RangesOf(undatedDay)
	}
	if err := d.connect(ctx); err != nil {
		return nil, err
	}
	tallies, isFetched, err := d.tally(ctx, asked, query)
	if err != nil {
		return nil, err
	}
	census := &Census{Columns: d.snapshot.Fields(), IsZoned: d.snapshot.IsZoned(), TakenAt: d.now()}
	days, err := d.inquire(ctx, census, tallies, query)
	if err != nil {
		return nil, err
	}
	stamps := d.newStamper(census.Columns)
	for _, day := range days {
		census.Days = append(census.Days, stamps.describe(day, tallies.Of(day), isFetched))
	}
	if d.snapshot.HasRows(asked) { // a transaction that stays open can be in the way of others
		d.snapshot.Disconnect()
	}
	return census, nil
}

// tally fetches the days if that is the only way to see a change, or if they are all new and will be needed anyway. Otherwise it counts them.
func (d *Database) tally(ctx context.Context, days partition.Ranges, query Query) (_ database.Tallies, isFetched bool, _ error) {
	switch isNew := !query.Stored.Exists(); {
	case isNew && query.WillBuild:
		tallies, err := d.snapshot.Fetch(ctx, days, database.StopIfMany)
		if !errors.Is(err, database.ErrTooMany) {
			return tallies, true, err
		}
		d.Close()
		if err := d.connect(ctx); err != nil {
			return database.Tallies{}, false, err
		}
	case !isNew && d.table.Definition.MarkColumn() == "":
		tallies, err := d.snapshot.Fetch(ctx, days, database.KeepIfFew)
		return tallies, true, err
	}
	tallies, err := d.snapshot.Count(ctx, days)
	return tallies, false, err
}

// inquire fills in what the planner needs besides the deliveries, and returns the days that have one, in order.
func (d *Database) inquire(ctx context.Context, census *Census, tallies database.Tallies, query Query) ([]partition.Day, error) {
	counts := partition.Counts{Asked: tallies.Asked, Rows: rowsOf(tallies)}
	if d.isUndated() {
		return counts.Offered(&partition.State{}, nil), nil
	}
	dayless, err := d.snapshot.CountDayless(ctx, tallies, query.Believed)
	if err != nil {
		return nil, err
	}
	census.Dayless = dayless

	stored := &query.Stored.State
	witnesses, err := d.snapshot.Count(ctx, counts.Witnesses(stored))
	if err != nil {
		return nil, err
	}
	for day, rows := range rowsOf(witnesses) {
		counts.Rows[day] = rows
	}
	census.Inquiry = &partition.Inquiry{Asked: counts.Asked, Purged: counts.Purged(stored)}
	return counts.Offered(stored, census.Inquiry.Purged), nil
}

func rowsOf(tallies database.Tallies) map[partition.Day]int64 {
	rows := make(map[partition.Day]int64, len(tallies.Days))
	for day, tally := range tallies.Days {
		rows[day] = tally.Rows
	}
	return rows
}

// undatedDay is the day that a query without a date column is tallied under.
const undatedDay partition.Day = 0

func (d *Database) dayOf(delivery *partition.Delivery) partition.Day {
	if d.isUndated() {
		return undatedDay
	}
	return delivery.Day
}

// Fetch implements [Fetcher].
func (d *Database) Fetch(ctx context.Context, deliveries []partition.Delivery, needsRows bool) error {
	if len(deliveries) == 0 {
		return nil
	}
	if d.snapshot == nil {
		if err := d.connect(ctx); err != nil {
			return err
		}
	}
	days := make([]partition.Day, len(deliveries))
	for i := range deliveries {
		days[i] = d.dayOf(&deliveries[i])
	}
	return d.snapshot.Prepare(ctx, days, needsRows)
}

// FetchBytes implements [Fetcher].
func (d *Database) FetchBytes() int64 { return database.SpoolBytes }

// Open implements [Source].
func (d *Database) Open(_ context.Context, delivery *partition.Delivery, _ *config.Definition) (Opened, error) {
	tally, rows := d.snapshot.Rows(d.dayOf(delivery))
	stamps := d.newStamper(d.census.Columns)
	return Opened{Typed: &Typed{
		Columns:     d.census.Columns,
		Rows:        rows,
		Content:     partition.Content{Hash: stamps.hash(tally), Bytes: stamps.size(tally, true), Records: tally.Rows},
		Fingerprint: stamps.fingerprint(tally),
	}}, nil
}

// OpenAhead implements [Source].
func (d *Database) OpenAhead() int { return 0 }

// stamper makes of a tally what the planner knows a delivery by. What it gives is stored.
type stamper struct {
	def *config.Definition
	// columns and meaning are digests: of the columns, and of all else that decides what a day's rows are.
	columns, meaning uint64
	// rowBytes is a guess.
	rowBytes int64
}

func (d *Database) newStamper(columns []column.Field) stamper {
	const wordBytes, textBytes = 6, 32
	def := d.table.Definition
	s := stamper{def: def}
	for _, c := range columns {
		s.columns = xxh3.HashStringSeed(column.Key(c.Name)+"\x00"+c.Type.String(), s.columns)
		if c.Type.InBytes() {
			s.rowBytes += textBytes
		} else {
			s.rowBytes += wordBytes
		}
	}
	s.meaning = xxh3.HashStringSeed(fmt.Sprintf("%q %q %q %q", def.Query, def.DateColumn, def.MarkColumn(), d.table.Zone), s.columns)
	return s
}

func (s stamper) hash(tally *database.Tally) string {
	return fmt.Sprintf("%016x", xxh3.HashStringSeed(fmt.Sprint(tally.Rows, tally.Hashes), s.columns))
}

// size is never zero, which would stand for a file that is still to be written.
func (s stamper) size(tally *database.Tally, isFetched bool) int64 {
	if isFetched {
		return max(tally.Bytes, 1)
	}
	return max(tally.Rows*s.rowBytes, 1)
}

// fingerprint is what detect_changes goes by. Without a mark, the rows must have been fetched.
func (s stamper) fingerprint(tally *database.Tally) string {
	if s.def.MarkColumn() == "" {
		return s.hash(tally)
	}
	mark := fmt.Sprintf("%d %d %x", tally.Mark.Form, tally.Mark.Word, tally.Mark.Bytes)
	return fmt.Sprintf("%d:%016x", tally.Rows, xxh3.HashStringSeed(mark, s.meaning))
}

func (s stamper) describe(day partition.Day, tally *database.Tally, isFetched bool) CensusDay {
	described := CensusDay{Day: day, Size: s.size(tally, isFetched), Fingerprint: s.fingerprint(tally)}
	if !isFetched && s.def.MarkColumn() == "" {
		described.Fingerprint = uuid.NewString() // nothing says that another snapshot has the same rows
	}
	return described
}
