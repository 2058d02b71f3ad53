package ingest

import (
	"encoding/json"
	"fmt"
	"reflect"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// shaping returns the settings that decide which rows and columns are stored. Where a lookup file lies is not among them.
func shaping(def *config.Definition) config.Definition {
	part := config.Definition{Where: def.Where}
	part.Select = append(part.Select, def.Select...)
	for _, l := range def.Lookups {
		part.Lookups = append(part.Lookups, config.Lookup{On: l.On, Columns: append([]string(nil), l.Columns...)})
	}
	for _, c := range def.Columns {
		if c.Expr != "" {
			part.Columns = append(part.Columns, config.Column{Name: c.Name, Type: c.Type, Expr: c.Expr})
		}
	}
	return part
}

// recipe identifies the settings that decide what a file's rows become. It is "" for the defaults.
// Renaming a column is not among them, since the stored rows are all that this needs.
func recipe(def *config.Definition) string {
	part := shaping(def)
	part.Encoding, part.CSV = def.Encoding, def.CSV
	for _, c := range def.Columns {
		if c.Expr == "" && (c.Type != "" || c.Format != "" || def.CSV.Header != nil && !*def.CSV.Header) {
			part.Columns = append(part.Columns, c)
		}
	}
	text, _ := json.Marshal(part) // plain data
	if string(text) == "{}" {
		return ""
	}
	return fmt.Sprintf("%08x", uint32(xxh3.Hash(text)))
}

// recipes lists the recipes of units that need not be read again. A file that was loaded before
// encoding was set is valid UTF-8, and reading it in another encoding could only garble it.
func recipes(def config.Definition) []string {
	current := recipe(&def)
	def.Encoding = ""
	return []string{current, recipe(&def)}
}

// charter returns what the table is to store about itself. Only a refresh stores a definition.
func (t *table) charter() output.Charter {
	if t.Rebuild != nil {
		return t.stored.Charter
	}
	definition, _ := json.Marshal(t.Portable()) // plain data
	return output.Charter{Definition: definition, Feed: t.feed}
}

// reshaped reports whether the shaping differs from that of the stored rows.
func (t *table) reshaped() bool {
	before := t.storedDefinition()
	return t.stored.Exists() && !reflect.DeepEqual(shaping(&before), shaping(&t.Definition))
}

// adoptStoredLayout gives a rebuild the stored naming, policy and file format, so that it changes the named days and nothing else.
func (t *table) adoptStoredLayout() error {
	if t.Rebuild == nil || !t.stored.Exists() {
		return nil
	}
	before := t.storedDefinition()
	if t.reshaped() {
		return config.Errorf("where, select, a lookup or a computed column differs from the stored definition, and that changes every day: run refresh first")
	}
	if !slices.Equal(t.Pattern, before.Pattern) || t.SameDay != before.SameDay || !slices.Equal(t.Versions, before.Versions) {
		t.report.warnf("a rebuild reads names as the last refresh did; refresh takes up the new pattern, same_day or versions")
	}
	t.Pattern, t.SameDay, t.Versions = before.Pattern, before.SameDay, before.Versions
	t.Keep, t.Refresh, t.CompletePeriods, t.Closed, t.Load = before.Keep, before.Refresh, before.CompletePeriods, before.Closed, before.Load
	t.Compression, t.Format, t.Retention, t.DateKey = before.Compression, before.Format, before.Retention, before.DateKey
	return nil
}

// planRequest is the request and the definition, as the planner needs them.
func (t *table) planRequest() partition.Request {
	req := partition.Request{
		Policy: t.Policy(), Today: t.today(), Clock: t.Today(),
		ApplyCorrections: t.Corrections == "apply", MirrorDeletes: t.OnMissing == "drop", Latest: t.Load == "latest", AllowDrop: t.AllowDrop,
		Rebuild: t.Rebuild, Recipes: recipes(t.Definition), Reshape: t.reshaped(), Lookups: t.builder.Shape.Lookups,
		Findings: t.draft.Findings, TaskBytes: t.taskBytes,
	}
	switch {
	case t.MarkColumn() != "":
		req.Detect = partition.ByMark
	case t.DetectChanges == "off" && !t.Watching:
		req.Detect = partition.Always
	}
	if t.Range != nil {
		req.Only = new(req.Policy.Days(*t.Range))
	}
	switch {
	case t.stored.Mixed:
		req.Rewrite = "its files differ in schema"
	case t.stored.Exists() && datafile.Codecs[t.storedDefinition().Compression] != datafile.Codecs[t.Compression]:
		req.Rewrite = "the compression changed"
	}
	return req
}

// past describes how the stored rows were shaped.
func (t *table) past() *shape.Past {
	before := t.storedDefinition()
	was, is := shaping(&before), shaping(&t.Definition)
	past := &shape.Past{Where: was.Where, Computed: was.Columns, LookupsChanged: !reflect.DeepEqual(was.Lookups, is.Lookups), Lenient: t.AllowDrop}
	for u := range t.state.Units {
		past.LookupsChanged = past.LookupsChanged || u.Lookups != t.builder.Shape.Lookups
	}
	for _, c := range t.stored.Columns {
		past.Source = append(past.Source, column.Key(t.builder.Rules.Target(c.Name)))
	}
	for _, f := range t.stored.Fields {
		past.Stored = append(past.Stored, column.Key(t.builder.Rules.Target(f.Name)))
	}
	return past
}
