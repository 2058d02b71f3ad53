package ingest_test

import (
	"database/sql"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	_ "github.com/dayfold/dayfold/ingest/sqlite"
)

// engine is a kind of database to test on.
type engine struct {
	// create makes an empty database, and returns its address and a connection to it.
	create func(w *world) (location string, db *sql.DB)
	// wall and instant are its names for the two kinds of timestamp, and utc ends a time in UTC.
	wall, instant, utc string
	// statements returns those that its server has logged since the last call, with their values. It is nil for SQLite.
	statements func(w *world) []string
}

// engines gets the servers too under the tag outside.
var engines = map[string]engine{"sqlite": {
	create: func(w *world) (string, *sql.DB) {
		path := filepath.Join(w.folder, "shop #1.db")
		db, err := sql.Open("sqlite", path+"?_pragma=journal_mode(wal)&_pragma=synchronous(off)&_pragma=busy_timeout(30000)")
		w.check(err)
		return "sqlite:" + path, db
	},
	wall:    "DATETIME",
	instant: "TIMESTAMP",
	utc:     "Z",
}}

// shop is a world whose source is a database with the table orders. Today is the 15th of July.
type shop struct {
	*world
	engine engine
	db     *sql.DB
	// edits counts the changes, and gives each its updated_at.
	edits int
}

func onEachEngine(t *testing.T, test func(s *shop)) {
	for name, e := range engines {
		t.Run(name, func(t *testing.T) { test(newShop(t, e)) })
	}
}

func newShop(t *testing.T, e engine) *shop {
	s := &shop{world: newWorld(t).on("0715"), engine: e}
	s.source, s.db = e.create(s.world)
	t.Cleanup(func() { s.check(s.db.Close()) })
	s.exec("CREATE TABLE orders (id INTEGER PRIMARY KEY, created_at %s, amount DECIMAL(10,2), updated_at %[1]s)", e.wall)
	return s.asks("SELECT * FROM orders")
}

// asks sets the query, with a window from February to July.
func (s *shop) asks(query string, settings ...string) *shop {
	s.with(append([]string{"query = '''" + query + "\n'''", `date_column = "created_at"`, `refresh = "6 months"`}, settings...)...)
	return s
}

const byMark = `detect_changes = "max:updated_at"`

// inEachMode runs a test on each engine, with and without a mark.
func inEachMode(t *testing.T, test func(s *shop, mode string)) {
	for name, mode := range map[string]string{"content": "", "mark": byMark} {
		t.Run(name, func(t *testing.T) {
			onEachEngine(t, func(s *shop) { test(s.asks("SELECT * FROM orders", mode), mode) })
		})
	}
}

func (s *shop) exec(format string, args ...any) *shop {
	s.Helper()
	_, err := s.db.ExecContext(s.Context(), fmt.Sprintf(format, args...))
	s.check(err)
	return s
}

func (s *shop) nextMark() string {
	s.edits++
	return fmt.Sprintf("'2024-01-01 00:00:00.%06d'", s.edits)
}

// order adds a row for each id from first to last, at noon of a day.
func (s *shop) order(d string, first, last int) *shop {
	s.Helper()
	var rows []string
	for id := first; id <= last; id++ {
		rows = append(rows, fmt.Sprintf("(%d, '%s 12:00:00', 1.50, %s)", id, day(d), s.nextMark()))
	}
	return s.exec("INSERT INTO orders (id, created_at, amount, updated_at) VALUES %s", strings.Join(rows, ", "))
}

func (s *shop) update(set, where string) *shop {
	s.Helper()
	return s.exec("UPDATE orders SET %s, updated_at = %s WHERE %s", set, s.nextMark(), where)
}

func (s *shop) remove(where string) *shop {
	s.Helper()
	return s.exec("DELETE FROM orders WHERE %s", where)
}

// idsByDay returns "0601:7" for each of the table's rows, in order.
func (s *shop) idsByDay() (found []string) {
	s.Helper()
	table := s.table()
	for i, row := range table.Rows {
		id, _, _ := strings.Cut(row, "|")
		found = append(found, strings.ReplaceAll(table.Days[i][5:], "-", "")+":"+id)
	}
	slices.Sort(found)
	return found
}

// mirrors refreshes, and compares the table's rows with some as idsByDay gives them.
func (s *shop) mirrors(want string) *ingest.TableReport {
	s.Helper()
	report := s.refresh()
	s.equal(strings.Join(s.idsByDay(), " "), want)
	return report
}

// isIdle expects a refresh to read no day, and to touch nothing.
func (s *shop) isIdle() {
	s.Helper()
	before := s.glob("*/s/*.manifest")
	stamps := s.stamps()
	s.equal(s.refresh().FilesRead, 0)
	s.equal(s.stamps(), stamps)
	s.equal(s.glob("*/s/*.manifest"), before)
}
