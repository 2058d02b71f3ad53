package build

import (
	"cmp"
	"sync/atomic"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/slab"
	"github.com/dayfold/dayfold/partition"
)

// span is parts that follow each other, with the memory that their text lies in.
type span struct {
	parts []*part
	slab  *slab.Slab // nil if it has none
}

// release lets go of the text. What became of it stays in the parts.
func (s *span) release() {
	for _, p := range s.parts {
		p.piece = csvread.Piece{}
		p.records = nil
	}
	if s.slab != nil {
		s.slab.Release()
	}
}

// part is one segment's share of a span, and what became of it.
type part struct {
	segment *segment
	// size is in bytes of text.
	size int64

	// piece is a file's share. typed is set for a database's, which is records.
	piece   csvread.Piece
	typed   *source.Typed
	records []byte
	header  *schema.Header
	last    bool              // of its delivery
	content partition.Content // whole on the last part
	// faulty is shared by the parts of a delivery, so that it is not read on after a fault.
	faulty *atomic.Bool

	err      error // a fault, or why the delivery cannot be read
	read     int   // rows before where
	kept     int
	survey   schema.Survey
	bad      []csvread.BadRow
	skipped  *csvread.Skipped // nil if nothing was
	mark     mark
	digest   uint64
	altered  *Alteration
	misfit   LakeMisfit
	unshaped bool
}

// reset forgets an attempt under another guess. The evidence stays.
func (p *part) reset() {
	p.read = 0
	p.kept = 0
	p.mark = mark{}
	p.digest = 0
	p.altered = nil
	p.misfit = LakeMisfit{}
	p.unshaped = false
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
