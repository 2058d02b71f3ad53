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
	// While a build takes its buffers there is nothing to collect, so those raise it.
	const smallHeap, buildHeap, mostPercent = 32 << 20, 88 << 20, 700
	buffers := live - min(scanned, live)
	floor := min(smallHeap+2*buffers, buildHeap)
	return int(max(percent, min(100*(floor-min(live, floor))/live, mostPercent)))
}
