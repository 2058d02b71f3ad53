package output

import (
	"context"
	"errors"
	"io/fs"

	"github.com/dayfold/dayfold/internal/storage"
)

// putManifest commits next, whose files must be finished. After an error other than [ErrConflict], it may be the table all the same.
func (t *Table) putManifest(ctx context.Context, next *Manifest) error {
	data, err := next.encode()
	if err != nil {
		return err
	}
	key := t.manifestKey(next.Sequence)
	if err := t.Store.PutNew(ctx, key, data); err != nil {
		// The reply may have been lost, and a retry then finds our own manifest in its way.
		ctx, cancel := storage.CleanupContext(ctx)
		defer cancel()
		found, readErr := t.readCommit(ctx, next.Sequence)
		collected := errors.Is(err, fs.ErrExist) && errors.Is(readErr, fs.ErrNotExist)
		switch {
		case readErr == nil && found.ID == next.ID:
		case readErr == nil || collected:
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
		root, err := decodeManifest(data, next.Sequence)
		if err != nil {
			return err
		}
		t.cache.putRoot(object, root)
	}
	return nil
}

func (t *Table) readCommit(ctx context.Context, sequence int64) (Commit, error) {
	data, err := storage.ReadAll(ctx, t.Store, storage.Object{Key: t.manifestKey(sequence)})
	if err != nil {
		return Commit{}, err
	}
	h, _, err := decodeHeading(data)
	return h.commit(), err
}

// Overtaken reports whether the table has moved on from the commit with the given number.
func (t *Table) Overtaken(ctx context.Context, sequence int64) bool {
	state, err := t.listState(ctx)
	return err == nil && t.newestManifest(state) > sequence
}

// Previous returns the manifest before that of s. It is empty if there was none, or if it has been collected.
func (t *Table) Previous(ctx context.Context, s *Snapshot) (*Manifest, error) {
	object, ok := s.state[t.manifestKey(s.Sequence-1)]
	if !ok {
		return &Manifest{}, nil
	}
	return t.readManifest(ctx, object)
}
