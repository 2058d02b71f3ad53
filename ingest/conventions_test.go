package ingest_test

import (
	"fmt"
	"strings"
	"testing"
)

// Two days settle how ambiguous values are read, and a third says otherwise.
func TestAContradictingFileIsFaulty(t *testing.T) {
	for name, c := range map[string]struct {
		days    [3]string
		format  string
		columns string
		rows    []string
	}{
		"date order": {
			days:    [3]string{"d/13⁄01⁄2025", "d/02⁄01⁄2025", "d/02⁄13⁄2025/03⁄04⁄2025"},
			format:  "DD/MM/YYYY",
			columns: "d:date",
			rows:    []string{"2025-01-13", "2025-01-02", "2025-02-13", "2025-03-04"},
		},
		"the ambiguous day first": {
			days:    [3]string{"d/02⁄01⁄2025", "d/13⁄01⁄2025", "d/02⁄13⁄2025"},
			format:  "DD/MM/YYYY",
			columns: "d:date",
			rows:    []string{"2025-01-02", "2025-01-13", "2025-02-13"},
		},
		"decimal comma": {
			days:    [3]string{"k;d/a;4,5", "k;d/b;1.234", "k;d/c;2.5/d;1.234"},
			format:  "1.234,5",
			columns: "k:string d:double",
			rows:    []string{"a|4.5", "b|1234", "c|2.5", "d|1.234"},
		},
		"decimal point": {
			days:    [3]string{"k;d/a;4.5", "k;d/b;1.234", "k;d/c;2,5"},
			format:  "1,234.5",
			columns: "k:string d:double",
			rows:    []string{"a|4.5", "b|1.234", "c|2.5"},
		},
	} {
		for _, stepwise := range []bool{true, false} {
			t.Run(fmt.Sprint(name, ", stepwise ", stepwise), func(t *testing.T) {
				t.Parallel()
				w := newWorld(t, `commit_mode = "partial"`)
				for i, text := range c.days[:2] {
					w.put(fmt.Sprintf("010%d", i+1), text)
					if stepwise {
						w.refresh()
					}
				}
				w.put("0103", c.days[2]).fails("1 faulty file", "s_20240103.csv: line 2", "format")
				w.has(c.columns, c.rows[:2]...)
				w.purge("0102").with(`column = [{name = "d", format = "`+c.format+`"}]`).gives(c.columns, c.rows...)
			})
		}
	}
}

func TestAnAmbiguousFileAfterTwoSpellingsIsFaulty(t *testing.T) {
	w := newWorld(t, `commit_mode = "partial"`)
	w.put("0101", "d/13⁄01⁄2025", "0102", "d/02⁄13⁄2025", "0103", "d/02⁄01⁄2025")
	w.fails("1 faulty file", "s_20240103.csv", "two ways")
	w.has("d:date", "2025-01-13", "2025-02-13")
}

func TestRenameAdvice(t *testing.T) {
	advice := func(w *world) string { return strings.Join(w.refresh().Warnings, "\n") }
	pairs := func(w *world) []string {
		var found []string
		for line := range strings.Lines(advice(w)) {
			if pair, ok := strings.CutPrefix(line, "from = "); ok {
				found = append(found, strings.TrimSpace(pair))
			}
		}
		return found
	}
	runAll(t, map[string]func(*world){
		"alike names in the same order": func(w *world) {
			w.put("0105", "id,m1,m2,m3/1,5,0.5,7").refresh()
			w.put("0106", "id,m11,m12,m21/2,6,0.25,8")
			w.equal(pairs(w), []string{`["m1", "m11"]`, `["m2", "m12"]`, `["m3", "m21"]`})
		},
		"another order leaves only the lists": func(w *world) {
			w.put("0105", "id,m1,m2/1,5,7").refresh()
			text := advice(w.put("0106", "m21,id,m12/6,2,8"))
			w.mentions(text, `"m1", "m2" have gone and "m21", "m12" have come`)
			w.equal(strings.Contains(text, "from = "), false)
		},
		"another type in the same place": func(w *world) {
			w.put("0105", "id,count/1,5").refresh()
			w.equal(pairs(w.put("0106", "id,ratio/2,0.5")), []string(nil))
		},
		"respelled and shortened names in any order": func(w *world) {
			w.put("0105", "Last Update,Latitude,id/x,1.5,1").refresh()
			w.put("0106", "id,extra,Lat,Last_Update/2,3,2.5,y")
			w.equal(pairs(w), []string{`["Last Update", "Last_Update"]`, `["Latitude", "Lat"]`})
		},
		"reading everything again renames nothing": func(w *world) {
			w.put("0105", "id,a/1,2").refresh()
			w.put("0106", "id,a,b/1,2,3").refresh()
			w.equal(advice(w.with("csv.skip_rows = 0")), "")
		},
		"parts that always differ": func(w *world) {
			w.put("0105_part1", "id,a/1,2").refresh()
			w.equal(strings.Contains(advice(w.put("0105_part2", "id,b/1,2")), "gone"), false)
			fresh := newWorld(w.T).put("0105_part1", "id,a/1,2", "0105_part2", "id,b/1,2", "0106_part1", "id,a/1,2")
			w.equal(advice(fresh), "")
		},
	})
}
