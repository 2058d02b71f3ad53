// Package catalog works out which tables a run has, and the settings of each. It does no I/O.
//
// It imports config, source for a folder's listing, output for the stored definition, naming and partition.
package catalog

import (
	"encoding/json"
	"errors"
	"fmt"
	"strings"
	"unicode/utf8"

	"golang.org/x/text/encoding/htmlindex"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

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
	// Zone is the one in which the Unix times in its names, or the times in its date column, have their day. It is "" for UTC, and if there are none.
	Zone string
	// Asked and Believed are as in [source.Query].
	Asked    partition.Ranges
	Believed *partition.Range

	// Edition has the columns that a change by hand leaves the table with. Undoes is the commit that an undo of a whole run takes back.
	Edition output.Edition
	Undoes  int64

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
	HasLostFiles bool
}

// Resolve settles the definition that a run goes by. A mistake is a [*config.Error].
func Resolve(entry Entry, intent Intent, clock partition.Day, stored Stored) (Table, error) {
	manifest := stored.Manifest
	switch {
	case intent.Range != nil && manifest.Exists():
		return Table{}, config.Errorf("--range-start and --range-end are for trying a definition out, and need an empty output")
	case !intent.IsRefresh() && !manifest.Exists():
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
		Edition:    manifest.Edition(),
		Today:      clock,
		Clock:      clock,
	}
	switch {
	case intent.KeepWindow && manifest.AsOf != nil:
		t.Today = *manifest.AsOf
	case intent.AsOf != nil:
		t.Today = *intent.AsOf
	}
	if !intent.IsRefresh() {
		t.Definition = forRebuild(t.Previous, settings.Definition)
	}
	if ignored := Edits(&t.Definition, &settings.Definition); len(ignored) > 0 && intent.Rebuild != nil {
		t.Warnings = append(t.Warnings, "a rebuild goes by the stored definition; refresh takes up "+strings.Join(ignored, ", "))
	}
	if intent.Undo != nil {
		t.Definition = t.Previous
	}
	if intent.UndoesRun() {
		if err := t.goBack(manifest); err != nil {
			return Table{}, err
		}
	}
	t.Zone = t.zoneOfDays(&entry)
	t.chooseDaysToAsk(stored)
	t.Renames = validNames(stored, t.Definition.CanonicalEncoding())
	return t, nil
}

// zoneOfDays treats the zone as a part of the definition: only a refresh takes up another, and without a config the stored one stays.
func (t *Table) zoneOfDays(entry *Entry) string {
	patterns, _ := t.Definition.Patterns() // they have been checked
	switch {
	case !patterns.NeedZone() && t.Definition.Query == "":
		return ""
	case !t.Intent.IsRefresh() || entry.Timezone == "" && !entry.Feed.Configured:
		return t.Edition.Charter.Zone
	}
	return entry.Timezone
}

// goBack gives the table the definition and columns from before its last change. Every page must be open.
func (t *Table) goBack(m *output.Manifest) error {
	t.Undoes = m.LastStanding()
	switch {
	case t.Undoes == 0:
		return errors.New("there is nothing to undo: every change that the table remembers has been taken back")
	case t.Undoes <= m.Past.Final:
		return fmt.Errorf("the last change cannot be taken back, since what it replaced is no longer kept (keep_replaced is %s). "+
			"`drop` removes a day, and `history --day` shows what `undo --day` can still reach", config.Duration(t.Previous.KeepReplacedTime()))
	}
	t.Edition = m.EditionBefore(t.Undoes)
	if t.Edition.Charter.Definition == nil { // before its first load, the table had none
		t.Edition.Charter = m.Charter
		t.Edition.Keep = m.Keep
	}
	t.Definition = DefinitionOf(t.Edition.Charter)
	return nil
}

// Building returns the definition that the table's files are built by.
func (t *Table) Building() config.Definition {
	if t.Intent.Shapes() {
		return t.Definition
	}
	def := &t.Definition
	return config.Definition{Sheet: def.Sheet, MaxExpansion: def.MaxExpansion, Compression: def.Compression, Format: def.Format, DateKey: def.DateKey}
}

// StoredDefinition returns the definition of the last refresh. A table that does not exist has the defaults.
func StoredDefinition(m *output.Manifest) config.Definition { return DefinitionOf(m.Charter) }

// DefinitionOf returns the definition that a charter holds.
func DefinitionOf(charter output.Charter) (def config.Definition) {
	_ = json.Unmarshal(charter.Definition, &def) // the checksum has vouched for it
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
	def.Sheet = present.Sheet
	def.MaxExpansion = present.MaxExpansion
	def.NewColumns = present.NewColumns
	def.BadRows = present.BadRows
	def.MaxBadRows = present.MaxBadRows
	def.Expect = present.Expect
	def.Expect.Rules = stored.Expect.Rules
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
		Zone:       t.Zone,
		Asked:      t.Asked,
		Believed:   t.Believed,
		Stored:     stored,
		Previous:   &t.Previous,
		TakeYoung:  t.Intent.Mode != Write || t.Intent.Amends(),
	}
}

// Charter returns what the table is to store about itself. Only a refresh stores a definition.
func (t *Table) Charter(feed *output.Feed) output.Charter {
	if !t.Intent.IsRefresh() {
		return t.Edition.Charter
	}
	definition, _ := json.Marshal(t.Definition.Portable()) // plain data
	return output.Charter{Definition: definition, Feed: feed, Zone: t.Zone, NameRules: source.NameRules}
}
