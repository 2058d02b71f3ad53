//go:build outside && linux

package acceptance

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// typeCase is a column's type and a value of it, with the type and the text that DuckDB should find. Without a text, that is the value's own.
type typeCase struct{ typ, value, wantType, want string }

var postgresTypes = []typeCase{
	{"boolean", "false", "BOOLEAN", ""},
	{"smallint", "-32768", "BIGINT", ""},
	{"integer", "-2147483648", "BIGINT", ""},
	{"bigint", "9223372036854775807", "BIGINT", ""},
	{"real", "16777216", "DOUBLE", "16777216.0"},
	{"real", "0.1", "DOUBLE", "0.10000000149011612"},
	{"double precision", "0.30000000000000004", "DOUBLE", ""},
	{"double precision", "NaN", "DOUBLE", "nan"},
	{"double precision", "-Infinity", "DOUBLE", "-inf"},
	{"numeric(12,2)", "-1000000000.05", "DECIMAL(12,2)", ""},
	{"numeric(18,0)", "999999999999999999", "DECIMAL(18,0)", ""},
	{"numeric(18,17)", "0.00000000000000001", "DECIMAL(18,17)", ""},
	{"numeric(9,3)", "0.000", "DECIMAL(9,3)", ""},
	{"numeric(38,10)", "-1234567890123456789012345678.0123456789", "DECIMAL(38,10)", ""},
	{"numeric(3,-5)", "12300000", "DECIMAL(8,0)", ""},
	{"numeric(2,5)", "0.00012", "DECIMAL(5,5)", ".00012"},
	{"numeric(50,5)", "123456789012345678901234567890123456789012345.00001", "VARCHAR", ""},
	{"numeric", "1.50", "VARCHAR", ""},
	{"positive", "7.5", "DECIMAL(4,1)", ""},
	{"date", "1969-12-31", "DATE", ""},
	{"date", "0044-03-15 BC", "DATE", "0044-03-15 (BC)"},
	{"timestamp", "1899-12-30 23:59:59.999999", "TIMESTAMP", ""},
	{"timestamp", "12345-01-01 00:00:00", "TIMESTAMP", ""},
	{"timestamptz", "2024-03-31 03:00:00.000001+02", "TIMESTAMP WITH TIME ZONE", "2024-03-31 01:00:00.000001+00"},
	{"time", "24:00:00", "VARCHAR", ""},
	{"timetz", "01:02:03+04", "VARCHAR", ""},
	{"interval", "1 year 2 mons -3 days +04:05:06", "VARCHAR", ""},
	{"text", "", "VARCHAR", ""},
	{"text", ` NULL, "é😀" `, "VARCHAR", ""},
	{"varchar(9)", "007", "VARCHAR", ""},
	{"char(3)", "a", "VARCHAR", "a  "},
	{"bytea", `\x00ff`, "VARCHAR", ""},
	{"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "VARCHAR", ""},
	{"json", `{"a":  1}`, "VARCHAR", ""},
	{"jsonb", `{"a": [1.0]}`, "VARCHAR", ""},
	{"xml", "<a/>", "VARCHAR", ""},
	{"integer[]", "{1,NULL}", "VARCHAR", ""},
	{"daterange", "[2024-01-01,2024-02-01)", "VARCHAR", ""},
	{"mood", "fine", "VARCHAR", ""},
	{"inet", "10.0.0.0/8", "VARCHAR", ""},
	{"macaddr", "08:00:2b:01:02:03", "VARCHAR", ""},
	{"bit(4)", "0101", "VARCHAR", ""},
	{"point", "(0.1,2)", "VARCHAR", ""},
	{"tsvector", "a", "VARCHAR", "'a'"},
	{"money", "1.50", "VARCHAR", "$1.50"},
	{"oid", "4294967295", "VARCHAR", ""},
}

var mariadbTypes = []typeCase{
	{"boolean", "5", "BIGINT", ""},
	{"tinyint unsigned", "255", "BIGINT", ""},
	{"smallint", "-32768", "BIGINT", ""},
	{"mediumint", "-8388608", "BIGINT", ""},
	{"int unsigned", "4294967295", "BIGINT", ""},
	{"bigint", "-9223372036854775808", "BIGINT", ""},
	{"bigint unsigned", "18446744073709551615", "DECIMAL(20,0)", ""},
	{"bigint unsigned", "1", "DECIMAL(20,0)", ""},
	{"bit(16)", "AB", "DECIMAL(20,0)", "16706"},
	{"year", "1901", "BIGINT", ""},
	{"float", "16777215", "DOUBLE", "16777215.0"},
	{"double", "0.30000000000000004", "DOUBLE", ""},
	{"decimal(12,2)", "-1000000000.05", "DECIMAL(12,2)", ""},
	{"decimal(6,2) zerofill", "1.50", "DECIMAL(6,2)", ""},
	{"decimal(38,10)", "-1234567890123456789012345678.0123456789", "DECIMAL(38,10)", ""},
	{"decimal(50,5)", "123456789012345678901234567890123456789012345.00001", "VARCHAR", ""},
	{"date", "1000-01-01", "DATE", ""},
	{"datetime", "9999-12-31 23:59:59", "TIMESTAMP", ""},
	{"datetime(6)", "1899-12-30 23:59:59.999999", "TIMESTAMP", ""},
	{"timestamp(3) NULL", "2024-03-31 01:00:00.001", "TIMESTAMP WITH TIME ZONE", "2024-03-31 01:00:00.001+00"},
	{"time", "-838:59:59", "VARCHAR", ""},
	{"time(3)", "01:02:03.450", "VARCHAR", ""},
	{"varchar(9)", "", "VARCHAR", ""},
	{"text", ` NULL, "é😀" `, "VARCHAR", ""},
	{"varchar(9) character set latin1", "é€", "VARCHAR", ""},
	{"varchar(9) collate utf8mb4_bin", "007", "VARCHAR", ""},
	{"char(3)", "a", "VARCHAR", ""},
	{"binary(3)", "a", "VARCHAR", `\x610000`},
	{"longblob", "AB", "VARCHAR", `\x4142`},
	{"enum('a','b')", "b", "VARCHAR", ""},
	{"set('a','b')", "a,b", "VARCHAR", ""},
	{"json", `{"a":  1}`, "VARCHAR", ""},
	{"uuid", "a0eebc99-9c0b-4ef8-bb6d-6bb9bd380a11", "VARCHAR", ""},
	{"inet6", "::1", "VARCHAR", ""},
}

func TestEveryTypeOfAServerArrivesExact(t *testing.T) {
	onEachServer(t, func(s *server) {
		cases := mariadbTypes
		if s.isPostgres {
			cases = postgresTypes
			s.exec("CREATE TYPE mood AS ENUM ('fine')", "CREATE DOMAIN positive AS numeric(4,1)", "ALTER DATABASE "+s.name+" SET lc_monetary = 'C'")
		}
		var columns, values, want strings.Builder
		for i, c := range cases {
			fmt.Fprintf(&columns, ", c%d %s", i, c.typ)
			fmt.Fprintf(&values, ", '%s'", c.value)
			fmt.Fprintf(&want, "c%d %s [%s] None\n", i, c.wantType, cmp.Or(c.want, c.value))
		}
		s.exec("CREATE TABLE s (day date"+columns.String()+")", "INSERT INTO s VALUES ('2024-01-01'"+values.String()+")", "INSERT INTO s (day) VALUES ('2024-01-02')")
		s.configure(s.addressAt(s.host))
		s.refresh()
		got := s.python(`
duckdb.sql("SET TimeZone = 'UTC'")
table = duckdb.sql("SELECT COLUMNS('^c[0-9]') FROM 'lake/s/*.parquet' ORDER BY day")
for name, kind, *values in zip(table.columns, table.types, *table.select("COLUMNS(*)::VARCHAR").fetchall()):
    print(name, kind, f"[{values[0]}]", values[1])`)
		lines := strings.Split(got, "\n")
		s.equal(len(lines), len(cases))
		for i, line := range strings.Split(strings.TrimSpace(want.String()), "\n") {
			if lines[i] != line {
				s.Errorf("%s: got %s, want %s", cases[i].typ, lines[i], line)
			}
		}
		s.run("dayfold", "verify")
	})
}

func TestAValueWithoutAFormIsABadRow(t *testing.T) {
	onEachServer(t, func(s *server) {
		none := s.either("infinity", "0000-00-00")
		s.exec("CREATE TABLE s (id int, day date, shipped date, paid "+s.either("timestamp", "datetime")+", amount decimal(5,2))",
			fmt.Sprintf("INSERT INTO s VALUES (1, '2024-01-01', NULL, NULL, 1), (2, '2024-01-01', '%s', NULL, 1), (3, '2024-01-01', NULL, '%[1]s', 1), "+
				"(4, '%[1]s', NULL, NULL, 1), (5, NULL, NULL, NULL, 1), (6, '2024-01-01', %s)", none, s.either("NULL, NULL, 'NaN'", "'2024-02-00', NULL, 1")))
		s.configure(s.addressAt(s.host))
		_, stderr, code := s.try("dayfold", "refresh")
		s.equal([]any{code, strings.Contains(stderr, `column "shipped": "`+none+`" has no form as a date`)}, []any{1, true})

		s.configure(s.addressAt(s.host), `bad_rows = "quarantine"`)
		warnings := strings.Join(s.refresh().Warnings, "\n")
		s.equal(s.table("lake").Rows, []string{"1|2024-01-01|||1.00"})
		if !strings.Contains(warnings, "3 bad rows set aside") || !strings.Contains(warnings, "2 rows are not loaded") {
			s.Fatal(warnings)
		}
		s.configure(s.addressAt(s.host), `select = ["id", "shipped"]`, `column = [{name = "shipped", type = "string"}]`)
		s.refresh()
		s.equal(s.table("lake").Rows, []string{"1|", "2|" + none, "3|", "6|" + s.either("", "2024-02-00")})
	})
}
