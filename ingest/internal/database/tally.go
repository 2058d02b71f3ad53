package database

import (
	"bytes"
	"cmp"
	"maps"
	"math"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Tally sums up the rows of one day.
type Tally struct {
	Rows int64
	// Mark is the greatest value of the column that detect_changes watches.
	Mark record.Cell
	// Hashes adds up a hash of each row, so that their order does not matter, and Bytes their sizes. Only fetching gives them.
	Hashes uint64
	Bytes  int64

	// extents say where in the spool the rows are.
	extents []extent
}

// raise takes in a value of the watched column.
func (t *Tally) raise(cell record.Cell, typ column.Type) {
	if compareCells(cell, t.Mark, typ) > 0 {
		t.Mark = record.Cell{Form: cell.Form, Word: cell.Word, Bytes: append(t.Mark.Bytes[:0], cell.Bytes...)}
	}
}

// compareCells need not agree with the database. Where it does not, the day is fetched once more, and found to be the same.
func compareCells(a, b record.Cell, typ column.Type) int {
	switch {
	case a.Form != b.Form:
		return cmp.Compare(a.Form, b.Form)
	case a.Form != record.Word:
		return bytes.Compare(a.Bytes, b.Bytes)
	case typ.Kind == column.Double:
		return cmp.Compare(math.Float64frombits(uint64(a.Word)), math.Float64frombits(uint64(b.Word)))
	}
	return cmp.Compare(a.Word, b.Word)
}

// Tallies is what a database has for some days.
type Tallies struct {
	Asked partition.Ranges
	// Days has no entry for a day without rows.
	Days map[partition.Day]*Tally
	// Dayless counts the rows that came along, and that have no day.
	Dayless int64
}

// Of returns the tally of a day that has been asked about.
func (t *Tallies) Of(day partition.Day) *Tally { return cmp.Or(t.Days[day], &Tally{}) }

func (t *Tallies) add(other Tallies) {
	t.Asked = partition.NewRanges(slices.Concat(t.Asked, other.Asked)...)
	if t.Days == nil {
		t.Days = map[partition.Day]*Tally{}
	}
	maps.Copy(t.Days, other.Days)
	t.Dayless += other.Dayless
}

// tallier sorts the rows of one statement into days.
type tallier struct {
	wanted  partition.Ranges
	isDated bool
	dater   dater
	days    map[partition.Day]*Tally
	dayless int64

	// Rows mostly come a day at a time.
	lastDay   partition.Day
	lastTally *Tally
}

// newTallier takes only the wanted days of one run. So a row that a query gives on both sides of a border counts once.
func (s *Snapshot) newTallier(wanted partition.Ranges, run partition.Range) *tallier {
	t := &tallier{wanted: wanted.Within(run), isDated: s.date >= 0, days: map[partition.Day]*Tally{}}
	if t.isDated {
		t.dater = dater{kind: s.columns[s.date].Field.Type.Kind, calendar: s.query.calendar}
	}
	return t
}

// add counts rows that have a date. It returns their day's tally, or nil if they are not wanted.
func (t *tallier) add(date record.Cell, rows int64) *Tally {
	var day partition.Day
	if t.isDated {
		var hasDay bool
		day, hasDay = t.dater.dayOf(date)
		if !hasDay {
			t.dayless += rows
			return nil
		}
	}
	if t.lastTally == nil || day != t.lastDay {
		if rows == 0 || !t.wanted.Contains(day) {
			return nil
		}
		if t.days[day] == nil {
			t.days[day] = &Tally{}
		}
		t.lastDay = day
		t.lastTally = t.days[day]
	}
	t.lastTally.Rows += rows
	return t.lastTally
}

func (t *tallier) tallies() Tallies {
	return Tallies{Asked: t.wanted, Days: t.days, Dayless: t.dayless}
}
