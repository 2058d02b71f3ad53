package datafile

import (
	"io"
)

// Run is some rows that follow each other in a file.
type Run struct{ Offset, Rows int64 }

// End returns the row after the last.
func (r Run) End() int64 { return r.Offset + r.Rows }

// CopyRuns writes a file that has only the given rows, and returns its size and hash. The runs are in order.
func (r *Reader) CopyRuns(out io.Writer, runs []Run) (size int64, hash string, err error) {
	w, err := NewWriter(out, r.Fields)
	if err != nil {
		return 0, "", err
	}
	for index, group := range r.Groups() {
		if inside := runsWithin(runs, group.Run.Offset, group.Run.Rows); len(inside) > 0 {
			if err := r.copyGroup(w, index, inside); err != nil {
				return 0, "", err
			}
		}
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
	if runs[0].Rows == stored.Group.Rows() {
		return w.Write(stored.Group)
	}
	var encoder Encoder
	encoder.Reset(r.Fields, stored.Group.Codec())
	for _, run := range runs {
		encoder.Outlook.Rows += int(run.Rows)
	}
	for _, run := range runs {
		for block := range stored.Blocks(run) {
			if err := encoder.appendStored(stored, block); err != nil {
				return err
			}
		}
	}
	group := encoder.Finish()
	defer group.Release()
	return w.Write(group)
}

func (e *Encoder) appendStored(stored *Stored, block Run) error {
	for col := range e.fields {
		values, err := stored.Read(col, block)
		if err != nil {
			return err
		}
		e.Append(col, values, int(block.Rows))
	}
	return nil
}
