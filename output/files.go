package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"slices"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// contents is what a data file's footer says about its rows: enough to rebuild a manifest.
type contents struct {
	Format int `json:"format"`
	Charter
	Columns []column.Column  `json:"columns"`
	Units   []partition.Unit `json:"units"`
}

// FileWriter writes one data file.
type FileWriter struct {
	*datafile.Writer
	id  string
	out storage.Writer
}

// CreateFile starts a data file for the commit with the given sequence number. The caller finishes or aborts it.
func (t *Table) CreateFile(ctx context.Context, sequence int64, fields []column.Field) (*FileWriter, error) {
	w := &FileWriter{id: NewID(sequence)}
	var err error
	if w.out, err = t.Store.Create(ctx, t.DataKey(w.id)); err != nil {
		return nil, err
	}
	if w.Writer, err = datafile.NewWriter(w.out, fields); err != nil {
		w.Abort()
		return nil, err
	}
	return w, nil
}

// Finish ends the file, whose rows are those of units, in order.
func (w *FileWriter) Finish(in partition.Partition, charter Charter, columns []column.Column, units []partition.Unit) (partition.File, error) {
	described := contents{FormatVersion, charter, columns, slices.Clone(units)}
	for i := range described.Units {
		described.Units[i].Fingerprint = "" // it means nothing in a copy of the file
	}
	text, err := json.Marshal(described)
	f := partition.File{ID: w.id, Partition: in, Units: units}
	if err == nil {
		f.Hash, err = w.Close(string(text))
	}
	if err != nil {
		w.Abort()
		return f, err
	}
	f.Size = w.Size()
	return f, w.out.Finish()
}

// Abort discards the file.
func (w *FileWriter) Abort() { w.out.Abort() }

// OpenFile opens the Parquet file at key. If hash is not empty, the file must have it.
func (t *Table) OpenFile(ctx context.Context, key string, size int64, hash string) (*datafile.Reader, error) {
	return datafile.Open(func(p []byte, offset int64) error {
		r, err := t.Store.Open(ctx, storage.Object{Key: key}, offset, int64(len(p)))
		if err != nil {
			return err
		}
		defer r.Close()
		if _, err = io.ReadFull(r, p); errors.Is(err, io.EOF) || errors.Is(err, io.ErrUnexpectedEOF) {
			return datafile.ErrDamaged
		}
		return err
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
func (t *Table) Check(ctx context.Context, s *Snapshot, f *partition.File) (found []Damage, err error) {
	for _, copy := range []struct {
		key    string
		object storage.Object
	}{{t.PublishedKey(f), s.folder[publishedName(f)]}, {t.DataKey(f.ID), s.state[t.DataKey(f.ID)]}} {
		var r *datafile.Reader
		switch {
		case copy.object.Key == "":
			found = append(found, Damage{copy.key, "is missing", false})
			continue
		case copy.object.Size != f.Size:
			found = append(found, Damage{copy.key, fmt.Sprintf("has %d bytes instead of %d", copy.object.Size, f.Size), false})
			continue
		}
		if r, err = t.OpenFile(ctx, copy.key, f.Size, f.Hash); err == nil {
			err = r.Check()
		}
		if errors.Is(err, datafile.ErrDamaged) {
			found = append(found, Damage{copy.key, "is damaged", true})
		} else if err != nil {
			return nil, err
		}
	}
	return found, nil
}

// Surplus lists the files in a Parquet table's folder that dayfold wrote, but that the manifest no longer has.
func (s *Snapshot) Surplus() (ours []string) {
	live := map[string]bool{}
	for i := range s.Files {
		live[publishedName(&s.Files[i])] = true
	}
	for name := range s.folder {
		if s.Delta == nil && isPublished(name) && !live[name] {
			ours = append(ours, name)
		}
	}
	slices.Sort(ours)
	return ours
}
