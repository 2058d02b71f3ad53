package partition

import (
	"fmt"
	"testing"
)

// The table has two rows on each of the days 1 to 5, and the database is asked from day 3 on. Rows lists what it has for the five.
func TestPurgedDays(t *testing.T) {
	for _, test := range []struct {
		name              string
		rows              [5]int64
		before            Ranges
		witnesses, purged Ranges
	}{
		{name: "nothing is lost", rows: [5]int64{0, 0, 2, 2, 3}},
		{name: "a later day shrinks, and another empties", rows: [5]int64{0, 0, 2, 1, 0}},
		{name: "the window's first day shrinks", rows: [5]int64{2, 0, 1, 2, 2}, witnesses: RangesOf(1, 2)},
		{name: "the oldest day shrinks", rows: [5]int64{0, 0, 1, 1, 2}, witnesses: RangesOf(1, 2), purged: RangesOf(3)},
		{name: "a purge ends between two days", rows: [5]int64{0, 0, 0, 2, 1}, witnesses: RangesOf(1, 2), purged: RangesOf(3)},
		{name: "the database is empty", witnesses: RangesOf(1, 2), purged: RangesOf(3, 4, 5)},
		{name: "a row arrives before the purged days", rows: [5]int64{0, 0, 2, 0, 1}, before: RangesOf(1, 4, 5), purged: RangesOf(1, 4, 5)},
		{name: "the rows are back", rows: [5]int64{2, 2, 2, 2, 2}, before: RangesOf(3, 4, 5)},
	} {
		stored := &State{Files: make([]File, 1), Purged: test.before}
		counts := Counts{Asked: RangesOf(3, 4, 5), Rows: map[Day]int64{}}
		count := func(days Ranges) {
			for day := Day(1); day <= 5; day++ {
				if days.Contains(day) && test.rows[day-1] > 0 {
					counts.Rows[day] = test.rows[day-1]
				}
			}
		}
		for day := Day(1); day <= 5; day++ {
			stored.Files[0].Units = append(stored.Files[0].Units, Unit{Delivery: Delivery{Day: day}, Rows: 2})
		}
		count(counts.Asked)
		witnesses := counts.Witnesses(stored)
		count(witnesses)
		if got, want := fmt.Sprint(witnesses, counts.Purged(stored)), fmt.Sprint(test.witnesses, test.purged); got != want {
			t.Errorf("%s: got %s, want %s", test.name, got, want)
		}
	}
}
