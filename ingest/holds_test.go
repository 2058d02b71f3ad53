package ingest_test

import (
	"fmt"
	"strings"
	"sync/atomic"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

// numbered returns the lines of a file with the ids from first on.
func numbered(first, rows int) string {
	var text strings.Builder
	text.WriteString("id")
	for i := range rows {
		fmt.Fprintf(&text, "/%d", first+i)
	}
	return text.String()
}

// holds expects a refresh, and then one that reads nothing, to hold just the given files, each followed by its code.
func (w *world) holds(want ...string) *world {
	w.Helper()
	for i, req := range []ingest.Request{{}, {}, {DryRun: true}} {
		report := w.run(req)
		var held []string
		for _, n := range report.Held {
			held = append(held, n.File+" "+string(n.Code))
		}
		w.equal(held, want)
		if i > 0 {
			w.equal(report.FilesRead, 0)
		}
	}
	return w
}

func (w *world) hasRows(n int) *world {
	w.Helper()
	w.equal(len(w.table().Rows), n)
	return w
}

var (
	rebuildHeld = ingest.Request{Rebuild: &partition.Selection{Held: true}}
	dismissHeld = ingest.Request{Dismiss: &partition.Selection{Held: true}}
)

func TestAStubIsHeld(t *testing.T) {
	for _, test := range []struct {
		setting       string
		before, after int
		isHeld        bool
	}{
		{"", 100, 49, true},
		{"", 100, 50, false},
		{"", 99, 1, false},
		{`expect.max_shrink = "10%"`, 100, 89, true},
		{`expect.max_shrink = "10%"`, 100, 90, false},
		{`expect.max_shrink = "100%"`, 2589, 3, false},
		{`where = "id < 5"`, 2589, 3, true},
		{`detect_changes = "max:id"`, 2589, 3, true},
	} {
		for _, name := range []string{"0105", "0105_v2"} {
			w := newWorld(t, test.setting).put("0105", numbered(0, test.before)).loaded()
			before := len(w.table().Rows)
			w.put(name, numbered(0, test.after))
			w.equal(len(w.run(ingest.Request{DryRun: true}).Held) > 0, test.isHeld)
			if test.isHeld {
				w.holds(fileName(name) + " shrinks").hasRows(before)
				w.do(ingest.Request{Rebuild: &partition.Selection{All: true}}).hasRows(before).do(rebuildHeld)
			}
			w.holds().hasRows(test.after)
		}
	}
}

func TestAHeldStubCanBeComparedDismissedAndCorrected(t *testing.T) {
	w := newWorld(t).put("0105", numbered(0, 200)).loaded().put("0105", numbered(0, 3), "0106", "id/1").holds("s_20240105.csv shrinks").hasRows(201)
	diff := w.diff("0105")
	w.equal([]any{diff.Held, diff.Removed}, []any{true, int64(197)})
	w.do(dismissHeld).quiet().put("0105", numbered(0, 190)).holds().hasRows(191)
}

func TestACutOffCopyIsHeld(t *testing.T) {
	cutOff := []byte("id\n1\n2")
	w := newWorld(t).put("0105", "id/1/20/300").loaded().write("0105", cutOff).holds("s_20240105.csv cut-off").hasRows(3)
	w.with(`expect.max_shrink = "100%"`).holds().hasRows(2)

	// Neither is a feed that never ends its last line, nor a file that is no shorter.
	newWorld(t).write("0105", []byte("id\n1\n2\n3")).loaded().write("0105", cutOff).holds().hasRows(2)
	newWorld(t).put("0105", "id/1/20").loaded().write("0105", cutOff).holds().has(ids, "1", "2")
}

func TestAPartIsNotEmptied(t *testing.T) {
	w := newWorld(t, byStore, `expect.max_shrink = "100%"`).put("A/0105", "id/1", "B/0105", "id/2").loaded()
	w.put("A/0105", "id", "B/0105", "id/3", "C/0105", "id").holds("A/s_20240105.csv empties-day").has(idAtStore, "1|A", "3|B")
	w.do(rebuildHeld).holds().has(idAtStore, "3|B")
}

func TestASmallerSetOfPartsIsHeldWhole(t *testing.T) {
	w := newWorld(t).put("0105_1of1", numbered(0, 200)).loaded()
	w.put("0105_1of2", "id/1", "0105_2of2", "id/2").holds("s_20240105_1of2.csv shrinks", "s_20240105_2of2.csv shrinks").hasRows(200)
	w.put("0105_2of2", numbered(2, 150)).holds().hasRows(151)
}

func TestAStubDoesNotReplaceTheLatestDay(t *testing.T) {
	w := newWorld(t, `load = "latest"`).put("0105", numbered(0, 200)).loaded().put("0106", numbered(0, 150), "0107", "id/1")
	w.equal(len(w.run(ingest.Request{DryRun: true}).Held), 1)
	w.holds("s_20240107.csv shrinks").hasRows(150)
	w.equal([]int64{w.diff("0107").Before.Rows, w.diff("0107").After.Rows}, []int64{150, 1})
	w.do(rebuildHeld).holds().cannot(undoDay("0106"), "keeps only one").hasRows(1)

	w = newWorld(t, `load = "latest"`, `pattern = "stock.csv"`).put("stock.csv", numbered(0, 200)).loaded()
	w.on("0316").put("stock.csv", "id/1").holds("stock.csv shrinks").on("0317").holds("stock.csv shrinks").hasRows(200)
	w.do(rebuildHeld).holds().hasRows(1)
}

func TestAHolidaysRepeatIsHeld(t *testing.T) {
	for name, test := range map[string]struct{ setting, friday string }{
		"dates":             {"", "day,id/2024-01-05,1/2024-01-05,2"},
		"padded names":      {"", "id,day/1, 05-Jan-2024/2, 05-Jan-2024"},
		"times":             {"", "at,id/2024-01-05 00:00,1/2024-01-05 23:59,2"},
		"numbers":           {"", "day,id/20240105,1/20240105,2"},
		"day or month":      {"", "day,id/05⁄01⁄2024,1/05⁄01⁄2024,2"},
		"month or day":      {"", "day,id/01⁄05⁄2024,1/01⁄05⁄2024,2"},
		"settled on Monday": {"", "traded,settled/2024-01-05,2024-01-08/2024-01-05,2024-01-08"},
		"not selected":      {`select = ["id"]`, "day,id/2024-01-05,1/2024-01-05,2"},
	} {
		t.Run(name, func(t *testing.T) {
			const held = "s_20240108.csv repeat"
			newWorld(t, test.setting).put("0105", test.friday, "0108", test.friday).holds(held).hasRows(2)
			w := newWorld(t, test.setting).put("0105", test.friday).loaded().purge().loaded().put("0108", test.friday).holds(held).hasRows(2)
			w.equal(w.diff("0108").Added, int64(2))
			w.do(rebuildHeld).holds().hasRows(4)
		})
	}
}

func TestARepeatInALongHistoryCostsNoSecondBuild(t *testing.T) {
	text := func(day int, value string) string {
		return "day,v" + strings.Repeat(fmt.Sprintf("/2024-01-%02d,%s", day, value), 3000+day)
	}
	load := func(hasRepeat bool) (dataWrites int64) {
		w := newWorld(t)
		for day := 1; day <= 20; day++ {
			w.put(fmt.Sprintf("01%02d", day), text(day, "1.5"))
		}
		w.put("0121", strings.ReplaceAll(text(20, "2.5"), "01-20", "01-21")) // it only has the size of the one before
		var held []string
		if hasRepeat {
			w.put("0122", strings.ReplaceAll(text(20, "2.5"), "01-20", "01-21"))
			held = []string{"s_20240122.csv repeat"}
		}
		var count atomic.Int64
		w.hook(true, func(_, key string, do func() error) error {
			if strings.HasSuffix(key, ".data") {
				count.Add(1)
			}
			return do()
		})
		w.holds(held...)
		return count.Load()
	}
	if with, without := load(true), load(false); with != without || with == 0 {
		t.Errorf("a repeat takes %d operations on data files, and a load without one %d", with, without)
	}
}

func TestARepeatStaysHeldWhateverBecomesOfTheOtherDay(t *testing.T) {
	const friday, corrected, held = "day,id/2024-03-08,1", "day,id/2024-03-08,2", "s_20240311.csv repeat"
	w := newWorld(t, `keep = "8 days"`).put("0308", friday, "0311", friday, "0315", "day,id/2024-03-15,3").holds(held)
	w.put("0308", corrected).holds(held).on("0317").holds(held).hasRows(1)

	newWorld(t).put("0308", friday).loaded().put("0308", corrected).loaded().put("0311", friday).holds(held)
	newWorld(t).put("0308", friday, "0308_v2", corrected, "0311", friday).holds(held).hasRows(1)
	newWorld(t).put("0311", friday, "0312", "day,id/2024-03-12,1", "0313", "day,id/2024-03-12,1", "0307", "day,id/2024-03-12,1").
		holds("s_20240307.csv repeat", "s_20240313.csv repeat").hasRows(2)
}

func TestARepeatThatCameBeforeItsOriginalIsNamed(t *testing.T) {
	const friday = "day,id/2024-03-08,1"
	newWorld(t).put("0311", friday).loaded().put("0308", friday).warns("s_20240311.csv has the same text as s_20240308.csv", "drop --day 2024-03-11")
}

func TestOtherRepeatsLoadWithANote(t *testing.T) {
	const snapshot = "added,id/2024-01-05,1/2024-01-04,2"
	w := newWorld(t).put("0105", snapshot, "0106", snapshot, "0107", snapshot)
	report := w.refresh()
	w.equal([]int{len(report.Held), len(report.Notes), len(report.Warnings)}, []int{0, 1, 0})
	w.mentions(report.Notes[0], "2 files", "s_20240106.csv")
	w.equal(w.refresh().Notes, []string(nil))

	w.with(`expect.repeats = "hold"`).put("0301", snapshot, "0302", "added,id", "0303", "added,id").holds("s_20240301.csv repeat").hasRows(6)
	w.with().holds().hasRows(8)
	newWorld(t, `expect.repeats = "load"`).put("0105", "day/2024-01-05", "0108", "day/2024-01-05").holds().hasRows(2)
}

func TestABrokenHabitIsAWarning(t *testing.T) {
	w := newWorld(t)
	for d := 1; d <= 9; d++ {
		text := strings.ReplaceAll(numbered(100*d, 30+d), "/", fmt.Sprintf("/2024-03-%02d,x,", d))
		w.equal(w.put(fmt.Sprintf("03%02d", d), "day,note,"+text).refresh().Warnings, []string{})
	}
	w.purge().put("0310", "day,note,id/2024-03-10,x,1").warns("s_20240310.csv: 1 row, where the last weeks had 31 to 39")
	w.put("0311", "day,note,id/2024-03-09,x,1").warns(`s_20240311.csv: the column "day" has always had the day`)
	w.put("0312", "day,id/2024-03-12,1").warns(`s_20240312.csv: it lacks the column "note"`)
	w.equal(w.put("0313", "day,id/2024-03-01,2").refresh().Warnings, []string{})
}
