package cli

import (
	"encoding/json"
	"fmt"
	"path/filepath"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/partition"
)

// text writes the config for a file in the given folder.
func (d *configDraft) text(folder string) string {
	var w configWriter
	w.comment("Paths are relative to this file.")
	w.set("output", relativeTo(folder, d.Output))
	if d.Timezone != "" {
		w.set("timezone", d.Timezone)
	} else {
		w.WriteString("# timezone = \"Europe/Berlin\"  # decides what today is; default UTC\n")
	}
	for _, t := range d.tables {
		w.table(&t, relativeTo(folder, d.Source))
	}
	return w.String()
}

// passwordVariable takes the place of a password that was typed into a database's address.
const passwordVariable = "DB_PASSWORD"

func relativeTo(folder, location string) string {
	if path, isSQLite := address.SQLitePath(location); isSQLite && !address.HasVariable(path) {
		return address.SQLitePrefix + relativeTo(folder, path)
	}
	if config.IsDatabase(location) {
		return address.WithPasswordVariable(location, passwordVariable)
	}
	if filepath.IsAbs(location) || address.IsRemote(location) {
		return address.Public(location)
	}
	if relative, err := filepath.Rel(config.Absolute(folder), config.Absolute(location)); err == nil {
		return filepath.ToSlash(relative)
	}
	return config.Absolute(location)
}

type configWriter struct{ strings.Builder }

func (w *configWriter) table(t *tableDraft, source string) {
	w.WriteString("\n")
	if t.Files > 0 {
		w.comment(fmt.Sprintf("%s, %s to %s", count(t.Files, "file"), t.First, t.Last))
	}
	w.WriteString("[[table]]\n")
	w.set("name", t.Table)
	w.set("source", source)
	switch {
	case len(t.settings.Pattern) > 0 || t.Pattern == "":
	case t.NeedsPattern:
		w.set("pattern", t.Pattern)
	default:
		w.comment("Without a pattern, names are read as they are with no config. This one fits those so far:")
		w.WriteString("# ")
		w.set("pattern", t.Pattern)
	}
	for _, key := range config.Keys() {
		if value := key.Value(&t.settings); value != nil {
			w.set(key.Path, value)
		}
	}
	isIncremental := t.settings.Load != "latest"
	if t.settings.Keep.Count == 0 && isIncremental {
		w.WriteString("# keep = \"5 years\"     # default: for ever\n")
	}
	if t.settings.Refresh.Count == 0 && isIncremental {
		w.WriteString("# refresh = \"10 days\"  # changes to older days are held; default: every day is open\n")
	}
	w.expectations(t)
	for _, doubt := range t.Doubts {
		w.WriteString("\n")
		w.comment("Check: " + doubt)
	}
	if len(t.Columns) == 0 {
		return
	}
	const most = 60
	w.WriteString("\n")
	w.comment("Columns as inferred. [[table.column]] with name and type fixes one.")
	var rows [][]string
	for _, c := range t.Columns[:min(len(t.Columns), most)] {
		rows = append(rows, []string{c.Name, c.Type})
	}
	if len(t.Columns) > most {
		rows = append(rows, []string{fmt.Sprintf("(%d more)", len(t.Columns)-most), ""})
	}
	var list strings.Builder
	grid(&list, rows)
	w.comment(strings.TrimSuffix(list.String(), "\n"))
}

// expectations proposes what the names show, unless something is stated already.
func (w *configWriter) expectations(t *tableDraft) {
	if t.Days == (partition.Rhythm{}) || t.settings.Expect.DescribesDays() {
		return
	}
	w.WriteString("\n")
	w.comment("The files so far suggest this. What is not stated is learnt; --strict holds the feed only to what is stated.")
	w.WriteString("# ")
	w.set("expect.days", t.Days)
	if len(t.Parts) > 0 {
		w.WriteString("# ")
		w.set("expect.parts", t.Parts)
	}
}

func (w *configWriter) comment(text string) {
	for line := range strings.SplitSeq(text, "\n") {
		w.WriteString("# " + printable(line) + "\n")
	}
}

// set writes a value as JSON, which for texts, numbers, booleans and lists of them is also TOML.
func (w *configWriter) set(key string, value any) {
	w.WriteString(key + " = ")
	encoder := json.NewEncoder(w)
	encoder.SetEscapeHTML(false)
	_ = encoder.Encode(value) // plain data
}
