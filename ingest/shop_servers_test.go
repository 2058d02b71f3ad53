//go:build outside

package ingest_test

import (
	"crypto/rand"
	"database/sql"
	"os"
	"regexp"
	"strings"

	_ "github.com/jackc/pgx/v5/stdlib"

	_ "github.com/dayfold/dayfold/ingest/mysql"
	_ "github.com/dayfold/dayfold/ingest/postgres"
)

func init() {
	engines["postgres"] = engine{
		create: func(w *world) (string, *sql.DB) {
			server := "postgres://postgres@" + serverSetting(w, "POSTGRES") + "/"
			name := createDatabase(w, "pgx", server)
			db, err := sql.Open("pgx", server+name)
			w.check(err)
			// None of these may change a day or a value.
			for _, setting := range []string{"log_statement = 'all'", "TimeZone = 'Asia/Kathmandu'", "DateStyle = 'German'"} {
				_, err := db.ExecContext(w.Context(), "ALTER DATABASE "+name+" SET "+setting)
				w.check(err)
			}
			return server + name, db
		},
		wall:       "timestamp",
		instant:    "timestamptz",
		utc:        "+00",
		statements: logReader("POSTGRES_LOG", `(?s)execute <unnamed>: (.*?AS q.*?)\n\S+ \S+ \S+ \[\d+\] (?:DETAIL:  parameters: ([^\n]*))?`),
	}
	engines["mariadb"] = engine{
		create: func(w *world) (string, *sql.DB) {
			server := serverSetting(w, "MARIADB")
			name := createDatabase(w, "mysql", "root@tcp("+server+")/")
			db, err := sql.Open("mysql", "root@tcp("+server+")/"+name+"?time_zone=%27%2B00%3A00%27")
			w.check(err)
			return "mysql://root@" + server + "/" + name, db
		},
		wall:       "datetime(6)",
		instant:    "timestamp(6) NULL",
		statements: logReader("MARIADB_LOG", `(?s)Execute\t(.*?\) AS q[^\n]*)`),
	}
}

// serverSetting returns one of the variables that .ci/run sets.
func serverSetting(w *world, name string) string {
	value := os.Getenv("CHECK_" + name)
	if value == "" {
		w.Fatalf("CHECK_%s is not set; .ci/run sets it", name)
	}
	return value
}

func createDatabase(w *world, driver, server string) (name string) {
	name = "test_" + strings.ToLower(rand.Text())
	db, err := sql.Open(driver, server)
	w.check(err)
	_, err = db.ExecContext(w.Context(), "CREATE DATABASE "+name)
	w.check(err)
	w.check(db.Close())
	return name
}

// logReader finds statements by a regular expression, whose groups together make up one.
func logReader(setting, pattern string) func(w *world) []string {
	done := 0
	return func(w *world) (statements []string) {
		log, err := os.ReadFile(serverSetting(w, setting))
		w.check(err)
		for entry := range strings.SplitSeq(strings.ReplaceAll(string(log[done:]), "LOG:", "\x00"), "\x00") {
			for _, match := range regexp.MustCompile(pattern).FindAllStringSubmatch(entry, -1) {
				statements = append(statements, strings.Join(match[1:], " "))
			}
		}
		done = len(log)
		return statements
	}
}
