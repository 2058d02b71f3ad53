package cli

import (
	"os"
	"runtime"
	"runtime/debug"
	"runtime/metrics"
)

// tuneCollector suits the garbage collector to dayfold. That is a program's business, so it is not in the library.
// An idle run is over before it has made 16 MiB of garbage, and so does not collect at all.
func tuneCollector() {
	if os.Getenv("GOGC") == "" {
		setGCPercent(400)
	}
}

// setGCPercent holds until the next collection.
func setGCPercent(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([32]byte), func(struct{}) {
		heap := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		setGCPercent(allowedGarbage(heap[0].Value.Uint64(), max(heap[1].Value.Uint64(), 1)))
	}, struct{}{})
}

// allowedGarbage is a percentage of the live heap. It grows with what costs time to mark: a build's heap is mostly large
// buffers without pointers, and there is no reason to let garbage double those. A large heap of small things gets less, to stay small.
func allowedGarbage(scanned, live uint64) int {
	const least, mostBytes = 8, 16 << 20
	byScan := least + min(60*scanned/live, 60)
	percent := min(byScan, max(100*mostBytes/live, least+least/2))
	// A small heap may always grow to this, or a driver that allocates for each value would have it collected all the time.
	const smallHeap, mostPercent = 32 << 20, 700
	percent = max(percent, min(growthTo(smallHeap, live), mostPercent))
	// While a build takes its buffers there is little to collect. The cap is low, since a busy program learns of a collection only at the next.
	const buildHeap, buildPercent = 80 << 20, 50
	if scanned < live/4 {
		percent = max(percent, min(growthTo(buildHeap, live), buildPercent))
	}
	return int(percent)
}

// growthTo returns by how many percent the live heap is below a size.
func growthTo(size, live uint64) uint64 { return 100 * (size - min(live, size)) / live }
