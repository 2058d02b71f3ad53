//go:build outside && linux

package acceptance

import (
	"crypto/rand"
	"database/sql"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strings"
	"syscall"
	"testing"

	_ "github.com/go-sql-driver/mysql"
	_ "github.com/jackc/pgx/v5/stdlib"

	"github.com/dayfold/dayfold/internal/sftptest"
)

// server is a new database on PostgreSQL or MariaDB.
type server struct {
	*bench
	isPostgres bool
	host, name string
	db         *sql.DB
}

func onEachServer(t *testing.T, test func(s *server)) {
	t.Run("postgres", func(t *testing.T) { test(newServer(t, true)) })
	t.Run("mariadb", func(t *testing.T) { test(newServer(t, false)) })
}

func newServer(t *testing.T, isPostgres bool) *server {
	s := &server{bench: newBench(t), isPostgres: isPostgres, name: "test_" + strings.ToLower(rand.Text())}
	s.host = setting(t, s.either("POSTGRES", "MARIADB"))
	open := func(name string) {
		var err error
		s.db, err = sql.Open(s.either("pgx", "mysql"), s.either("postgres://postgres@"+s.host+"/", "root@tcp("+s.host+")/")+name)
		s.check(err)
		s.db.SetMaxOpenConns(1)
	}
	open("")
	s.exec("CREATE DATABASE " + s.name)
	s.check(s.db.Close())
	open(s.name)
	t.Cleanup(func() { s.check(s.db.Close()) })
	s.exec(s.either("SET TimeZone = 'UTC'", "SET time_zone = '+00:00', sql_mode = ''"))
	return s
}

func (s *server) either(postgres, mariadb string) string {
	if s.isPostgres {
		return postgres
	}
	return mariadb
}

func (s *server) exec(statements ...string) {
	s.Helper()
	for _, statement := range statements {
		_, err := s.db.ExecContext(s.Context(), statement)
		s.check(err)
	}
}

func (s *server) addressAt(host string) string {
	return s.either("postgres://postgres@", "mysql://root@") + host + "/" + s.name
}

func (s *server) configure(source string, settings ...string) {
	s.write("dayfold.toml", fmt.Sprintf("output = 'lake'\n[[table]]\nname = 's'\nsource = '%s'\nquery = 'SELECT * FROM s'\n"+
		"date_column = 'day'\nrefresh = '20 years'\n%s", source, strings.Join(settings, "\n")))
}

// fill makes a table of so many rows of about 300 bytes, which take turns among some days.
func (s *server) fill(rows, days int) {
	s.exec(s.either(
		fmt.Sprintf("CREATE TABLE s AS SELECT i AS id, DATE '2024-01-01' + i %% %d AS day, repeat(md5(i::text), 9) AS note FROM generate_series(1, %d) i", days, rows),
		fmt.Sprintf("CREATE TABLE s AS SELECT seq AS id, DATE '2024-01-01' + INTERVAL seq %% %d DAY AS day, repeat(md5(seq), 9) AS note FROM seq_1_to_%d", days, rows),
	))
}

func TestALostConnectionCommitsNothingAndIsRetried(t *testing.T) {
	onEachServer(t, func(s *server) {
		s.fill(20_000, 40)
		relay, err := sftptest.StartRelay(s.Context(), s.host)
		s.check(err)
		s.configure(s.addressAt(relay.Address()), `retry_interval = "10ms"`)
		relay.CutAfter.Store(1 << 20)
		_, stderr, code := s.try("dayfold", "refresh")
		s.equal([]any{code, strings.Contains(stderr, "querying"), len(s.table("lake").Rows)}, []any{1, true, 0})

		relay.CutAfter.Store(1 << 20)
		report := s.report(s.run("dayfold", "refresh", "--retries", "1", "--json"))
		s.equal([]any{report.Attempts, len(s.table("lake").Rows)}, []any{2, 20_000})

		relay.Close()
		_, stderr, code = s.try("dayfold", "refresh")
		s.equal([]any{code, strings.Contains(stderr, "connecting to"), len(s.table("lake").Rows)}, []any{1, true, 20_000})
	})
}

func TestAQueryOnAServerCannotWriteAndCanBeStopped(t *testing.T) {
	onEachServer(t, func(s *server) {
		s.fill(1, 1)
		s.exec("CREATE SEQUENCE counter")
		s.configure(s.addressAt(s.host))
		_, stderr, code := s.try("dayfold", "refresh", "--query", "SELECT day, "+s.either("nextval('counter')", "nextval(counter)")+" AS n FROM s")
		s.equal([]any{code, strings.Contains(strings.ReplaceAll(strings.ToLower(stderr), "-", " "), "read only")}, []any{1, true})

		_, stderr, code = s.try("dayfold", "refresh", "--timeout", "300ms", "--query", "SELECT day, "+s.either("pg_sleep", "sleep")+"(200) AS n FROM s")
		s.equal([]any{code, strings.Contains(stderr, "timed out"), len(s.table("lake").Rows)}, []any{1, true, 0})
	})
}

