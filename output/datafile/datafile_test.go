package datafile

import (
	"bytes"
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/parquet-go/parquet-go"

	"github.com/dayfold/dayfold/internal/column"
)

// randomVector draws values from a pool, so that some chunks keep their dictionary and some drop it part of the way.
func randomVector(random *rand.Rand, t column.Type, rows int) *column.Vector {
	v, pool, nulls := &column.Vector{Type: t}, 1+random.Int64N(1<<random.IntN(30)), random.IntN(4)
	gap := 1 + random.IntN(3*rows) // the length of the runs of nulls
	for row := range rows {
		n := random.Int64N(pool+int64(row/5000*row)) - pool/2
		switch {
		case random.IntN(3) < nulls || row/gap%2 == 0 && gap < rows:
			v.AppendNulls(1)
		case t.Kind == column.String:
			v.AppendBytes([]byte(strings.Repeat(fmt.Sprint(n, "é "), 1+int(n&1)*int(pool%60))))
		case t.InBytes():
			v.AppendBytes(append(bytes.Repeat([]byte{byte(n >> 63)}, 14), byte(n>>8), byte(n)))
		case t.Kind == column.Bool:
			v.AppendWord(n & 1)
		case t.Kind == column.Double:
			v.AppendWord(int64(math.Float64bits(float64(n) / 100)))
		default:
			v.AppendWord(n)
		}
	}
	return v
}

func TestRandomGroupsComeBackWithinTheirBounds(t *testing.T) {
	var fields []column.Field
	for name := range strings.FieldsSeq("string boolean int64 double date timestamp timestamptz decimal(9,2) decimal(18,2) decimal(38,2) int32") {
		typ, _ := column.ParseType(name)
		fields = append(fields, column.Field{Name: name, Type: typ})
	}
	random, e := rand.New(rand.NewPCG(1, 2)), new(Encoder)
	for i := range 40 {
		rows, codec := 1+random.IntN([]int{20, 3000, 45000}[i%3]), Codecs[[]string{"snappy", "snappy", "zstd", "gzip", "none"}[i%5]]
		e.Reset(fields, codec)
		e.pager.pageBytes = []int{smallestPage, largestPage}[i%2]
		e.Outlook = Outlook{Rows: rows, Days: i % 7}
		var want []*column.Vector
		for col, f := range fields {
			want = append(want, randomVector(random, f.Type, rows))
			for rest := *want[col]; rest.Len() > 0; {
				some := rest.Cut(min(rest.Len(), 1+random.IntN(4000)))
				e.Append(col, &some, some.Len())
			}
		}
		// The group goes through a file and is spliced into another, column by column.
		stored, _ := reopen(t, e.Finish())
		e.Reset(fields, codec)
		for col := range fields {
			e.Copy(col, stored.Group, col)
		}
		stored, file := reopen(t, e.Finish())
		for col, w := range want {
			checkRuns(t, random, stored, col, w)
			checkWithLibrary(t, file, col, w)
		}
	}
}

// checkRuns reads a column in runs, with gaps between them and now and then a step back.
func checkRuns(t *testing.T, random *rand.Rand, s *Stored, col int, all *column.Vector) {
	t.Helper()
	for at := 0; at < all.Len(); {
		rest := *all
		rest.Cut(at)
		want := rest.Cut(min(rest.Len(), 1+random.IntN(5000)))
		got := must(s.Read(col, Run{Offset: int64(at), Rows: int64(want.Len())}))
		isSame := want.Count() == 0
		if got != nil {
			isSame = got.Type == want.Type && bytes.Equal(got.Valid, want.Valid) &&
				slices.Equal(got.Words, want.Words) && slices.EqualFunc(got.Bytes, want.Bytes, bytes.Equal)
		}
		if !isSame {
			t.Fatalf("column %s: other values came back from row %d", all.Type, at)
		}
		at = max(at+want.Len()+[]int{0, 0, 0, 7, 3000, -900}[random.IntN(6)], 0)
	}
}

