// Package postgres lets a program load from postgres:// addresses. It is imported only for that effect:
//
//	import _ "github.com/dayfold/dayfold/ingest/postgres"
package postgres

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/address"
)

func init() {
	database.Register(address.PostgreSQL, &database.Dialect{
		Connect:  connect,
		IsFinal:  isFinal,
		Quote:    database.Quoter(`"`, `"`),
		Verbatim: `\b[eE]'(?:[^'\\]|\\(?s:.)|'')*'|\$\w*\$(?s:.*?)\$\w*\$`,
		Parameter: func(n int, clock database.Clock) string {
			types := map[database.Clock]string{database.Wall: "timestamp", database.Instant: "timestamptz", database.Key: "integer"}
			return fmt.Sprintf("CAST($%d AS %s)", n, types[clock])
		},
		Layouts: map[database.Clock]string{database.Wall: time.DateTime, database.Instant: time.DateTime + "+00"},
		DateOf:  func(name string) string { return "CAST(" + name + " AS date)" },
		ShiftedDateOf: func(name, seconds string) string {
			return fmt.Sprintf("CAST((%s AT TIME ZONE 'UTC') + (%s) * interval '1 second' AS date)", name, seconds)
		},
		Tables: `SELECT c.relname, CAST(CAST(c.oid AS regclass) AS text) FROM pg_class c JOIN pg_namespace n ON n.oid = c.relnamespace
			WHERE c.relkind IN ('r', 'p', 'v', 'm') AND NOT c.relispartition AND n.nspname !~ '^(pg_|information_schema$)'
			AND has_schema_privilege(n.oid, 'USAGE') AND has_table_privilege(c.oid, 'SELECT') ORDER BY 2`,
	})
}

// isFinal takes any answer of the server for final, apart from those about connections, conflicts, resources and shutting down.
func isFinal(err error) bool {
	var answer *pgconn.PgError
	if !errors.As(err, &answer) {
		return false
	}
	const lockNotAvailable = "55P03"
	class := fmt.Sprintf("%.2s", answer.Code)
	return !slices.Contains([]string{"08", "40", "53", "57", "58"}, class) && answer.Code != lockNotAvailable
}

type conn struct {
	config *pgconn.Config
	zone   string
	pg     *pgconn.PgConn
}

func connect(ctx context.Context, place *address.DatabasePlace, zone *time.Location) (database.Conn, error) {
	config, err := pgconn.ParseConfig(place.URL())
	if err != nil {
		return nil, fmt.Errorf("%w: %w", database.ErrOptions, err)
	}
	config.ConnectTimeout = cmp.Or(config.ConnectTimeout, storage.Patience.Stall)
	config.RuntimeParams["application_name"] = cmp.Or(config.RuntimeParams["application_name"], "dayfold")
	config.RuntimeParams["client_encoding"] = "UTF8"
	c := &conn{config: config, zone: zone.String()}
	c.pg, err = pgconn.ConnectConfig(ctx, config)
	if err != nil {
		return nil, err
	}
	return c, c.begin(ctx, "")
}

// begin fixes all the settings that change a value's text or its day. They last only for the transaction, as a pooler needs.
func (c *conn) begin(ctx context.Context, firstStatement string) error {
	zone, err := c.pg.EscapeString(c.zone)
	if err == nil {
		err = c.pg.Exec(ctx, "BEGIN ISOLATION LEVEL REPEATABLE READ READ ONLY; "+firstStatement+
			"SET LOCAL TimeZone = '"+zone+"'; SET LOCAL DateStyle = 'ISO, MDY'; SET LOCAL IntervalStyle = 'postgres'; "+
			"SET LOCAL bytea_output = 'hex'; SET LOCAL extra_float_digits = 3; SET LOCAL idle_in_transaction_session_timeout = 0").Close()
	}
	if err != nil {
		c.Close()
	}
	return err
}

// Share implements [database.Sharer].
func (c *conn) Share(ctx context.Context) (database.Conn, error) {
	exported := c.pg.ExecParams(ctx, "SELECT pg_export_snapshot()", nil, nil, nil, nil).Read()
	if exported.Err != nil {
		return nil, exported.Err
	}
	snapshot, err := c.pg.EscapeString(string(exported.Rows[0][0]))
	if err != nil {
		return nil, err
	}
	// A pooler with one connection to spare would let the second wait for ever.
	const patience = 2 * time.Second
	limited, cancel := context.WithTimeout(ctx, patience)
	defer cancel()
	other := &conn{config: c.config, zone: c.zone}
	other.pg, err = pgconn.ConnectConfig(limited, c.config)
	if err != nil || other.begin(limited, "SET TRANSACTION SNAPSHOT '"+snapshot+"'; ") != nil {
		return nil, ctx.Err() // one connection will do
	}
	return other, nil
}

func (c *conn) Close() {
	ctx, cancel := storage.CleanupContext(context.Background())
	defer cancel()
	_ = c.pg.Close(ctx) // the server rolls the transaction back
}

func (c *conn) Describe(ctx context.Context, from database.Statement) ([]database.Column, error) {
	described, err := c.pg.Prepare(ctx, "", "SELECT * FROM "+from.Text, nil)
	if err != nil {
		return nil, err
	}
	columns := make([]database.Column, len(described.Fields))
	for i, field := range described.Fields {
		columns[i] = columnOf(&field)
	}
	return columns, nil
}

func (c *conn) Read(ctx context.Context, statement database.Statement, rows *record.Writer) error {
	described, err := c.pg.Prepare(ctx, "", statement.Text, nil)
	if err != nil {
		return err
	}
	if len(described.Fields) != len(rows.Types()) {
		return database.ErrColumnsChanged
	}
	decoders := make([]decoder, len(described.Fields))
	formats := make([]int16, len(described.Fields))
	for i, field := range described.Fields {
		decoders[i], formats[i] = decoderOf(field.DataTypeOID, rows.Types()[i])
	}
	arguments := make([][]byte, len(statement.Arguments))
	for i, value := range statement.Arguments {
		arguments[i] = fmt.Append(nil, value)
	}

	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	result := c.pg.ExecPrepared(ctx, "", arguments, nil, formats)
	for result.NextRow() {
		for i, value := range result.Values() {
			if value == nil {
				rows.Null()
			} else {
				decoders[i](rows, value)
			}
		}
		if err := rows.EndRow(); err != nil {
			cancel() // or closing the result would read all the other rows
			_, _ = result.Close()
			return err
		}
	}
	_, err = result.Close()
	return err
}