// The rows are 240 MB, in one day and then in no order among 500.
func TestRowsOfADatabaseStream(t *testing.T) {
	const rows = 800_000
	for _, days := range []int{1, 500} {
		s := newServer(t, days > 1)
		s.fill(rows, days)
		s.configure(s.addressAt(s.host))
		load := s.command("dayfold", "refresh", "--max-parallelism", "2")
		s.check(load.Run())
		usage, _ := load.ProcessState.SysUsage().(*syscall.Rusage)
		if usage.Maxrss > 150<<10 {
			t.Errorf("%d days took %d MiB", days, usage.Maxrss>>10)
		}
		got := s.python(`print(*duckdb.sql("SELECT count(DISTINCT id), count(*) FILTER (day = _file_date AND note = repeat(md5(id::BIGINT::TEXT), 9)) FROM 'lake/s/*.parquet'").fetchone())`)
		s.equal(got, fmt.Sprint(rows, rows))
		s.exec("DROP TABLE s")
	}
}

func TestADatabaseIsWatched(t *testing.T) {
	s := newServer(t, true)
	s.fill(3, 3)
	s.configure(s.addressAt(s.host), `poll = "50ms"`)
	watch := s.start("dayfold", "watch")
	s.await(watch, "3 rows")
	s.exec("INSERT INTO s VALUES (4, '2024-01-02', '')")
	s.await(watch, "4 rows")
	s.exec("SELECT pg_terminate_backend(pid) FROM pg_stat_activity WHERE application_name = 'dayfold' AND datname = current_database()", "DELETE FROM s WHERE id = 2")
	s.await(watch, "3 rows")
}

func TestTheDatabasesPasswordIsNeverShown(t *testing.T) {
	const password = "planted@/:?#%"
	onEachServer(t, func(s *server) {
		s.fill(6, 3)
		if s.isPostgres {
			s.exec("DROP ROLE IF EXISTS guarded", "CREATE ROLE guarded LOGIN PASSWORD '"+password+"' IN ROLE pg_read_all_data")
		} else {
			s.exec("CREATE OR REPLACE USER guarded@localhost IDENTIFIED BY '"+password+"'", "GRANT SELECT ON "+s.name+".* TO guarded@localhost")
		}
		s.Setenv("DB_PASSWORD", password)
		s.Setenv("TEMPORAL_ADDRESS", setting(s.T, "TEMPORAL"))
		s.Setenv("TEMPORAL_TASK_QUEUE", rand.Text())
		worker := s.start("dayfold-temporal", "worker")
		s.await(worker, "working")

		var shown strings.Builder
		scheme := s.either("postgres", "mysql")
		for i, test := range []struct {
			account, options string
			works            bool
		}{
			{"guarded:${DB_PASSWORD}", "", true},
			{"guarded:" + password, "", true},
			{"guarded:planted-wrongly", "", false},
			{"guarded:planted", s.either("?sslmode=perhaps", "?timeout=soon"), false},
			{"guarded", s.either("?password=planted&sslmode=perhaps", "?password=planted"), false},
		} {
			location := scheme + "://" + test.account + "@" + s.host + "/" + s.name + test.options
			lake := fmt.Sprint("made/lake", i)
			query := []string{"--query", "SELECT * FROM s", "--date-column", "day", "--refresh", "20 years"}
			s.check(os.MkdirAll(s.path("made"), 0o777))
			for _, words := range [][]string{
				{"init", location, lake + "-init", "--config", lake + ".toml"},
				append([]string{"refresh", location, lake, "--json"}, query...),
				append([]string{"check", location, lake, "--day", "2024-01-01"}, query...),
				append([]string{"verify", location, lake}, query...),
				{"refresh", "--config", lake + ".toml"},
				{"status", lake, "--json"},
			} {
				stdout, stderr, code := s.try(append([]string{"dayfold"}, words...)...)
				if test.works && code != 0 || !test.works && code == 0 && words[0] != "status" {
					s.Errorf("%q exited with %d: %s", words, code, stderr)
				}
				shown.WriteString(stdout + stderr)
			}
		}

		s.exec("INSERT INTO s VALUES (7, '2024-01-02', '')")
		shown.WriteString(s.run("dayfold-temporal", "refresh", "--config", "made/lake1.toml", "--refresh", "20 years", "--json"))
		s.equal(len(s.table("made/lake1-init").Rows), 7)
		shown.WriteString(s.run("dayfold-temporal", "refresh", "--config", "made/lake1.toml", "--output", "made/backfill"))
		s.equal(len(s.table("made/backfill").Rows), 7)
		s.check(filepath.WalkDir(s.path("made"), func(path string, _ fs.DirEntry, err error) error {
			data, _ := os.ReadFile(path) // a folder has no text
			shown.Write(data)
			return err
		}))
		for line := range strings.Lines(shown.String()) {
			if strings.Contains(line, "planted") {
				s.Errorf("%.500s", line)
			}
		}
	})
}
