package output

import (
	"context"
	"strings"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
)

// collect deletes the files that were made for this commit or an earlier one, and that it does not name.
// The manifest before it stays, as a spare copy of the definition.
func (t *Table) collect(ctx context.Context, s *Snapshot) error {
	needed := map[string]bool{
		t.manifestKey(s.Sequence):     true,
		t.manifestKey(s.Sequence - 1): true,
	}
	for i := range s.Pages {
		p := &s.Pages[i]
		needed[t.PageKey(p)] = true
		for j := range p.Files {
			needed[t.DataKey(p.Files[j].ID)] = true
		}
		for _, id := range p.Kept {
			needed[t.DataKey(id)] = true
		}
		for _, id := range p.Quarantines {
			needed[QuarantineKey(t.Name, id)] = true
		}
	}
	var garbage []string
	for key := range s.state {
		if sequence := t.madeFor(key); 0 < sequence && sequence <= s.Sequence && !needed[key] {
			garbage = append(garbage, key)
		}
	}
	if len(garbage) == 0 {
		return nil
	}
	return t.Store.Delete(ctx, garbage...)
}

// madeFor returns the sequence number of the commit that a state file was written for, or 0 if dayfold did not write it.
func (t *Table) madeFor(key string) int64 {
	name := strings.TrimPrefix(key, t.stateKey(""))
	for _, suffix := range []string{manifestSuffix, pageSuffix, dataSuffix, keptSuffix, noteSuffix, markerSuffix, storage.TemporarySuffix} {
		if strings.HasSuffix(name, suffix) && !strings.Contains(name, "/") {
			return sequenceOf(name)
		}
	}
	if strings.HasPrefix(name, "quarantine/") {
		return sequenceOf(name)
	}
	return 0
}

// Abandoned reports whether files lie waiting for a commit that the holder of the lock can assume will not come.
// Committing makes them garbage, and would only send their writer back to plan again if it were alive after all.
// A run on several machines holds no lock between its steps, and is left alone for a day after its last one.
func (s *Snapshot) Abandoned(now time.Time) (found bool) {
	for key, o := range s.state {
		if s.table.madeFor(key) <= s.Sequence {
			continue
		}
		if strings.HasSuffix(key, noteSuffix) && now.Sub(o.ModTime) < 24*time.Hour {
			return false
		}
		found = true
	}
	return found
}
