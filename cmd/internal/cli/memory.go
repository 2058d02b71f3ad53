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

// setGCPercent holds until the next collection. After each, garbage is allowed in proportion to what costs time to mark:
// a build's heap is mostly large buffers without pointers, and there is no reason to let garbage double those.
func setGCPercent(percent int) {
	debug.SetGCPercent(percent)
	runtime.AddCleanup(new([32]byte), func(least int) {
		heap := []metrics.Sample{{Name: "/gc/scan/heap:bytes"}, {Name: "/gc/heap/live:bytes"}}
		metrics.Read(heap)
		setGCPercent(least + int(min(60*heap[0].Value.Uint64()/max(heap[1].Value.Uint64(), 1), 60)))
	}, 8)
}
