package ingest_test

import (
	"context"
	"os"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

func TestDatabaseEditsLoseNothing(t *testing.T) {
	const all = "0105:1 0110:2 0601:3 0601:4"
	for name, test := range map[string]func(s *shop){
		"another date column": func(s *shop) {
			s.with(`query = "SELECT * FROM orders"`, `date_column = "updated_at"`, `refresh = "6 months"`)
			s.cannot(ingest.Request{}, "4 rows would give way", `date_column = "updated_at"`)
			s.allowDrop()
			s.equal(s.idsByDay(), []string{"0101:2", "0101:3", "0101:4"})
			s.do(undoRun())
			s.equal(strings.Join(s.idsByDay(), " "), all)
		},
		"a renamed date column": func(s *shop) {
			s.exec("ALTER TABLE orders RENAME COLUMN created_at TO made_at")
			s.fails("date_column", `no column "created_at"`)
			s.with(`query = "SELECT * FROM orders"`, `date_column = "made_at"`, `refresh = "6 months"`, `column = [{name = "made_at", from = ["created_at"]}]`)
			s.mirrors(all)
		},
		"a zone that no day depends on": func(s *shop) {
			s.defaults = `timezone = "Pacific/Auckland"`
			s.equal(changes(s.mirrors(all)), "")
		},
		"a filter": func(s *shop) {
			s.asks("SELECT * FROM orders WHERE id <> 4", `where = "id != 1"`).cannot(ingest.Request{}, "2024-01-05: where would remove 1 row")
			s.asks("SELECT * FROM orders WHERE id <> 4").mirrors("0105:1 0110:2 0601:3")
		},
		"a new column": func(s *shop) {
			s.asks("SELECT orders.*, 'x' AS note FROM orders").holds("query:2024-01-10 archived").do(rebuildHeld)
			s.equal(strings.Count(strings.Join(s.table().Rows, ""), "|x"), 3)
			s.holds().hasRows(4)
		},
		"shaping and checks": func(s *shop) {
			s.exec("UPDATE orders SET amount = -1 WHERE id = 4")
			checks := []string{`expect.rules = ["amount > 0"]`, `column = [{name = "id", unique = true}, {name = "twice", expr = "id * 2"}]`}
			s.asks("SELECT * FROM orders", checks...).fails("query:2024-06-01", `row "4,2024-06-01 12:00:00,-1.00`, "fails the rule")
			s.asks("SELECT * FROM orders", append(checks, `bad_rows = "quarantine"`)...).mirrors("0105:1 0110:2 0601:3")
			s.mentions(s.table().Rows[2], "|6")
			s.equal(s.verify(), []string(nil))
			s.isIdle()
		},
		"a lost file": func(s *shop) {
			for _, path := range append(s.glob("s/*.parquet"), s.glob("_dayfold/s/*.data")...) {
				s.check(os.Remove(path))
			}
			s.fails("2024-01-05", "restore it from a backup")
			s.allowDrop().hasRows(3)
		},
	} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, func(s *shop) {
				s.order("0105", 1, 1).order("0110", 2, 2).order("0601", 3, 4).refresh()
				test(s.remove("id = 1"))
			})
		})
	}
}

func TestDatabaseZoneEditIsRefused(t *testing.T) {
	onEachEngine(t, func(s *shop) {
		s.exec("CREATE TABLE events (id INTEGER, created_at %s)", s.engine.instant)
		s.exec("INSERT INTO events VALUES (1, '2024-01-31 23:30:00%s')", s.engine.utc)
		s.asks("SELECT * FROM events").mirrors("0131:1")
		s.defaults = `timezone = "Europe/Berlin"` // the row would be in the archive and in the window
		s.cannot(ingest.Request{}, `timezone = "Europe/Berlin"`).allowDrop()
		s.mirrors("0201:1")
	})
}

