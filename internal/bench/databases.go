package main

import (
	"context"
	"database/sql"
	_ "embed" // for the peers' script
	"fmt"
	"os"
	"strconv"
	"strings"

	_ "github.com/go-sql-driver/mysql" // to fill the table
	_ "github.com/jackc/pgx/v5/stdlib" // likewise

	"github.com/dayfold/dayfold/internal/storage/address"
)

//go:embed database_peers.py
var databasePeersScript string

// sqlDialect is what it takes to make the table of orders on one kind of server.
type sqlDialect struct {
	title  string
	driver string
	// instant is the type of a timestamp with a zone.
	instant string
	// numbers is a table of the column seq from 1 to a count, and later adds seconds to the start of 2025.
	numbers, later string
	afterwards     string
}

var sqlDialects = map[address.Engine]sqlDialect{
	address.PostgreSQL: {
		title:      "PostgreSQL",
		driver:     "pgx",
		instant:    "timestamptz",
		numbers:    "generate_series(1, CAST(%d AS bigint)) AS seq",
		later:      "TIMESTAMP '2025-01-01' + (%s) * interval '1 second'",
		afterwards: "VACUUM (FREEZE, ANALYZE) bench_orders",
	},
	address.MySQL: {
		title:      "MariaDB",
		driver:     "mysql",
		instant:    "timestamp NULL",
		numbers:    "seq_1_to_%d",
		later:      "TIMESTAMP '2025-01-01 00:00:00' + INTERVAL (%s) SECOND",
		afterwards: "ANALYZE TABLE bench_orders",
	},
}

// statements make a year of orders, in the order of their times.
func (d *sqlDialect) statements(rows int) []string {
	below := func(limit, factor int) string { return fmt.Sprintf("((seq * %d) %% 1000003 %% %d)", factor, limit) }
	second := fmt.Sprintf("floor((seq - 1) * 31536000 / %d)", rows)
	wall := map[string]string{"pgx": "timestamp", "mysql": "datetime"}[d.driver]
	columns := [][2]string{
		{"id bigint PRIMARY KEY", "seq"},
		{"ordered_at " + wall, fmt.Sprintf(d.later, second)},
		{"due date", "CAST(" + fmt.Sprintf(d.later, second+" + 259200") + " AS date)"},
		{"store int", below(400, 7919)},
		{"customer varchar(12)", "concat('K', 100000 + " + below(150000, 104729) + ")"},
		{"country varchar(2)", "substr('DEFRGBUSITES', CAST(1 + 2 * " + below(6, 15485863) + " AS integer), 2)"},
		{"article varchar(20)", "concat('Article ', " + below(5000, 611953) + ")"},
		{"quantity int", below(20, 32452843)},
		{"price decimal(12,2)", below(900000, 49979687) + " / 100.0"},
		{"weight double precision", below(70000, 67867967) + " / 70001e0"},
		{"paid boolean", below(10, 86028121) + " > 0"},
		{"note varchar(40)", "CASE WHEN seq % 3 > 0 THEN substr(md5(concat(seq)), CAST(1 + seq % 24 AS integer)) END"},
		{"updated_at " + d.instant, fmt.Sprintf(d.later, second+" + 3600")},
	}
	var declarations, values []string
	for _, c := range columns {
		declarations = append(declarations, c[0])
		values = append(values, c[1])
	}
	return []string{
		"DROP TABLE IF EXISTS bench_orders",
		"CREATE TABLE bench_orders (" + strings.Join(declarations, ", ") + ")",
		"INSERT INTO bench_orders SELECT " + strings.Join(values, ", ") + " FROM " + fmt.Sprintf(d.numbers, rows),
		"CREATE INDEX bench_orders_by_time ON bench_orders (ordered_at)",
		d.afterwards,
	}
}

// databases times each server that has been given. It replaces their table bench_orders.
func (b *bench) databases(ctx context.Context) error {
	t := table{heading: []string{"Database", "dayfold", "Fastest peer's full load", "Ratio", "Memory"}}
	for _, location := range b.servers {
		place, err := address.ParseDatabase(location, os.LookupEnv)
		if err != nil {
			return err
		}
		dialect, isKnown := sqlDialects[place.Engine]
		if !isKnown {
			return fmt.Errorf("-database takes PostgreSQL or MariaDB, and not %s", place.Engine)
		}
		if !b.only.MatchString(dialect.title) {
			continue
		}
		if err := b.database(ctx, &t, &dialect, &place); err != nil {
			return fmt.Errorf("%s: %w", dialect.title, err)
		}
	}
	return nil
}

func (b *bench) database(ctx context.Context, t *table, dialect *sqlDialect, place *address.DatabasePlace) error {
	name := place.URL()
	if place.Engine == address.MySQL {
		name = fmt.Sprintf("%s:%s@tcp(%s)/%s", place.User, place.Password, place.Server, place.Path)
	}
	db, err := sql.Open(dialect.driver, name)
	if err != nil {
		return err
	}
	defer db.Close()
	rows := int(2_000_000 * b.scale)
	for _, statement := range dialect.statements(rows) {
		if _, err := db.ExecContext(ctx, statement); err != nil {
			return err
		}
	}

	titles := []string{"first load of " + strconv.Itoa(rows) + " rows", "idle refresh", "one changed day"}
	ours := make([][]sample, len(titles))
	theirs := map[string][]sample{}
	for range b.runs {
		refresh := []string{"refresh", place.URL(), b.scratch("lake"), "--as-of", "2025-12-31", "--query", "SELECT * FROM bench_orders",
			"--date-column", "ordered_at", "--refresh", "10 days", "--detect-changes", "max:updated_at"}
		for step := range titles {
			if step == len(titles)-1 {
				const change = "UPDATE bench_orders SET quantity = quantity + 1, updated_at = updated_at + INTERVAL '1' DAY WHERE id = %d"
				if _, err := db.ExecContext(ctx, fmt.Sprintf(change, rows-rows/100)); err != nil {
					return err
				}
			}
			s, err := b.run(ctx, refresh...)
			if err != nil {
				return err
			}
			ours[step] = append(ours[step], s)
		}
		if err := b.runDatabasePeers(ctx, place.URL(), rows, theirs); err != nil {
			return err
		}
	}
	peer, best := fastestOf(theirs)
	for step, title := range titles {
		own := median(ours[step])
		cells := []string{dialect.title + ": " + title, duration(own.seconds), "", "", size(own.peak)}
		if peer != "" {
			cells[2] = peer + " " + duration(best)
			cells[3] = fmt.Sprintf("%.1fx", best/own.seconds)
		}
		t.row(cells...)
	}
	return nil
}

// runDatabasePeers adds a sample for each peer that any of the Pythons has for the server.
func (b *bench) runDatabasePeers(ctx context.Context, url string, rows int, samples map[string][]sample) error {
	for _, python := range b.databasePythons {
		flush()
		answer, _, err := execute(ctx, python, "-c", databasePeersScript, url, b.scratch("peer.parquet"), strconv.Itoa(rows))
		if err != nil {
			return err
		}
		for line := range strings.Lines(answer) {
			var peer string
			var s sample
			if _, err := fmt.Sscan(line, &peer, &s.seconds); err != nil {
				return err
			}
			samples[peer] = append(samples[peer], s)
		}
	}
	return nil
}

// fastestOf returns "" if there are no samples.
func fastestOf(samples map[string][]sample) (name string, seconds float64) {
	for peer, own := range samples {
		if middle := median(own).seconds; name == "" || middle < seconds {
			name = peer
			seconds = middle
		}
	}
	return name, seconds
}
