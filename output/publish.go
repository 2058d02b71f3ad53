package output

import (
	"context"
	"errors"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// Publish makes the table's folder match the newest manifest, and then collects what nothing needs.
// It starts from s, looks again after every change that it makes, and returns the last snapshot.
func (t *Table) Publish(ctx context.Context, s *Snapshot, now time.Time) (*Snapshot, error) {
	const tries = 20
	for try := 1; s.Exists() && s.Recovered == ""; try++ {
		changed, err := t.publish(ctx, s, now)
		if err == nil && !changed && t.lacksFiles(s) {
			return s, nil
		}
		if err == nil && !changed {
			return s, t.collect(ctx, s)
		}
		if err != nil && !errors.Is(err, fs.ErrExist) && !t.Overtaken(ctx, s.Manifest) {
			return s, err
		}
		if try == tries {
			return s, errors.Join(errors.New("the table's folder keeps changing"), err)
		}
		again, err := t.Load(ctx)
		if err != nil {
			return s, err
		}
		s = again
	}
	return s, nil
}

func (t *Table) publish(ctx context.Context, s *Snapshot, now time.Time) (changed bool, err error) {
	if changed, err = t.RestoreData(ctx, s); changed || err != nil {
		return changed, err
	}
	change := storage.Change{Folder: t.Name, Add: map[string]string{}, Staging: t.stateKey(stagingPrefix), Ours: isPublished}
	for i := range s.Files {
		f := &s.Files[i]
		name := publishedName(f)
		if s.folder[name].Size != f.Size && t.hasData(s, f) {
			change.Add[name] = t.DataKey(f.ID)
		}
	}
	change.Remove = s.Surplus()
	if t.lacksFiles(s) && (len(change.Remove) > 0 || len(change.Add) == 0) {
		return false, nil
	}
	interrupted := slices.ContainsFunc(slices.Collect(maps.Keys(s.state)), func(key string) bool { return strings.HasPrefix(key, change.Staging) })
	if len(change.Add)+len(change.Remove) > 0 || interrupted {
		if s.Delta != nil && !interrupted {
			change.Staging = "" // the log is what makes a Delta commit atomic
		}
		return true, t.Store.Arrange(ctx, change)
	}
	if s.Delta != nil {
		return t.publishDelta(ctx, s, now)
	}
	return t.removeDeltaLog(ctx, s)
}

func (t *Table) hasData(s *Snapshot, f *partition.File) bool {
	return s.state[t.DataKey(f.ID)].Size == f.Size
}

// publishedCopy returns the name of a whole copy of f in the table's folder, or "".
// After a merge, that can still be the name from before it.
func (s *Snapshot) publishedCopy(f *partition.File) string {
	if name := publishedName(f); s.folder[name].Size == f.Size {
		return name
	}
	for name, o := range s.folder {
		if o.Size == f.Size && strings.HasSuffix(name, "_"+f.ID+".parquet") {
			return name
		}
	}
	return ""
}

// RestoreData brings missing data files back from their published copies, and reports whether there were any.
func (t *Table) RestoreData(ctx context.Context, s *Snapshot) (bool, error) {
	change := storage.Change{Folder: t.stateKey(""), Add: map[string]string{}}
	for i := range s.Files {
		if f := &s.Files[i]; !t.hasData(s, f) && s.publishedCopy(f) != "" {
			change.Add[f.ID+dataSuffix] = t.Name + "/" + s.publishedCopy(f)
		}
	}
	if len(change.Add) == 0 {
		return false, nil
	}
	return true, t.Store.Arrange(ctx, change)
}

// Lost reports whether no whole copy of f is left.
func (t *Table) Lost(s *Snapshot, f *partition.File) bool {
	return !t.hasData(s, f) && s.publishedCopy(f) == ""
}

// lacksFiles reports whether a file of the manifest is lost. The files that it replaced may then be the only copy, so nothing is removed.
func (t *Table) lacksFiles(s *Snapshot) bool {
	return slices.ContainsFunc(s.Files, func(f partition.File) bool { return t.Lost(s, &f) })
}

// collect deletes the files that were made for this commit or an earlier one, and that it does not name.
// The manifest before it stays, as a spare copy of the definition.
func (t *Table) collect(ctx context.Context, s *Snapshot) error {
	needed := map[string]bool{t.manifestKey(s.Sequence): true, t.manifestKey(s.Sequence - 1): true}
	for i := range s.Files {
		needed[t.DataKey(s.Files[i].ID)] = true
	}
	for u := range s.Units {
		if u.Quarantine != "" {
			needed[t.QuarantineKey(u.Quarantine)] = true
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
	for _, suffix := range []string{manifestSuffix, dataSuffix, workSuffix, storage.TemporarySuffix} {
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
func (t *Table) Abandoned(s *Snapshot, now time.Time) (found bool) {
	for key, o := range s.state {
		if t.madeFor(key) > s.Sequence {
			if strings.HasSuffix(key, workSuffix) && now.Sub(o.ModTime) < 24*time.Hour {
				return false
			}
			found = true
		}
	}
	return found
}
