//go:build unix

package main

import (
	"os"
	"runtime"
	"syscall"
)

func peakMemory(state *os.ProcessState) int64 {
	usage, _ := state.SysUsage().(*syscall.Rusage)
	if runtime.GOOS == "darwin" {
		return usage.Maxrss
	}
	return usage.Maxrss << 10
}

// flush keeps what one run left unwritten from slowing the next.
func flush() { syscall.Sync() }
