package datafile

import (
	"io"

	"github.com/dayfold/dayfold/internal/column"
)

// Run is some rows that follow each other in a file.
type Run struct{ Offset, Rows int64 }

// CopyRuns writes a file that has only the given rows, and returns its size and hash. The runs are in order.
func (r *Reader) CopyRuns(out io.Writer, runs []Run) (size int64, hash string, err error) {
	w, err := NewWriter(out, r.Fields)
	if err != nil {
		return 0, "", err
	}
	var start int64
	for index, rows := range r.GroupRows() {
		if inside := runsWithin(runs, start, rows); len(inside) > 0 {
			if err := r.copyGroup(w, index, inside); err != nil {
				return 0, "", err
			}
		}
		start += rows
	}
	hash, err = w.Close("{}")
	return w.Size(), hash, err
}

// runsWithin returns the parts of runs that lie in a row group, counted from its start. It joins those that touch.
func runsWithin(runs []Run, start, rows int64) (inside []Run) {
	for _, run := range runs {
		from := max(run.Offset-start, 0)
		to := min(run.Offset+run.Rows-start, rows)
		last := len(inside) - 1
		switch {
		case from >= to:
		case last >= 0 && inside[last].Offset+inside[last].Rows == from:
			inside[last].Rows += to - from
		default:
			inside = append(inside, Run{Offset: from, Rows: to - from})
		}
	}
	return inside
}

func (r *Reader) copyGroup(w *Writer, index int, runs []Run) error {
	stored, err := r.Load(index)
	if err != nil {
		return err
	}
	defer stored.Release()
	if runs[0].Rows == stored.Rows() {
		return w.Write(&stored.Group)
	}
	var encoder Encoder
	encoder.Reset(r.Fields, stored.Codec())
	for col := range r.Fields {
		var values column.Vector
		if err := stored.Decode(col, &values); err != nil {
			return err
		}
		var passed int64
		for _, run := range runs {
			values.Cut(int(run.Offset - passed))
			encoder.Append(col, new(values.Cut(int(run.Rows))))
			passed = run.Offset + run.Rows
		}
	}
	group := encoder.Finish()
	defer group.Release()
	return w.Write(group)
}
