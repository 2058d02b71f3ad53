package database

import (
	"context"
	"database/sql/driver"
	"errors"
	"io"

	"github.com/dayfold/dayfold/ingest/internal/record"
)

// DriverConn is a [Conn] on a driver of database/sql. It goes around that package, which would take a lock and copy each value.
type DriverConn struct {
	conn     driver.Conn
	columnOf func(NativeColumn) Column
	adapter  Adapter
}

// A ValueWriter adds one of a driver's values that is not null.
type ValueWriter func(w *record.Writer, value driver.Value)

// An Adapter says how to write the values of a native type. For most that is [WritePlain].
type Adapter func(native string) ValueWriter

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
	var writers []ValueWriter
	start := func(natives []NativeColumn) {
		for _, native := range natives {
			writers = append(writers, c.adapter(native.Type))
		}
	}
	return c.Query(ctx, statement, start, func(values []driver.Value) error {
		if len(values) != len(rows.Types()) {
			return ErrColumnsChanged
		}
		for i, value := range values {
			if value == nil {
				rows.Null()
			} else {
				writers[i](rows, value)
			}
		}
		return rows.EndRow()
	})
}

// Close implements [Conn]. The server rolls the transaction back.
func (c *DriverConn) Close() { _ = c.conn.Close() }
