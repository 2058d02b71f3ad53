package output

import (
	"context"
	"errors"
	"fmt"
	"io"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// OpenFile opens the Parquet file at key. If hash is not empty, the file must have it.
func (t *Table) OpenFile(ctx context.Context, key string, size int64, hash string) (*datafile.Reader, error) {
	return datafile.Open(func(offset int64, buffers ...[]byte) error {
		var length int64
		for _, buffer := range buffers {
			length += int64(len(buffer))
		}
		r, err := t.Store.Open(ctx, storage.Object{Key: key}, offset, length)
		if err != nil {
			return err
		}
		defer r.Close()
		for _, buffer := range buffers {
			_, err := io.ReadFull(r, buffer)
			if errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
				return datafile.ErrDamaged
			}
			if err != nil {
				return err
			}
		}
		return nil
	}, size, hash)
}

// Damage is a copy of a data file that is not as it was written.
type Damage struct {
	Key     string
	Problem string
	// Inside is set if it takes reading the file to see it. A refresh mends the other kinds from a good copy.
	Inside bool
}

// ErrDamaged means that a data file's bytes are not the ones that were written.
var ErrDamaged = datafile.ErrDamaged

// Check reads both copies of a file to the last byte, and returns what is wrong with either.
func (t *Table) Check(ctx context.Context, s *Snapshot, f *partition.Outline) ([]Damage, error) {
	copies := map[string]storage.Object{
		t.PublishedKey(f): s.folder[publishedName(f)],
		t.DataKey(f.ID):   s.state[t.DataKey(f.ID)],
	}
	var found []Damage
	for _, key := range []string{t.PublishedKey(f), t.DataKey(f.ID)} {
		object := copies[key]
		if object.Key == "" {
			found = append(found, Damage{Key: key, Problem: "is missing"})
			continue
		}
		if object.Size != f.Size {
			found = append(found, Damage{Key: key, Problem: fmt.Sprintf("has %d bytes instead of %d", object.Size, f.Size)})
			continue
		}
		r, err := t.OpenFile(ctx, key, f.Size, f.Hash)
		if err == nil {
			err = r.Check()
		}
		if errors.Is(err, datafile.ErrDamaged) {
			found = append(found, Damage{Key: key, Problem: "is damaged", Inside: true})
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// InvalidNames returns the column names in the data files that are not UTF-8, which no reader accepts.
// The first release let them through. Its manifests have U+FFFD in their place, and only then is any file opened.
func (t *Table) InvalidNames(ctx context.Context, s *Snapshot) ([]string, error) {
	if !slices.ContainsFunc(s.Fields, func(f column.Field) bool { return strings.ContainsRune(f.Name, utf8.RuneError) }) {
		return nil, nil
	}
	var names []string
	for f := range s.allFiles {
		if s.isLost(f) {
			continue
		}
		r, err := t.OpenFile(ctx, s.ReadableKey(f.ID), f.Size, f.Hash)
		if err != nil {
			return nil, err
		}
		for _, field := range r.Fields {
			if !utf8.ValidString(field.Name) && !slices.Contains(names, field.Name) {
				names = append(names, field.Name)
			}
		}
	}
	return names, nil
}

// Surplus lists the files in a Parquet table's folder that dayfold wrote, but that the manifest no longer has.
func (s *Snapshot) Surplus() (ours []string) {
	live := map[string]bool{}
	for f := range s.allFiles {
		live[publishedName(f)] = true
	}
	for name := range s.folder {
		if s.Delta == nil && isPublished(name) && !live[name] {
			ours = append(ours, name)
		}
	}
	slices.Sort(ours)
	return ours
}
