// Package sqlserver lets a program load from sqlserver:// addresses. It is imported only for that effect:
//
//	import _ "github.com/dayfold/dayfold/ingest/sqlserver"
package sqlserver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"slices"
	"time"

	mssql "github.com/microsoft/go-mssqldb"
	"github.com/microsoft/go-mssqldb/msdsn"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/address"
)

func init() { database.Register(address.SQLServer, dialect) }

// The layouts are those that the server reads alike in every language.
var dialect = &database.Dialect{
	Connect:  connect,
	IsFinal:  isFinal,
	Quote:    database.Quoter("[", "]"),
	Verbatim: `\[(?:[^\]]|\]\])*\]`,
	Parameter: func(n int, clock database.Clock) string {
		types := map[database.Clock]string{database.Wall: "datetime2", database.Instant: "datetimeoffset", database.Key: "int"}
		return fmt.Sprintf("CAST(@p%d AS %s)", n, types[clock])
	},
	Layouts: map[database.Clock]string{database.Wall: "2006-01-02T15:04:05", database.Instant: "2006-01-02T15:04:05Z"},
	DateOf:  func(name string) string { return "CAST(" + name + " AS date)" },
	ShiftedDateOf: func(name, seconds string) string {
		return fmt.Sprintf("CAST(DATEADD(second, %s, SWITCHOFFSET(%s, '+00:00')) AS date)", seconds, name)
	},
	Tables: "SELECT TABLE_NAME, QUOTENAME(TABLE_SCHEMA) + '.' + QUOTENAME(TABLE_NAME) FROM INFORMATION_SCHEMA.TABLES ORDER BY 2",
}

// isFinal takes any answer of the server for final, apart from those about locks, and those of a database in Azure that is busy or moving.
func isFinal(err error) bool {
	var answer mssql.Error
	passing := []int32{1205, 1222, 3961, 4221, 10928, 10929, 40197, 40501, 40613, 49918, 49919, 49920}
	return errors.As(err, &answer) && !slices.Contains(passing, answer.Number)
}

func connect(ctx context.Context, place *address.DatabasePlace, _ *time.Location) (database.Conn, error) {
	config, err := configOf(place)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", database.ErrOptions, err)
	}
	return begin(ctx, mssql.NewConnectorConfig(config))
}

func configOf(place *address.DatabasePlace) (msdsn.Config, error) {
	config, err := msdsn.Parse(place.URL())
	// The values are taken to be in UTC, and a GUID to have its bytes as the server sends them.
	config.Encoding = msdsn.EncodeParameters{Timezone: time.UTC}
	return config, err
}

// begin takes a snapshot if the database allows that. Otherwise only locks keep its rows still. The driver has no read-only transactions.
func begin(ctx context.Context, connector driver.Connector) (database.Conn, error) {
	conn, err := database.ConnectDriver(ctx, connector, columnOf, adapter)
	if err != nil {
		return nil, err
	}
	level := sql.LevelSerializable
	allowsSnapshots := database.Statement{Text: "SELECT 1 FROM sys.databases WHERE name = DB_NAME() AND snapshot_isolation_state = 1"}
	err = conn.Query(ctx, allowsSnapshots, func([]database.NativeColumn) {}, func([]driver.Value) error {
		level = sql.LevelSnapshot
		return nil
	})
	if err != nil {
		conn.Close()
		return nil, err
	}
	return conn, conn.Begin(ctx, driver.TxOptions{Isolation: driver.IsolationLevel(level)})
}

func columnOf(native database.NativeColumn) database.Column {
	var t column.Type
	switch native.Type {
	case "BIT":
		t.Kind = column.Bool
	case "TINYINT", "SMALLINT", "INT", "BIGINT":
		t.Kind = column.Int64
	case "REAL", "FLOAT":
		t.Kind = column.Double
	case "DECIMAL":
		t = database.DecimalType(native.Precision, native.Scale)
	case "MONEY":
		t = database.DecimalType(19, 4)
	case "SMALLMONEY":
		t = database.DecimalType(10, 4)
	case "DATE":
		t.Kind = column.Date
	case "SMALLDATETIME", "DATETIME", "DATETIME2":
		t.Kind = column.Timestamp
	case "DATETIMEOFFSET":
		t.Kind = column.TimestampTZ
	}
	c := database.NewColumn(native.Name, native.Type, t)
	const microsecondDigits = 6
	if t.IsTimestamp() && native.Scale > microsecondDigits {
		c.Field.Type = column.Type{Kind: column.String} // it still gives a day
	}
	return c
}

func adapter(native string) database.ValueWriter {
	switch native {
	case "TIME":
		return timeWriter("15:04:05.9999999")
	case "DATETIME2":
		return timeWriter("2006-01-02 15:04:05.9999999")
	case "UNIQUEIDENTIFIER":
		return writeGUID
	case "BINARY", "VARBINARY", "IMAGE", "GEOGRAPHY", "GEOMETRY", "HIERARCHYID", "SQL_VARIANT":
		return database.WriteBinary
	}
	return database.WritePlain
}

// timeWriter uses a layout where the column is text.
func timeWriter(layout string) database.ValueWriter {
	return func(w *record.Writer, value driver.Value) {
		if moment, isTime := value.(time.Time); isTime && w.Type().Kind == column.String {
			value = moment.Format(layout)
		}
		database.WritePlain(w, value)
	}
}

func writeGUID(w *record.Writer, value driver.Value) {
	var id mssql.UniqueIdentifier
	if id.Scan(value) == nil {
		value = id.String()
	}
	database.WriteBinary(w, value)
}
