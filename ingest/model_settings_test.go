package ingest_test

import (
	"cmp"
	"fmt"
	"maps"
	"reflect"
	"slices"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/partition"
)

// settings is a definition, with a choice from settingChoices for each key that is set.
type settings map[string]string

const (
	swappedPattern = `"s_{YYYY}{DD}{MM}{version}.csv"`
	byRegion       = `'region == "north"'`
)

// settingChoices has the values that the histories try for every key of a definition, besides leaving it unset.
var settingChoices = map[string][]string{
	"pattern":           {`"s_{YYYY}{MM}{DD}{version}.csv"`, swappedPattern},
	"exclude":           {`["*_v3.csv"]`},
	"versions":          {`["prelim", "final"]`},
	"same_day":          {`"versions"`, `"parts"`},
	"keep":              {`"1 quarter"`, `"1 month"`, `"20 days"`},
	"refresh":           {`"10 days"`, `"3 days"`},
	"complete_periods":  {"true"},
	"closed":            {`"end"`},
	"corrections":       {`"apply"`},
	"on_missing":        {`"drop"`},
	"detect_changes":    {`"max:id"`, `"off"`},
	"load":              {`"latest"`},
	"settle":            {`"1ms"`},
	"ready_marker":      {`".done"`},
	"encoding":          {`"windows-1252"`},
	"csv.delimiter":     {`","`},
	"csv.quote":         {`"'"`},
	"csv.header":        {"true"},
	"csv.skip_rows":     {"0"},
	"csv.skip_footer":   {"0"},
	"csv.unit_rows":     {"0"},
	"csv.escape":        {`"\\"`},
	"csv.total_row":     {`"keep"`},
	"csv.decimal":       {`"."`},
	"csv.thousands":     {`","`},
	"csv.nulls":         {`["?"]`},
	"csv.trim":          {"false"},
	"column.name":       {`name = "id"`},
	"column.type":       {`{name = "big", type = "double"}`},
	"column.from":       {`{name = "value", from = ["v"]}`},
	"column.format":     {`{name = "store", format = "1,234.5"}`},
	"column.expr":       {`{name = "times", expr = "store * 2", type = "int64"}`, `{name = "times", expr = "store * 3", type = "int64"}`},
	"column.required":   {"required = true"},
	"column.unique":     {"unique = true"},
	"expect.days":       {`"Mon-Fri"`},
	"expect.holidays":   {`["2024-03-01"]`},
	"expect.due":        {`"30 hours"`},
	"expect.parts":      {`["1", "2"]`},
	"expect.min_rows":   {"2"},
	"expect.rules":      {`["id != nil"]`},
	"expect.max_shrink": {`"0%"`},
	"expect.repeats":    {`"hold"`},
	"new_columns":       {`"error"`},
	"bad_rows":          {`"quarantine"`},
	"max_expansion":     {"1000"},
	"sheet":             {`"Sales"`},
	"max_bad_rows":      {"0"},
	"where":             {`"store != 2"`, `'c == "de"'`, byRegion},
	"select":            {"id store", "id c big"},
	"lookup.file":       {`file = "stores.csv"`},
	"lookup.on":         {`on = ["STORE"]`},
	"lookup.columns":    {`columns = ["region"]`},
	"lookup.encoding":   {`encoding = "windows-1252"`},
	"compression":       {`"zstd"`, `"none"`},
	"format":            {`"delta"`},
	"retention":         {`"0s"`},
	"keep_replaced":     {`"0s"`, `"5 days"`},
	"date_key":          {"true"},
}

func TestTheHistoriesEditEveryKey(t *testing.T) {
	// TestDatabaseEditsLoseNothing has the keys of a database.
	notStored := []string{"name", "source", "query", "date_column"}
	for field := range reflect.TypeFor[config.Controls]().Fields() {
		name, _, _ := strings.Cut(field.Tag.Get("json"), ",")
		notStored = append(notStored, name)
	}
	for _, key := range config.Keys() {
		if settingChoices[key.Path] == nil && !slices.Contains(notStored, key.Path) {
			t.Errorf("settingChoices lacks %s", key.Path)
		}
	}
}

