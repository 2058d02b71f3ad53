package datafile

import (
	"math"
)

// A dictionary that does not pay costs time and bytes, so it is given up as early as that can be known.

const (
	// firstLook is how many values it takes to judge, except in a very wide table.
	firstLook = 1024
	// mostEntries and mostText keep a dictionary quick to fill and to read.
	mostEntries = 1 << 17
	mostText    = 2 << 20
)

// numberLimits returns how many entries every one of so many columns of numbers can have without crowding the
// processor's cache, and how many columns may have more. In a wide table, no one column is worth that.
func numberLimits(columns int) (few, exceptions int) {
	const most = 1 << 14
	if few = (1 << 20) / max(columns, 1); few < most {
		return max(few, 1<<8), 0
	}
	return most, 2
}

// dictionaryPays judges a dictionary that has just grown from so many entries.
func (c *chunk) dictionaryPays(before int, outlook Outlook) bool {
	d := &c.dict
	p := c.pager
	most := mostEntries
	if len(d.words) > 0 && before <= p.fewNumbers {
		if p.largeDictionaries == 0 {
			most = p.fewNumbers
		} else if d.len() > p.fewNumbers {
			p.largeDictionaries--
		}
	}
	if p.dictionaryRoom < 0 || d.len() > most || len(d.plain) > mostText {
		return false
	}
	values := c.rows - c.nulls
	expected := max(outlook.Rows, c.rows) * values / c.rows
	isEarly := values < min(firstLook, p.fewNumbers/4, expected)
	return isEarly || d.repeatsEnough(values, expected, most) || c.awaitsNextDay(values, expected, outlook.Days)
}

// repeatsEnough reports whether the values so far repeat often enough for a chunk of the expected length.
// Drawing n values from a pool of p gives p(1-e^(-n/p)) distinct ones, so a few thousand values
// show whether the pool is larger than the chunk could afford.
func (d *dictionary) repeatsEnough(values, expected, most int) bool {
	if d.len() <= 1 {
		return true
	}
	pool := min(0.6*float64(expected), float64(most))
	return float64(d.len()) <= -pool*math.Expm1(-float64(values)/pool)
}

// awaitsNextDay lets a dictionary see half of the second day. Many feeds list the same things every day, each of them once.
func (c *chunk) awaitsNextDay(values, expected, days int) bool {
	const fewestDays = 3
	if days < fewestDays {
		return false
	}
	day := expected / days
	dayFits := day <= mostEntries && len(c.dict.plain)/values*day <= mostText
	if len(c.dict.words) > 0 {
		dayFits = day <= c.pager.fewNumbers/2
	}
	return dayFits && values < day*3/2+firstLook
}

// setback remembers a dictionary that took long to turn out useless, so that the next row groups need not find that out again.
type setback struct {
	// groups is how many of them go without, unless they are much longer than rows.
	groups int
	rows   int
}

// noteSetback is for a dictionary that is being given up.
func (c *chunk) noteSetback(outlook Outlook) {
	const groups, costlyBytes = 8, 128 << 10
	if c.dict.memory() > costlyBytes && c.rows < outlook.Rows*2/3 {
		c.habits.setback = setback{groups: groups, rows: outlook.Rows}
	}
}

// skipsGroup is asked once for each row group.
func (s *setback) skipsGroup(outlook Outlook) bool {
	s.groups--
	return s.groups >= 0 && outlook.Rows <= s.rows*3/2
}
