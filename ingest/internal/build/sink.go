package build

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// sink writes a task's row groups to files in order, and adds up what its parts showed.
type sink struct {
	*Round
	Result
	task *Task

	// The open file.
	writer  *output.FileWriter
	fields  []column.Field
	columns []column.Column
	units   []partition.Unit
	last    *Input

	// The delivery whose parts are coming in.
	tally *part
}

func (s *sink) take(ctx context.Context, m *made) error {
	if m.err != nil {
		return m.err
	}
	if m.group != nil {
		defer m.group.Release()
	}
	if s.writer != nil {
		full := s.writer.Size() >= partition.FileBytes && m.parts[0].input.Day != s.last.Day
		if full || m.group != nil && !slices.Equal(m.fields, s.fields) {
			if err := s.finishFile(); err != nil {
				return err
			}
		}
	}
	if s.writer == nil && !s.spec.SurveyOnly {
		var err error
		if s.writer, err = s.output.CreateFile(ctx, s.spec.Sequence, m.fields); err != nil {
			return err
		}
		s.fields = m.fields
	}
	if slices.Equal(m.fields, s.fields) {
		s.columns = m.columns
	}
	for _, p := range m.parts {
		if err := s.account(ctx, p); err != nil {
			return err
		}
	}
	if m.group == nil {
		return nil
	}
	return s.writer.Write(m.group)
}

// account adds a part to the open file's units.
func (s *sink) account(ctx context.Context, p *part) error {
	if s.last != p.input || len(s.units) == 0 {
		unit := p.input.Unit
		unit.Rows, unit.Redated = 0, false
		s.units, s.last = append(s.units, unit), p.input
	}
	unit := &s.units[len(s.units)-1]
	unit.Rows, s.Spoiled = unit.Rows+int64(p.kept), s.Spoiled || p.spoiled
	if s.Progress != nil && p.input.stored() {
		s.Progress(p.weight)
	} else if s.Progress != nil {
		s.Progress(int64(float64(p.size()) * float64(p.input.Size) / float64(max(p.weight, 1))))
	}
	if p.input.stored() {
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
	whole := s.tally
	s.tally = nil
	read, err := s.conclude(ctx, whole)
	if err != nil {
		return err
	}
	s.Reads, s.Parsed = append(s.Reads, read), append(s.Parsed, p.input.Name)
	unit.Content, unit.Quarantine, unit.Quarantined = read.Unit.Content, read.Unit.Quarantine, read.Unit.Quarantined
	return nil
}

// add takes in the next part of the same delivery.
func (p *part) add(next *part) {
	if p.err == nil || !isFault(next.err) { // a file that changed under us may only seem faulty
		p.err = cmp.Or(next.err, p.err)
	}
	p.read, p.kept, p.bad, p.footer, p.content = p.read+next.read, p.kept+next.kept, append(p.bad, next.bad...), next.footer, next.content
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
func (s *sink) conclude(ctx context.Context, p *part) (read *Read, err error) {
	read = &Read{Unit: p.input.Unit}
	slices.SortFunc(p.bad, func(a, b csvread.BadRow) int { return cmp.Compare(a.Line, b.Line) })
	if allowed := s.table.BadRowLimit(); p.err == nil && len(p.bad) > allowed {
		p.err = csvread.TooManyBadRows(p.bad[allowed], allowed)
	}
	if p.err != nil {
		read.Finding, err = findingOf(&p.input.Delivery, p.err)
		return read, err
	}
	p.content.Mark = p.mark.text
	read.Finding = partition.Finding{Fingerprint: p.input.Fingerprint, Content: p.content, Parsed: true, Empty: p.read == 0}
	read.Unit.Content, read.Unit.Rows, read.Unit.Quarantined = p.content, int64(p.kept), len(p.bad)
	read.Survey, read.Title, read.Footer, read.Renamed = new(p.survey), p.piece.Layout.Title, p.footer, p.header.Renamed
	read.Units = p.piece.Layout.Units
	if len(p.bad) == 0 || s.spec.SurveyOnly {
		return read, nil
	}
	var lines bytes.Buffer
	for _, row := range p.bad {
		if err := json.NewEncoder(&lines).Encode(map[string]any{"file": p.input.Name, "line": row.Line, "reason": row.Reason, "row": row.Text}); err != nil {
			return nil, err
		}
	}
	read.Unit.Quarantine = output.NewID(s.spec.Sequence)
	key := s.output.QuarantineKey(read.Unit.Quarantine)
	s.Created = append(s.Created, key)
	return read, s.output.Store.PutNew(ctx, key, lines.Bytes())
}

func (s *sink) finishFile() error {
	if s.writer == nil {
		return nil
	}
	f, err := s.writer.Finish(s.task.Partition, s.spec.Charter, s.columns, s.units)
	s.Files, s.Created = append(s.Files, File{f, s.fields}), append(s.Created, s.output.DataKey(f.ID))
	s.writer, s.units = nil, nil
	return err
}

// discard removes what the task wrote. Anything it misses is collected after the next commit.
func (s *sink) discard(ctx context.Context) {
	if s.writer != nil {
		s.writer.Abort()
	}
	if len(s.Created) > 0 {
		ctx, cancel := storage.CleanupContext(ctx)
		defer cancel()
		_ = s.output.Store.Delete(ctx, s.Created...)
	}
}
