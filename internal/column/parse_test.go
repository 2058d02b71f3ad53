package column

import (
	"fmt"
	"math"
	"math/rand/v2"
	"slices"
	"strconv"
	"strings"
	"testing"
	"time"
)

func texts(values ...string) *Vector {
	v := new(Vector)
	for _, s := range values {
		v.AppendBytes([]byte(s))
	}
	return v
}

func mustType(t testing.TB, name string) Type {
	t.Helper()
	typ, err := ParseType(name)
	if err != nil {
		t.Fatal(err)
	}
	return typ
}

func TestNaturalType(t *testing.T) {
	for values, want := range map[string]string{
		"1|-2|0": "int64", "1|2.5": "double", "1e5|5E-01": "double", "NaN|1": "double", "3|NA": "int64",
		"TRUE|false": "boolean", "true|1": "string", "90210|00501": "string", "18446744073709551617": "string",
		"9007199254740993": "int64", "9007199254740993|0.5": "string", "00437E102": "string", "37833E100": "string",
		"12_03_4": "string", "0x1F": "string", "+4915112345678": "string", "+5|−3": "int64", "1e999": "string",
		"192.168.100.200": "string", "1.13.10": "string", "030 123 456": "string", "1\u00a0234,5": "double",
		"2024-01-31|31 Jan 2024|Jan 31, 2024|31-Jan-24|2024/1/31": "date", "2024-02-30": "string",
		"2024-01-31|1/21/2020 10pm": "timestamp", "2024-01-31T10:00:00+02:00": "timestamptz",
		"2024-01-31T10:00:00Z|2024-01-31T10:00:00": "string", "2024-01-31 10:00:00.1234567": "string",
	} {
		seen, _ := Spelling{}.Survey(texts(strings.Split(values, "|")...), true)
		if got := (Type{Kind: seen.Natural()}).String(); got != want {
			t.Errorf("%s: got %s, want %s", values, got, want)
		}
	}
}

func TestReadings(t *testing.T) {
	const misfit = "misfit"
	for _, c := range []struct {
		typ        string
		convention Traits
		declared   bool
		text, want string
	}{
		{"double", 0, false, "4,35", "4.35"},
		{"double", 0, false, "1.234,5", "1234.5"},
		{"double", 0, false, "1,234", misfit},
		{"double", CommaMark, false, "1,234", "1.234"},
		{"double", CommaMark, false, "1.234", "1234"},
		{"int64", PointMark, false, "1,234", "1234"},
		{"int64", 0, false, "-9223372036854775808", "-9223372036854775808"},
		{"int64", 0, false, "007", misfit},
		{"int64", 0, true, "007", "7"},
		{"int64", 0, true, "12.0", "12"},
		{"int64", 0, true, "12.5", misfit},
		{"date", 0, false, "03/04/2025", misfit},
		{"date", DayFirst, false, "03/04/2025", "2025-04-03"},
		{"date", MonthFirst, false, "03/04/2025", "2025-03-04"},
		{"date", DayFirst, false, "1/31/2024", "2024-01-31"},
		{"date", 0, false, "31/01/24", misfit},
		{"date", DayFirst, false, "31/01/24", "2024-01-31"},
		{"date", 0, true, "20240131", "2024-01-31"},
		{"timestamp", 0, false, "3/22/20 12:45 AM", "2020-03-22 00:45:00"},
		{"timestamptz", 0, false, "2024-01-01T00:30:00.25+01:00", "2023-12-31T23:30:00.25Z"},
		{"decimal(18,2)", 0, true, "90071992547409.93", "90071992547409.93"},
		{"decimal(9,2)", 0, true, "-0.01", "-0.01"},
		{"decimal(38,2)", 0, true, "-0.01", "-0.01"},
		{"decimal(38,0)", 0, true, "18446744073709551617", "18446744073709551617"},
		{"decimal(4,2)", 0, true, "100", misfit},
		{"decimal(4,2)", 0, true, "0.125", misfit},
		{"decimal(4,2)", 0, true, "1.5e1", "15.00"},
	} {
		for _, copies := range []int{1, 9} {
			r := Reading{Type: mustType(t, c.typ), Convention: c.convention, Spelling: Spelling{Declared: c.declared}}
			var dst Vector
			got := misfit
			if _, misfits := r.Parse(&dst, texts(slices.Repeat([]string{c.text}, copies)...).Cells()); len(misfits) == 0 {
				got = string(dst.AppendText(nil, 0))
			}
			if got != c.want {
				t.Errorf("%q as %s: got %s, want %s", c.text, c.typ, got, c.want)
			}
		}
	}
}

// checkValue holds the quick parsers to the careful one, and both to the standard library.
func checkValue(t *testing.T, s string) {
	t.Helper()
	if s == "" {
		return
	}
	for _, typ := range []Type{{Kind: Bool}, {Kind: Int64}, {Kind: Double}, {Kind: Date}, {Kind: Timestamp}, {Kind: TimestampTZ}, {Decimal, 12, 3}} {
		for _, r := range []Reading{{Convention: PointMark}, {Convention: CommaMark}, {}, {Spelling: Spelling{Forced: CommaMark}}, {Spelling: Spelling{}.OfCells()}, {Spelling: plainSpelling}} {
			r.Type = typ
			var (
				dst     Vector
				careful value
			)
			seen, _ := r.Parse(&dst, texts(s, s, s, s, s).Cells())
			careful.read([]byte(s), &r)
			word, fits := careful.word([]byte(s), &r)
			if seen != careful.traits || fits != (dst.Count() == 5) || fits && (word != dst.Words[0] || word != dst.Words[4]) {
				t.Fatalf("%q as %+v: quick gives %v (%b), careful gives %v %v (%b)", s, r, dst.Words, seen, word, fits, careful.traits)
			}
			if want, ok := standardWord(s, typ); ok && r.Convention == PointMark && seen&(Text|Code|Big) == 0 && (!fits || word != want) {
				t.Fatalf("%q as %s: got %v %v, the standard library gives %v", s, typ, word, fits, want)
			}
		}
	}
}

