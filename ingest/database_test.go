package ingest_test

import (
	"context"
	"database/sql/driver"
	"fmt"
	"regexp"
	"slices"
	"strings"
	"sync"
	"testing"

	"modernc.org/sqlite"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

// asked lists what the server has been asked to count or fetch since the last call, as in "fetch 0601 0602".
func (s *shop) asked() (found []string) {
	for _, statement := range s.engine.statements(s.world) {
		words := []string{"fetch"}
		switch {
		case strings.Contains(statement, "1 = 0") || strings.Contains(statement, "IS NULL") || strings.Contains(statement, "MIN("):
			continue
		case strings.Contains(statement, "COUNT("):
			words = []string{"count"}
		}
		for _, date := range regexp.MustCompile(`'2024-(\d\d)-(\d\d) 00:00:00'`).FindAllStringSubmatch(statement, -1) {
			words = append(words, date[1]+date[2])
		}
		found = append(found, strings.Join(words, " "))
	}
	return found
}

func TestDatabaseIsAskedOnlyForWhatMoved(t *testing.T) {
	onEachEngine(t, func(s *shop) {
		s.order("0110", 1, 2).order("0205", 3, 3).order("0601", 4, 6).order("0602", 7, 8).order("0710", 9, 9)
		s.asks("SELECT * FROM orders", byMark).refresh()
		expect := func(changed string, daysRead int, asked ...string) {
			s.Helper()
			if s.engine.statements != nil {
				s.asked()
			}
			report := s.refresh()
			s.equal([]any{changes(report), report.FilesRead}, []any{changed, daysRead})
			if s.engine.statements != nil {
				s.equal(s.asked(), append([]string{"count 0201 0801"}, asked...))
			}
		}
		expect("", 0)
		s.update("amount = 9", "id IN (4, 5)")
		expect("2024-Q2-06 rebuilt", 1, "fetch 0601 0602")
		s.remove("id = 7") // not the one with the maximum
		expect("2024-Q2-06 rebuilt", 1, "fetch 0602 0603")
		s.equal(s.verify(), []string(nil))

		s.update("amount = 9", "id = 1")
		expect("", 0)
		s.equal(s.verify(), []string{"its rows are not what was loaded (2 rows, and the table has 2): dayfold rebuild --day 2024-01-10"})
		s.equal(changes(s.rebuild("0110")), "2024-Q1-01 rebuilt")
		s.equal(s.verify(), []string(nil))
	})
}

// evaluated has the days for which SQLite has called the function evaluate, since it has no log.
var evaluated sync.Map

func init() {
	sqlite.MustRegisterDeterministicScalarFunction("evaluate", 2, func(_ *sqlite.FunctionContext, args []driver.Value) (driver.Value, error) {
		evaluated.Store(fmt.Sprintf("%s %.10s", args[0], args[1]), true)
		return "x", nil
	})
}

func TestDatabaseOfSQLiteReadsOnlyWhatMoved(t *testing.T) {
	s := newShop(t, engines["sqlite"])
	s.order("0101", 1, 1000).order("0110", 1001, 1001).order("0601", 1002, 1003).order("0610", 1004, 1004) // the first rows give the types
	s.asks("SELECT *, evaluate('fetch', created_at) AS probe FROM orders", byMark).refresh()
	fetched := func() (days []string) {
		evaluated.Clear()
		s.refresh()
		evaluated.Delete("fetch 2024-01-01")
		for key := range evaluated.Range {
			days = append(days, fmt.Sprint(key))
		}
		return days
	}
	s.equal(fetched(), []string(nil))
	s.update("amount = 2", "id IN (1001, 1002, 1003)")
	s.equal(fetched(), []string{"fetch 2024-06-01"})
}

func TestDatabaseRowsInAnotherOrderChangeNothing(t *testing.T) {
	onEachEngine(t, func(s *shop) {
		s.order("0601", 1, 3).order("0602", 4, 4).refresh()
		s.isIdle()
		s.exec("CREATE INDEX backwards ON orders (created_at, id DESC)").exec("UPDATE orders SET amount = amount WHERE id = 1")
		s.isIdle()
		s.exec("UPDATE orders SET amount = 2 WHERE id = 4") // no mark would show it
		s.equal(s.refresh().FilesRead, 1)
		s.equal(s.verify(), []string(nil))
	})
}

func TestDatabaseRowsOnABorderLoadOnce(t *testing.T) {
	// In Berlin the 31st of March has 23 hours, and the 27th of October 25.
	moments := map[string][]string{
		"wall":    {"01-31 23:59:59.999999", "02-01 00:00:00", "03-31 00:00:00", "03-31 02:30:00", "04-01 00:00:00", "10-27 23:30:00", "10-28 00:00:00"},
		"instant": {"01-31 22:59:59.999999", "01-31 23:00:00", "03-30 23:00:00", "03-31 21:59:59", "03-31 22:00:00", "10-27 22:30:00", "10-27 23:00:00"},
	}
	const want = "0131:0 0201:1 0331:2 0331:3 0401:4 1027:5 1028:6"
	queries := []string{
		"SELECT * FROM events; -- not @RangeStart",
		"SELECT * FROM events WHERE created_at >= @RangeStart AND created_at <= @RangeEnd",
		"SELECT * FROM events WHERE created_at > @RangeStart AND created_at <= @rangeend AND 'a@RangeEnd' <> ''",
	}
	inEachMode(t, func(s *shop, mode string) {
		s.defaults = `timezone = "Europe/Berlin"`
		s.on("1031")
		for clock, times := range moments {
			typ, suffix := s.engine.wall, ""
			if clock == "instant" {
				typ, suffix = s.engine.instant, s.engine.utc
			}
			s.exec("DROP TABLE IF EXISTS events").exec("CREATE TABLE events (id INTEGER, created_at %s, updated_at INTEGER)", typ)
			for id, moment := range times {
				s.exec("INSERT INTO events VALUES (%d, '2024-%s%s', 0)", id, moment, suffix)
			}
			for i, query := range queries {
				for _, closed := range []string{"start", "end"} {
					s.output = fmt.Sprintf("%s/%s%d%s", s.folder, clock, i, closed)
					s.with("query = '''"+query+"\n'''", `date_column = "created_at"`, `refresh = "12 months"`, mode, `closed = "`+closed+`"`)
					s.mirrors(want)
					s.isIdle()
					s.exec("UPDATE events SET updated_at = updated_at + 1") // each day is now fetched by itself, or beside its neighbour
					s.mirrors(want)
					s.equal(s.rebuild("0201", "0331", "1028").FilesRead, 3)
					s.equal(strings.Join(s.idsByDay(), " "), want)
					s.equal(s.verify(), []string(nil))
				}
			}
		}
	})
}

func TestDatabaseDaysAsKeys(t *testing.T) {
	inEachMode(t, func(s *shop, mode string) {
		s.exec("CREATE TABLE facts (id INTEGER, created_at INTEGER, updated_at INTEGER)")
		s.exec("INSERT INTO facts VALUES (1, 20240131, 0), (2, 20240201, 0), (3, 20240230, 0), (4, -1, 0), (5, NULL, 0), (6, 99991231, 0), (7, 20240801, 0)")
		report := s.asks("SELECT * FROM facts", mode).mirrors("0131:1 0201:2")
		s.equal(report.Warnings, []string{"4 rows are not loaded, since their date_column is null or no real day"})
		s.asks("SELECT * FROM facts WHERE created_at BETWEEN @StartKey AND @EndKey", mode).mirrors("0131:1 0201:2")
		s.on("0801")
		s.mirrors("0131:1 0201:2 0801:7")
	})
}

func TestDatabaseDeletesAreMirrored(t *testing.T) {
	inEachMode(t, func(s *shop, _ string) {
		s.order("0110", 1, 1).order("0201", 2, 3).order("0601", 4, 5).order("0602", 6, 6).refresh()
		s.remove("id = 2").remove("id IN (4, 5)") // the window's first day is not the oldest
		s.equal(len(s.mirrors("0110:1 0201:3 0602:6").Held), 0)
		s.isIdle()
		s.equal(s.verify(), []string(nil))
		s.update("created_at = '2024-06-01 01:00:00'", "id = 6").mirrors("0110:1 0201:3 0601:6")

		s.order("0701", 100, 299).order("0702", 300, 499).refresh()
		s.remove("id BETWEEN 101 AND 499")
		s.holds("query:2024-07-01 shrinks", "query:2024-07-02 shrinks").hasRows(403)
		diff := s.diff("0701")
		s.equal([]any{diff.Held, diff.Removed, diff.Sums[1].Before.String(), diff.Sums[1].After.String()}, []any{true, int64(199), "300.00", "1.50"})
		s.on("20250301").refresh() // a held day is asked about until it is decided
		s.holds("query:2024-07-01 archived", "query:2024-07-02 archived")
		s.do(rebuildHeld).hasRows(4)
	})
}

func TestDatabasePurgesEatNoHistory(t *testing.T) {
	const all = "0110:1 0301:2 0302:3 0303:4 0303:5 0304:6 0304:7"
	inEachMode(t, func(s *shop, _ string) {
		s.order("0110", 1, 1).order("0301", 2, 2).order("0302", 3, 3).order("0303", 4, 5).order("0304", 6, 7).refresh()
		s.remove("id <= 4")
		report := s.mirrors(all)
		s.equal([]int{len(report.Held), report.Counts.Gone}, []int{1, 2})
		s.holds("query:2024-03-03 purged")
		s.equal(s.diff("0303").Removed, int64(1))
		s.do(rebuildHeld).do(ingest.Request{Rebuild: &partition.Selection{All: true}})
		s.mentions(strings.Join(s.verify(), "\n"), "looks like a purge")
		s.mirrors(all)

		s.order("0215", 8, 8) // a late row does not make deletions of the purge
		s.mirrors("0110:1 0215:8" + all[len("0110:1"):])
		s.do(ingest.Request{Dismiss: days("0303")})
		s.holds().hasRows(8)
		s.rebuild("0303")
		s.hasRows(7)

		s.remove("1 = 1").warns("the query gives no rows").hasRows(7)
		s.exec("DROP TABLE orders").fails("orders")
		s.hasRows(7)
	})
}

func TestDatabaseChangesCanBeTakenBack(t *testing.T) {
	inEachMode(t, func(s *shop, _ string) {
		s.order("0110", 1, 1).order("0601", 2, 3).order("0714", 4, 4)
		s.equal(changes(s.run(ingest.Request{DryRun: true})), "2024-Q1-01 created, 2024-Q2-06 created, 2024-Q3-07 created")
		s.loaded()
		s.remove("id = 3").order("0715", 5, 5)
		s.equal(changes(s.run(ingest.Request{DryRun: true})), "2024-Q2-06 rebuilt, 2024-Q3-07 rebuilt")
		s.equal(s.checked(ingest.CheckDays{From: new(day("0715")), To: new(day("0715"))}).Problems[0].Kind, ingest.ProblemKind("pending"))
		s.mirrors("0110:1 0601:2 0714:4 0715:5")
		s.answers("1 row, complete", "0714")
		s.equal(s.diff("0601").Removed, int64(1))

		s.do(undoDay("0601"))
		s.mirrors("0110:1 0601:2 0601:3 0714:4 0715:5")
		s.equal(s.verify(), []string(nil))
		s.do(ingest.Request{Drop: days("0714")}).do(ingest.Request{Drop: days("0110")})
		s.mirrors("0601:2 0601:3 0715:5")
		s.order("0601", 6, 6).rebuild("0110")
		s.mirrors("0110:1 0601:2 0601:6 0715:5")
	})
}

func TestDatabaseIsLoadedWholeWithoutADateColumn(t *testing.T) {
	inEachMode(t, func(s *shop, mode string) {
		s.order("0110", 1, 2).with(`query = "SELECT * FROM orders"`, `load = "latest"`, mode)
		s.mirrors("0715:1 0715:2")
		s.on("0716")
		s.mirrors("0715:1 0715:2")
		s.remove("id = 1").mirrors("0716:2")
		s.isIdle()
		s.on("0717")
		s.remove("1 = 1").mirrors("0716:2")
		s.do(undoRun())
		s.equal(s.idsByDay(), []string{"0715:1", "0715:2"})
	})
}

func TestDatabaseInSteps(t *testing.T) {
	inEachMode(t, func(s *shop, _ string) {
		s.order("0110", 1, 1).order("0601", 2, 3).order("0602", 4, 4)
		steps := 0
		rounds, err := s.buildAll(func(step func(context.Context) error) error {
			if steps++; steps == 2 { // each task sees a later state than the one that was planned from
				s.order("0601", 5, 5)
			}
			return step(s.Context())
		})
		s.check(err)
		_, err = s.steps().Finish(s.Context(), rounds, false)
		s.check(err)
		s.equal(s.idsByDay(), []string{"0110:1", "0601:2", "0601:3", "0601:5", "0602:4"})
		s.isIdle()

		s.remove("id = 5") // the day is as it was listed, and not as it was read
		_, err = s.steps().Finish(s.Context(), s.buildUndisturbed(), false)
		s.check(err)
		s.equal(slices.Contains(s.idsByDay(), "0601:5"), false)
		s.equal(s.verify(), []string(nil))
	})
}
