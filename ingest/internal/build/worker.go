package build

import (
	"context"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
)

// worker turns the spans of one job at a time into row groups.
type worker struct {
	round  *round
	rules  *schema.Rules
	shape  *shape.Shape
	packer packer
	text   blockReader
	typed  typedReader
	// stored is the group that rows were last taken from, or nil.
	stored *storedGroup
	added  column.Vector

	view    *schema.View
	program *shape.Program // nil if the shaping does not fit the guess
	fields  []column.Field
	batch   shape.Batch

	// isInFirstSpan is set while all of the job that has been read is still in memory.
	// isStale is set if the guess has changed meanwhile, under rows that are already encoded.
	isInFirstSpan bool
	isStale       bool
}

func newWorker(r *round) *worker {
	w := &worker{round: r, rules: r.builder.Rules, shape: r.builder.Shape}
	w.packer.codec = r.codec
	w.text = blockReader{worker: w, examined: map[string]int{}}
	w.typed = typedReader{worker: w}
	return w
}

// do takes all the spans of a job, also after an error. It returns the last product, having sent any others.
func (w *worker) do(ctx context.Context, j *job) *product {
	defer w.unload()
	w.begin(j)
	w.isInFirstSpan = true
	var err error
	left := j.weight
	for s := range j.spans {
		if err == nil {
			err = w.encodeSpan(ctx, j, s.parts)
		}
		w.isInFirstSpan = false
		for _, p := range s.parts {
			done := min(p.size, left)
			left -= done
			w.round.pace.left.Add(-done)
		}
		s.release()
	}
	w.round.pace.left.Add(-left)
	w.packer.open.err = err
	last := w.packer.take()
	if !j.isWhole {
		w.round.pace.record(w.packer.readBytes, w.packer.packedBytes)
	}
	return last
}

func (w *worker) begin(j *job) {
	w.isStale = false
	w.packer.start(j, w.fields, w.packer.open.columns)
	w.adopt(w.round.guess.View())
}

// encodeSpan adds parts to the job's rows. If the guess turns out wrong in the first span,
// it reads on to learn the rest, and then starts again.
func (w *worker) encodeSpan(ctx context.Context, j *job, parts []*part) error {
	w.adopt(w.round.guess.View())
	if j.isWhole && w.program != nil && w.round.spec.Goal == WriteRows {
		return w.copyGroup(parts)
	}
	for {
		if err := w.encodeParts(ctx, parts); err != nil || !w.isStale {
			return err
		}
		w.begin(j)
	}
}

// adopt moves on to a newer guess. Rows that cannot be encoded again go into a group of their own, for a later round to convert.
func (w *worker) adopt(view *schema.View) {
	if view == w.view {
		return
	}
	sameTypes := w.view != nil && w.view.SameTypes(view)
	w.view = view
	fields := w.fields
	if !sameTypes || w.shape.Computes() {
		// A shape that does not fit may fit the settled columns. If not, whoever settles them reports it.
		w.program, _ = w.shape.Bind(view.Columns)
		fields = Fields(w.round.builder.def, w.program)
	}
	sameFields := slices.Equal(fields, w.fields)
	w.fields = fields
	switch {
	case sameTypes && sameFields:
	case w.isInFirstSpan && w.packer.rows > 0 && w.packer.sentRows == 0:
		w.isStale = true
	case !sameFields:
		w.packer.changeFields(fields)
	}
	w.packer.open.columns = view.Columns
}

func (w *worker) encodeParts(ctx context.Context, parts []*part) error {
	for _, p := range parts {
		if err := ctx.Err(); err != nil {
			return err
		}
		p.reset()
		switch {
		case p.segment.file != nil:
			if err := w.addStored(p); err != nil {
				return err
			}
		case p.header != nil && p.err == nil:
			p.err = w.parse(p)
			if p.err != nil {
				p.faulty.Store(true)
			}
		}
		w.packer.finishPart(p)
	}
	return nil
}
