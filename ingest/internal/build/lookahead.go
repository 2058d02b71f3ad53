package build

import (
	"context"
	"sync"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/source"
)

// lookahead opens a job's deliveries before their turn, so that the latency of a remote source does not add up.
type lookahead struct {
	open     func(i int) (source.Opened, error)
	segments []segment
	ahead    int
	pending  []func() (source.Opened, error) // by segment; nil once taken
}

func newLookahead(ctx context.Context, from source.Source, def *config.Definition, segments []segment) *lookahead {
	l := &lookahead{segments: segments, ahead: from.OpenAhead()}
	l.open = func(i int) (source.Opened, error) { return from.Open(ctx, &segments[i].input.Delivery, def) }
	return l
}

func (l *lookahead) take(i int) (source.Opened, error) {
	if l.ahead == 0 {
		return l.open(i)
	}
	for next := len(l.pending); next < min(i+l.ahead, len(l.segments)); next++ {
		var opened func() (source.Opened, error)
		if !l.segments[next].input.Stored() {
			opened = sync.OnceValues(func() (source.Opened, error) { return l.open(next) })
			go opened() //nolint:errcheck // the result is kept for take or close
		}
		l.pending = append(l.pending, opened)
	}
	opened := l.pending[i]
	l.pending[i] = nil
	return opened()
}

func (l *lookahead) close() {
	for _, opened := range l.pending {
		if opened == nil {
			continue
		}
		if unused, err := opened(); err == nil {
			unused.Close()
		}
	}
}
