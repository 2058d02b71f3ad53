// Package schema decides a table's columns and types from the evidence in its files.
//
// While files are being read, a [Guess] keeps up with the evidence so that most rows are stored right the first time.
// [Rules.Settle] then decides from all of it, in a way that does not depend on the order in which it came.
// The package does no I/O, and imports config and column.
package schema

import (
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/column"
)

// Rules is what a table's definition says about its source columns.
type Rules struct {
	// Skip reports whether nothing needs the column with a given key, so that it is not parsed.
	Skip func(key string) bool

	// TokenKeys has those of the columns that names have filled so far. They stay text if a file brings one of its own.
	TokenKeys map[string]bool

	declared map[string]declaration // by the key of its name, and of each of its from entries
	given    map[string]column.Type // by key: see [Rules.UseTypes]
	names    []string
	spelling column.Spelling
	frozen   bool
}

type declaration struct {
	name   string
	typ    *column.Type
	format column.Format
}

// NewRules reads a definition that has been validated. renames gives stored columns other names, as from would.
func NewRules(def *config.Definition, renames map[string]string) *Rules {
	r := &Rules{
		Skip:     func(string) bool { return false },
		declared: map[string]declaration{},
		spelling: column.Spelling{SpacedThousands: def.CSV.Thousands == " ", NoMarkers: def.CSV.Nulls != nil},
		frozen:   def.NewColumns == "error",
	}
	switch {
	case def.CSV.Decimal == "," || def.CSV.Thousands == ".":
		r.spelling.Forced = column.CommaMark
	case def.CSV.Decimal == "." || def.CSV.Thousands == ",":
		r.spelling.Forced = column.PointMark
	}
	for _, c := range def.Columns {
		if c.Expr != "" {
			continue
		}
		d := declaration{name: c.Name}
		d.format, _ = column.ParseFormat(c.Format)
		if t, err := column.ParseType(c.Type); err == nil {
			d.typ = &t
		}
		r.names = append(r.names, c.Name)
		for _, name := range append([]string{c.Name}, c.From...) {
			r.declared[column.Key(name)] = d
		}
	}
	for old, name := range renames {
		d, isDeclared := r.declared[column.Key(name)]
		if !isDeclared {
			d = declaration{name: name}
		}
		if _, isTaken := r.declared[column.Key(old)]; !isTaken {
			r.declared[column.Key(old)] = d
		}
	}
	return r
}

// Declared lists the names of the declared columns, in order.
func (r *Rules) Declared() []string { return r.names }

// Target returns the column that a header name or a stored name stands for.
func (r *Rules) Target(name string) string {
	if d, ok := r.declared[column.Key(name)]; ok {
		return d.name
	}
	return name
}

// Spelling returns what the user has said about how a column is written.
func (r *Rules) Spelling(c *column.Column) column.Spelling {
	s := r.spelling
	if len(r.declared) > 0 {
		format := r.declared[column.Key(c.Name)].format
		s.Preferred = format.Convention
		s.LastYear = format.LastYear
	}
	if s.Preferred.Has(column.Marks) {
		s.Forced = 0 // the column's own setting beats the table's
	}
	s.Declared = c.Pinned
	return s
}

// Fresh returns a column of which nothing has been seen.
func (r *Rules) Fresh(name string) column.Column {
	return r.pin(column.Column{Field: column.Field{Name: name}, Provisional: true})
}

func (r *Rules) pin(c column.Column) column.Column {
	key := column.Key(c.Name)
	typ, isPinned := r.given[key]
	if declared := r.declared[key].typ; declared != nil {
		typ = *declared
		isPinned = true
	}
	if isPinned {
		c.Type = typ
		c.Pinned = true
	}
	c.Provisional = c.Provisional && !isPinned && !r.TokenKeys[key]
	return c
}

// Base returns the stored columns as the rules name and type them. Columns that from joins become one.
func (r *Rules) Base(stored []column.Column) []column.Column {
	base := make([]column.Column, 0, len(stored))
	at := map[string]int{}
	for _, c := range stored {
		c.Name = r.Target(c.Name)
		i, joined := at[column.Key(c.Name)]
		if !joined {
			at[column.Key(c.Name)], base = len(base), append(base, r.pin(c))
			continue
		}
		if first := base[i]; first.Type == c.Type && first.Provisional == c.Provisional {
			base[i].Seen |= c.Seen
			base[i].SelfEvident &= c.SelfEvident
		} else {
			base[i] = r.suppose(r.Fresh(c.Name), first.Seen|c.Seen)
		}
	}
	return base
}

// Header is a file's columns under the names that they have in the table.
type Header struct {
	Names, Keys []string
	// Unnamed marks columns that only count once they have a value.
	Unnamed []bool
	// Renamed describes each column that could not keep its name.
	Renamed []string
}

// Header resolves a file's header. A name that is repeated, or is one of dayfold's own, gets a number.
func (r *Rules) Header(names []string) (*Header, error) {
	h := &Header{Names: slices.Clone(names), Keys: make([]string, len(names)), Unnamed: make([]bool, len(names))}
	given, seen := map[string]bool{}, map[string]int{}
	for _, name := range names {
		given[column.Key(name)] = true
	}
	claimed := map[string]string{}
	for i, name := range names {
		if h.Unnamed[i] = name == ""; h.Unnamed[i] {
			name = fmt.Sprintf("column%d", i+1)
		}
		key := column.Key(name)
		if seen[key]++; seen[key] > 1 || column.Added(column.Key(r.Target(name))) || h.Unnamed[i] && given[key] {
			for seen[key] = max(seen[key], 2); given[fmt.Sprintf("%s_%d", key, seen[key])]; {
				seen[key]++
			}
			name = fmt.Sprintf("%s_%d", name, seen[key])
			h.Renamed = append(h.Renamed, fmt.Sprintf("column %d (%q) is loaded as %q, since its name is taken", i+1, names[i], name))
		}
		h.Names[i] = r.Target(name)
		h.Keys[i] = column.Key(h.Names[i])
		if other, taken := claimed[h.Keys[i]]; taken {
			return nil, fmt.Errorf("both %q and %q mean the column %q: take one of them out of its from list", other, name, h.Names[i])
		}
		claimed[h.Keys[i]] = name
	}
	return h, nil
}