func TestDatabaseHistoryIsAskedForWhenItIsWanted(t *testing.T) {
	inEachMode(t, func(s *shop, mode string) {
		s.order("20220110", 1, 1).order("0110", 2, 2).order("0601", 3, 3)
		s.asks("SELECT * FROM orders", mode, `keep = "1 year"`)
		s.run(ingest.Request{Range: &partition.Range{Start: day("0601"), End: day("0701")}})
		s.equal(s.idsByDay(), []string{"0601:3"})
		s.mirrors("0110:2 0601:3")
		s.asks("SELECT * FROM orders", mode, `keep = "5 years"`).mirrors("0110:1 0110:2 0601:3")

		s.order("0720", 4, 4).order("1201", 5, 5).on("20250901") // the job has been off for longer than its window
		s.mirrors("0110:1 0110:2 0601:3 0720:4 1201:5")
		s.order("0111", 6, 6).mirrors("0110:1 0110:2 0601:3 0720:4 1201:5")
		s.equal(s.verify(), []string{"it is not loaded as it is now: dayfold rebuild --day 2024-01-11"})
		s.asks("SELECT * FROM orders", mode, `keep = "5 years"`, `corrections = "apply"`).refresh()
		s.hasRows(6)
	})
}

func TestDatabaseTypesFollowItsTable(t *testing.T) {
	onEachEngine(t, func(s *shop) {
		recreate := func(amount, value string) {
			s.exec("DROP TABLE orders").exec("CREATE TABLE orders (id INTEGER, created_at DATE, amount %s)", amount)
			s.exec("INSERT INTO orders VALUES (2, '2024-06-01', %s)", value)
		}
		recreate("DECIMAL(10,2)", "0")
		s.exec("INSERT INTO orders VALUES (1, '2024-01-10', 12345678.25)").refresh()
		recreate("DECIMAL(6,4)", "0.0625")
		s.gives("id:int64 created_at:date amount:decimal(12,4)", "1|2024-01-10|12345678.2500", "2|2024-06-01|0.0625")
		recreate("VARCHAR(9)", "'few'")
		s.fails(`"amount" is stored as decimal(12,4), and the query now gives string`)
		s.asks("SELECT * FROM orders", `column = [{name = "amount", type = "decimal(12,4)"}]`).fails(`"few" has no form as a decimal(12,4)`)
		s.asks("SELECT * FROM orders", `column = [{name = "amount", type = "string"}]`)
		s.gives("id:int64 created_at:date amount:string", "1|2024-01-10|12345678.2500", "2|2024-06-01|few")
	})
}

func TestDatabaseMistakesAreNamed(t *testing.T) {
	onEachEngine(t, func(s *shop) {
		s.order("0601", 1, 2).order("0610", 3, 3).refresh()
		s.asks("SELECT * FROM orders WHERE nonesuch = 1")
		_, err := s.job().Run(s.Context(), ingest.Request{})
		s.mentions(err.Error(), "querying", "nonesuch")
		s.equal(ingest.IsRetryable(err), false)

		s.asks("SELECT id, amount AS created_at FROM orders").cannot(ingest.Request{}, "date_column", "is no date")
		s.asks("SELECT * FROM orders", `detect_changes = "max:edited"`).cannot(ingest.Request{}, "detect_changes", `no column "edited"`)
		s.asks("DELETE FROM orders").cannot(ingest.Request{}, "querying")

		s.asks("SELECT * FROM orders WHERE updated_at >= @RangeStart AND updated_at < @RangeEnd", byMark)
		s.exec("UPDATE orders SET updated_at = '2024-07-20 00:00:00'")
		s.cannot(ingest.Request{}, "its bounds have to be on date_column")

		s.asks("SELECT * FROM orders").order("0611", 4, 4)
		cancelled, cancel := context.WithCancel(s.Context())
		report, _ := s.job().Run(cancelled, ingest.Request{Observer: ingest.Observer{Building: func(string, int64) { cancel() }}})
		cancel()
		s.equal(report.Status, ingest.Cancelled)
		s.hasRows(3)
	})
}

