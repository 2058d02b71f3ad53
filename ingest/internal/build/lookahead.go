package build

import (
	"context"
	"sync"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/source"
)

// lookahead opens a task's deliveries before their turn, so that the latency of a remote source does not add up.
// It is safe for concurrent use.
type lookahead struct {
	open   func(input int) (source.Opened, error)
	inputs []Input
	ahead  int

	mu sync.Mutex
	// begun has the inputs that have been opened. The value is nil once one has been taken.
	begun map[int]func() (source.Opened, error)
}

func newLookahead(ctx context.Context, from source.Source, def *config.Definition, inputs []Input) *lookahead {
	return &lookahead{
		open:   func(i int) (source.Opened, error) { return from.Open(ctx, &inputs[i].Delivery, def) },
		inputs: inputs,
		ahead:  from.OpenAhead(),
		begun:  map[int]func() (source.Opened, error){},
	}
}

// openFrom begins to open an input and those that follow it.
func (l *lookahead) openFrom(input int) {
	l.mu.Lock()
	defer l.mu.Unlock()
	for i := input; i < min(input+l.ahead, len(l.inputs)); i++ {
		if _, isBegun := l.begun[i]; isBegun || l.inputs[i].Stored() {
			continue
		}
		opened := sync.OnceValues(func() (source.Opened, error) { return l.open(i) })
		l.begun[i] = opened
		go opened() //nolint:errcheck // the result is kept for take or close
	}
}

func (l *lookahead) take(input int) (source.Opened, error) {
	if l.ahead == 0 {
		return l.open(input)
	}
	l.openFrom(input)
	l.mu.Lock()
	opened := l.begun[input]
	l.begun[input] = nil
	l.mu.Unlock()
	return opened()
}

// close releases what has not been taken. Nothing may be taken meanwhile.
func (l *lookahead) close() {
	for _, opened := range l.begun {
		if opened == nil {
			continue
		}
		if unused, err := opened(); err == nil {
			unused.Close()
		}
	}
}
