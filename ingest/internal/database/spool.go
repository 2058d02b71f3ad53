package database

import (
	"cmp"
	"fmt"
	"slices"
	"sync"
	"sync/atomic"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/tempfile"
	"github.com/dayfold/dayfold/partition"
)

// spool is a temporary file of rows. Several goroutines may write to it at once. The zero value is empty.
type spool struct {
	size atomic.Int64

	mu   sync.Mutex
	file *tempfile.File
}

// extent is some whole rows of one day.
type extent struct {
	offset int64
	length int
}

// extentBytes is the length from which an extent takes no more rows. It is the step in which the builder's buffers fill.
const extentBytes = 128 << 10

func (s *spool) isFull() bool { return s.size.Load() > SpoolBytes }

func (s *spool) open() (_ *tempfile.File, err error) {
	s.mu.Lock()
	defer s.mu.Unlock()
	if s.file == nil {
		s.file, err = tempfile.Create()
	}
	return s.file, err
}

func (s *spool) write(rows []byte) (offset int64, err error) {
	offset = s.size.Add(int64(len(rows))) - int64(len(rows))
	file, err := s.open()
	if err == nil {
		_, err = file.WriteAt(rows, offset)
	}
	if err != nil {
		return 0, fmt.Errorf("a database's rows wait in the temporary folder, which TMPDIR names: %w", err)
	}
	return offset, nil
}

func (s *spool) clear() {
	if s.file != nil {
		s.file.Remove()
	}
	s.file = nil
	s.size.Store(0)
}

// sorter collects rows as they come, and writes them to the spool with those of each day together.
type sorter struct {
	spool  *spool
	rows   []byte
	sorted []byte
	runs   []rowRun
}

// rowRun is rows of one day that came one after another.
type rowRun struct {
	day        partition.Day
	tally      *Tally
	start, end int
}

func (s *sorter) add(day partition.Day, tally *Tally, row []byte) error {
	last := len(s.runs) - 1
	if last < 0 || s.runs[last].day != day || s.runs[last].end-s.runs[last].start >= extentBytes {
		s.runs = append(s.runs, rowRun{day: day, tally: tally, start: len(s.rows)})
		last++
	}
	s.rows = append(s.rows, row...)
	s.runs[last].end = len(s.rows)
	// Rows in no order need a large buffer, or each day would end up in many small extents. For the others one that stays in the cache is faster.
	const smallBytes, largeBytes, fewRuns = 512 << 10, 8 << 20, 32
	if len(s.rows) >= largeBytes || len(s.rows) >= smallBytes && len(s.runs) <= fewRuns {
		return s.flush()
	}
	return nil
}

func (s *sorter) flush() error {
	if len(s.rows) == 0 {
		return nil
	}
	s.sort()
	offset, err := s.spool.write(s.rows)
	for _, run := range s.runs {
		run.tally.extend(extent{offset: offset + int64(run.start), length: run.end - run.start})
	}
	s.rows = s.rows[:0]
	s.runs = s.runs[:0]
	return err
}

// sort keeps the order in which the rows of each day came.
func (s *sorter) sort() {
	inOrder := func(a, b rowRun) int { return cmp.Or(cmp.Compare(a.day, b.day), cmp.Compare(a.start, b.start)) }
	if slices.IsSortedFunc(s.runs, inOrder) {
		return
	}
	slices.SortFunc(s.runs, inOrder)
	sorted := s.sorted[:0]
	for i := range s.runs {
		run := &s.runs[i]
		rows := s.rows[run.start:run.end]
		run.start = len(sorted)
		sorted = append(sorted, rows...)
		run.end = len(sorted)
	}
	s.sorted = s.rows
	s.rows = sorted
}

func (t *Tally) extend(next extent) {
	if n := len(t.extents); n > 0 {
		last := &t.extents[n-1]
		if last.offset+int64(last.length) == next.offset && last.length+next.length <= extentBytes {
			last.length += next.length
			return
		}
	}
	t.extents = append(t.extents, next)
}

// Rows reads one day's from the spool, in the form of package record.
type Rows struct {
	spool   *spool
	extents []extent
}

// IsDone reports whether all have been read.
func (r *Rows) IsDone() bool { return len(r.extents) == 0 }

// Next reads as many whole rows as fit a buffer, and returns how much of that is taken. It uses memory of its own if none fits.
func (r *Rows) Next(buffer []byte) (rows []byte, used int, err error) {
	isOwn := !r.IsDone() && r.extents[0].length+record.Slack > len(buffer)
	if isOwn {
		buffer = make([]byte, r.extents[0].length+record.Slack)
	}
	for !r.IsDone() && used+r.extents[0].length+record.Slack <= len(buffer) {
		next := r.extents[0]
		if _, err := r.spool.file.ReadAt(buffer[used:used+next.length], next.offset); err != nil {
			return nil, 0, err
		}
		used += next.length
		r.extents = r.extents[1:]
	}
	if isOwn {
		return buffer[:used], 0, nil
	}
	return buffer[:used], used, nil
}
