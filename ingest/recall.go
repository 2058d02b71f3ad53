package ingest

import (
	"context"
	"errors"
	"slices"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// knownFaults spares a watching job from reading faulty files again while nothing that bears on them changes.
type knownFaults struct {
	columns  []column.Column
	findings map[string]partition.Finding
}

// recallFaults starts from what the last watching run found. A file that was busy is tried with a mere open,
// since a build would rewrite its whole partition only to find the same.
func (t *table) recallFaults(ctx context.Context) {
	t.mu.Lock()
	known := t.faults[t.Name]
	t.mu.Unlock()
	if !t.Watching || !slices.Equal(known.columns, t.stored.Columns) {
		return
	}
	for name, f := range known.findings {
		if f.Wait != "" {
			r, err := t.listing.store.Open(ctx, storage.Object{Key: name, Version: f.Fingerprint}, 0, 0)
			if err == nil {
				r.Close()
			}
			if !errors.Is(err, storage.ErrBusy) {
				continue
			}
		}
		t.draft.Findings[name] = f
	}
}

func (t *table) rememberFaults(columns []column.Column) {
	known := knownFaults{columns, map[string]partition.Finding{}}
	for name, f := range t.draft.Findings {
		// An archived object can be restored while its fingerprint stays the same.
		if f.Fault != "" && f.Fault != storage.ErrArchived.Error() || f.Wait != "" {
			known.findings[name] = f
		}
	}
	t.mu.Lock()
	defer t.mu.Unlock()
	t.faults[t.Name] = known
}
