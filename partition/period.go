package partition

import (
	"fmt"
	"slices"
	"strconv"
	"strings"
)

// Grain is the length of a calendar period.
type Grain int

// The grains, from fine to coarse.
const (
	Days Grain = iota
	Months
	Quarters
	Years
)

var (
	grainNames  = []string{"day", "month", "quarter", "year"}
	grainMonths = []int{0, 1, 3, 12}
)

func (g Grain) String() string { return grainNames[g] }

// Partition is one calendar period.
type Partition struct {
	Grain Grain
	Start Day
}

// Holding returns the period of grain g that holds d.
func (g Grain) Holding(d Day) Partition {
	if g == Days {
		return Partition{g, d}
	}
	year, month, _ := d.Time().Date()
	return Partition{g, Date(year, int(month)-(int(month)-1)%grainMonths[g], 1)}
}

// after returns the day n periods after d.
func (g Grain) after(d Day, n int) Day {
	if g == Days {
		return d + Day(n)
	}
	return DayOf(d.Time().AddDate(0, n*grainMonths[g], 0))
}

func (p Partition) shift(n int) Partition { return Partition{p.Grain, p.Grain.after(p.Start, n)} }

// End returns the first day after p.
func (p Partition) End() Day { return p.shift(1).Start }

// Range returns p's RangeStart and RangeEnd.
func (p Partition) Range() Range { return Range{p.Start, p.End()} }

// String returns p's name: 2024, 2025-Q1, 2025-Q3-07 or 2025-Q3-07-15. Names sort by time.
func (p Partition) String() string {
	year, month, day := p.Start.Time().Date()
	name := fmt.Sprintf("%04d-Q%d-%02d-%02d", year, (month+2)/3, month, day)
	return name[:len(name)-3*int(p.Grain)]
}

// ParsePartition reads a partition's name, with its dashes or, as Power BI writes it, without.
func ParsePartition(name string) (Partition, error) {
	bare := strings.ToUpper(strings.ReplaceAll(name, "-", ""))
	if grain := Grain(slices.Index([]int{10, 8, 6, 4}, len(bare))); grain >= 0 {
		var year, quarter, month, day int
		_, _ = fmt.Sscanf(bare+"Q10101"[len(bare)-4:], "%4dQ%1d%2d%2d", &year, &quarter, &month, &day) // checked below
		if grain == Quarters {
			month = 3*quarter - 2
		}
		if p := (Partition{grain, Date(year, month, day)}); strings.ReplaceAll(p.String(), "-", "") == bare {
			return p, nil
		}
	}
	return Partition{}, fmt.Errorf("%q is not a partition: write 2024, 2025-Q1, 2025-Q3-07 or 2025-Q3-07-15", name)
}

// MarshalText writes p's name.
func (p Partition) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads a partition's name.
func (p *Partition) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePartition(string(text))
	return err
}

// Periods is a length of time in whole calendar periods, such as "5 years". The zero value means "not set".
type Periods struct {
	Count int
	Grain Grain
}

const maxYears = 1000

// ParsePeriods reads a count and a grain, such as "10 days". The empty string is the zero value.
func ParsePeriods(s string) (Periods, error) {
	if s == "" {
		return Periods{}, nil
	}
	word := strings.TrimLeft(s, "0123456789")
	count, err := strconv.Atoi(s[:len(s)-len(word)])
	grain := slices.Index(grainNames, strings.TrimSuffix(strings.ToLower(strings.TrimSpace(word)), "s"))
	if err != nil || count < 1 || grain < 0 {
		return Periods{}, fmt.Errorf(`%q is not a length: write "10 days", "6 months", "2 quarters" or "5 years"`, s)
	}
	p := Periods{count, Grain(grain)}
	if count > maxYears*366 || p.nominalDays() > maxYears*365 {
		return Periods{}, fmt.Errorf("%q is longer than %d years", s, maxYears)
	}
	return p, nil
}

// After returns the day that lies p after d.
func (p Periods) After(d Day) Day { return p.Grain.after(d, p.Count) }

// nominalDays makes lengths of different grains comparable: 12 months equal 365 days.
func (p Periods) nominalDays() int {
	if p.Grain == Days {
		return p.Count
	}
	return p.Count * grainMonths[p.Grain] * 365 / 12
}

func (p Periods) String() string {
	switch p.Count {
	case 0:
		return ""
	case 1:
		return "1 " + p.Grain.String()
	}
	return fmt.Sprintf("%d %ss", p.Count, p.Grain)
}

// MarshalText writes what [ParsePeriods] reads.
func (p Periods) MarshalText() ([]byte, error) { return []byte(p.String()), nil }

// UnmarshalText reads what [ParsePeriods] reads.
func (p *Periods) UnmarshalText(text []byte) (err error) {
	*p, err = ParsePeriods(string(text))
	return err
}
