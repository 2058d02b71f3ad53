package database

import (
	"fmt"
	"math"
	"slices"
	"sort"
	"strings"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// A server's idea of a time zone may differ from ours, or it may have none. So the bounds of a query,
// the days that a server counts by, and the day of each row all come from one calendar.

const (
	secondsPerDay   = 24 * 60 * 60
	microsPerSecond = int64(time.Second / time.Microsecond)
)

// calendar is a zone's offsets from UTC, oldest first.
type calendar []era

// era lasts from a Unix time until the next one's.
type era struct {
	start  int64
	offset int64
}

func newCalendar(zone *time.Location) calendar {
	const lastYear = 2200
	var eras calendar
	at := partition.EarliestAsked.Time().In(zone)
	for !at.IsZero() && at.Year() <= lastYear {
		_, offset := at.Zone()
		eras = eras.with(era{start: at.Unix(), offset: int64(offset)})
		_, end := at.ZoneBounds()
		if !end.IsZero() && !end.After(at) { // on the last day of a leap year, a rule's bounds fall short
			end = at.Add(24 * time.Hour)
		}
		at = end
	}
	eras[0].start = math.MinInt64
	return eras
}

// with adds an era. Where the clocks go back across midnight, it starts only at the second midnight, so that no day comes twice.
func (c calendar) with(next era) calendar {
	if len(c) == 0 {
		return calendar{next}
	}
	last := c[len(c)-1]
	if last.offset == next.offset {
		return c
	}
	reached := floorDiv(next.start-1+last.offset, secondsPerDay)
	next.start = max(next.start, reached*secondsPerDay-next.offset)
	return append(c, next)
}

func floorDiv(n, by int64) int64 {
	if n < 0 {
		return (n+1)/by - 1
	}
	return n / by
}

// eraAt returns the index of the era that a Unix time lies in.
func (c calendar) eraAt(seconds int64) int {
	return sort.Search(len(c), func(i int) bool { return c[i].start > seconds }) - 1
}

func (c calendar) dayAt(seconds int64) int64 {
	return floorDiv(seconds+c[c.eraAt(seconds)].offset, secondsPerDay)
}

// startOf returns the first instant of a day. Not every day has a midnight.
func (c calendar) startOf(day partition.Day) time.Time {
	earliest := int64(day-1) * secondsPerDay
	after := sort.Search(2*secondsPerDay, func(i int) bool { return c.dayAt(earliest+int64(i)) >= int64(day) })
	return time.Unix(earliest+int64(after), 0).UTC()
}

// offsetSQL writes the offset that a column's instants have on some days, in seconds. It tries the newest era first.
func (c calendar) offsetSQL(name string, days partition.Range, layout string) string {
	first := c.eraAt(c.startOf(days.Start).Unix())
	last := c.eraAt(c.startOf(days.End).Unix())
	if first == last {
		return fmt.Sprint(c[first].offset)
	}
	var text strings.Builder
	for _, e := range slices.Backward(c[first+1 : last+1]) {
		fmt.Fprintf(&text, " WHEN %s >= '%s' THEN %d", name, time.Unix(e.start, 0).UTC().Format(layout), e.offset)
	}
	return fmt.Sprintf("CASE%s ELSE %d END", text.String(), c[first].offset)
}

// dater gives the cells of one column their day. One goroutine uses it at a time.
type dater struct {
	kind     column.Kind
	calendar func() calendar
	parser   record.Parser
}

// dayOf reports false for a null, and for a value that is no day of the calendar.
func (d *dater) dayOf(cell record.Cell) (_ partition.Day, hasDay bool) {
	var day int64
	switch {
	case cell.Form == record.Null:
		return 0, false
	case cell.Form != record.Word:
		micros, hasOffset, isMoment := d.parser.Moment(cell.Bytes)
		if !isMoment {
			return 0, false
		}
		day = d.dayOfMoment(micros, hasOffset)
	case d.kind == column.Date:
		day = cell.Word
	case d.kind == column.Timestamp || d.kind == column.TimestampTZ:
		day = d.dayOfMoment(cell.Word, d.kind == column.TimestampTZ)
	default:
		return dayOfKey(cell.Word)
	}
	return partition.Day(day), int64(partition.EarliestAsked) <= day && day < int64(partition.LatestAsked)
}

func (d *dater) dayOfMoment(micros int64, isInstant bool) int64 {
	if isInstant {
		return d.calendar().dayAt(floorDiv(micros, microsPerSecond))
	}
	return floorDiv(micros, column.DayMicros)
}

func dayOfKey(key int64) (_ partition.Day, isValid bool) {
	if key < 1000_00_00 || key > 9999_00_00 {
		return 0, false
	}
	return partition.ValidDate(int(key/10000), int(key/100%100), int(key%100))
}
