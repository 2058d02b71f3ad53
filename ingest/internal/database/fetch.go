package database

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"

	"github.com/zeebo/xxh3"
	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// A server may scan a whole table for each statement, and has to sort for an ORDER BY. So each run of days is asked for once,
// in any order, and the rows wait in a temporary file until the builder takes them day by day.

// SpoolBytes is about how much that file holds, unless a single day needs more. Tests lower it.
var SpoolBytes int64 = 2 << 30

// Keeping says what becomes of the rows that are fetched.
type Keeping int

// The ways to keep rows.
const (
	// KeepAll is for a caller that has asked for about SpoolBytes at most.
	KeepAll Keeping = iota
	// KeepIfFew only tallies them once they are more.
	KeepIfFew
	// StopIfMany fails with [ErrTooMany] then. That ends the snapshot.
	StopIfMany
)

// ErrTooMany says that the rows would not fit the temporary file.
var ErrTooMany = errors.New("there are too many rows to fetch at once")

// Fetch reads the rows of some days.
func (s *Snapshot) Fetch(ctx context.Context, days partition.Ranges, keeping Keeping) (Tallies, error) {
	found := Tallies{Asked: days}
	for _, run := range s.runsOf(days) {
		tallies, err := s.fetchShared(ctx, days, run, keeping)
		if err != nil {
			return Tallies{}, err
		}
		found.add(tallies)
	}
	if err := s.checkRange(found); err != nil {
		return Tallies{}, err
	}
	s.fetched.add(found)
	if keeping == KeepIfFew && s.spool.isFull() {
		s.forgetRows()
	} else {
		s.kept = partition.NewRanges(slices.Concat(s.kept, days)...)
	}
	return found, nil
}

// Prepare makes sure that some days have been fetched, and with needsRows that their rows are there. Those of other days may go.
func (s *Snapshot) Prepare(ctx context.Context, days []partition.Day, needsRows bool) error {
	ready := s.fetched.Asked
	keeping := KeepIfFew
	if needsRows {
		ready = s.kept
		keeping = KeepAll
	}
	missing := slices.DeleteFunc(slices.Clone(days), ready.Contains)
	if len(missing) == 0 {
		return nil
	}
	if needsRows && s.spool.size.Load() > SpoolBytes/4 {
		s.forgetRows()
		missing = days
	}
	_, err := s.Fetch(ctx, partition.RangesOf(missing...), keeping)
	return err
}

func (s *Snapshot) forgetRows() {
	s.spool.clear()
	s.kept = nil
}

// HasRows reports whether the rows of all of some days are there.
func (s *Snapshot) HasRows(days partition.Ranges) bool {
	return slices.Equal(s.kept, partition.NewRanges(slices.Concat(s.kept, days)...))
}

// Rows returns the tally of a day that has been fetched, and its rows if they have been kept.
func (s *Snapshot) Rows(day partition.Day) (*Tally, *Rows) {
	tally := s.fetched.Of(day)
	return tally, &Rows{spool: &s.spool, extents: tally.extents}
}

// checkRange notices a query whose own bounds are on another column. What it gives for a day then depends on the days beside it.
func (s *Snapshot) checkRange(fetched Tallies) error {
	if len(s.query.bounds) == 0 {
		return nil
	}
	for _, days := range []map[partition.Day]*Tally{fetched.Days, s.counted.Days} {
		for day := range days {
			was := s.counted.Of(day)
			is := fetched.Of(day)
			differs := was.Rows != is.Rows || was.Mark.Form == record.Word && is.Mark.Form == record.Word && was.Mark.Word != is.Mark.Word
			if differs && fetched.Asked.Contains(day) && s.counted.Asked.Contains(day) {
				const reason = "what it gives for %s depends on the range: its bounds have to be on date_column, " +
					"and it cannot add up a longer period than the unit of refresh"
				return &config.Error{Key: "query", Err: fmt.Errorf(reason, day)}
			}
		}
	}
	return nil
}

