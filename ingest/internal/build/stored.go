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
	*datafile.Stored
	file    *storedFile
	index   int
	places  map[string][]int // more than one if from has joined columns
	decoded map[int]*column.Vector
}

func (w *worker) load(p *part) (*storedGroup, error) {
	stored, err := p.file.Load(p.group)
	if err != nil {
		return nil, p.file.explain(err)
	}
	g := &storedGroup{Stored: stored, file: p.file, index: p.group, places: map[string][]int{}, decoded: map[int]*column.Vector{}}
	for i, f := range stored.Fields {
		key := column.Key(w.Rules.Target(f.Name))
		g.places[key] = append(g.places[key], i)
	}
	return g, nil
}

// values returns rows of a stored column in the type that it has now, or nil if the group does not have it.
func (w *worker) values(g *storedGroup, field column.Field, skip, rows int) (result *column.Vector, err error) {
	key := column.Key(field.Name)
	c := column.Column{Field: field}
	if at := w.view.Index(key); at >= 0 {
		c = w.view.Columns[at]
	}
	for _, place := range g.places[key] {
		if g.decoded[place] == nil {
			g.decoded[place] = new(column.Vector)
			if err := g.Decode(place, g.decoded[place]); err != nil {
				return nil, g.file.explain(err)
			}
		}
		all := *g.decoded[place]
		all.Cut(skip)
		v := all.Cut(rows)
		converted, err := w.Rules.StoredReading(&c).Convert(&v)
		if err != nil {
			return nil, fmt.Errorf("column %q cannot become %s: %w", c.Name, c.Type, err)
		}
		if result != nil {
			joined, ok := column.Coalesce(result, converted)
			if converted = &joined; !ok {
				return nil, fmt.Errorf("from cannot join columns into %q: some stored rows have a value in two of them", c.Name)
			}
		}
		result = converted
	}
	return result, nil
}

// copyGroup makes a row group of a whole stored one, and decodes only the columns that have changed.
func (w *worker) copyGroup(parts []*part) (*datafile.Group, error) {
	g, err := w.load(parts[0])
	if err != nil {
		return nil, err
	}
	for _, p := range parts {
		p.kept = p.rows
	}
	if slices.Equal(g.Fields, w.fields) && g.Codec() == w.codec {
		return &g.Group, nil
	}
	defer g.Release()
	rows := int(g.Rows())
	w.encoder.ExpectedRows = rows
	for i, field := range w.fields {
		switch places := g.places[column.Key(field.Name)]; {
		case len(places) == 1 && g.Fields[places[0]].Type == field.Type && g.Codec() == w.codec:
			w.encoder.Copy(i, &g.Group, places[0])
		case i >= len(w.program.Fields):
			for _, p := range parts {
				w.appendAdded(i, p, p.rows)
			}
		case len(places) == 0:
			w.encoder.AppendNulls(i, rows)
		default:
			v, err := w.values(g, w.program.Fields[i], 0, rows)
			if err != nil {
				return nil, err
			}
			w.encoder.Append(i, v)
			clear(g.decoded)
		}
	}
	return w.encoder.Finish(), nil
}

// storedGroups adds stored rows to a span that they share with others. It keeps the last group decoded.
type storedGroups struct {
	*worker
	current *storedGroup
}

func (s *storedGroups) release() {
	if s.current != nil {
		s.current.Release()
		s.current = nil
	}
}

func (s *storedGroups) add(p *part) (err error) {
	if p.spoiled = s.program == nil; p.spoiled || s.stale {
		return nil
	}
	if s.current == nil || s.current.file != p.file || s.current.index != p.group {
		s.release()
		if s.current, err = s.load(p); err != nil {
			return err
		}
	}
	if p.input.Reshape {
		return s.reshape(p)
	}
	vectors := make([]*column.Vector, len(s.program.Fields))
	for i, field := range s.program.Fields {
		if vectors[i], err = s.values(s.current, field, p.skip, p.rows); err != nil {
			return err
		}
	}
	s.append(p, func(i int) *column.Vector { return vectors[i] }, p.rows)
	return nil
}

func (s *storedGroups) reshape(p *part) error {
	restatement, err := s.program.Restate(s.spec.Past)
	if err == nil {
		err = s.restate(p, restatement)
	}
	if err != nil && s.spec.Settled == nil {
		p.spoiled, err = true, nil // perhaps only under this guess
	}
	if err != nil {
		return fmt.Errorf("shaping the stored rows of %s: %w", p.input.Day, err)
	}
	return nil
}

func (s *storedGroups) restate(p *part, restatement *shape.Restatement) (err error) {
	s.startBatch(p, p.rows)
	for _, slot := range restatement.Load {
		if s.batch.Vectors[slot], err = s.values(s.current, s.program.Columns[slot].Field, p.skip, p.rows); err != nil {
			return err
		}
		if v := s.batch.Vectors[slot]; v != nil {
			v.Valid = slices.Clone(v.Valid) // a filter would disturb the places of the group's later rows
		}
	}
	if err := restatement.Run(&s.batch); err != nil {
		return err
	}
	s.append(p, func(i int) *column.Vector { return s.program.Output(&s.batch, i) }, s.batch.Rows)
	return nil
}
