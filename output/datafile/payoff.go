package datafile

import "math"

// A dictionary that does not pay costs time and bytes, so it is given up as early as that can be known.

const (
	// firstLook is how many values it takes to judge.
	firstLook = 1024
	// mostEntries and mostText keep a dictionary quick to fill and to read.
	mostEntries = 1 << 17
	mostText    = 2 << 20
)

func (d *dictionary) isFull() bool { return d.len() > mostEntries || len(d.plain) > mostText }

// pays reports whether the values so far repeat often enough for a chunk of the expected length.
// Drawing n values from a pool of p gives p(1-e^(-n/p)) distinct ones, so a few thousand values
// show whether the pool is larger than the chunk could afford.
func (d *dictionary) pays(values, expected int) bool {
	if d.isFull() {
		return false
	}
	if values < min(firstLook, expected) || d.len() <= 1 {
		return true
	}
	pool := min(0.6*float64(max(expected, values)), mostEntries)
	return float64(d.len()) <= -pool*math.Expm1(-float64(values)/pool)
}

// patience lets a dictionary see the second day. Many feeds list the same things every day, each of them once.
type patience struct {
	// rest is the number of row groups for which the column goes without, after it has waited in vain.
	rest int
}

func (p *patience) startGroup() { p.rest = max(p.rest-1, 0) }

// waits reports whether a dictionary that has not paid so far may go on.
func (p *patience) waits(d *dictionary, values, expected, days int) bool {
	const fewestDays, restingGroups = 3, 8
	if p.rest > 0 || days < fewestDays || expected/days > mostEntries {
		return false
	}
	if values < expected/days*3/2+firstLook && !d.isFull() {
		return true
	}
	p.rest = restingGroups
	return false
}
