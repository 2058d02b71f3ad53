// Package mysql lets a program load from mysql:// addresses, which are also those of MariaDB. It is imported only for that effect:
//
//	import _ "github.com/dayfold/dayfold/ingest/mysql"
package mysql

import (
	"cmp"
	"context"
	"database/sql"
	"database/sql/driver"
	"errors"
	"fmt"
	"maps"
	"math/big"
	"slices"
	"strings"
	"time"

	"github.com/go-sql-driver/mysql"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/address"
)

func init() {
	database.Register(address.MySQL, &database.Dialect{
		Connect:  connect,
		IsFinal:  isFinal,
		Quote:    database.Quoter("`", "`"),
		Verbatim: `'(?:[^'\\]|\\(?s:.)|'')*'|"(?:[^"\\]|\\(?s:.)|"")*"|#[^\n]*|` + "`[^`]*`",
		Parameter: func(_ int, clock database.Clock) string {
			if clock == database.Key {
				return "?"
			}
			return "CAST(? AS DATETIME)"
		},
		Layouts: map[database.Clock]string{database.Wall: time.DateTime, database.Instant: time.DateTime},
		DateOf:  func(name string) string { return "DATE(" + name + ")" },
		ShiftedDateOf: func(name, seconds string) string {
			return fmt.Sprintf("DATE(%s + INTERVAL (%s) SECOND)", name, seconds)
		},
		Tables: "SELECT table_name, CONCAT('`', REPLACE(table_name, '`', '``'), '`') FROM information_schema.tables " +
			"WHERE table_schema = DATABASE() ORDER BY 1",
	})
}

// isFinal takes any answer of the server for final, apart from those about connections, locks, shutting down and being killed.
func isFinal(err error) bool {
	var answer *mysql.MySQLError
	passing := []uint16{1040, 1053, 1158, 1159, 1160, 1161, 1203, 1205, 1213, 1226, 1317, 1412, 1927, 4031}
	return errors.As(err, &answer) && !slices.Contains(passing, answer.Number)
}

func connect(ctx context.Context, place *address.DatabasePlace, _ *time.Location) (database.Conn, error) {
	config, err := configOf(place)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", database.ErrOptions, err)
	}
	connector, err := mysql.NewConnector(config)
	if err != nil {
		return nil, fmt.Errorf("%w: %w", database.ErrOptions, err)
	}
	conn, err := database.ConnectDriver(ctx, connector, columnOf, adapter)
	if err != nil {
		return nil, err
	}
	return conn, conn.Begin(ctx, driver.TxOptions{Isolation: driver.IsolationLevel(sql.LevelRepeatableRead), ReadOnly: true})
}

// configOf takes the driver's own options, and socket for the path of one.
func configOf(place *address.DatabasePlace) (*mysql.Config, error) {
	options := maps.Clone(place.Options)
	socket := options.Get("socket")
	options.Del("socket")
	options.Set("tls", cmp.Or(options.Get("tls"), "preferred"))
	options.Set("time_zone", "'+00:00'") // a server without zone tables knows no names
	// The driver would make one value of a zero date and the year 1, and of the 1 and the 5 in a BOOLEAN.
	options.Set("parseTime", "false")
	options.Set("tinyInt1IsBool", "false")
	options.Set("multiStatements", "false")
	config, err := mysql.ParseDSN("/?" + options.Encode())
	if err != nil {
		return nil, err
	}
	config.User = place.User
	config.Passwd = place.Password
	config.Addr = place.Server
	config.DBName = place.Path
	if socket != "" {
		config.Net = "unix"
		config.Addr = socket
	}
	config.TLS = nil // it is made again, for this server's name
	config.Timeout = cmp.Or(config.Timeout, storage.Patience.Stall)
	config.Logger = &mysql.NopLogger{}
	return config, nil
}

func columnOf(native database.NativeColumn) database.Column {
	var t column.Type
	switch name := native.Type; {
	case name == "UNSIGNED BIGINT" || name == "BIT":
		t = database.DecimalType(int64(len("18446744073709551615")), 0)
	case strings.HasSuffix(name, "INT") || name == "YEAR":
		t.Kind = column.Int64
	case name == "DECIMAL":
		t = database.DecimalType(native.Precision, native.Scale)
	case name == "FLOAT" || name == "DOUBLE":
		t.Kind = column.Double
	case name == "DATE":
		t.Kind = column.Date
	case name == "DATETIME":
		t.Kind = column.Timestamp
	case name == "TIMESTAMP":
		t.Kind = column.TimestampTZ
	}
	return database.NewColumn(native.Name, native.Type, t)
}

func adapter(native string) database.ValueWriter {
	switch {
	case native == "TIMESTAMP":
		return writeInUTC
	case native == "BIT":
		return writeBits
	case strings.HasSuffix(native, "BLOB") || strings.HasSuffix(native, "BINARY") || native == "GEOMETRY" || native == "VECTOR":
		return database.WriteBinary
	}
	return database.WritePlain
}

// writeInUTC takes a time as the connection's zone shows it.
func writeInUTC(w *record.Writer, value driver.Value) {
	text, _ := value.([]byte)
	w.ParseAs(text, column.Type{Kind: column.Timestamp})
}

func writeBits(w *record.Writer, value driver.Value) {
	bits, _ := value.([]byte)
	w.Parse(new(big.Int).SetBytes(bits).Append(nil, 10))
}
