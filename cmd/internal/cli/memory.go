package cli

import (
	"os"
	"runtime/debug"
)

// A program's garbage collector is the program's to tune, so this is here and not in the library.

// collectLazily suits planning, which makes many small objects and is over in milliseconds.
func collectLazily() { setGCPercent(400) }

// CollectEagerly suits building. The heap is then mostly large buffers without pointers,
// which cost nothing to mark, and there is no reason to let garbage double them.
func CollectEagerly() { setGCPercent(25) }

func setGCPercent(percent int) {
	if os.Getenv("GOGC") == "" {
		debug.SetGCPercent(percent)
	}
}
