package config

import (
	"runtime"
	"runtime/debug"
	"testing"
)

func TestParallelismFitsTheMemoryLimit(t *testing.T) {
	defer runtime.GOMAXPROCS(runtime.GOMAXPROCS(32))
	defer debug.SetMemoryLimit(debug.SetMemoryLimit(-1))
	for _, c := range []struct {
		mebibytes int64
		most      int
		want      int
	}{
		{mebibytes: 100, want: 1},
		{mebibytes: 400, want: 4},
		{mebibytes: 400, most: 2, want: 2},
		{mebibytes: 400, most: 20, want: 4},
	} {
		debug.SetMemoryLimit(c.mebibytes << 20)
		controls := Controls{MaxParallelism: c.most}
		if got := controls.Parallelism(); got != c.want {
			t.Errorf("%d MiB and max_parallelism %d give %d workers, want %d", c.mebibytes, c.most, got, c.want)
		}
	}
}
