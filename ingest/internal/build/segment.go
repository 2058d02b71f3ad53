package build

import (
	"context"
	"fmt"
	"sort"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// segment is a delivery to read, or the rows of one stored row group that belong to one input.
type segment struct {
	input  *Input
	index  int // of the input in its task
	weight int64

	file  *storedFile // nil for a delivery, and for a stored unit without rows
	group int
	run   datafile.Run // within the group
}

func (s *segment) day() partition.Day { return s.input.Day }

// sharesGroup reports whether two segments are of one stored row group.
func (s *segment) sharesGroup(other *segment) bool {
	return s.file != nil && s.file == other.file && s.group == other.group
}

type storedFile struct {
	reader *datafile.Reader
	key    string
	groups []datafile.Place
}

func (f *storedFile) explain(err error) error { return fmt.Errorf("reading %s: %w", f.key, err) }

// groupOf returns the group that has a row, or reports false if the file is shorter.
func (f *storedFile) groupOf(row int64) (group int, isThere bool) {
	group = sort.Search(len(f.groups), func(i int) bool { return f.groups[i].Run.End() > row })
	return group, group < len(f.groups)
}

// weightOf estimates the work of an input, in bytes of text.
func weightOf(in *Input) int64 {
	const compressionRatio = 4
	switch {
	case in.Stored():
		return in.Weight()
	case naming.PackingOf(in.Name) != naming.Unpacked:
		return compressionRatio * in.Size
	default:
		return in.Size
	}
}

// segments gives each input at least one.
func (r *round) segments(ctx context.Context, task *Task) ([]segment, error) {
	files, err := r.openStored(ctx, task)
	if err != nil {
		return nil, err
	}
	segments := make([]segment, 0, len(task.Inputs))
	for i := range task.Inputs {
		in := &task.Inputs[i]
		before := len(segments)
		for _, extent := range in.Extents {
			segments, err = appendExtent(segments, segment{input: in, index: i, file: files[extent.File]}, extent)
			if err != nil {
				return nil, err
			}
		}
		if len(segments) == before {
			segments = append(segments, segment{input: in, index: i, weight: weightOf(in)})
		}
	}
	return segments, nil
}

// appendExtent adds a segment like s for each row group that the extent reaches into.
func appendExtent(segments []segment, s segment, extent Extent) ([]segment, error) {
	end := extent.Offset + extent.Rows
	for at := extent.Offset; at < end; at += s.run.Rows {
		var isThere bool
		if s.group, isThere = s.file.groupOf(at); !isThere {
			return nil, s.file.explain(datafile.ErrDamaged)
		}
		group := s.file.groups[s.group].Run
		s.run = datafile.Run{Offset: at - group.Offset, Rows: min(end, group.End()) - at}
		s.weight = int64(float64(s.input.Weight()) * float64(s.run.Rows) / float64(s.input.Rows))
		segments = append(segments, s)
	}
	return segments, nil
}

// openStored reads the footers of the data files that a task takes rows from.
func (r *round) openStored(ctx context.Context, task *Task) (map[string]*storedFile, error) {
	access := &r.builder.access
	files := map[string]*storedFile{}
	var readers errgroup.Group
	readers.SetLimit(storage.Overlap)
	for i := range task.Inputs {
		for _, extent := range task.Inputs[i].Extents {
			if files[extent.File] != nil || extent.Rows == 0 {
				continue
			}
			f := &storedFile{key: access.Locate(extent.File)}
			files[extent.File] = f
			readers.Go(func() error {
				reader, err := access.Output.OpenFile(ctx, f.key, extent.Size, extent.Hash)
				if err != nil {
					return f.explain(err)
				}
				f.reader = reader
				f.groups = reader.Groups()
				return nil
			})
		}
	}
	return files, readers.Wait()
}
