package build

import (
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output/datafile"
)

// storedGroup is a row group of a data file, with its columns found under their present names.
type storedGroup struct {
	data    *datafile.Stored
	segment *segment         // any of the group's
	places  map[string][]int // more than one if from has joined columns
}

// load makes a segment's group the worker's stored one.
func (w *worker) load(s *segment) error {
	if w.stored != nil && w.stored.segment.sharesGroup(s) {
		return nil
	}
	w.unload()
	data, err := s.file.reader.Load(s.group)
	if err != nil {
		return s.file.explain(err)
	}
	w.stored = &storedGroup{data: data, segment: s, places: map[string][]int{}}
	for i, f := range data.Group.Fields {
		key := column.Key(w.rules.Target(f.Name))
		w.stored.places[key] = append(w.stored.places[key], i)
	}
	return nil
}

func (w *worker) unload() {
	if w.stored != nil {
		w.stored.data.Release()
		w.stored = nil
	}
}

// origin says where the stored group has the values of a column.
type origin struct {
	column column.Column
	places []int
}

func (w *worker) originOf(field column.Field) origin {
	key := column.Key(field.Name)
	o := origin{column: column.Column{Field: field}, places: w.stored.places[key]}
	if at := w.view.Index(key); at >= 0 {
		o.column = w.view.Columns[at]
	}
	return o
}

// values returns a block of a part's rows, in the type that their column has now, or nil if they are all null.
func (w *worker) values(p *part, o *origin, block datafile.Run) (*column.Vector, error) {
	var result *column.Vector
	for _, place := range o.places {
		stored, err := w.stored.data.Read(place, block)
		if err != nil {
			return nil, p.segment.file.explain(err)
		}
		if stored == nil {
			continue
		}
		converted, err := w.convert(p, &o.column, stored)
		if err != nil {
			return nil, err
		}
		if result != nil {
			joined, ok := column.Coalesce(result, converted)
			if !ok {
				return nil, fmt.Errorf("from cannot join columns into %q: some stored rows have a value in two of them", o.column.Name)
			}
			converted = &joined
		}
		result = converted
	}
	return result, nil
}

// convert gives stored values their column's type, and notes in the part the first that a declared type alters.
func (w *worker) convert(p *part, c *column.Column, stored *column.Vector) (*column.Vector, error) {
	if stored.Type == c.Type {
		return stored, nil
	}
	reading := w.rules.StoredReading(c)
	converted, err := reading.Convert(stored)
	comesBack := p.segment.input.Kept != nil
	switch {
	case err != nil && comesBack:
		return nil, fmt.Errorf("the earlier rows cannot come back as they were, so nothing was changed: in the column %q, %w. "+
			"Declare a type that holds it, and refresh first", c.Name, err)
	case err != nil:
		return nil, fmt.Errorf("column %q cannot become %s: %w", c.Name, c.Type, err)
	case !c.Pinned && !comesBack || p.altered != nil:
		return converted, nil
	}
	if value, found := reading.FirstAltered(stored); found {
		p.altered = &Alteration{Column: c.Name, Type: c.Type, Value: value}
	}
	return converted, nil
}

// addStored encodes a part's stored rows again.
func (w *worker) addStored(p *part) error {
	p.unshaped = w.program == nil
	if p.unshaped || w.isStale {
		return nil
	}
	if err := w.load(p.segment); err != nil {
		return err
	}
	w.packer.expect(int(p.segment.run.Rows), p.size)
	if p.segment.input.Reshape {
		return w.reshape(p)
	}
	origins := make([]origin, len(w.program.Fields))
	for i, field := range w.program.Fields {
		if only := w.round.visited; only == nil || slices.Contains(only, i) {
			origins[i] = w.originOf(field)
		}
	}
	vectors := make([]*column.Vector, len(origins))
	for block := range w.stored.data.Blocks(p.segment.run) {
		for i := range origins {
			v, err := w.values(p, &origins[i], block)
			if err != nil {
				return err
			}
			vectors[i] = v
		}
		w.append(p, func(field int) *column.Vector { return vectors[field] }, int(block.Rows))
	}
	return nil
}

func (w *worker) reshape(p *part) error {
	spec := w.round.spec
	in := p.segment.input
	restatement, err := w.program.Restate(spec.Past.Of(&in.Input))
	if err == nil {
		err = w.restate(p, restatement)
	}
	switch {
	case err == nil:
	case spec.Settled == nil:
		p.unshaped = true // perhaps only under this guess
	default:
		return fmt.Errorf("shaping the stored rows of %s: %w", in.Day, err)
	}
	return nil
}

func (w *worker) restate(p *part, restatement *shape.Restatement) error {
	origins := make([]origin, len(restatement.Load))
	for i, slot := range restatement.Load {
		origins[i] = w.originOf(w.program.Columns[slot].Field)
	}
	for block := range w.stored.data.Blocks(p.segment.run) {
		w.startBatch(p, int(block.Rows))
		for i, slot := range restatement.Load {
			v, err := w.values(p, &origins[i], block)
			if err != nil {
				return err
			}
			w.batch.Vectors[slot] = v
		}
		if err := restatement.Run(&w.batch); err != nil {
			return err
		}
		w.appendBatch(p)
	}
	return nil
}
