package ingest

import (
	"cmp"
	"context"
	"fmt"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
)

// discovery works out the tables of a job that has only a source and an output.
type discovery struct {
	*run
	fresh  config.Table // what a new table starts from
	stored []*table
	tables []*table
}

// discoverTables returns the output's tables that this source feeds, and new ones for the feeds that have none.
// Once a source has been given a pattern, its other files are only reported.
func (r *run) discoverTables(ctx context.Context) ([]*table, error) {
	fresh, err := r.config.SourceTable()
	if err != nil {
		return nil, err
	}
	d := &discovery{run: r, fresh: fresh}
	err = r.retry(ctx, &d.fresh.Controls, func(ctx context.Context) (err error) {
		d.stored, err = r.lookAround(ctx)
		return err
	})
	if err != nil || r.report.Command == statusCommand {
		return d.stored, err
	}
	// A first run that is under way, or that failed, has a folder but no table yet.
	d.stored = slices.DeleteFunc(d.stored, func(t *table) bool { return t.stored != nil && !t.stored.Exists() })
	for _, t := range d.stored {
		if t.sameSource() || d.hasMovedHere(t) {
			d.tables = append(d.tables, t)
		}
	}
	switch {
	case len(d.fresh.Pattern) > 0:
		err = d.placePattern(ctx)
	case !slices.ContainsFunc(d.tables, func(t *table) bool { return len(t.Pattern) > 0 && t.stored.Source != "" }):
		err = d.placeFeeds(ctx)
	}
	slices.SortFunc(d.tables, func(a, b *table) int { return strings.Compare(a.Name, b.Name) })
	return d.tables, err
}

// hasMovedHere reports whether a table's source is no more, and this one has files that fit its pattern.
func (d *discovery) hasMovedHere(t *table) bool {
	patterns, _ := compilePatterns(t.storedDefinition().Pattern)
	return !t.oldSourceExists() && slices.ContainsFunc(d.listings[t.Source].objects, func(o storage.Object) bool { return fits(patterns, o.Key) })
}

func fits(patterns naming.Patterns, name string) bool {
	_, err := patterns.Match(name)
	return err == nil
}

// placePattern gives the pattern to one table. The source's others keep their own definitions, and sit this run out.
func (d *discovery) placePattern(ctx context.Context) error {
	patterns, err := compilePatterns(d.fresh.Pattern)
	if err != nil {
		return err
	}
	name := d.tableName(patterns[0].Stem())
	if i := slices.IndexFunc(d.tables, func(t *table) bool { return t.hasLoaded(patterns) }); i >= 0 {
		name = d.tables[i].Name
	}
	if len(d.Tables) == 1 {
		name = d.Tables[0]
	}
	if _, err := d.take(ctx, name); err != nil {
		return err
	}
	for _, t := range d.tables {
		if t.bystander = !strings.EqualFold(t.Name, name); t.bystander && t.stored != nil {
			t.Definition = t.storedDefinition()
		}
	}
	return nil
}

// placeFeeds gives each feed to the table that has it, or else to the one of its name, but never to another feed's.
func (d *discovery) placeFeeds(ctx context.Context) error {
	source := d.listings[d.config.Source].feeds()
	for _, stem := range source.stems {
		feeds := func(t *table) bool {
			patterns, _ := compilePatterns(t.Pattern)
			return t.stored != nil && t.stored.Feed != nil && t.stored.Feed.Stem == stem || fits(patterns, source.guesses[stem][0].Path())
		}
		if slices.ContainsFunc(d.tables, feeds) {
			continue
		}
		name := d.tableName(stem)
		taken := func(t *table) bool {
			return strings.EqualFold(t.Name, name) && (t.stem != nil || t.stored != nil && !feeds(t))
		}
		for n := 2; slices.ContainsFunc(slices.Concat(d.stored, d.tables), taken); n++ {
			name = fmt.Sprintf("%s_%d", d.tableName(stem), n)
		}
		t, err := d.take(ctx, name)
		if err != nil {
			return err
		}
		t.stem, t.bystander = &stem, t.Rebuild != nil && t.stored == nil && len(d.stored) > 0 // a rebuild starts no table
	}
	if len(d.stored) < len(d.tables) && source.takeTurns() {
		d.report.Warnings = append(d.report.Warnings, fmt.Sprintf("the names give %d feeds, such as %q and %q, but no two have the same day; "+
			"if they are one feed, load them into an empty output with --pattern", len(source.stems), source.stems[0], source.stems[1]))
	}
	return nil
}

// take adds the table of a name to the run, starting it if it is not stored.
func (d *discovery) take(ctx context.Context, name string) (t *table, err error) {
	if i := slices.IndexFunc(d.stored, func(t *table) bool { return strings.EqualFold(t.Name, name) }); i >= 0 {
		t = d.stored[i]
	} else {
		d.fresh.Name = name
		if t, err = d.newTable(ctx, d.fresh); err != nil {
			return nil, err
		}
	}
	if !slices.Contains(d.tables, t) {
		d.tables = append(d.tables, t)
	}
	return t, nil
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
	names, err := output.Names(ctx, store, r.DryRun)
	for _, name := range names {
		t, err := r.newTable(ctx, config.Table{Name: name, Source: r.config.Source})
		if err != nil {
			return nil, err
		}
		if err := t.load(ctx); IsRetryable(err) || ctx.Err() != nil {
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

// adoptRecovered gives a discovered table that turns out to exist, without its state, the definition in its footers.
func (t *table) adoptRecovered() error {
	if len(t.config.Tables) > 0 || t.stored.Recovered == "" {
		return nil
	}
	t.Definition = t.storedDefinition()
	return t.config.Overrides.Apply(&t.Table)
}

// sameSource reports whether the table was last refreshed from its present source, or nothing says otherwise.
func (t *table) sameSource() bool {
	return t.stored == nil || t.stored.Source == "" || t.stored.Source == config.Absolute(t.Source)
}

func (t *table) oldSourceExists() bool {
	_, err := os.Stat(t.stored.Source)
	return err == nil || storage.IsS3(t.stored.Source)
}

// hasLoaded reports whether any of the table's files fits the patterns.
func (t *table) hasLoaded(patterns naming.Patterns) bool {
	if t.stored != nil {
		for u := range t.stored.Units {
			if fits(patterns, u.Name) {
				return true
			}
		}
	}
	return false
}