func standardWord(s string, typ Type) (int64, bool) {
	layouts := map[Kind]string{Date: time.DateOnly, Timestamp: time.DateTime, TimestampTZ: time.RFC3339}
	if layout, ok := layouts[typ.Kind]; ok {
		at, err := time.Parse(layout, s)
		if typ.Kind == Date {
			return at.Unix() / 86400, err == nil
		}
		return at.UnixMicro(), err == nil
	}
	if typ.Kind == Double {
		f, err := strconv.ParseFloat(s, 64)
		return int64(math.Float64bits(f)), err == nil
	}
	n, err := strconv.ParseInt(s, 10, 64)
	return n, err == nil && typ.Kind == Int64
}

func TestRandomValues(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	digits := func(most int) string {
		return fmt.Sprintf("%019d%019d", random.Int64(), random.Int64())[3:][:1+random.IntN(most)]
	}
	grouped := func(separator, mark string) string {
		number := digits(3)
		for range 1 + random.IntN(4) {
			number += fmt.Sprintf("%s%03d", separator, random.IntN(300))
		}
		return number + []string{"", mark + digits(5)}[random.IntN(2)]
	}
	for range 600 {
		at := time.UnixMicro(random.Int64N(315e15) - 62e15).In(time.FixedZone("", (random.IntN(48)-24)*1800))
		scale := math.Pow(10, float64(random.IntN(24)-6))
		halfway := fmt.Sprintf("%d.5", 1<<52+random.Int64N(1<<52))
		for _, s := range []string{
			digits(20), "-" + digits(9), digits(4) + "." + digits(4), digits(4) + "," + digits(4), "-" + digits(12) + "." + digits(12),
			"." + digits(21), grouped(",", "."), grouped(".", ","), "-" + grouped(",", "."),
			"0.000" + digits(21), halfway, strconv.FormatFloat(random.Float64()*scale, 'f', -1, 64),
			at.Format(time.DateOnly), at.Format(time.DateTime), at.Format(time.RFC3339Nano), strconv.FormatBool(random.IntN(2) == 0),
		} {
			checkValue(t, s)
			damaged := []byte(s)
			damaged[random.IntN(len(s))] = "09-+.,:/eTZ \x00\xb0"[random.IntN(14)]
			checkValue(t, string(damaged))
		}
	}
}

func TestShortNumberKernelsAgree(t *testing.T) {
	random := rand.New(rand.NewPCG(9, 10))
	taken := 0
	for i := range 20000 {
		fraction := i % 7
		format := wholeFormat
		if fraction > 0 {
			format = fixedFormat('.', fraction)
		}
		values := make([]string, 8)
		for j := range values {
			values[j] = strconv.FormatFloat(random.NormFloat64()*math.Pow10(random.IntN(9-fraction)), 'f', fraction, 64)
		}
		damaged := []byte(values[i%8])
		damaged[random.IntN(len(damaged))] = "00-.,9 \xb0/:"[random.IntN(10)]
		values[i%8] = string(damaged)
		cells, native, portable := texts(values...).Cells(), make([]int64, 8), make([]int64, 8)
		n, twinN := shortNumbers(native, cells.Text, cells.Spans, &format), shortNumbersPortable(portable, cells.Text, cells.Spans, &format)
		if taken += n; n != twinN || !slices.Equal(native[:n], portable[:n]) {
			t.Fatalf("%q: the native kernel gives %v, and its twin %v", values, native[:n], portable[:twinN])
		}
		for j, got := range native[:n] {
			if want, _ := standardWord(values[j], Type{Kind: map[bool]Kind{true: Int64, false: Double}[fraction == 0]}); got != want {
				t.Fatalf("%q: got %d, want %d", values[j], got, want)
			}
		}
	}
	if taken < 20000 {
		t.Errorf("the kernels took only %d values", taken)
	}
}

func TestEveryDayIsRead(t *testing.T) {
	for at := time.Date(1599, 1, 1, 0, 0, 0, 0, time.UTC); at.Year() < 2402; at = at.AddDate(0, 0, 1) {
		if got, ok := isoDay([]byte(at.Format(time.DateOnly))); !ok || got != at.Unix()/86400 {
			t.Fatalf("%s: got %d %v", at, got, ok)
		}
	}
}

func FuzzValue(f *testing.F) {
	for _, s := range []string{"-12", "1234.567", "1,5", "0.30000000000000004", "2024-02-29", "2024-01-31T23:59:59.5+01:00", "True"} {
		f.Add(s)
	}
	f.Fuzz(checkValue)
}

func TestConvertKeepsEveryValueOrFails(t *testing.T) {
	var doubles Vector
	(&Reading{Type: Type{Kind: Double}, Convention: PointMark}).Parse(&doubles, texts("1.5", "NA", "-1234.125").Cells())
	converted, err := Reading{Type: mustType(t, "decimal(20,3)")}.Convert(&doubles)
	if err != nil {
		t.Fatal(err)
	}
	if got := fmt.Sprintf("%v %s", converted.Valid, converted.Spell().Bytes); got != "[1 0 1] [1.500 -1234.125]" {
		t.Errorf("got %s", got)
	}
	if _, err := (Reading{Type: Type{Kind: Int64}}).Convert(&doubles); err == nil {
		t.Error("1.5 became an integer")
	}
}
