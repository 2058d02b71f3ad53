package build

import (
	"math"
	"sync/atomic"
)

// These sizes, in bytes of text, decide how long row groups are. The text is not held in memory,
// except for a job's share of a day that is too large for one.
const (
	// largestJob gives a group that compresses and scans well, and is still quick to encode again when one of its days is corrected.
	largestJob = 32 << 20
	// firstJob is the size until it is known how well the rows compress.
	firstJob = 16 << 20
	// leastJob is the least that is split off to keep another core busy.
	leastJob = 8 << 20
)

// pace follows a round's work, to size its jobs. It is safe for concurrent use.
type pace struct {
	// left is the weight of the rows that are still to be encoded.
	left atomic.Int64
	// text has been encoded so far, and has become packed bytes.
	text   atomic.Int64
	packed atomic.Int64
}

func (p *pace) record(text, packed int64) {
	p.text.Add(text)
	p.packed.Add(packed)
}

// jobSizes are the weights that the next job should not exceed.
type jobSizes struct {
	// full fills one row group.
	full int64
	// fair is what each worker has still to do, if all are to end together.
	fair int64
}

func (p *pace) sizes(workers int) jobSizes {
	sizes := jobSizes{full: firstJob, fair: math.MaxInt64}
	if text := p.text.Load(); text > 0 {
		ratio := float64(text) / float64(max(p.packed.Load(), 1))
		sizes.full = int64(min(max(ratio*groupBytes, leastJob), largestJob))
	}
	if workers > 1 {
		sizes.fair = max(p.left.Load()/int64(workers), leastJob)
	}
	return sizes
}

// divide returns the size of equal jobs that make up a weight. Towards the end of a round they get smaller.
func (s jobSizes) divide(weight int64) int64 {
	size := weight / (weight/(s.full+1) + 1)
	if weight-s.fair >= leastJob {
		return min(size, s.fair)
	}
	return size
}
