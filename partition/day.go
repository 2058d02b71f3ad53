package partition

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"
)

// Day is a calendar date, counted in days since 1970-01-01.
type Day int32

const secondsPerDay = 24 * 60 * 60

// Date returns the given day. Out-of-range months and days carry over, as in [time.Date].
func Date(year, month, day int) Day {
	return Day(time.Date(year, time.Month(month), day, 0, 0, 0, 0, time.UTC).Unix() / secondsPerDay)
}

// ValidDate is like [Date], but reports false for a date that the calendar does not have.
func ValidDate(year, month, day int) (Day, bool) {
	if month < 1 || month > 12 || day < 1 {
		return 0, false
	}
	d := Date(year, month, day)
	return d, day <= 28 || d < Date(year, month+1, 1)
}

// DayOf returns the date that t shows in its own location.
func DayOf(t time.Time) Day {
	year, month, day := t.Date()
	return Date(year, int(month), day)
}

// ParseDay reads "2025-03-14" or "20250314".
func ParseDay(s string) (Day, error) {
	digits := s
	if len(s) == len(time.DateOnly) && s[4] == '-' && s[7] == '-' {
		digits = s[:4] + s[5:7] + s[8:]
	}
	if n, err := strconv.ParseUint(digits, 10, 32); err == nil && len(digits) == 8 {
		if d, ok := ValidDate(int(n/10000), int(n/100%100), int(n%100)); ok {
			return d, nil
		}
	}
	return 0, fmt.Errorf("%q is not a day: write 2025-03-14 or 20250314", s)
}

// Time returns midnight UTC at the start of d.
func (d Day) Time() time.Time { return time.Unix(int64(d)*secondsPerDay, 0).UTC() }

// Key returns d as the number YYYYMMDD.
func (d Day) Key() int32 {
	year, month, day := d.Time().Date()
	return int32(year*10000 + int(month)*100 + day)
}

func (d Day) String() string { return d.Time().Format(time.DateOnly) }

// MarshalText writes YYYY-MM-DD.
func (d Day) MarshalText() ([]byte, error) { return d.Time().AppendFormat(nil, time.DateOnly), nil }

// UnmarshalText reads what [ParseDay] reads.
func (d *Day) UnmarshalText(text []byte) (err error) {
	*d, err = ParseDay(string(text))
	return err
}

// Range is the days from Start up to, but not including, End.
type Range struct {
	Start Day `json:"start"`
	End   Day `json:"end"`
}

// Contains reports whether d lies in r.
func (r Range) Contains(d Day) bool { return r.Start <= d && d < r.End }

// SpellDays writes ascending days as a short list of ranges.
func SpellDays(days []Day) string {
	const mostRanges = 10
	days = slices.Compact(slices.Clone(days))
	var ranges []string
	for len(days) > 0 && len(ranges) < mostRanges {
		n := 1
		for n < len(days) && days[n] == days[n-1]+1 {
			n++
		}
		if n == 1 {
			ranges = append(ranges, days[0].String())
		} else {
			ranges = append(ranges, days[0].String()+" to "+days[n-1].String())
		}
		days = days[n:]
	}
	if len(days) > 0 {
		ranges = append(ranges, fmt.Sprintf("%d more", len(days)))
	}
	return strings.Join(ranges, ", ")
}
