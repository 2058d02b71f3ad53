package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// sink writes a task's row groups to files in order, and adds up what its parts showed.
type sink struct {
	round  *round
	task   *Task
	result *Result

	// The open file.
	writer     *output.FileWriter
	fields     []column.Field
	columns    []column.Column
	rows       []int64 // of each unit
	firstInput int

	// tally adds up the parts of the delivery that is coming in.
	tally *part
}

func newSink(r *round, task *Task) *sink {
	return &sink{round: r, task: task, result: &Result{Yields: make([]Yield, len(task.Inputs))}}
}

func (s *sink) take(ctx context.Context, span *encodedSpan) error {
	if span.err != nil {
		return span.err
	}
	if span.group != nil {
		defer span.group.Release()
	}
	if s.writer != nil && s.endsFile(span) {
		if err := s.finishFile(); err != nil {
			return err
		}
	}
	if s.writer == nil && s.round.spec.Goal == WriteRows {
		writer, err := s.round.stage.CreateFile(ctx, span.fields)
		if err != nil {
			return err
		}
		s.writer = writer
		s.fields = span.fields
		s.firstInput = span.parts[0].segment.index
	}
	if slices.Equal(span.fields, s.fields) {
		s.columns = span.columns
	}
	for _, p := range span.parts {
		if err := s.account(ctx, p); err != nil {
			return err
		}
	}
	if span.group == nil {
		return nil
	}
	return s.writer.Write(span.group)
}

// endsFile reports whether a span has to start a new file: at a day border once the open one is full, or for another schema.
func (s *sink) endsFile(span *encodedSpan) bool {
	startsDay := span.parts[0].segment.input.Day != s.task.Inputs[s.firstInput+len(s.rows)-1].Day
	isFull := s.writer.Size() >= partition.FileBytes
	return startsDay && isFull || span.group != nil && !slices.Equal(span.fields, s.fields)
}

// account adds a part to its input's yield, and to the open file's units.
func (s *sink) account(ctx context.Context, p *part) error {
	in := p.segment.input
	if s.firstInput+len(s.rows) == p.segment.index {
		s.rows = append(s.rows, 0)
	}
	s.rows[len(s.rows)-1] += int64(p.kept)

	yield := &s.result.Yields[p.segment.index]
	yield.Rows += int64(p.kept)
	yield.Digest += p.digest
	yield.Altered = cmp.Or(yield.Altered, p.altered)
	s.result.Unshaped = s.result.Unshaped || p.unshaped
	s.showProgress(p)
	if in.Stored() {
		return nil
	}
	if s.tally == nil {
		s.tally = p
	} else {
		s.tally.add(p)
	}
	if !p.last {
		return nil
	}
	read, err := s.conclude(ctx, s.tally)
	if err != nil {
		return err
	}
	s.tally = nil
	yield.Read = read
	return nil
}

func (s *sink) showProgress(p *part) {
	progress := s.round.builder.access.Progress
	switch in := p.segment.input; {
	case progress == nil:
	case in.Stored():
		progress(p.segment.weight)
	default:
		progress(int64(float64(p.size()) * float64(in.Size) / float64(max(p.segment.weight, 1))))
	}
}

// add takes in the next part of the same delivery.
func (p *part) add(next *part) {
	if p.err == nil || !isFault(next.err) { // a file that changed under us may only seem faulty
		p.err = cmp.Or(next.err, p.err)
	}
	p.read += next.read
	p.kept += next.kept
	p.bad = append(p.bad, next.bad...)
	if p.skipped == nil {
		p.skipped = next.skipped
	} else if next.skipped != nil {
		p.skipped.Add(*next.skipped)
	}
	p.content = next.content
	p.misfit.add(next.misfit)
	p.mark.raise(next.mark)
	for i := range min(len(p.survey.Columns), len(next.survey.Columns)) {
		p.survey.Columns[i].Add(&next.survey.Columns[i])
	}
}

func isFault(err error) bool {
	_, ok := err.(*csvread.Fault) //nolint:errorlint // faults are never wrapped here
	return ok
}

// conclude describes a delivery that has been read to its end, and stores its bad rows.
func (s *sink) conclude(ctx context.Context, p *part) (*Read, error) {
	in := p.segment.input
	slices.SortStableFunc(p.bad, func(a, b csvread.BadRow) int { return cmp.Compare(a.Line, b.Line) })
	if allowed := s.round.builder.def.BadRowLimit(); p.err == nil && len(p.bad) > allowed {
		p.err = csvread.TooManyBadRows(p.bad[allowed], allowed)
	}
	if p.err != nil {
		finding, err := findingOf(&in.Delivery, p.err)
		return &Read{Finding: finding, Day: in.Day, Size: in.Size}, err
	}
	s.round.guess.ShareGrouping(&p.survey)
	content := p.content
	content.Mark = p.mark.text
	content.Records = int64(p.read)
	read := &Read{
		Finding: partition.Finding{Fingerprint: in.Fingerprint, Content: content, Parsed: true, Empty: p.read == 0},
		Day:     in.Day,
		Size:    in.Size,
		Rows:    int64(p.kept),
		Survey:  s.round.surveys.Share(&p.survey),
	}
	if p.typed != nil && p.typed.Fingerprint != in.Fingerprint {
		read.Fingerprint = p.typed.Fingerprint
	}
	remarks := Remarks{
		Renamed:     strings.Join(p.header.Renamed, "; "),
		Quarantined: len(p.bad),
		Misfit:      p.misfit,
	}
	if p.skipped != nil {
		remarks.Skipped = *p.skipped
	}
	var err error
	if len(p.bad) > 0 && s.round.spec.Goal == WriteRows {
		remarks.Quarantine, err = s.quarantine(ctx, in.Name, p.bad)
	}
	if remarks != (Remarks{}) {
		read.Remarks = new(remarks)
	}
	return read, err
}

func (s *sink) quarantine(ctx context.Context, file string, rows []csvread.BadRow) (id string, err error) {
	var lines bytes.Buffer
	encoder := json.NewEncoder(&lines)
	for _, row := range rows {
		if err := encoder.Encode(map[string]any{"file": file, "line": row.Line, "reason": row.Reason, "row": row.Text}); err != nil {
			return "", err
		}
	}
	return s.round.stage.PutQuarantine(ctx, lines.Bytes())
}

func (s *sink) finishFile() error {
	if s.writer == nil {
		return nil
	}
	if described := s.round.spec.Described; described != nil {
		s.columns = described
	}
	unit := func(i int) partition.Unit {
		at := s.firstInput + i
		return UnitOf(&s.task.Inputs[at].Input, s.rows[i], s.result.Yields[at].Read)
	}
	f, err := s.writer.Finish(s.round.spec.Charter, s.columns, len(s.rows), unit)
	s.result.Files = append(s.result.Files, File{ID: f.ID, Size: f.Size, Hash: f.Hash, Fields: s.fields, FirstInput: s.firstInput, Rows: s.rows})
	s.writer = nil
	s.rows = nil
	return err
}

// abort gives up the open file. The finished ones are the stage's to discard.
func (s *sink) abort() {
	if s.writer != nil {
		s.writer.Abort()
	}
}
