package build

import (
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
)

// blockReader is the [reader] of text. It gives the blocks of a piece their types, and keeps the guess in step with what it finds.
type blockReader struct {
	worker *worker
	part   *part
	blocks csvread.Blocks

	// lastSurvey is a copy of what the last piece showed, which was of lastSegment.
	lastSurvey  schema.Survey
	lastSegment *segment

	// lanes are bound to a header, a view and the year of a file's day.
	year   int
	header *schema.Header
	view   *schema.View
	lanes  []lane
	// examined counts, by key, the values of text columns that have been classified all the same.
	examined map[string]int
}

// lane is one column of the file.
type lane struct {
	place    int // in the view, or -1
	column   column.Column
	base     column.Column
	spelling column.Spelling
	skipped  bool
	marked   bool // detect_changes watches it

	// The present block.
	cells   csvread.CellKind
	reading column.Reading
	vector  column.Vector
	found   schema.Observation
}

// textSample is how many values of a text column are classified, to tell whether only a few made it text.
const textSample = 256

func (r *blockReader) start(p *part) {
	prior := p.segment.input.Prior
	if r.lastSegment == p.segment {
		prior = &r.lastSurvey
	}
	r.part = p
	r.blocks.Reset(p.piece, r.worker.round.builder.def.BadRowLimit())
	if p.survey.Columns == nil {
		p.survey = newSurvey(p, prior)
	}
	for i := range p.survey.Columns {
		p.survey.Columns[i].Handling = schema.Handling{}
		p.survey.Columns[i].Dating = schema.Dating{}
		p.survey.Columns[i].Failures = 0
	}
	r.bind()
	for i := range r.lanes {
		r.lanes[i].cells = csvread.Untyped
	}
	r.updateGuess()
}

// newSurvey starts from what the piece before or an earlier reading of the whole delivery showed, if there was one.
func newSurvey(p *part, prior *schema.Survey) schema.Survey {
	survey := schema.Survey{
		Names:      p.header.Names,
		Columns:    make([]schema.Observation, len(p.header.Names)),
		Semicolons: p.piece.Layout.Separator() == ';',
	}
	for i := range survey.Columns {
		survey.Columns[i].Absent = p.header.Unnamed[i]
		if prior != nil && i < len(prior.Columns) {
			survey.Columns[i].Seen = prior.Columns[i].Seen &^ column.Unexamined
		}
	}
	return survey
}

// bind matches the file's columns to those of the worker's view.
func (r *blockReader) bind() {
	w := r.worker
	header := r.part.header
	year := r.part.segment.input.Day.Time().Year()
	if r.header == header && r.view == w.view && r.year == year {
		return
	}
	r.year = year
	r.header = header
	r.view = w.view
	r.lanes = slices.Grow(r.lanes[:0], len(header.Keys))[:len(header.Keys)]
	marked := column.Key(w.round.builder.def.MarkColumn())
	for i, key := range header.Keys {
		l := &r.lanes[i]
		l.base = w.round.guess.Base(header.Names[i])
		l.place = w.view.Index(key)
		l.skipped = w.rules.Skip(key)
		l.marked = key == marked
		l.column = l.base
		if l.place >= 0 {
			l.column = w.view.Columns[l.place]
		}
		l.spelling = w.rules.Spelling(&l.column)
		l.spelling.FileYear = year
	}
}

func (r *blockReader) reading(i int, marks column.Traits) column.Reading {
	l := &r.lanes[i]
	spelling := l.spelling
	if l.cells == csvread.SomeValues {
		spelling = spelling.OfCells()
	}
	return column.Reading{
		Type:       l.column.Type,
		Convention: r.part.survey.Convention(i, spelling, l.column.Seen, marks),
		Spelling:   spelling,
	}
}

// updateGuess tells the guess whatever the piece has shown that it does not know.
func (r *blockReader) updateGuess() {
	var evidence []schema.Evidence
	survey := &r.part.survey
	marks := survey.Marks()
	for i := range r.lanes {
		l, o := &r.lanes[i], &survey.Columns[i]
		seen, _ := (o.Seen &^ column.Unexamined).Under(r.reading(i, marks).Convention)
		seen &^= schema.Refused(&l.base, seen)
		isNews := l.place < 0 || seen&^l.column.Seen != 0
		if isNews && !o.Absent {
			evidence = append(evidence, schema.Evidence{Name: survey.Names[i], Seen: seen})
		}
	}
	if len(evidence) > 0 {
		r.worker.adopt(r.worker.round.guess.Learn(evidence))
		r.bind()
	}
}

// next reads a block into the lanes' vectors, as often as it takes for the readings to agree with the evidence.
func (r *blockReader) next() (bool, error) {
	if more, err := r.blocks.Next(); !more || err != nil {
		return false, err
	}
	survey := &r.part.survey
	for settled := false; !settled; {
		whole, err := r.readLanes()
		if err != nil {
			return false, err
		}
		if !whole {
			continue
		}
		grew := false
		for i := range r.lanes {
			l, o := &r.lanes[i], &survey.Columns[i]
			grew = grew || l.found.Seen&^o.Seen != 0
			evidence := l.found
			evidence.Handling = schema.Handling{} // only that of the last reading counts
			evidence.Failures = 0
			evidence.Absent = evidence.Seen == 0
			o.Add(&evidence)
		}
		settled = !grew || r.stillRight()
	}
	for i := range r.lanes {
		l := &r.lanes[i]
		survey.Columns[i].Handling.Add(l.found.Handling)
		survey.Columns[i].Failures += l.found.Failures
		if l.marked {
			r.part.mark.add(&l.vector)
		}
	}
	r.dateColumns()
	return true, nil
}

