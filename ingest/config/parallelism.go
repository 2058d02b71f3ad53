package config

import (
	"cmp"
	"math"
	"runtime"
	"runtime/debug"
	"sync"

	"github.com/KimMachineGun/automemlimit/memlimit"
)

// Parallelism returns max_parallelism, capped at the number of cores, and at what GOMEMLIMIT and the cgroup leave room for.
func (c *Controls) Parallelism() int {
	const programBytes, workerBytes = 64 << 20, 80 << 20
	cores := runtime.GOMAXPROCS(0)
	memory := min(debug.SetMemoryLimit(-1), cgroupLimit())
	affordable := max((memory-programBytes)/workerBytes, 1)
	return min(cmp.Or(c.MaxParallelism, cores), int(min(affordable, int64(cores))))
}

var cgroupLimit = sync.OnceValue(func() int64 {
	limit, err := memlimit.FromCgroup()
	if err != nil { // there is no cgroup, or it has no limit
		return math.MaxInt64
	}
	return int64(min(limit, math.MaxInt64))
})