// runsOf returns the ranges to write statements for. They reach across gaps that cost little, and are never many.
func (s *Snapshot) runsOf(days partition.Ranges) partition.Ranges {
	const mostRuns = 32
	var bridges, wide []partition.Range
	for i := 1; i < len(days); i++ {
		gap := partition.Range{Start: days[i-1].End, End: days[i].Start}
		if s.isCheap(gap) {
			bridges = append(bridges, gap)
		} else {
			wide = append(wide, gap)
		}
	}
	slices.SortStableFunc(wide, func(a, b partition.Range) int { return cmp.Compare(a.End-a.Start, b.End-b.Start) })
	bridges = append(bridges, wide[:max(len(wide)+1-mostRuns, 0)]...)
	return partition.NewRanges(slices.Concat(days, bridges)...)
}

// isCheap reports whether some days are known to have no rows, or may be a weekend.
func (s *Snapshot) isCheap(gap partition.Range) bool {
	const longWeekend = 3
	for day := gap.Start; day < gap.End; day++ {
		isKnown := s.counted.Asked.Contains(day) || s.fetched.Asked.Contains(day)
		if s.counted.Days[day] != nil || s.fetched.Days[day] != nil || !isKnown && gap.End-gap.Start > longWeekend {
			return false
		}
	}
	return true
}

// fetchShared gives half of a long run to a second connection, since one keeps only one of the server's cores busy.
func (s *Snapshot) fetchShared(ctx context.Context, days partition.Ranges, run partition.Range, keeping Keeping) (Tallies, error) {
	other, middle, err := s.divide(ctx, run)
	if err != nil {
		return Tallies{}, err
	}
	if other == nil {
		return s.fetchRun(ctx, s.session, days, run, keeping)
	}
	defer other.conn.Close()
	var early, late Tallies
	fetchers, ctx := errgroup.WithContext(ctx)
	fetchers.Go(func() (err error) {
		early, err = s.fetchRun(ctx, s.session, days, partition.Range{Start: run.Start, End: middle}, keeping)
		return err
	})
	fetchers.Go(func() (err error) {
		late, err = s.fetchRun(ctx, other, days, partition.Range{Start: middle, End: run.End}, keeping)
		return err
	})
	if err := fetchers.Wait(); err != nil {
		return Tallies{}, err
	}
	early.add(late)
	return early, nil
}

// divide returns a second session and the day from which it is to fetch, or nil if that is not worth it.
func (s *Snapshot) divide(ctx context.Context, run partition.Range) (other *session, middle partition.Day, err error) {
	const leastDays = 28
	sharer, canShare := s.session.conn.(Sharer)
	if !canShare || s.table.Cores < 2 || run.End-run.Start < leastDays || !s.query.isPlain() {
		return nil, 0, nil
	}
	var first, last partition.Day
	dateType := s.columns[s.date].Field.Type
	dates := dater{kind: dateType.Kind, calendar: s.query.calendar}
	err = s.session.read(ctx, s.query.extremes(run), []column.Type{dateType, dateType}, func(row *record.Row) error {
		first, _ = dates.dayOf(row.Cell(0))
		last, _ = dates.dayOf(row.Cell(1))
		return nil
	})
	middle = first + (last-first+1)/2
	if err != nil || last-first < leastDays || middle <= run.Start || middle >= run.End {
		return nil, 0, err
	}
	other, err = s.session.share(ctx, sharer)
	return other, middle, err
}

func (s *Snapshot) fetchRun(ctx context.Context, from *session, days partition.Ranges, run partition.Range, keeping Keeping) (Tallies, error) {
	counter := s.newTallier(days, run)
	sorter := sorter{spool: &s.spool}
	types := typesOf(s.columns)
	err := from.read(ctx, s.query.rows(run, s.columns), types, func(row *record.Row) error {
		tally := counter.add(row.Cell(max(s.date, 0)), 1)
		switch {
		case tally == nil:
			return nil
		case len(row.Bytes) > csvread.MaxRowBytes:
			return fmt.Errorf("a row of the query is longer than the limit of %d MiB: leave its largest column out", csvread.MaxRowBytes>>20)
		case s.mark >= 0:
			tally.raise(row.Cell(s.mark), types[s.mark])
		}
		tally.Hashes += xxh3.Hash(row.Bytes)
		tally.Bytes += int64(len(row.Bytes))
		switch {
		case keeping == KeepAll || !s.spool.isFull():
			return sorter.add(counter.lastDay, tally, row.Bytes)
		case keeping == StopIfMany:
			return ErrTooMany
		}
		return nil
	})
	if err == nil {
		err = sorter.flush()
	}
	return counter.tallies(), err
}