// stillRight passes new evidence on, and reports whether the block would be read the same way with it.
func (r *blockReader) stillRight() bool {
	r.updateGuess()
	marks := r.part.survey.Marks()
	for i := range r.lanes {
		if l := &r.lanes[i]; !l.skipped && !l.readsAlike(r.reading(i, marks)) {
			return false
		}
	}
	return true
}

// readsAlike reports whether another reading would give the lane's block the values that it has.
func (l *lane) readsAlike(now column.Reading) bool {
	noLongerProvisional := l.found.Early && !l.column.Provisional
	if now.Type != l.reading.Type || noLongerProvisional {
		return false
	}
	changed := now.Convention ^ l.reading.Convention
	return now.Type.Kind == column.String || !changed.Has(l.found.Seen.Needs())
}

// readLanes reports false if it had to take bad rows out of the block, and so must start again.
func (r *blockReader) readLanes() (whole bool, err error) {
	marks := r.part.survey.Marks()
	for i := range r.lanes {
		l := &r.lanes[i]
		l.found = schema.Observation{}
		l.cells = r.blocks.Kind(i)
		l.reading = r.reading(i, marks)
		if l.skipped {
			continue
		}
		if l.reading.Type.Kind == column.String {
			r.blocks.Column(i, &l.vector)
			r.examineText(l, r.header.Keys[i])
			r.heedCells(l)
			continue
		}
		if rejected, err := r.rejectTextAmongNumbers(i, marks); rejected || err != nil {
			return false, err
		}
		cells := r.blocks.Cells(i)
		seen, misfits := l.reading.Parse(&l.vector, cells)
		if rejected, err := r.rejectMisfits(l, cells, misfits); rejected || err != nil {
			return false, err
		}
		l.found.Seen = seen
		l.found.Values = len(cells.Spans)
		if l.found.Values > 0 {
			l.found.Handling = schema.Handling{
				Kinds:   1 << l.reading.Type.Kind,
				Parsed:  seen,
				Assumed: l.reading.Convention & seen.Needs(),
				Lossy:   len(misfits) > 0,
			}
		}
		if seen.Has(column.Text) {
			l.found.Texts = len(misfits)
		}
		if seen.Has(column.Failure) {
			l.found.Failures = cells.Failures()
		}
		r.heedCells(l)
	}
	return true, nil
}

// examineText classifies the values of a column that is stored as text, as far as they could still matter.
func (r *blockReader) examineText(l *lane, key string) {
	if l.vector.Count() == 0 {
		return
	}
	l.found.Kinds = 1 << column.String
	l.found.Early = l.column.Provisional
	l.found.Seen = column.Unexamined
	if !l.base.Provisional || !l.column.Provisional && r.examined[key] >= textSample {
		return
	}
	// A sample is enough if it ends the column's provisional state: the block is then read again, far more quickly.
	sample := column.Vector{Bytes: l.vector.Bytes[:min(l.vector.Count(), textSample)]}
	seen, texts := l.reading.Survey(&sample, true)
	if l.column.Seen == 0 {
		l.found.Disguise = schema.FindDisguise(sample.Bytes, seen)
	}
	known := seen | l.column.Seen
	staysProvisional := known.Natural() == column.String || known.Has(column.Ambiguous) || r.worker.round.spec.Settled != nil
	if l.column.Provisional && !known.Textual() && staysProvisional {
		sample.Bytes = l.vector.Bytes
		seen, texts = l.reading.Survey(&sample, false)
	}
	if sample.Count() < l.vector.Count() && (known.Textual() || !l.column.Provisional) {
		seen |= column.Unexamined
	}
	l.found.Seen = seen
	l.found.Texts = texts
	l.found.Values = sample.Count()
	r.examined[key] += sample.Count()
}

// rejectMisfits takes out the rows whose misfits no widening and no convention could take in, and reports whether there were any.
func (r *blockReader) rejectMisfits(l *lane, cells *column.Cells, misfits []int) (bool, error) {
	if l.base.Provisional {
		return false, nil
	}
	bad := slices.DeleteFunc(slices.Clone(misfits), func(at int) bool {
		traits := l.reading.Classify(cells.At(at))
		if l.base.Pinned {
			_, open := traits.Under(l.reading.Convention)
			return open != 0
		}
		return schema.Refused(&l.base, traits) == 0
	})
	if len(bad) == 0 {
		return false, nil
	}
	return true, r.blocks.Reject(column.Rows(cells.Valid, bad), func(i int) string {
		return fmt.Sprintf("column %q: %s %s", l.base.Name, csvread.Excerpt(cells.At(bad[i])), schema.Misfit(&l.base, l.reading.Classify(cells.At(bad[i]))))
	})
}

func (r *blockReader) rows() int { return r.blocks.Rows() }

func (r *blockReader) bytes() int { return r.blocks.Bytes() }

func (r *blockReader) reject(rows []int, reason func(i int) string) error {
	return r.blocks.Reject(rows, reason)
}

func (r *blockReader) fault(row int, reason string) *csvread.Fault {
	return &csvread.Fault{Line: r.blocks.Line(row), Reason: reason}
}

func (r *blockReader) finish() {
	r.lastSegment = r.part.segment
	r.lastSurvey.Columns = append(r.lastSurvey.Columns[:0], r.part.survey.Columns...)
	r.part.bad = r.blocks.Bad
	if r.blocks.Skipped != (csvread.Skipped{}) {
		r.part.skipped = new(r.blocks.Skipped)
	}
}

func (r *blockReader) fill(vectors []*column.Vector) {
	for i := range r.lanes {
		if l := &r.lanes[i]; l.place >= 0 && !l.skipped {
			vectors[l.place] = &l.vector
		}
	}
}