// with returns the settings after an edit, with whatever else must change for them to be valid.
func (s settings) with(key, value string) settings {
	next := maps.Clone(s)
	// A declared type and a new name outlast their declaration, so taking one out would be no edit to model.
	if value == "" && key != "column.type" && key != "column.from" {
		delete(next, key)
	} else if value != "" {
		next[key] = value
	}
	if next.has("load") && (key == "keep" || key == "refresh") {
		delete(next, "load")
	}
	if next.has("load") {
		delete(next, "keep")
		delete(next, "refresh")
	}
	if !next.has("refresh") {
		delete(next, "complete_periods")
	}
	if next["where"] == byRegion && !next.has("lookup.file") {
		next["lookup.file"] = settingChoices["lookup.file"][0]
	}
	return next
}

func (s settings) has(key string) bool { return s[key] != "" }

// keysOfID declare the column id together.
var keysOfID = []string{"column.name", "column.required", "column.unique"}

// text writes the settings as the lines of a [[table]].
func (s settings) text() string {
	lines := []string{}
	var columns, ofID []string
	for _, key := range slices.Sorted(maps.Keys(s)) {
		switch {
		case slices.Contains(keysOfID, key):
			ofID = append(ofID, s[key])
		case strings.HasPrefix(key, "column."):
			columns = append(columns, s[key])
		case key == "select":
			lines = append(lines, `select = ["`+strings.Join(s.columns(), `", "`)+`"]`)
		case !strings.HasPrefix(key, "lookup."):
			lines = append(lines, key+" = "+s[key])
		}
	}
	if len(ofID) > 0 {
		columns = append(columns, "{"+strings.Join(slices.Compact(append([]string{`name = "id"`}, ofID...)), ", ")+"}")
	}
	if s.has("lookup.file") {
		fields := []string{s["lookup.file"], cmp.Or(s["lookup.on"], `on = ["store"]`), s["lookup.columns"], s["lookup.encoding"]}
		fields = slices.DeleteFunc(fields, func(field string) bool { return field == "" })
		lines = append(lines, "lookup = [{"+strings.Join(fields, ", ")+"}]")
	}
	return strings.Join(append(lines, "column = ["+strings.Join(columns, ", ")+"]"), "\n")
}

var sourceColumns = []string{"id", "store", "v", "c", "big"}

// columns lists the table's columns, under the names that the files give them.
func (s settings) columns() []string {
	columns := slices.Clone(sourceColumns)
	if s.has("select") {
		columns = strings.Fields(s["select"])
	}
	if s.has("lookup.file") {
		columns = append(columns, "region")
	}
	if s.has("column.expr") {
		columns = append(columns, "times")
	}
	return columns
}

func (s settings) policy() partition.Policy {
	keep, _ := partition.ParsePeriods(strings.Trim(s["keep"], `"`))
	refresh, _ := partition.ParsePeriods(strings.Trim(s["refresh"], `"`))
	return partition.Policy{Keep: keep, Refresh: refresh, CompletePeriods: s.has("complete_periods"), ClosedEnd: s.has("closed")}
}

// join, shaping and recipe are equal for settings that join alike, store the same rows and columns, and read a file alike.
func (s settings) join() string {
	if !s.has("lookup.file") {
		return ""
	}
	return fmt.Sprint("join ", s["lookup.on"], s["lookup.columns"])
}

func (s settings) shaping() string {
	return fmt.Sprint(s["where"], s.has("select"), s.columns(), s["column.expr"], s.join())
}

func (s settings) recipe() string {
	recipe := s.shaping() + s["column.type"] + s["column.format"] + s["column.required"] + s["column.unique"] + s["expect.rules"]
	for _, key := range slices.Sorted(maps.Keys(s)) {
		if strings.HasPrefix(key, "csv.") {
			recipe += key
		}
	}
	return recipe
}
