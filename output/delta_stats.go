package output

import (
	"context"
	"encoding/json"
	"errors"
	"strconv"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// Readers lose rows silently on bounds that are shortened, or missing for a column that they expect to have some.
// So the log has exact ones for the day alone, and the table says that it has no others.
const statsColumnsSetting = "delta.dataSkippingStatsColumns"

// rowGroupsTag is on each file that has been described in full.
const rowGroupsTag = "dayfold.rowGroups"

type fileStats struct {
	NumRecords int64                    `json:"numRecords"`
	MinValues  map[string]partition.Day `json:"minValues,omitempty"`
	MaxValues  map[string]partition.Day `json:"maxValues,omitempty"`
	NullCount  map[string]int64         `json:"nullCount,omitempty"`
}

// describeAdded fills in the statistics of the files that some actions add, from their footers.
func (t *Table) describeAdded(ctx context.Context, s *Snapshot, actions []action) error {
	added := map[string]*addFile{}
	for _, a := range actions {
		if a.Add != nil {
			added[a.Add.Path] = a.Add
		}
	}
	var readers errgroup.Group
	readers.SetLimit(storage.Overlap)
	for f := range s.allFiles {
		if add := added[publishedName(f)]; add != nil {
			file := *f
			readers.Go(func() error { return t.describe(ctx, &file, add) })
		}
	}
	return readers.Wait()
}

func (t *Table) describe(ctx context.Context, f *partition.Outline, add *addFile) error {
	reader, err := t.OpenFile(ctx, t.DataKey(f.ID), f.Size, f.Hash)
	first, last := f.FirstDay(), f.LastDay()
	groups := 1
	switch {
	case errors.Is(err, ErrDamaged): // verify names it. The days of its units still bound its rows
	case err != nil:
		return err
	default:
		groups = len(reader.Groups())
		if low, high, hasRows := reader.DateBounds(column.FileDate); hasRows {
			first, last = partition.Day(low), partition.Day(high)
		}
	}
	text, err := json.Marshal(fileStats{
		NumRecords: f.Rows,
		MinValues:  map[string]partition.Day{column.FileDate: first},
		MaxValues:  map[string]partition.Day{column.FileDate: last},
		NullCount:  map[string]int64{column.FileDate: 0},
	})
	add.Stats = string(text)
	add.Tags = map[string]string{rowGroupsTag: strconv.Itoa(groups)}
	return err
}

// rowGroups counts those of the live files.
func (l *logState) rowGroups() (groups int) {
	for _, f := range l.live {
		n, _ := strconv.Atoi(f.Tags[rowGroupsTag]) // it is ours
		groups += n
	}
	return groups
}
