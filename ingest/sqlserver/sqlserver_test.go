package sqlserver

import (
	"context"
	"database/sql"
	"database/sql/driver"
	"fmt"
	"io"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	mssql "github.com/microsoft/go-mssqldb"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/internal/tabletest"
	"github.com/dayfold/dayfold/partition"
)

// There is no server to test on. These values have the Go types that the driver's decoders give, and the names that it has for their columns.

type cell struct {
	column database.NativeColumn
	value  driver.Value
	want   string
}

func of(typ string, precision, scale int64, value driver.Value, want string) cell {
	name := fmt.Sprint(strings.ToLower(typ), scale)
	return cell{column: database.NativeColumn{Name: name, Type: typ, Precision: precision, Scale: scale}, value: value, want: want}
}

var moment = time.Date(2024, 3, 30, 23, 30, 0, 123456700, time.UTC)

var row = []cell{
	of("DATETIMEOFFSET", 0, 7, moment.In(time.FixedZone("", -3600)), "string 2024-03-30T22:30:00.1234567-01:00"),
	of("BINARY", 0, 0, []byte{0, 0, 0, 0, 0, 0, 7, 0xD1}, `string \x00000000000007d1`),
	of("DATETIMEOFFSET", 0, 3, moment.Truncate(time.Millisecond), "timestamptz 2024-03-30 23:30:00.123"),
	of("DATETIME2", 0, 7, moment, "string 2024-03-30 23:30:00.1234567"),
	of("DATETIME2", 0, 6, moment.Truncate(time.Microsecond), "timestamp 2024-03-30 23:30:00.123456"),
	of("DATETIME", 0, 0, time.Date(1753, 1, 1, 0, 0, 0, 3e6, time.UTC), "timestamp 1753-01-01 00:00:00.003"),
	of("DATE", 0, 0, time.Date(1, 1, 1, 0, 0, 0, 0, time.UTC), "date 0001-01-01"),
	of("TIME", 0, 7, time.Date(1, 1, 1, 23, 59, 59, 100, time.UTC), "string 23:59:59.0000001"),
	of("BIT", 0, 0, true, "boolean true"),
	of("TINYINT", 0, 0, int64(255), "int64 255"),
	of("REAL", 0, 0, float32(0.5), "double 0.5"),
	of("DECIMAL", 38, 10, []byte("-1234567890123456789012345678.0123456789"), "decimal(38,10) -1234567890123456789012345678.0123456789"),
	of("MONEY", 0, 0, []byte("-922337203685477.5808"), "decimal(19,4) -922337203685477.5808"),
	of("NVARCHAR", 0, 0, "NULL", "string NULL"),
	of("UNIQUEIDENTIFIER", 0, 0, []byte{4, 3, 2, 1, 6, 5, 8, 7, 9, 10, 11, 12, 13, 14, 15, 16}, "string 01020304-0506-0708-090A-0B0C0D0E0F10"),
}

// standIn plays the driver. It is its own connection, statement and rows.
type standIn struct {
	allowsSnapshots bool
	log             []string

	text    string
	cells   []cell
	hasRows bool
}

func (s *standIn) Connect(context.Context) (driver.Conn, error) { return s, nil }
func (s *standIn) Driver() driver.Driver                        { return nil }
func (s *standIn) Close() error                                 { return nil }
func (s *standIn) Begin() (driver.Tx, error)                    { return nil, driver.ErrSkip }
func (s *standIn) Prepare(string) (driver.Stmt, error)          { return nil, driver.ErrSkip }
func (s *standIn) NumInput() int                                { return -1 }
func (s *standIn) Exec([]driver.Value) (driver.Result, error)   { return nil, driver.ErrSkip }
func (s *standIn) Query([]driver.Value) (driver.Rows, error)    { return nil, driver.ErrSkip }
func (s *standIn) ColumnTypeDatabaseTypeName(i int) string      { return s.cells[i].column.Type }

func (s *standIn) ColumnTypePrecisionScale(i int) (precision, scale int64, ok bool) {
	return s.cells[i].column.Precision, s.cells[i].column.Scale, true
}

func (s *standIn) BeginTx(_ context.Context, options driver.TxOptions) (driver.Tx, error) {
	s.log = append(s.log, fmt.Sprint(sql.IsolationLevel(options.Isolation), " ", options.ReadOnly))
	return nil, nil
}

func (s *standIn) PrepareContext(_ context.Context, text string) (driver.Stmt, error) {
	s.text = text
	return s, nil
}

