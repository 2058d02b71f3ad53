package database

import (
	"context"
	"database/sql/driver"
	"encoding/hex"
	"errors"
	"fmt"
	"io"
	"math"
	"strconv"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
)

// DriverConn is a [Conn] on a driver of database/sql. It goes around that package, which would take a lock and copy each value.
type DriverConn struct {
	conn     driver.Conn
	columnOf func(NativeColumn) Column
	adapter  Adapter
}

// An Adapter returns what turns the driver's values of a type into plain ones, or nil if they are plain.
// A plain value is a bool, a number, a [time.Time], or a text as a string or as bytes.
type Adapter func(native string) func(driver.Value) driver.Value

// ConnectDriver returns a connection that has no transaction yet. columnOf gives a column its type.
func ConnectDriver(ctx context.Context, connector driver.Connector, columnOf func(NativeColumn) Column, adapter Adapter) (*DriverConn, error) {
	conn, err := connector.Connect(ctx)
	if err != nil {
		return nil, err
	}
	return &DriverConn{conn: conn, columnOf: columnOf, adapter: adapter}, nil
}

// Begin starts the transaction, or else closes the connection.
func (c *DriverConn) Begin(ctx context.Context, options driver.TxOptions) error {
	beginner, _ := c.conn.(driver.ConnBeginTx) // all three drivers are
	_, err := beginner.BeginTx(ctx, options)
	if err != nil {
		c.Close()
	}
	return err
}

// NativeColumn is a column as its driver describes it.
type NativeColumn struct {
	Name string
	Type string
	// Precision and Scale are zero unless the type has them.
	Precision, Scale int64
}

// Query calls start with a statement's columns, and then take with each row. The values are valid only during the call.
func (c *DriverConn) Query(ctx context.Context, statement Statement, start func([]NativeColumn), take func([]driver.Value) error) error {
	ctx, cancel := context.WithCancel(ctx)
	defer cancel()
	preparer, _ := c.conn.(driver.ConnPrepareContext)
	prepared, err := preparer.PrepareContext(ctx, statement.Text)
	if err != nil {
		return err
	}
	defer prepared.Close()
	arguments := make([]driver.NamedValue, len(statement.Arguments))
	for i, value := range statement.Arguments {
		arguments[i] = driver.NamedValue{Ordinal: i + 1, Value: value}
	}
	querier, _ := prepared.(driver.StmtQueryContext)
	rows, err := querier.QueryContext(ctx, arguments)
	if err != nil {
		return err
	}
	defer rows.Close()
	columns := nativeColumns(rows)
	start(columns)
	values := make([]driver.Value, len(columns))
	// After a refusal the rows are read until the driver notices the cancellation. Closing them would have it read them all.
	var refusal error
	for {
		switch err := rows.Next(values); {
		case errors.Is(err, io.EOF) || err != nil && refusal != nil:
			return refusal
		case err != nil:
			return err
		case refusal == nil:
			refusal = take(values)
		}
		if refusal != nil {
			cancel()
		}
	}
}

func nativeColumns(rows driver.Rows) []NativeColumn {
	names := rows.Columns()
	columns := make([]NativeColumn, len(names))
	for i, name := range names {
		columns[i].Name = name
		if typed, ok := rows.(driver.RowsColumnTypeDatabaseTypeName); ok {
			columns[i].Type = typed.ColumnTypeDatabaseTypeName(i)
		}
		if scaled, ok := rows.(driver.RowsColumnTypePrecisionScale); ok {
			columns[i].Precision, columns[i].Scale, _ = scaled.ColumnTypePrecisionScale(i)
		}
	}
	return columns
}

// Describe implements [Conn].
func (c *DriverConn) Describe(ctx context.Context, from Statement) (columns []Column, err error) {
	from.Text = "SELECT * FROM " + from.Text + " WHERE 1 = 0"
	start := func(natives []NativeColumn) {
		for _, native := range natives {
			columns = append(columns, c.columnOf(native))
		}
	}
	err = c.Query(ctx, from, start, func([]driver.Value) error { return nil })
	return columns, err
}

// Read implements [Conn].
func (c *DriverConn) Read(ctx context.Context, statement Statement, rows *record.Writer) error {
	var adapters []func(driver.Value) driver.Value
	start := func(natives []NativeColumn) {
		for _, native := range natives {
			adapters = append(adapters, c.adapter(native.Type))
		}
	}
	return c.Query(ctx, statement, start, func(values []driver.Value) error {
		if len(values) != len(rows.Types()) {
			return ErrColumnsChanged
		}
		for i, value := range values {
			if adapters[i] != nil && value != nil {
				value = adapters[i](value)
			}
			writeValue(rows, value)
		}
		return rows.EndRow()
	})
}

// Close implements [Conn]. The server rolls the transaction back.
func (c *DriverConn) Close() { _ = c.conn.Close() }

// writeValue adds a plain value in its column's type.
func writeValue(w *record.Writer, value driver.Value) {
	kind := w.Type().Kind
	switch value := value.(type) {
	case nil:
		w.Null()
	case []byte:
		w.Parse(value)
	case string:
		w.Parse([]byte(value))
	case int64:
		writeInteger(w, value)
	case float32:
		writeFloat(w, float64(value))
	case float64:
		writeFloat(w, value)
	case bool:
		w.Parse(strconv.AppendBool(nil, value))
	case time.Time:
		writeTime(w, value, kind)
	default:
		w.Misfit(fmt.Append(nil, value))
	}
}

func writeInteger(w *record.Writer, value int64) {
	const exactInDouble = 1 << 53
	switch kind := w.Type().Kind; {
	case kind == column.Int64 || kind == column.Bool && (value == 0 || value == 1):
		w.Word(value)
	case kind == column.Double && -exactInDouble <= value && value <= exactInDouble:
		w.Double(float64(value))
	case kind == column.Decimal || kind == column.String:
		w.Parse(strconv.AppendInt(nil, value, 10))
	default:
		w.Misfit(strconv.AppendInt(nil, value, 10))
	}
}

func writeFloat(w *record.Writer, value float64) {
	kind := w.Type().Kind
	if kind == column.Double {
		w.Double(value)
		return
	}
	text := record.Cell{Form: record.Word, Word: int64(math.Float64bits(value))}.AppendText(nil, column.Type{Kind: column.Double})
	if kind == column.Decimal || kind == column.String {
		w.Parse(text)
	} else {
		w.Misfit(text)
	}
}

// writeTime takes a time without a zone to be given in UTC.
func writeTime(w *record.Writer, value time.Time, kind column.Kind) {
	switch {
	case kind == column.Date:
		w.Word(floorDiv(value.Unix(), secondsPerDay))
	case (kind == column.Timestamp || kind == column.TimestampTZ) && value.Nanosecond()%int(time.Microsecond) == 0:
		w.Word(value.UnixMicro())
	default:
		w.Parse(value.AppendFormat(nil, time.RFC3339Nano))
	}
}

// Hexadecimal is the adapter for binary values. It writes them as PostgreSQL does.
func Hexadecimal(value driver.Value) driver.Value {
	if data, isBinary := value.([]byte); isBinary {
		return hex.AppendEncode([]byte(`\x`), data)
	}
	return value
}