func TestDatabaseOfSQLiteHasTypesByItsValues(t *testing.T) {
	s := newShop(t, engines["sqlite"])
	s.exec(`CREATE TABLE t (created_at TEXT, i BIGINT, d DECIMAL(6,2), n NUMERIC, r REAL, b BOOLEAN, day DATE,
		local DATETIME, zoned TIMESTAMP, nanos TIMESTAMP, epoch DATETIME, empty VARCHAR(9), data BLOB, loose)`)
	s.exec(`INSERT INTO t VALUES ('2024-06-01T23:30:00-02:00', -9223372036854775808, 19.9, 3, 0.1, 1, '2024-02-29',
		'2024-02-29T01:02:03.5', '2024-02-29 01:00:00+01:00', '2024-02-29 01:02:03.123456789', 1709168523, 'NA', x'00ff', 7)`)
	const columns = "created_at:string i:int64 d:decimal(6,2) n:double r:double b:boolean day:date " +
		"local:timestamp zoned:timestamptz nanos:string epoch:int64 empty:string data:string loose:int64 half:double"
	const row = `2024-06-01T23:30:00-02:00|-9223372036854775808|19.90|3|0.1|true|2024-02-29|` +
		`2024-02-29 01:02:03.5|2024-02-29 00:00:00|2024-02-29 01:02:03.123456789|1709168523|NA|\x00ff|7|3.5`
	s.asks("SELECT *, loose / 2.0 AS half FROM t").gives(columns, row)
	s.equal(s.table().Days, []string{"2024-06-02"})

	for column, value := range map[string]string{"i": "'many'", "d": "0.125", "b": "5", "day": "'29/02/2024'", "empty": "CAST(x'ff' AS TEXT)"} {
		s.exec("INSERT INTO t (created_at, %s) VALUES ('2024-06-03', %s)", column, value)
		s.fails("query:2024-06-03", `column "`+column+`"`)
		s.exec("DELETE FROM t WHERE created_at = '2024-06-03'")
	}
	s.exec("INSERT INTO t (created_at) VALUES ('2024-6-3'), ('soon'), (NULL)").warns("1 row is not loaded")
	s.with(s.settings, `keep = "9 years"`).warns("3 rows are not loaded")
	s.source += "-gone"
	s.fails("connecting to sqlite:")
	s.has(columns, row)
}

func TestDatabaseThatWasBehindCatchesUp(t *testing.T) {
	inEachMode(t, func(s *shop, mode string) {
		window := func(settings ...string) *shop {
			s.with(append(settings, `query = "SELECT * FROM orders"`, `date_column = "created_at"`, mode)...)
			return s
		}
		s.order("0610", 1, 1).order("0702", 2, 2)
		window(`refresh = "1 month"`, "complete_periods = true").mirrors("0610:1")
		window(`refresh = "3 days"`).mirrors("0610:1 0702:2")
		s.on("0730").refresh()
		s.order("0705", 3, 3).mirrors("0610:1 0702:2 0705:3")
	})
}

// The query puts each row on the first of its month, as one that adds them up would.
func TestDatabaseQueryMayAddUpAPartition(t *testing.T) {
	inEachMode(t, func(s *shop, mode string) {
		s.exec("CREATE TABLE months (first_day DATE, next_day DATE)").exec("INSERT INTO months VALUES ('2024-05-01', '2024-06-01'), ('2024-06-01', '2024-07-01')")
		s.order("0510", 1, 2).order("0531", 3, 3).order("0610", 4, 4)
		s.asks(`SELECT count(*) AS n, first_day AS created_at, max(updated_at) AS updated_at FROM orders, months
			WHERE created_at >= first_day AND created_at < next_day AND created_at >= @RangeStart AND created_at < @RangeEnd GROUP BY first_day`, mode)
		s.mirrors("0501:3 0601:1")
		s.order("0520", 5, 5).mirrors("0501:4 0601:1")
		s.rebuild("0501")
		s.mirrors("0501:4 0601:1")
		s.equal(s.verify(), []string(nil))
	})
}
