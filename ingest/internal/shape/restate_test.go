package shape

import (
	"fmt"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest/config"
)

func TestWhatItTakesToShapeStoredRows(t *testing.T) {
	double := []config.Column{{Name: "r", Expr: "a * 2"}}
	labels := []config.Lookup{{File: "labels.csv", On: []string{"a"}}}
	const notStored = "the rows that the earlier where left out were not stored"
	for name, c := range map[string]struct {
		past   Past
		stored string
		def    config.Definition
		want   string
	}{
		"a new filter":        {stored: "a b", def: config.Definition{Where: "a > 1"}, want: "load [a b], run 1"},
		"a narrower filter":   {past: Past{Where: "a > 1"}, stored: "a b", def: config.Definition{Where: "b > 1 && a > 1"}, want: "load [a b], run 1"},
		"the same filter":     {past: Past{Where: "a > 1"}, stored: "b", def: config.Definition{Where: "a > 1", Select: []string{"b"}}, want: "load [b], run 0"},
		"another filter":      {past: Past{Where: "a > 1"}, stored: "a b", def: config.Definition{Where: "a > 0"}, want: notStored},
		"no filter":           {past: Past{Where: "a > 1"}, stored: "a b", want: notStored},
		"no filter, lenient":  {past: Past{Where: "a > 1", Lenient: true}, stored: "a b", want: "load [a b], run 0"},
		"a column comes back": {stored: "a", want: `column "b" was not stored`},
		"a new expression":    {stored: "a b", def: config.Definition{Columns: double}, want: "load [a b], run 1"},
		"a stored expression needs no input": {
			past:   Past{Computed: double},
			stored: "r",
			def:    config.Definition{Columns: double, Select: []string{"r"}},
			want:   "load [r], run 0",
		},
		"a changed lookup": {
			past:   Past{LookupsChanged: true},
			stored: "a b label",
			def:    config.Definition{Lookups: labels},
			want:   "load [a b], run 1",
		},
		"a changed lookup that the filter reads": {
			past:   Past{Where: `label == "one"`, LookupsChanged: true},
			stored: "a b label",
			def:    config.Definition{Lookups: labels, Where: `label == "one"`},
			want:   notStored,
		},
		"a new day that the filter reads": {
			past:   Past{Where: "_file_date.Day() > 1", DayChanged: true},
			stored: "a b",
			def:    config.Definition{Where: "_file_date.Day() > 1"},
			want:   notStored,
		},
	} {
		t.Run(name, func(t *testing.T) {
			program, err := bind(t, c.def)
			if err != nil {
				t.Fatal(err)
			}
			c.past.Source = []string{"a", "b"}
			c.past.Stored = strings.Fields(c.stored)
			restatement, err := program.Restate(&c.past)
			got := fmt.Sprint(err)
			if err == nil {
				var loads []string
				for _, slot := range restatement.Load {
					loads = append(loads, program.Columns[slot].Name)
				}
				got = fmt.Sprintf("load %v, run %d", loads, len(restatement.steps))
			}
			if got != c.want {
				t.Errorf("got %s, want %s", got, c.want)
			}
		})
	}
}
