package output

import (
	"context"
	"errors"
	"path"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// Excerpt is the rows of one data file that a commit takes out of the table.
type Excerpt struct {
	File partition.Outline
	// Runs are in order.
	Runs []datafile.Run
}

// KeepRows stores each excerpt for undoing, and returns where it starts. That is nowhere if its file is damaged,
// which must not stop the run that replaces it.
func (s *Stage) KeepRows(ctx context.Context, excerpts []Excerpt) ([]partition.Place, error) {
	places := make([]partition.Place, len(excerpts))
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(s.table.overlap())
	for i := range excerpts {
		writers.Go(func() error {
			place, err := s.keep(ctx, &excerpts[i])
			if errors.Is(err, ErrDamaged) {
				return nil
			}
			places[i] = place
			return err
		})
	}
	return places, writers.Wait()
}

// keep has the store link or copy a whole file. Otherwise only the row groups at the ends of a run are encoded again.
// The result has a suffix of its own, so that no recovery takes it for a part of the table.
func (s *Stage) keep(ctx context.Context, excerpt *Excerpt) (partition.Place, error) {
	f := &excerpt.File
	place := partition.Place{File: newID(s.sequence) + keptSuffix, Size: f.Size, Hash: f.Hash}
	key := s.table.DataKey(place.File)
	s.record(key)
	var rows int64
	for _, run := range excerpt.Runs {
		rows += run.Rows
	}
	if rows == f.Rows {
		link := storage.Change{Folder: path.Dir(key), Add: map[string]string{path.Base(key): s.table.DataKey(f.ID)}}
		return place, s.table.Store.Arrange(ctx, link)
	}

	from, err := s.table.OpenFile(ctx, s.table.DataKey(f.ID), f.Size, f.Hash)
	if err != nil {
		return place, err
	}
	out, err := s.table.Store.Create(ctx, key)
	if err != nil {
		return place, err
	}
	place.Size, place.Hash, err = from.CopyRuns(out, excerpt.Runs)
	if err != nil {
		out.Abort()
		return place, err
	}
	return place, out.Finish()
}

// HasKept reports whether a file of kept rows is there, and whole.
func (s *Snapshot) HasKept(place partition.Place) bool {
	return s.state[s.table.DataKey(place.File)].Size == place.Size
}
