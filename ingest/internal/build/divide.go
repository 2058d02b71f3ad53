package build

import (
	"context"
	"fmt"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output/datafile"
)

const (
	// spanBytes is the most text that goes into one row group. More would give smaller files, and take more memory.
	spanBytes = 14 << 20
	// sharedBytes is the most that small days put into one, since a change to any of them has it encoded again.
	sharedBytes = 8 << 20
	// largeBytes of text make a row group worth keeping apart, so that later runs can copy it whole.
	largeBytes = 2 << 20
)

// source is a delivery to read, or the part of one stored row group that belongs to one input.
type source struct {
	input  *Input
	weight int64
	last   bool // of its input

	file       *storedFile // nil for a delivery, and for a stored unit without rows
	group      int
	skip, rows int
}

type storedFile struct {
	*datafile.Reader
	key  string
	ends []int64 // the rows up to the end of each group
}

func (f *storedFile) explain(err error) error { return fmt.Errorf("reading %s: %w", f.key, err) }

func (f *storedFile) groupRows(group int) int64 {
	if group == 0 {
		return f.ends[0]
	}
	return f.ends[group] - f.ends[group-1]
}

// divide gives each large delivery and each large stored row group a job of its own, and lets the small ones share.
func (r *Round) divide(ctx context.Context, task *Task) (jobs []*job, err error) {
	sources, err := r.sources(ctx, task)
	if err != nil {
		return nil, err
	}
	var shared *job
	for len(sources) > 0 {
		n, whole := wholeGroup(sources)
		next := &job{Round: r, sources: sources[:n:n], whole: whole}
		for _, s := range next.sources {
			next.weight += s.weight
		}
		switch {
		case next.weight >= largeBytes && (whole || !sources[0].input.stored()):
			jobs, shared = append(jobs, next), nil
		case shared == nil || shared.weight+next.weight > sharedBytes:
			jobs, shared = append(jobs, next), next
		default:
			shared.sources, shared.weight, shared.whole = append(shared.sources, next.sources...), shared.weight+next.weight, false
		}
		sources = sources[n:]
	}
	for _, j := range jobs {
		j.groups = make(chan chan *made, min(j.weight/spanBytes+1, int64(r.cores)+1))
	}
	return jobs, nil
}

// wholeGroup returns how many sources make up one stored row group, unchanged. If the first ones do not, it returns 1.
func wholeGroup(sources []source) (n int, whole bool) {
	first, rows := sources[0], 0
	for i := 0; first.file != nil && i < len(sources); i++ {
		s := &sources[i]
		if s.file == nil && s.input.stored() {
			continue
		}
		if s.file != first.file || s.group != first.group || s.skip != rows || s.input.Redated || s.input.Reshape {
			break
		}
		if rows += s.rows; int64(rows) == first.file.groupRows(first.group) {
			return i + 1, true
		}
	}
	return 1, false
}

func (r *Round) sources(ctx context.Context, task *Task) ([]source, error) {
	files, err := r.openStored(ctx, task)
	if err != nil {
		return nil, err
	}
	const compressionRatio = 4
	sources := make([]source, 0, len(task.Inputs))
	for i := range task.Inputs {
		in := &task.Inputs[i]
		first := len(sources)
		for _, extent := range in.Extents {
			f := files[extent.File]
			for at, end := extent.Offset, extent.Offset+extent.Rows; at < end; {
				group, _ := slices.BinarySearch(f.ends, at+1)
				if group == len(f.ends) {
					return nil, f.explain(datafile.ErrDamaged)
				}
				rows := min(end, f.ends[group]) - at
				sources = append(sources, source{
					input: in, weight: int64(float64(in.Weight()) * float64(rows) / float64(in.Rows)),
					file: f, group: group, skip: int(at - f.ends[group] + f.groupRows(group)), rows: int(rows),
				})
				at += rows
			}
		}
		switch {
		case len(sources) > first:
		case in.stored():
			sources = append(sources, source{input: in})
		case naming.Compression(in.Name) != "":
			sources = append(sources, source{input: in, weight: compressionRatio * in.Size})
		default:
			sources = append(sources, source{input: in, weight: in.Size})
		}
		sources[len(sources)-1].last = true
	}
	return sources, nil
}

// openStored reads the footers of the data files that a task takes rows from.
func (r *Round) openStored(ctx context.Context, task *Task) (map[string]*storedFile, error) {
	files := map[string]*storedFile{}
	var readers errgroup.Group
	readers.SetLimit(storage.Overlap)
	for i := range task.Inputs {
		for _, extent := range task.Inputs[i].Extents {
			if files[extent.File] != nil || extent.Rows == 0 {
				continue
			}
			f := &storedFile{key: r.output.DataKey(extent.File)}
			files[extent.File] = f
			readers.Go(func() (err error) {
				if f.Reader, err = r.output.OpenFile(ctx, f.key, extent.Size, extent.Hash); err != nil {
					return f.explain(err)
				}
				f.ends = f.GroupRows()
				for i := 1; i < len(f.ends); i++ {
					f.ends[i] += f.ends[i-1]
				}
				return nil
			})
		}
	}
	return files, readers.Wait()
}
