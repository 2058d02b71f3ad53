//go:build outside && linux

package acceptance

import (
	"crypto/rand"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

func TestEveryTypeInOtherReaders(t *testing.T) {
	b := newBench(t)
	b.write("in/s_20240105.csv", "a,b,c,ok,n,x,day,at,utc,text\n-0.01,-0.01,-0.01,true,-7,0.1,2024-01-05,2024-01-05 10:00:00.5,2024-01-05T10:00:00+02:00,é\n"+
		",90071992547409.93,,,,,,,,\n")
	for _, codec := range []string{"snappy", "zstd", "gzip", "none"} {
		b.write("dayfold.toml", `output = "lake"
[[table]]
name = "s"
source = "in"
column = [{name = "a", type = "decimal(9,2)"}, {name = "b", type = "decimal(18,2)"}, {name = "c", type = "decimal(38,2)"}]`)
		b.refresh("--compression", codec)
		b.equal(b.figures("lake/s", "min(a), min(b), max(b), min(c), min(ok), min(n), min(x), min(day), min(\"at\"), epoch(min(utc)), min(text)"),
			"10 2 -0.01 -0.01 90071992547409.93 -0.01 True -7 0.1 2024-01-05 2024-01-05 10:00:00.500000 1704441600.0 é")
	}
	b.equal(b.python(`
chunks = [g.column(i) for f in os.scandir("lake/s") for g in [pq.read_metadata(f.path).row_group(0)] for i in range(g.num_columns)]
print(sorted({e for c in chunks for e in c.encodings}), all(c.statistics.has_min_max for c in chunks),
    duckdb.sql("select count(*) from 'lake/s/*.parquet' where c < 0 and b < 0 and text = 'é'").fetchone()[0])`), "['PLAIN', 'RLE', 'RLE_DICTIONARY'] True 1")
}

// The benchmark compares dayfold's rows with each peer's on every shape, so a small run of it is a test of both.
func TestBenchmarkAgreesWithThePeers(t *testing.T) {
	b := newBench(t)
	cmd := b.command("go", "run", "../bench", "-python", setting(t, "PYTHON"), "-dir", b.folder, "-scale", "0.02", "-runs", "1",
		"-only", "Mixed|Repeating|5,000 columns|Numeric|^Text|breaks|floats|Non-ASCII|empty|Widens|workbook|Correct|Lookup|purged|Undo|tables")
	cmd.Dir = ""
	if out, err := cmd.CombinedOutput(); err != nil {
		t.Fatalf("%v\n%s", err, out)
	}
}

func TestDeltaInOtherReaders(t *testing.T) {
	b := newBench(t)
	refresh := func(today, want string) {
		t.Helper()
		b.refresh("in", "lake", "--format", "delta", "--as-of", today)
		b.equal(b.python(`
import deltalake
a, b = deltalake.DeltaTable("lake/s").to_pyarrow_table(), polars.read_delta("lake/s").to_arrow()
print(*{str((t.num_columns, t.num_rows, sum(t["v"].to_pylist()), str(t.schema.field("at").type))) for t in (a, b)})`), want)
	}
	const at = "'timestamp[us, tz=UTC]'"
	b.write("in/s_20240130.csv", "v,at\n1,2024-01-30 10:00\n")
	b.write("in/s_20240131.csv", "v,at\n2,\n")
	refresh("2024-01-31", "(4, 2, 3, "+at+")")
	b.write("in/s_20240131.csv", "v,at\n20,\n")
	refresh("2024-01-31", "(4, 2, 21, "+at+")")
	refresh("2024-02-01", "(4, 2, 21, "+at+")")
	b.write("in/s_20240201.csv", "v,at,note\n0.5,,new\n")
	refresh("2024-02-01", "(5, 3, 21.5, "+at+")")
	for i := range 8 {
		b.write("in/s_20240201.csv", fmt.Sprintf("v,note\n%d,new\n", 100+i))
		b.refresh("in", "lake", "--as-of", "2024-02-01")
	}
	b.equal(b.python(`
import deltalake
print([sum(deltalake.DeltaTable("lake/s", version=v).to_pyarrow_table()["v"].to_pylist()) for v in (0, 1, 3, 11)],
    polars.read_delta("lake/s", version=0)["v"].sum())`), "[3, 21, 21.5, 128.0] 3")

	// Without the commits before it, only the checkpoint can give the table.
	early, _ := filepath.Glob(b.path("lake/s/_delta_log/0000000000000000000?.json"))
	for _, commit := range early {
		b.check(os.Remove(commit))
	}
	b.equal(len(early), 10)
	refresh("2024-02-01", "(5, 3, 128.0, "+at+")")
}

func TestDeltaReadersFollowAnUndo(t *testing.T) {
	b := newBench(t)
	after := func(want string, command ...string) {
		t.Helper()
		b.run(append([]string{"dayfold"}, command...)...)
		b.equal(b.python(`
import deltalake
t = deltalake.DeltaTable("lake/s").to_pyarrow_table()
print(t.num_columns, t.schema.field("v").type, sorted(t["v"].to_pylist()))`), want)
	}
	refresh := []string{"refresh", "in", "lake", "--format", "delta", "--settle", "0s"}
	b.write("in/s_20240130.csv", "v\n1\n")
	b.write("in/s_20240131.csv", "v\n2\n")
	after("3 int64 [1, 2]", refresh...)
	b.check(os.RemoveAll(b.path("in")))
	b.write("in/s_20240131_v2.csv", "v,note\n0.5,wrong\n")
	after("4 double [0.5, 1.0]", refresh...)
	after("3 int64 [1, 2]", "undo", "lake")
	after("3 int64 [1, 2]", refresh...)
	after("3 int64 [2]", "drop", "lake", "--day", "2024-01-30")
	after("3 int64 [1, 2]", "undo", "lake", "--day", "2024-01-30")
}

func TestTheRecipeEqualsItsQuery(t *testing.T) {
	b := newBench(t)
	b.check(os.CopyFS(b.folder, os.DirFS("../../fixtures/recipe")))
	b.refresh("--output", "lake", "--as-of", "2025-03-15")
	b.equal(b.python(`
ours = polars.read_delta("lake/sales").with_columns(polars.col("ordered_at").dt.replace_time_zone(None)).sort("order_id").rows()
theirs = duckdb.sql(open("query.sql").read()).fetchall()
assert ours == theirs, (ours, theirs)
print(len(ours) > 5, polars.read_parquet("lake/stores").height)`), "True 3")
}

func TestPyarrowReadsFromSeaweedFS(t *testing.T) {
	b := newBench(t)
	prefix := "bucket/" + rand.Text()
	refresh := func(today, want string) {
		t.Helper()
		b.refresh("in", "s3://"+prefix, "--as-of", today)
		b.equal(b.python(`
import pyarrow.fs
s3 = pyarrow.fs.S3FileSystem(endpoint_override=os.environ["AWS_ENDPOINT_URL"], region="us-east-1",
    access_key=os.environ["AWS_ACCESS_KEY_ID"], secret_key=os.environ["AWS_SECRET_ACCESS_KEY"])
t = pq.read_table(sys.argv[1] + "/s", filesystem=s3)
print(len(s3.get_file_info(pyarrow.fs.FileSelector(sys.argv[1] + "/s"))), t.num_rows, sum(t["mark"].to_pylist()))`, prefix), want)
	}
	b.write("in/s_20240130.csv", rows(500000, 1))
	b.write("in/s_20240131.csv", rows(10, 2))
	refresh("2024-01-31", "2 500010 500020")
	b.check(os.RemoveAll(b.path("in")))
	b.write("in/s_20240131.csv", rows(5, 3))
	refresh("2024-01-31", "2 500005 500015")
	refresh("2024-02-01", "2 500005 500015") // the large file is full enough to stay apart
	b.run("dayfold", "verify", "in", "s3://"+prefix)
	b.run("dayfold", "undo", "s3://"+prefix, "--day", "2024-01-31")
	refresh("2024-02-01", "2 500010 500020")
	b.run("dayfold", "drop", "s3://"+prefix, "--day", "2024-01-30")
	refresh("2024-02-01", "1 10 20")
	b.run("dayfold", "undo", "s3://"+prefix)
	refresh("2024-02-01", "1 500010 500020")
}

// A long row group has pages of several kinds in one column.
func TestMixedPagesInOtherReaders(t *testing.T) {
	b := newBench(t)
	const count = 700_000
	var text strings.Builder
	text.WriteString("turns,name,late,early\n")
	for i := range count {
		turns := i % 10 // it outgrows its dictionary half way
		if i > count/2 {
			turns = i
		}
		late, early := "", ""
		if i >= count-5 {
			late = "x"
		}
		if i < 5 {
			early = "7"
		}
		fmt.Fprintf(&text, "%d,n%d,%s,%s\n", turns, turns, late, early)
	}
	b.write("in/s_20240105.csv", text.String())
	b.write("dayfold.toml", "output = 'lake'\n[[table]]\nname = 's'\nsource = 'in'\ncolumn = [{name = 'late', type = 'string'}]")
	b.refresh("--max-parallelism", "1")
	b.equal(b.python(`
names = ["turns", "name", "late", "early"]
want = polars.read_csv("in/s_20240105.csv", infer_schema_length=None)
readers = [polars.read_parquet("lake/s/*.parquet"), polars.from_arrow(pq.read_table("lake/s")), duckdb.sql("from 'lake/s/*.parquet'").pl()]
print([table.select(names).equals(want) for table in readers], [pq.read_metadata(f.path).num_row_groups for f in os.scandir("lake/s")])`),
		"[True, True, True] [1]")
}
