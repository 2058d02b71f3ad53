// Package catalog works out which tables a run has, and the settings of each. It does no I/O.
//
// It imports config, source for a folder's listing, output for the stored definition, naming and partition.
package catalog

import (
	"bytes"
	"encoding/json"
	"fmt"
	"slices"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Mode is what a run is for.
type Mode int

// The modes. Only the first writes.
const (
	Write  Mode = iota // refresh and rebuild
	Plan               // foresee a refresh, without parsing new days
	Verify             // compare the table with its source
	Sample             // parse the offer to learn its columns
)

// Intent is what a request asks of one table.
type Intent struct {
	Mode       Mode
	AsOf       *partition.Day
	Rebuild    *partition.Selection
	Range      *partition.Range
	AllowDrop  bool
	KeepWindow bool
	Watching   bool
	// TaskBytes is the size of a build task, or 0 for the planner's default.
	TaskBytes int64
}

// Table is a table's settings for one attempt. Nothing changes them once they are resolved.
type Table struct {
	Name   string
	Source string
	Feed   source.FeedChoice

	// Definition is what the run goes by, and Previous what the last refresh did.
	Definition config.Definition
	Previous   config.Definition
	Controls   config.Controls
	Intent     Intent

	// Today is the day as of which the table is laid out, and Clock the real one.
	Today partition.Day
	Clock partition.Day

	// Renames gives a valid name to each stored column that has none.
	Renames  map[string]string
	Warnings []string
}

// Stored is what [Resolve] needs to know about a table as it is.
type Stored struct {
	Manifest *output.Manifest
	// InvalidNames are the column names in its files that are not UTF-8.
	InvalidNames []string
}

// Resolve settles the definition that a run goes by. A mistake is a [*config.Error].
func Resolve(entry Entry, intent Intent, clock partition.Day, stored Stored) (Table, error) {
	manifest := stored.Manifest
	switch {
	case intent.Range != nil && manifest.Exists():
		return Table{}, config.Errorf("--range-start and --range-end are for trying a definition out, and need an empty output")
	case intent.Rebuild != nil && !manifest.Exists():
		return Table{}, config.Errorf("the table does not exist yet: run refresh first")
	}
	settings, err := entry.settings(manifest)
	if err != nil {
		return Table{}, err
	}
	t := Table{
		Name:       settings.Name,
		Source:     settings.Source,
		Feed:       entry.Feed,
		Definition: settings.Definition,
		Previous:   StoredDefinition(manifest),
		Controls:   settings.Controls,
		Intent:     intent,
		Today:      clock,
		Clock:      clock,
	}
	switch {
	case intent.KeepWindow && manifest.AsOf != nil:
		t.Today = *manifest.AsOf
	case intent.AsOf != nil:
		t.Today = *intent.AsOf
	}
	if intent.Rebuild != nil {
		t.Definition = forRebuild(t.Previous, settings.Definition)
		if ignored := Edits(&t.Definition, &settings.Definition); len(ignored) > 0 {
			t.Warnings = append(t.Warnings, "a rebuild goes by the stored definition; refresh takes up "+strings.Join(ignored, ", "))
		}
	}
	t.Renames = validNames(stored, t.Definition.CanonicalEncoding())
	return t, nil
}

// StoredDefinition returns the definition of the last refresh. A table that does not exist has the defaults.
func StoredDefinition(m *output.Manifest) (def config.Definition) {
	_ = json.Unmarshal(m.Definition, &def) // the checksum has vouched for it
	return def
}

// forRebuild returns the stored definition, with those present settings that can affect no other day than the named ones.
func forRebuild(stored, present config.Definition) config.Definition {
	def := stored
	def.Exclude = present.Exclude
	def.Settle = present.Settle
	def.ReadyMarker = present.ReadyMarker
	def.Encoding = present.Encoding
	def.CSV = present.CSV
	def.NewColumns = present.NewColumns
	def.BadRows = present.BadRows
	def.MaxBadRows = present.MaxBadRows
	if SameLookups(&stored, &present) {
		def.Lookups = present.Lookups // the files may have moved
	}
	return def
}

// validNames maps each stored column name that was not UTF-8 to its text in the table's encoding, or without one to its escaped form.
func validNames(stored Stored, encoding string) map[string]string {
	decode := naming.Escape
	if charset, err := htmlindex.Get(encoding); err == nil {
		decode = func(raw string) string {
			name, err := charset.NewDecoder().String(raw)
			if err != nil || strings.ContainsRune(name, utf8.RuneError) {
				return naming.Escape(raw)
			}
			return name
		}
	}
	renames := map[string]string{}
	for _, raw := range stored.InvalidNames {
		renames[raw] = decode(raw)
	}
	for _, c := range stored.Manifest.Columns {
		if raw := naming.Unescape(c.Name); !utf8.ValidString(raw) && decode(raw) != c.Name {
			renames[c.Name] = decode(raw)
		}
	}
	return renames
}

// Partial reports whether faulty files leave the rest of the table to be committed.
func (t *Table) Partial() bool {
	return t.Controls.CommitMode == "partial" || t.Controls.CommitMode == "" && t.Intent.Watching
}

// Query returns how the table asks its source.
func (t *Table) Query(stored *output.Manifest) source.Query {
	return source.Query{
		Feed:       t.Feed,
		Definition: &t.Definition,
		Stored:     stored,
		Previous:   &t.Previous,
		TakeYoung:  t.Intent.Mode != Write,
	}
}

// Charter returns what the table is to store about itself. Only a refresh stores a definition.
func (t *Table) Charter(stored *output.Manifest, feed *output.Feed) output.Charter {
	if t.Intent.Rebuild != nil {
		return stored.Charter
	}
	definition, _ := json.Marshal(t.Definition.Portable()) // plain data
	return output.Charter{Definition: definition, Feed: feed}
}

// Edits lists the keys whose values differ between two definitions, each as it is set afterwards.
func Edits(before, after *config.Definition) []string {
	was := keyValues(before)
	is := keyValues(after)
	var edits []string
	for key, value := range is {
		if was[key] != value {
			edits = append(edits, fmt.Sprintf("%s = %.200s", key, value))
		}
	}
	for key := range was {
		if _, stays := is[key]; !stays {
			edits = append(edits, "the removal of "+key)
		}
	}
	slices.Sort(edits)
	return edits
}

func keyValues(def *config.Definition) map[string]string {
	var text bytes.Buffer
	encoder := json.NewEncoder(&text)
	encoder.SetEscapeHTML(false)
	var raw map[string]json.RawMessage
	_ = encoder.Encode(def.Portable()) // plain data
	_ = json.Unmarshal(text.Bytes(), &raw)
	values := map[string]string{}
	for key, value := range raw {
		values[key] = string(value)
	}
	return values
}