func reopen(t *testing.T, g *Group) (*Stored, *parquet.File) {
	t.Helper()
	var file bytes.Buffer
	w := must(NewWriter(&file, g.Fields))
	must(0, w.Write(g))
	hash := must(w.Close("contents"))
	r, err := Open(func(offset int64, buffers ...[]byte) error {
		for _, buffer := range buffers {
			offset += int64(copy(buffer, file.Bytes()[offset:]))
		}
		return nil
	}, w.Size(), hash)
	if err != nil {
		t.Fatal(err)
	}
	return must(r.Load(0)), must(parquet.OpenFile(bytes.NewReader(file.Bytes()), w.Size()))
}

// checkWithLibrary has parquet-go read a column, and compares that with the values and with their statistics.
func checkWithLibrary(t *testing.T, file *parquet.File, col int, want *column.Vector) {
	t.Helper()
	chunk, _ := file.RowGroups()[0].ColumnChunks()[col].(*parquet.FileColumnChunk)
	low, high, hasBounds := chunk.Bounds()
	isText := want.Type.Kind == column.String
	compare := chunk.Type().Compare
	if want.Type.Precision > 18 {
		compare = func(a, b parquet.Value) int {
			x, y := a.ByteArray(), b.ByteArray()
			return bytes.Compare(append([]byte{x[0] ^ 0x80}, x[1:]...), append([]byte{y[0] ^ 0x80}, y[1:]...))
		}
	}
	pages, nulls := chunk.Pages(), int64(0)
	var got column.Vector
	defer pages.Close()
	for page, err := pages.ReadPage(); err == nil; page, err = pages.ReadPage() {
		values := make([]parquet.Value, page.NumValues())
		n, _ := page.Values().ReadValues(values)
		for _, v := range values[:n] {
			appendValue(&got, v)
			switch {
			case v.IsNull():
				nulls++
			case isText && !hasBounds: // a long text is no bound
			case compare(v, low) < 0 || compare(v, high) > 0:
				t.Fatalf("%s: %v is outside %v to %v", want.Type, v, low, high)
			}
		}
	}
	if !bytes.Equal(got.Valid, want.Valid) || !slices.Equal(got.Words, want.Words) || !slices.EqualFunc(got.Bytes, want.Bytes, bytes.Equal) {
		t.Fatalf("%s: parquet-go reads other values", want.Type)
	}
	if nulls != chunk.NullCount() {
		t.Fatalf("%s has %d nulls, and its statistics say %d", want.Type, nulls, chunk.NullCount())
	}
}

func appendValue(dst *column.Vector, v parquet.Value) {
	switch {
	case v.IsNull():
		dst.AppendNulls(1)
	case v.Kind() == parquet.ByteArray || v.Kind() == parquet.FixedLenByteArray:
		dst.AppendBytes(bytes.Clone(v.ByteArray()))
	case v.Kind() == parquet.Int32:
		dst.AppendWord(int64(v.Int32()))
	default:
		dst.AppendWord(v.Int64())
	}
}

func TestThingsListedEveryDayAreStoredOnce(t *testing.T) {
	const things, days = 5000, 20
	random := rand.New(rand.NewPCG(3, 4))
	var day column.Vector
	for range things {
		day.AppendBytes(fmt.Appendf(nil, "%x%x%x", random.Uint64(), random.Uint64(), random.Uint64()))
	}
	size := func(outlook Outlook) int64 {
		e := Encoder{Outlook: outlook}
		e.Reset([]column.Field{{Name: "id"}}, Codecs["none"])
		for range days {
			e.Append(0, &day, things)
		}
		return e.Finish().chunks[0].pages.size()
	}
	if once, always := size(Outlook{Rows: things * days, Days: days}), size(Outlook{Rows: things * days, Days: 1}); once > always/10 {
		t.Errorf("the column takes %d bytes, and %d when the days are not known", once, always)
	}
}