func (s *standIn) QueryContext(_ context.Context, arguments []driver.NamedValue) (driver.Rows, error) {
	one := of("INT", 0, 0, int64(1), "")
	s.hasRows = !strings.Contains(s.text, "1 = 0")
	switch {
	case strings.Contains(s.text, "sys.databases"):
		s.cells = []cell{one}
		s.hasRows = s.allowsSnapshots
		return s, nil
	case strings.Contains(s.text, "GROUP BY"):
		s.cells = []cell{of("DATE", 0, 0, time.Date(2024, 3, 31, 0, 0, 0, 0, time.UTC), ""), one, row[1]}
	case strings.Contains(s.text, "COUNT(*)"):
		s.cells = []cell{of("INT", 0, 0, int64(0), "")}
	default:
		s.cells = row
	}
	entry := s.text
	for _, argument := range arguments {
		entry += fmt.Sprintf(" | %d=%v", argument.Ordinal, argument.Value)
	}
	s.log = append(s.log, entry)
	return s, nil
}

func (s *standIn) Columns() (names []string) {
	for _, c := range s.cells {
		names = append(names, c.column.Name)
	}
	return names
}

func (s *standIn) Next(values []driver.Value) error {
	if !s.hasRows {
		return io.EOF
	}
	s.hasRows = false
	for i, c := range s.cells {
		values[i] = c.value
	}
	return nil
}

func TestOnAStandIn(t *testing.T) {
	server := &standIn{}
	played := *dialect
	played.Connect = func(ctx context.Context, _ *address.DatabasePlace, _ *time.Location) (database.Conn, error) {
		return begin(ctx, server)
	}
	database.Register(address.SQLServer, &played)
	defer database.Register(address.SQLServer, dialect)

	table := config.Table{Name: "t", Source: "sqlserver://127.0.0.1"}
	table.Query = "SELECT * FROM [a @RangeStart]]b]"
	table.DateColumn = "datetimeoffset7"
	table.DetectChanges = "max:binary0"
	table.Refresh = partition.Periods{Count: 2}
	job := ingest.New(&config.Config{Output: t.TempDir(), Timezone: "Europe/Berlin", Tables: []config.Table{table}})
	refresh := func() *ingest.TableReport {
		server.log = nil
		report, err := job.Run(t.Context(), ingest.Request{AsOf: new(partition.Date(2024, 3, 31))})
		if err != nil {
			t.Fatal(err)
		}
		return report.Tables[0]
	}
	equal := func(got, want any) {
		t.Helper()
		if diff := cmp.Diff(want, got); diff != "" {
			t.Errorf("(-want +got)\n%s", diff)
		}
	}

	refresh()
	equal(server.log[0], "Serializable false")
	loaded, err := tabletest.Read(t.Context(), job.Config().Output, "t")
	if err != nil {
		t.Fatal(err)
	}
	equal(loaded.Days, []string{"2024-03-31"})
	for i, value := range strings.Split(loaded.Rows[0], "|") {
		equal(loaded.Columns[i]+" "+value, row[i].column.Name+":"+row[i].want)
	}

	server.allowsSnapshots = true
	equal(refresh().FilesRead, 0)
	const (
		from = " FROM (SELECT * FROM [a @RangeStart]]b]\n) AS q WHERE "
		day  = "CAST(DATEADD(second, CASE WHEN q.[datetimeoffset7] >= '2024-03-31T01:00:00Z' THEN 7200 ELSE 3600 END, " +
			"SWITCHOFFSET(q.[datetimeoffset7], '+00:00')) AS date)"
	)
	equal(server.log, []string{
		"Snapshot false",
		"SELECT *" + from + "1 = 0",
		"SELECT " + day + ", COUNT(*), MAX(q.[binary0])" + from +
			"q.[datetimeoffset7] >= CAST(@p1 AS datetimeoffset) AND q.[datetimeoffset7] < CAST(@p2 AS datetimeoffset) GROUP BY " + day +
			" | 1=2024-03-29T23:00:00Z | 2=2024-03-31T22:00:00Z",
		"SELECT COUNT(*)" + from + "q.[datetimeoffset7] IS NULL",
	})
}

func TestTheDriverReadsTheAddress(t *testing.T) {
	lookup := func(string) (string, bool) { return "p@ss;/ word", true }
	place, err := address.ParseDatabase(`sqlserver://corp\ann:${PW}@db:1444/EXPRESS?database=a b&guid+conversion=true`, lookup)
	if err != nil {
		t.Fatal(err)
	}
	c, err := configOf(&place)
	got := fmt.Sprintln(c.User, c.Password, c.Host, c.Port, c.Instance, c.Database, c.Encoding.GuidConversion, err)
	if want := "corp\\ann p@ss;/ word db 1444 EXPRESS a b false <nil>\n"; got != want {
		t.Errorf("got %q, want %q", got, want)
	}
}

func TestWhichErrorsAreFinal(t *testing.T) {
	const noSuchTable, deadlock = 208, 1205
	if !isFinal(fmt.Errorf("%w", mssql.Error{Number: noSuchTable})) || isFinal(mssql.Error{Number: deadlock}) || isFinal(io.EOF) {
		t.Error("only the missing table is")
	}
}
