package build

import "slices"

// These sizes, in bytes of text, decide how long row groups are. None of them is held in memory,
// except for the share of a day that is too large for one job.
const (
	// fullJob gives a group that compresses and scans well, and is still quick to encode again when one of its days is corrected.
	fullJob = 32 << 20
	// leastJob is the least that is split off to keep another core busy.
	leastJob = 8 << 20
	// fullGroup makes a stored group one that is never joined with others.
	fullGroup = fullJob * 6 / 10
)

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
	return l.weight >= fullGroup || first.file.groups[first.group].Bytes >= groupBytes*6/10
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
	// jobs is more than one for a day that several workers share.
	jobs int
}

// nextPortion takes lots off the front. fairShare is as in [round.fairShare].
func nextPortion(lots []lot, fairShare int64) (next portion, rest []lot) {
	joinable := slices.IndexFunc(lots, func(l lot) bool { return l.isApart })
	if joinable < 0 {
		joinable = len(lots)
	}
	target := jobSize(totalWeight(lots[:joinable]), fairShare)

	n := 1
	next = portion{weight: lots[0].weight, jobs: 1}
	for n < joinable && next.weight+lots[n].weight/2 <= target && next.weight+lots[n].weight <= fullJob*5/4 {
		next.weight += lots[n].weight
		n++
	}
	for _, l := range lots[:n] {
		next.segments = lots[0].segments[:len(next.segments)+len(l.segments)] // lots lie side by side
	}
	next.days = countDays(next.segments)
	next.isWhole = n == 1 && lots[0].isWhole
	if n == 1 && !next.isWhole {
		size := max(jobSize(next.weight, fairShare), 1)
		next.jobs = max(int((next.weight+size/2)/size), 1)
	}
	return next, lots[n:]
}

// jobSize divides a weight into equal jobs that are at most full. Towards the end of a round they get smaller.
func jobSize(weight, fairShare int64) int64 {
	size := weight / (weight/(fullJob+1) + 1)
	if share := max(fairShare, leastJob); weight-share >= leastJob {
		return min(size, share)
	}
	return size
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
