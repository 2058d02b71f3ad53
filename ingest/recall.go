package ingest

import (
	"context"
	"errors"
	"sync"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage"
)

// faultMemory spares a watching job from reading faulty files again while nothing that bears on them changes.
type faultMemory struct {
	mu     sync.Mutex
	tables map[string]knownFaults
}

type knownFaults struct {
	context    string
	unreadable []draft.Unreadable
}

func (m *faultMemory) remember(basis *draft.Basis, outcome *draft.Outcome) {
	if basis.Shape == nil {
		return // the outcome was reconstructed
	}
	m.mu.Lock()
	defer m.mu.Unlock()
	if m.tables == nil {
		m.tables = map[string]knownFaults{}
	}
	m.tables[basis.Table.Name] = knownFaults{context: basis.FaultContext(outcome.Columns), unreadable: outcome.Unreadable}
}

// recall starts a ledger from what the last run found. A file that was busy is tried with a mere open,
// since a build would rewrite its whole partition only to find the same.
func (m *faultMemory) recall(ctx context.Context, basis *draft.Basis, from source.Source, ledger *draft.Ledger) {
	m.mu.Lock()
	known := m.tables[basis.Table.Name]
	m.mu.Unlock()
	if len(known.unreadable) == 0 || known.context != basis.FaultContext(basis.Stored.Columns) {
		return
	}
	for _, file := range known.unreadable {
		isBusy := file.Finding.Wait != "" && isStillBusy(ctx, from, &basis.Table.Definition, &file)
		if isBusy || file.Finding.Fault != "" && !file.Finding.Passing {
			ledger.Recall(&file)
		}
	}
}

func isStillBusy(ctx context.Context, from source.Source, def *config.Definition, file *draft.Unreadable) bool {
	opened, err := from.Open(ctx, &file.Delivery, def)
	if err == nil {
		opened.Close()
	}
	return errors.Is(err, storage.ErrBusy)
}
