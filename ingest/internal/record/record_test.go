package record

import (
	"bytes"
	"slices"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"

	"github.com/dayfold/dayfold/internal/column"
)

func TestRowsComeBackAsTheyWereWritten(t *testing.T) {
	types := []column.Type{{Kind: column.Int64}, {Kind: column.String}}
	rapid.Check(t, func(t *rapid.T) {
		var data []byte
		w := NewWriter(types, func(row *Row) error {
			data = append(data, row.Bytes...)
			return nil
		})
		var numbers, texts column.Vector
		var invalid []int
		for row := range rapid.IntRange(1, 50).Draw(t, "rows") {
			if word := rapid.Ptr(rapid.Int64(), true).Draw(t, "word"); word != nil {
				w.Word(*word)
				numbers.AppendWord(*word)
			} else {
				w.Null()
				numbers.AppendNulls(1)
			}
			text := bytes.Repeat(rapid.SliceOfN(rapid.Byte(), 0, 2).Draw(t, "text"), rapid.SampledFrom([]int{1, 239, 240}).Draw(t, "times"))
			w.Text(text)
			if utf8.Valid(text) {
				texts.AppendBytes(text)
			} else {
				texts.AppendNulls(1)
				invalid = append(invalid, row)
			}
			_ = w.EndRow()
		}

		var block Block
		var got column.Vector
		rest := block.Take(slices.Grow(data, Slack))
		if block.NextColumn(types[0], &got); len(rest) > 0 || !slices.Equal(got.Valid, numbers.Valid) || !slices.Equal(got.Words, numbers.Words) {
			t.Fatalf("got %v, want %v", got, numbers)
		}
		misfits := block.NextColumn(types[1], &got)
		isRow := func(misfit RowText, row int) bool { return misfit.Row == row }
		if !slices.Equal(got.Valid, texts.Valid) || !slices.EqualFunc(got.Bytes, texts.Bytes, bytes.Equal) || !slices.EqualFunc(misfits, invalid, isRow) {
			t.Fatalf("got %v and %v, want %v and %v", got, misfits, texts, invalid)
		}
	})
}

func TestOnlyExactValuesAreParsed(t *testing.T) {
	for _, test := range []struct{ typ, text, want string }{
		{"decimal(38,2)", "-123456789012345678901234567890123456.78", "-123456789012345678901234567890123456.78"},
		{"decimal(5,2)", "1.5", "1.50"},
		{"decimal(5,2)", "1.005", ""},
		{"decimal(5,2)", "1000", ""},
		{"decimal(5,2)", "NaN", ""},
		{"date", "0001-01-01", "0001-01-01"},
		{"date", "0000-00-00", ""},
		{"date", "2024-06-00", ""},
		{"date", "13/06/2024", ""},
		{"timestamp", "2024-06-01", "2024-06-01 00:00:00"},
		{"timestamp", "2024-06-01 01:02:03.1234560", "2024-06-01 01:02:03.123456"},
		{"timestamp", "2024-06-01 01:02:03.1234567", ""},
		{"timestamp", "2024-06-01 01:02:03+02:00", ""},
		{"timestamptz", "2024-06-01 01:02:03", ""},
	} {
		typ, _ := column.ParseType(test.typ)
		var got string
		if cell := new(Parser).Parse([]byte(test.text), typ); cell.Form != Misfit {
			got = string(cell.AppendText(nil, typ))
		}
		if got != test.want {
			t.Errorf("%q as a %s is %q, want %q", test.text, typ, got, test.want)
		}
	}
}
