package ingest

import (
	"context"

	"github.com/dayfold/dayfold/partition"
)

// dateUndated gives files without a date the day on which their text was first seen.
func (t *table) dateUndated(ctx context.Context) error {
	if !t.undated {
		return nil
	}
	day, loaded := t.today(), map[string]*partition.Unit{}
	for u := range t.state.Units {
		day, loaded[u.Name] = u.Day, u
	}
	changed := false
	for i := range t.offered {
		d := &t.offered[i]
		if u := loaded[d.Name]; u == nil || d.Wait != "" || u.Fingerprint == d.Fingerprint {
			changed = changed || u == nil && d.Wait == "" && !t.outranked(d)
		} else if err := t.inspect(ctx, t.offered[i:i+1], false); err != nil {
			return err
		} else {
			changed = changed || t.draft.Findings[d.Name].Hash != u.Hash
		}
	}
	if changed {
		day = max(day, t.today())
	}
	for i := range t.offered {
		t.offered[i].Day = day
	}
	return nil
}

// outranked reports whether a loaded unit is the same version of d's part, or a higher one.
func (t *table) outranked(d *partition.Delivery) bool {
	for u := range t.state.Units {
		if u.Part == d.Part && u.Version.Rank >= d.Version.Rank {
			return true
		}
	}
	return false
}
