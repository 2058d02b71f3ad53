package build

import "slices"

// lot is segments that stay together: a stored row group that has not changed, or else a day.
// So a day lies in one group, unless it is very large.
type lot struct {
	segments []segment
	weight   int64
	// isWhole is set for an unchanged group. isApart is set if that is to be copied even where it could join its neighbours.
	isWhole bool
	isApart bool
}

func makeLots(segments []segment) (lots []lot) {
	breaksGroup := false
	for len(segments) > 0 {
		n, isWhole := wholeGroup(segments)
		if !isWhole {
			n = sameDay(segments)
		}
		l := lot{segments: segments[:n], isWhole: isWhole}
		for _, s := range l.segments {
			l.weight += s.weight
			breaksGroup = breaksGroup || !isWhole && s.file != nil
		}
		lots = append(lots, l)
		segments = segments[n:]
	}
	// A correction encodes only the group that it breaks. Otherwise small groups are joined, so that they do not pile up.
	for i := range lots {
		l := &lots[i]
		l.isApart = l.isWhole && (breaksGroup || l.isFull())
		if l.isApart {
			l.weight = 0 // copying is next to no work
		}
	}
	return lots
}

func (l *lot) isFull() bool {
	first := &l.segments[0]
	return l.weight >= largestJob*6/10 || first.file.groups[first.group].Bytes >= groupBytes*6/10
}

// wholeGroup returns how many segments make up one stored row group, unchanged, if the first ones do.
func wholeGroup(segments []segment) (n int, isWhole bool) {
	first := &segments[0]
	if first.file == nil {
		return 0, false
	}
	var rows int64
	for i := range segments {
		s := &segments[i]
		if s.file == nil && s.input.Stored() {
			continue
		}
		if !s.sharesGroup(first) || s.run.Offset != rows || !s.input.Verbatim() {
			break
		}
		rows += s.run.Rows
		if rows == first.file.groups[first.group].Run.Rows {
			return i + 1, true
		}
	}
	return 0, false
}

// sameDay counts the first segments that are of one day, up to any whole group.
func sameDay(segments []segment) int {
	n := 1
	for n < len(segments) && segments[n].day() == segments[0].day() {
		if _, isWhole := wholeGroup(segments[n:]); isWhole {
			break
		}
		n++
	}
	return n
}

func totalWeight(lots []lot) (weight int64) {
	for _, l := range lots {
		weight += l.weight
	}
	return weight
}

// portion is the lots that go to a worker together.
type portion struct {
	segments []segment
	weight   int64
	days     int
	// isWhole is set if they are exactly one stored row group.
	isWhole bool
	// isShared is set for a day that is too large for one job.
	isShared bool
}

// nextPortion takes lots off the front.
func nextPortion(lots []lot, sizes jobSizes) (next portion, rest []lot) {
	joinable := slices.IndexFunc(lots, func(l lot) bool { return l.isApart })
	if joinable < 0 {
		joinable = len(lots)
	}
	target := sizes.divide(totalWeight(lots[:joinable]))

	n := 1
	next = portion{weight: lots[0].weight}
	for n < joinable && next.weight+lots[n].weight/2 <= target && next.weight+lots[n].weight <= sizes.full*5/4 {
		next.weight += lots[n].weight
		n++
	}
	for _, l := range lots[:n] {
		next.segments = lots[0].segments[:len(next.segments)+len(l.segments)] // lots lie side by side
	}
	next.days = countDays(next.segments)
	next.isWhole = n == 1 && lots[0].isWhole
	next.isShared = n == 1 && !next.isWhole && next.weight > sizes.divide(next.weight)*3/2
	return next, lots[n:]
}

func countDays(segments []segment) int {
	days := 1
	for i := 1; i < len(segments); i++ {
		if segments[i].day() != segments[i-1].day() {
			days++
		}
	}
	return days
}
