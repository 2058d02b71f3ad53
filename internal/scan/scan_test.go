package scan

import (
	"math/rand/v2"
	"slices"
	"testing"
)

// byteByByte states the package's rules in the plainest way.
func byteByByte(text []byte) (want Index, length, lines int) {
	want.Ends = []uint32{^uint32(0)}
	atStart, justClosed, allLines := true, false, 0
	for i, c := range text {
		lineEnd := c == '\n' || c == '\r' && (i+1 == len(text) || text[i+1] != '\n')
		if lineEnd {
			allLines++
		}
		closed := justClosed
		justClosed = false
		switch {
		case want.Open:
			want.Open, justClosed = c != '"', c == '"'
			if lineEnd {
				want.Breaks = append(want.Breaks, uint32(i))
			}
		case c == '"' && (atStart || closed):
			want.Open, atStart = true, false
		case c == ',' || lineEnd:
			want.Ends, atStart = append(want.Ends, uint32(i)), true
			if lineEnd {
				want.Rows, length, lines = want.Rows+1, i+1, allLines
			}
		case c != ' ':
			atStart = false
		}
	}
	return want, length, lines
}

func checkText(t *testing.T, text []byte) {
	t.Helper()
	syntax := Syntax{',', '"'}
	want, wantLength, wantLines := byteByByte(text)
	var got Index
	if got.Build(text, syntax); !slices.Equal(got.Ends, want.Ends) || !slices.Equal(got.Breaks, want.Breaks) || got.Rows != want.Rows || got.Open != want.Open {
		t.Fatalf("%q:\ngot  %+v\nwant %+v", text, got, want)
	}
	if length, lines := LastRow(text, syntax); length != wantLength || lines != wantLines {
		t.Fatalf("%q: rows end at %d after %d lines, want %d and %d", text, length, lines, wantLength, wantLines)
	}

	var rows []uint32
	for i := range got.Ends[1:] {
		rows = append(rows, uint32(i))
	}
	spans, twinSpans, valid, twinValid := make([]Span, len(rows)), make([]Span, len(rows)), make([]byte, len(rows)), make([]byte, len(rows))
	n, spaced := got.Gather(spans, valid, text, rows, 0, '"')
	twinN, twinSpaced := gatherPortable(twinSpans, twinValid, text, got.Ends, rows, '"')
	if spaced != twinSpaced || !slices.Equal(spans[:n], twinSpans[:twinN]) || !slices.Equal(valid, twinValid) {
		t.Fatalf("%q: gathered %v %v, and the twin %v %v", text, spans[:n], spaced, twinSpans[:twinN], twinSpaced)
	}

	native, portable := make([]word, len(text)/wordBytes), make([]word, len(text)/wordBytes)
	mark(native, text, ',', '"')
	markPortable(portable, text, ',', '"')
	masks := make([]uint64, len(native))
	for i := range native {
		masks[i] = native[i].separator
	}
	a, b := make([]uint32, len(text)+flattenSlack), make([]uint32, len(text))
	if !slices.Equal(native, portable) || !slices.Equal(a[:flatten(a, masks, 7)], b[:flattenPortable(b, masks, 7)]) {
		t.Fatalf("%q: the native and portable kernels differ", text)
	}
}

func TestRandomTexts(t *testing.T) {
	random := rand.New(rand.NewPCG(3, 4))
	alphabets := []string{`,,,"`, "ab,\"\n\r ", "abcdefghij\xac\xa2,,\"\n", "\",\r\n"}
	for i := range 8000 {
		text, alphabet := make([]byte, random.IntN(300)+i%100/99*20000), alphabets[i%len(alphabets)]
		for j := range text {
			text[j] = alphabet[random.IntN(len(alphabet))]
		}
		checkText(t, text)
	}
}

func FuzzIndex(f *testing.F) {
	f.Add([]byte("a,\"b\"\"\n\",5\" nail\r\n, \"c,d\"\r0123456789012345678901234567890123456789,\"\"\n"))
	f.Fuzz(checkText)
}
