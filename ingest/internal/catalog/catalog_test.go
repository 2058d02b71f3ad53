package catalog

import (
	"encoding/json"
	"errors"
	"reflect"
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

func definition(t *testing.T, text string) *config.Definition {
	t.Helper()
	def := &config.Definition{}
	if err := json.Unmarshal([]byte(text), def); err != nil {
		t.Fatal(err)
	}
	return def
}

// Stored tables have these hashes. If one changes, every table with such a definition reads all its history again.
func TestRecipesArePinned(t *testing.T) {
	for text, want := range map[string]string{
		`{}`: "",
		`{"keep":"5 years","encoding":"latin1","format":"delta","column":[{"name":"a","from":["b"]}]}`: "",
		`{"csv":{"nulls":[]}}`:                                  "7b2de6bd",
		`{"column":[{"name":"amount","type":"decimal(20,2)"}]}`: "69575448",
		`{"csv":{"delimiter":";","quote":"","header":false,"skip_rows":1,"skip_footer":2,"total_row":"skip",
		  "decimal":",","thousands":".","nulls":["-"],"trim":false},"column":[{"name":"a"}]}`: "fd2902be",
		`{"column":[{"name":"d","from":["e"],"format":"DD/MM/YYYY"},{"name":"n","type":"int64","expr":"a < 2 ? 1 : 0"}]}`: "ddfa07bf",
		`{"where":"a > 1","select":["a","region"],
		  "lookup":[{"file":"stores.csv","on":["a"],"columns":["region"],"encoding":"latin1"}]}`: "ec0c989c",
	} {
		if got := Recipe(definition(t, text)); got != want {
			t.Errorf("the recipe of %s is %q, want %q", text, got, want)
		}
	}
	if got := RecipeWithEncoding(definition(t, `{"encoding":"latin1","csv":{"nulls":[]}}`)); got != "ca2f68fb" {
		t.Errorf("the first release's recipe with an encoding is %q, want ca2f68fb", got)
	}
}

func TestEveryCSVSettingIsInTheRecipe(t *testing.T) {
	for field := range reflect.TypeFor[config.CSV]().Fields() {
		var def config.Definition
		value := reflect.ValueOf(&def.CSV).Elem().FieldByIndex(field.Index)
		if value.Kind() == reflect.Pointer {
			value.Set(reflect.New(field.Type.Elem()))
		} else {
			value.SetString("x")
		}
		if Recipe(&def) == "" {
			t.Errorf("setting %s would read no file again", field.Name)
		}
	}
}

func TestEdits(t *testing.T) {
	before := definition(t, `{"keep":"5 years","where":"a > 1","date_key":true}`)
	after := definition(t, `{"keep":"5 years","where":"a < 1","select":["a"]}`)
	want := []string{`select = ["a"]`, "the removal of date_key", `where = "a < 1"`}
	if diff := cmp.Diff(want, Edits(before, after)); diff != "" {
		t.Errorf("(-want +got)\n%s", diff)
	}
}

func TestResolve(t *testing.T) {
	const clock, lastRefresh, asOf = partition.Day(300), partition.Day(200), partition.Day(100)
	stored := &output.Manifest{}
	stored.Sequence = 1
	stored.AsOf = new(lastRefresh)
	stored.Definition = []byte(`{"keep":"5 years","where":"a > 1"}`)
	const edited = `{"keep":"1 year","encoding":"latin1"}`

	for name, c := range map[string]struct {
		configured bool
		overrides  config.Overrides
		intent     Intent

		definition string
		today      partition.Day
		warning    string
	}{
		"a config is the whole definition": {configured: true, definition: edited, today: clock},
		"without one the stored definition goes on, under the flags": {
			overrides:  config.Overrides{"keep": "2 years"},
			definition: `{"keep":"2 years","where":"a > 1"}`,
			today:      clock,
		},
		"a rebuild takes only what cannot touch other days": {
			configured: true,
			intent:     Intent{Rebuild: &partition.Selection{All: true}},
			definition: `{"keep":"5 years","where":"a > 1","encoding":"latin1"}`,
			today:      clock,
			warning:    `refresh takes up keep = "1 year", the removal of where`,
		},
		"--as-of":            {configured: true, intent: Intent{AsOf: new(asOf)}, definition: edited, today: asOf},
		"the window is kept": {configured: true, intent: Intent{AsOf: new(asOf), KeepWindow: true}, definition: edited, today: lastRefresh},
	} {
		t.Run(name, func(t *testing.T) {
			entry := Entry{Table: config.Table{Name: "s", Source: "landing", Definition: *definition(t, edited)}}
			entry.Feed.Configured = c.configured
			entry.overrides = []config.Overrides{c.overrides}
			table, err := Resolve(entry, c.intent, clock, Stored{Manifest: stored})
			if err != nil {
				t.Fatal(err)
			}
			if edits := Edits(definition(t, c.definition), &table.Definition); len(edits) > 0 || table.Today != c.today {
				t.Errorf("the table is as of %s with %q, want %s with %s", table.Today, edits, c.today, c.definition)
			}
			if got := strings.Join(table.Warnings, ""); !strings.HasSuffix(got, c.warning) || got != "" && c.warning == "" {
				t.Errorf("the warnings are %q, want %q", got, c.warning)
			}
		})
	}

	var mistake *config.Error
	_, err := Resolve(Entry{}, Intent{Rebuild: &partition.Selection{}}, clock, Stored{Manifest: &output.Manifest{}})
	if !errors.As(err, &mistake) {
		t.Errorf("a rebuild of a table that does not exist gives %v, want a mistake in the request", err)
	}
}
