package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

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

	// finishing completes the file before it, and is alone in touching the result's files.
	finishing errgroup.Group

	// tally adds up the parts of the delivery that is coming in.
	tally *part
}

func newSink(r *round, task *Task) *sink {
	return &sink{round: r, task: task, result: &Result{Yields: make([]Yield, len(task.Inputs))}}
}

// take writes a row group, and adds up the parts that came with it.
func (s *sink) take(ctx context.Context, p *product) error {
	if p.err != nil {
		return p.err
	}
	if s.round.spec.Goal == WriteRows && len(p.shares) > 0 {
		if err := s.write(ctx, p); err != nil {
			return err
		}
	}
	for _, finished := range p.parts {
		if err := s.account(ctx, finished); err != nil {
			return err
		}
	}
	return nil
}

func (s *sink) write(ctx context.Context, p *product) error {
	if s.writer != nil && s.endsFile(p) {
		if err := s.finishFile(); err != nil {
			return err
		}
	}
	if s.writer == nil {
		writer, err := s.round.stage.CreateFile(ctx, p.fields)
		if err != nil {
			return err
		}
		s.writer = writer
		s.fields = p.fields
		s.firstInput = p.shares[0].input
	}
	if slices.Equal(p.fields, s.fields) {
		s.columns = p.columns
	}
	for _, share := range p.shares {
		if s.firstInput+len(s.rows) == share.input {
			s.rows = append(s.rows, 0)
		}
		s.rows[len(s.rows)-1] += share.rows
	}
	if p.group == nil {
		return nil
	}
	return s.writer.Write(p.group)
}

// endsFile reports whether a product has to start a new file: at a day border once the open one is full, or for another schema.
func (s *sink) endsFile(p *product) bool {
	startsDay := s.task.Inputs[p.shares[0].input].Day != s.task.Inputs[s.firstInput+len(s.rows)-1].Day
	isFull := s.writer.Size() >= partition.FileBytes
	return startsDay && isFull || p.group != nil && !slices.Equal(p.fields, s.fields)
}

// account adds a part to its input's yield.
func (s *sink) account(ctx context.Context, p *part) error {
	in := p.segment.input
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
		progress(int64(float64(p.size) * float64(in.Size) / float64(max(p.segment.weight, 1))))
	}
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

// finishFile has the open file completed while the next one is written, since it takes a while to reach the disk.
func (s *sink) finishFile() error {
	if err := s.finishing.Wait(); err != nil || s.writer == nil {
		return err
	}
	writer := s.writer
	file := File{Fields: s.fields, FirstInput: s.firstInput, Rows: s.rows}
	columns := s.columns
	if described := s.round.spec.Described; described != nil {
		columns = described
	}
	yields := slices.Clone(s.result.Yields[s.firstInput:][:len(s.rows)])
	unit := func(i int) partition.Unit {
		return UnitOf(&s.task.Inputs[file.FirstInput+i].Input, file.Rows[i], yields[i].Read)
	}
	s.writer = nil
	s.rows = nil
	s.finishing.Go(func() error {
		written, err := writer.Finish(s.round.spec.Charter, columns, len(file.Rows), unit)
		file.ID = written.ID
		file.Size = written.Size
		file.Hash = written.Hash
		s.result.Files = append(s.result.Files, file)
		return err
	})
	return nil
}

// finish completes the last file.
func (s *sink) finish() (*Result, error) {
	err := s.finishFile()
	if err == nil {
		err = s.finishing.Wait()
	}
	if err != nil {
		s.abort()
		return nil, err
	}
	return s.result, nil
}

// abort gives up the open file. The finished ones are the stage's to discard.
func (s *sink) abort() {
	_ = s.finishing.Wait() // the task has failed anyway
	if s.writer != nil {
		s.writer.Abort()
	}
}
