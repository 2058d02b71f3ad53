package ingest

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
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
		t.bystander = len(r.Tables) > 0 && !slices.ContainsFunc(r.Tables, func(name string) bool { return strings.EqualFold(name, t.Name) })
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
	if len(tables) == 0 {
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

// discoverTables matches the source's feeds to the output's tables. A feed without a table starts one,
// unless a pattern has been given for this source: then other files are only reported.
func (r *run) discoverTables(ctx context.Context) ([]*table, error) {
	fresh := config.Table{Source: r.config.Source}
	if err := r.config.Overrides.Apply(&fresh); err != nil {
		return nil, err
	}
	var stored []*table
	err := r.retry(ctx, &fresh.Controls, func(ctx context.Context) (err error) {
		stored, err = r.lookAround(ctx)
		return err
	})
	if err != nil || r.report.Command == statusCommand {
		return stored, err
	}

	source := r.listings[r.config.Source]
	var tables []*table
	take := func(name string, is func(*table) bool) (*table, error) {
		i := slices.IndexFunc(stored, func(t *table) bool { return t.sameSource() && is(t) })
		if i < 0 {
			i = slices.IndexFunc(stored, func(t *table) bool { return strings.EqualFold(t.Name, name) })
		}
		if i >= 0 {
			t := stored[i]
			stored, tables = slices.Delete(stored, i, i+1), append(tables, t)
			return t, nil
		}
		for n, stem := 2, name; slices.ContainsFunc(tables, func(t *table) bool { return strings.EqualFold(t.Name, name) }); n++ {
			name = fmt.Sprintf("%s_%d", stem, n)
		}
		fresh.Name = name
		t, err := r.newTable(ctx, fresh)
		tables = append(tables, t)
		return t, err
	}

	if len(fresh.Pattern) > 0 {
		patterns, err := compilePatterns(fresh.Pattern)
		if err == nil {
			_, err = take(r.tableName(patterns[0].Stem()), func(t *table) bool { return t.hasLoaded(patterns) })
		}
		return tables, r.addBystanders(&tables, stored, err)
	}
	if !slices.ContainsFunc(stored, func(t *table) bool { return t.sameSource() && len(t.Pattern) > 0 }) {
		for _, stem := range source.feeds().stems {
			t, err := take(r.tableName(stem), func(t *table) bool { return t.feedOf() != nil && t.feedOf().Stem == stem })
			if err != nil {
				return nil, err
			}
			t.stem = &stem
		}
	}
	tables = append(tables, slices.DeleteFunc(stored, func(t *table) bool { return !t.sameSource() })...)
	slices.SortFunc(tables, func(a, b *table) int { return strings.Compare(a.Name, b.Name) })
	return tables, nil
}

// addBystanders adds the other tables of the same source, under their own definitions, so that their files do not count as unmatched.
func (r *run) addBystanders(tables *[]*table, stored []*table, err error) error {
	for _, t := range stored {
		if t.sameSource() && len(r.Tables) == 0 {
			r.Tables = []string{(*tables)[0].Name}
		}
		if t.sameSource() {
			t.Definition = t.storedDefinition()
			*tables = append(*tables, t)
		}
	}
	return err
}

// lookAround lists the source and loads the output's tables, side by side.
func (r *run) lookAround(ctx context.Context) (stored []*table, err error) {
	var group errgroup.Group
	if r.report.Command != statusCommand {
		group.Go(func() error {
			l, err := r.list(ctx, r.config.Source)
			if err == nil {
				r.listings[r.config.Source] = l
				l.feeds()
			}
			return err
		})
	}
	group.Go(func() (err error) {
		stored, err = r.storedTables(ctx)
		return err
	})
	err = group.Wait()
	return stored, err
}

// storedTables returns the output's tables, each with its stored definition under the configuration's overrides.
func (r *run) storedTables(ctx context.Context) (tables []*table, err error) {
	store, err := r.store(ctx, r.config.Output)
	if err != nil {
		return nil, err
	}
	names, err := output.Names(ctx, store)
	for _, name := range names {
		t, err := r.newTable(ctx, config.Table{Name: name, Source: r.config.Source})
		if err != nil {
			return nil, err
		}
		if err := t.load(ctx); MayPass(err) || ctx.Err() != nil {
			return nil, cmp.Or(err, ctx.Err())
		} else if t.failure = err; err == nil {
			t.Definition = t.storedDefinition()
		}
		if err := r.config.Overrides.Apply(&t.Table); err != nil {
			return nil, err
		}
		tables = append(tables, t)
	}
	return tables, err
}

// tableName names a table after its feed, or else after the source folder.
func (r *run) tableName(stem string) string {
	return cmp.Or(naming.TableName(stem), naming.TableName(path.Base(filepath.ToSlash(config.Absolute(r.config.Source)))), "table")
}

// storedDefinition returns the definition of the last refresh, as far as it is known.
func (t *table) storedDefinition() (def config.Definition) {
	if len(t.stored.Definition) == 0 || json.Unmarshal(t.stored.Definition, &def) != nil {
		def = config.Definition{}
		if t.stored.Delta != nil {
			def.Format = "delta"
		}
		def.DateKey = slices.ContainsFunc(t.stored.Fields, isDateKey)
	}
	return def
}

// sameSource reports whether the table was last refreshed from its present source, or nothing says otherwise.
func (t *table) sameSource() bool {
	return t.stored == nil || t.stored.Source == "" || t.stored.Source == config.Absolute(t.Source)
}

func (t *table) feedOf() *output.Feed {
	if t.stored == nil {
		return nil
	}
	return t.stored.Feed
}

// hasLoaded reports whether any of the table's files fits the patterns.
func (t *table) hasLoaded(patterns naming.Patterns) bool {
	if t.stored != nil {
		for u := range t.stored.Units {
			if _, err := patterns.Match(u.Name); err == nil {
				return true
			}
		}
	}
	return false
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
