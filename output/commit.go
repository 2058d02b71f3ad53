package output

import (
	"context"
	"crypto/rand"
	"errors"
	"io/fs"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
)

// ErrConflict means that another writer committed first. The caller plans again.
var ErrConflict = errors.New("another writer changed the table first")

// Commit makes next the successor of base, and fills in next.Commit. The files it names must be finished.
// After an error other than [ErrConflict], either of the two may be the table.
func (t *Table) Commit(ctx context.Context, base, next *Manifest, request string, now time.Time) error {
	next.Commit = Commit{base.Sequence + 1, rand.Text(), base.ID, request, now.UTC()}
	data, err := next.encode()
	if err != nil {
		return err
	}
	key := t.manifestKey(next.Sequence)
	if err := t.Store.PutNew(ctx, key, data); err != nil {
		// The reply may have been lost, and a retry then finds our own manifest in its way.
		ctx, cancel := storage.CleanupContext(ctx)
		defer cancel()
		switch found, readErr := t.readCommit(ctx, next.Sequence); {
		case readErr == nil && found.ID == next.ID:
		case readErr == nil || errors.Is(err, fs.ErrExist) && errors.Is(readErr, fs.ErrNotExist):
			return ErrConflict
		default:
			return err
		}
	}

	// Old manifests are collected, so a writer that stalled for long enough finds its number free again.
	state, err := t.listState(ctx)
	if err != nil {
		return err
	}
	if t.newestManifest(state) > next.Sequence {
		if successor, err := t.readCommit(ctx, next.Sequence+1); err != nil || successor.Parent != next.ID {
			return ErrConflict
		}
	} else if object, ok := state[key]; ok {
		t.cached.Store(&cachedManifest{object, next})
	}
	return nil
}

func (t *Table) readCommit(ctx context.Context, sequence int64) (Commit, error) {
	data, err := storage.ReadAll(ctx, t.Store, storage.Object{Key: t.manifestKey(sequence)})
	if err != nil {
		return Commit{}, err
	}
	h, _, err := decodeHeading(data)
	return h.Commit, err
}

// Overtaken reports whether the table has moved on from base. That explains a build's missing files.
func (t *Table) Overtaken(ctx context.Context, base *Manifest) bool {
	state, err := t.listState(ctx)
	return err == nil && t.newestManifest(state) > base.Sequence
}
