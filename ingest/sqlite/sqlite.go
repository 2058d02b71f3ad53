// Package sqlite lets a program load from sqlite:PATH. It is imported only for that effect:
//
//	import _ "github.com/dayfold/dayfold/ingest/sqlite"
package sqlite

import (
	"context"
	"database/sql/driver"
	"errors"
	"io/fs"
	"net/url"
	"os"
	"path/filepath"
	"strings"
	"time"

	"modernc.org/sqlite"
	sqlite3 "modernc.org/sqlite/lib"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/storage/address"
)

func init() {
	database.Register(address.SQLite, &database.Dialect{
		Connect:   connect,
		IsFinal:   isFinal,
		Quote:     quote,
		Verbatim:  `\[[^\]]*\]|` + "`[^`]*`",
		Parameter: func(int, database.Clock) string { return "?" },
		// A date alone sorts before every time of its day, whatever stands between the two.
		Layouts:  map[database.Clock]string{database.Wall: time.DateOnly, database.Instant: time.DateOnly},
		Selected: asStored,
		Tables: `SELECT name, '"' || replace(name, '"', '""') || '"' FROM sqlite_schema
			WHERE type IN ('table', 'view') AND name NOT LIKE 'sqlite\_%' ESCAPE '\' ORDER BY 1`,
	})
}

var quote = database.Quoter(`"`, `"`)

// asStored hides a column's declared type from the driver, which would parse times by it and forget whether they had an offset.
func asStored(name string) string { return "+" + name }

func isFinal(err error) bool {
	var answer *sqlite.Error
	if !errors.As(err, &answer) {
		return errors.Is(err, fs.ErrPermission)
	}
	switch primary := answer.Code() & 0xFF; primary {
	case sqlite3.SQLITE_BUSY, sqlite3.SQLITE_LOCKED, sqlite3.SQLITE_IOERR, sqlite3.SQLITE_PROTOCOL:
		return false
	}
	return true
}

func connect(ctx context.Context, place *address.DatabasePlace, _ *time.Location) (database.Conn, error) {
	path, err := filepath.Abs(place.Path)
	if err == nil {
		_, err = os.Stat(path) // SQLite would not say why it cannot open it
	}
	if err != nil {
		return nil, err
	}
	file := url.URL{Scheme: "file", Path: filepath.ToSlash(path), RawQuery: "mode=ro&_pragma=busy_timeout(30000)"}
	if !strings.HasPrefix(file.Path, "/") { // it starts with a drive
		file.Path = "/" + file.Path
	}
	connector, err := sqlite.NewConnector(file.String())
	if err != nil {
		return nil, err
	}
	blobs := func(string) database.ValueWriter { return database.WriteBinary } // any column can have one
	c := &conn{}
	c.driver, err = database.ConnectDriver(ctx, connector, declaredColumn, blobs)
	if err != nil {
		return nil, err
	}
	return c, c.driver.Begin(ctx, driver.TxOptions{ReadOnly: true})
}

type conn struct {
	driver *database.DriverConn
}

func (c *conn) Read(ctx context.Context, statement database.Statement, rows *record.Writer) error {
	return c.driver.Read(ctx, statement, rows)
}

func (c *conn) Close() { c.driver.Close() }

// Describe completes the declared types from the first rows.
func (c *conn) Describe(ctx context.Context, from database.Statement) ([]database.Column, error) {
	columns, err := c.driver.Describe(ctx, from)
	if err != nil {
		return nil, err
	}
	list := make([]string, len(columns))
	for i := range columns {
		list[i] = asStored(quote(columns[i].Field.Name))
	}
	from.Text = "SELECT " + strings.Join(list, ", ") + " FROM " + from.Text + " LIMIT 1000"
	samples := make([]sample, len(columns))
	err = c.driver.Query(ctx, from, func([]database.NativeColumn) {}, func(values []driver.Value) error {
		for i, value := range values {
			samples[i].add(value)
		}
		return nil
	})
	for i := range columns {
		columns[i] = samples[i].complete(columns[i])
	}
	return columns, err
}
