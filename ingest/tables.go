package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/naming"
)

// findTables returns the configured tables, or those that are stored or discovered, and marks the ones the request leaves out.
func (r *run) findTables(ctx context.Context) (tables []*table, err error) {
	if err := r.config.Validate(); err != nil {
		return nil, err
	}
	for _, c := range r.config.Tables {
		t, err := r.newTable(ctx, c)
		if err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	if len(tables) == 0 {
		if tables, err = r.discoverTables(ctx); err != nil {
			return nil, err
		}
	}
	var names []string
	for _, t := range tables {
		names = append(names, t.Name)
		t.bystander = t.bystander || len(r.Tables) > 0 && !slices.ContainsFunc(r.Tables, func(name string) bool { return strings.EqualFold(name, t.Name) })
		if err := r.Overrides.Apply(&t.Table); err != nil {
			return nil, err
		}
		if err := t.Validate(); err != nil {
			return nil, err
		}
	}
	for _, name := range r.Tables {
		if !slices.ContainsFunc(names, func(have string) bool { return strings.EqualFold(have, name) }) && !r.Watching {
			return nil, config.Errorf("there is no table %q; the tables are %q", name, names)
		}
	}
	switch {
	case len(tables) == 0 && r.report.Command == statusCommand:
		r.report.Warnings = append(r.report.Warnings, r.config.Output+" has no tables: refresh makes them")
	case len(tables) == 0:
		r.report.Warnings = append(r.report.Warnings, "there are no tables, and no CSV files with a date in their name; --pattern reads other names")
	}
	return tables, nil
}

// TableNames names the tables that a request would work on.
func (j *Job) TableNames(ctx context.Context, req Request) (names []string, err error) {
	tables, err := j.newRun(req).findTables(ctx)
	for _, t := range tables {
		if !t.bystander {
			names = append(names, t.Name)
		}
	}
	return names, err
}

func (r *run) newTable(ctx context.Context, c config.Table) (*table, error) {
	out, err := r.outputTable(ctx, c.Name)
	return &table{run: r, Table: c, Rebuild: cmp.Or(r.RebuildIn[c.Name], r.Rebuild), out: out, report: newTableReport(c.Name)}, err
}

// storedDefinition returns the definition of the last refresh. A table that does not exist has the defaults.
func (t *table) storedDefinition() (def config.Definition) {
	_ = json.Unmarshal(t.stored.Definition, &def) // the checksum has vouched for it
	return def
}

func compilePatterns(texts []string) (patterns naming.Patterns, err error) {
	for _, text := range texts {
		p, err := naming.Compile(text)
		if err != nil {
			return nil, &config.Error{Key: "pattern", Err: err}
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}
