// Package scan finds the field and row borders of delimited text, 64 bytes at a time.
//
// A quote opens a quoted field only at the start of the field, spaces aside. Anywhere else it is an ordinary
// character. LF, CRLF and a lone CR all end a row. The package imports no other dayfold package.
package scan

import (
	"math/bits"
	"slices"
)

// None stands for a separator or quote that the text does not use. UTF-8 never contains it.
const None = 0xFF

// Syntax is the punctuation of a file.
type Syntax struct{ Separator, Quote byte }

// Index describes a text that starts at the start of a row. It can be reused.
type Index struct {
	// Ends holds the offset of the separator or line end after each field, following a first entry
	// that is one before offset zero. For CRLF it is the offset of the LF.
	Ends []uint32
	// Rows counts the entries of Ends that are line ends.
	Rows int
	// Open is set if the text ends inside quotes.
	Open bool
	// Escaped is set if a quoted field holds a doubled quote.
	Escaped bool
	// Stray is set if something other than a border follows a closing quote.
	Stray bool
	// Ordinary is set if an unquoted field holds a quote.
	Ordinary bool
	// Breaks holds the offset of each line end inside quotes.
	Breaks []uint32
}

// Build indexes text, which must be shorter than 4 GiB.
func (x *Index) Build(text []byte, syntax Syntax) {
	x.Ends, x.Rows = append(x.Ends[:0], ^uint32(0)), 0
	x.Breaks = x.Breaks[:0]
	w := walker{text: text, syntax: syntax, afterBorder: 1}
	for w.next() {
		if w.lines-w.rows > len(x.Breaks) {
			x.Breaks = w.appendBreaks(x.Breaks)
		}
		x.Ends = slices.Grow(x.Ends, w.words*wordBytes+flattenSlack)
		n := flatten(x.Ends[len(x.Ends):cap(x.Ends)], w.borders[:w.words], uint32(w.base))
		x.Ends = x.Ends[:len(x.Ends)+n]
	}
	x.Rows, x.Open, x.Escaped, x.Stray = w.rows, w.inside != 0, w.escaped != 0, w.stray != 0
	x.Ordinary = w.ordinary
}

// Span is the place of a value in a text.
type Span struct{ Start, End uint32 }

// Gather finds one column's values, without their quotes, in the text that was indexed. rows has, for each row,
// the entry of Ends before its first field. valid gets a 1 for each row that has a value, and spans those values.
// Both must be as long as rows. If spaced is set, some field starts or ends with a space, and the result is not to be used.
func (x *Index) Gather(spans []Span, valid, text []byte, rows []uint32, col int, quote byte) (n int, spaced bool) {
	return gather(spans, valid, text, x.Ends[col:], rows, quote)
}

// LastRow returns the length of the whole rows at the start of text, and how many lines they take.
// The caller must not end text between a CR and its LF.
func LastRow(text []byte, syntax Syntax) (length, lines int) {
	w := walker{text: text, syntax: syntax, afterBorder: 1}
	for w.next() {
	}
	return w.rowsEnd, w.lines - Lines(text[w.rowsEnd:])
}

// Lines counts the line ends in text, quoted or not.
func Lines(text []byte) int {
	w := walker{text: text, syntax: Syntax{None, None}}
	for w.next() {
	}
	return w.lines
}

const (
	wordBytes    = 64
	batchWords   = 128
	flattenSlack = 16 // flatten may write this many entries past the last
)

// word marks the punctuation in 64 bytes, one bit a byte.
type word struct{ quote, separator, lf, cr uint64 }

// walker carries the quoting state through a text, a batch of words at a time.
type walker struct {
	text   []byte
	syntax Syntax

	base, words int                // the current batch
	borders     [batchWords]uint64 // its field ends
	marks       [batchWords]word

	inside      uint64 // all ones inside quotes
	afterBorder uint64 // 1 if the last byte was a separator or line end
	afterClose  uint64 // 1 if it was a closing quote
	escaped     uint64
	stray       uint64
	ordinary    bool
	rows, lines int
	rowsEnd     int
}

func (w *walker) next() bool {
	w.base += w.words * wordBytes
	if w.base >= len(w.text) {
		return false
	}
	rest := w.text[w.base:]
	if w.words = min(len(rest)/wordBytes, batchWords); w.words > 0 {
		mark(w.marks[:w.words], rest, w.syntax.Separator, w.syntax.Quote)
	} else {
		var padded [wordBytes]byte
		copy(padded[:], rest)
		w.words = 1
		mark(w.marks[:1], padded[:], w.syntax.Separator, w.syntax.Quote)
	}
	for i := range w.marks[:w.words] {
		m, at := &w.marks[i], w.base+i*wordBytes
		lineEnds := m.lf
		if m.cr != 0 {
			beforeLF := m.lf >> 1
			if next := at + wordBytes; next < len(w.text) && w.text[next] == '\n' {
				beforeLF |= 1 << 63
			}
			lineEnds |= m.cr &^ beforeLF
		}
		borders := m.separator | m.lf | m.cr
		quoted := w.inside
		if m.quote|w.afterClose != 0 {
			quoted = w.quoted(m.quote, borders, at)
		}
		w.afterBorder = borders >> 63
		w.lines += bits.OnesCount64(lineEnds)
		lineEnds &^= quoted
		w.rows += bits.OnesCount64(lineEnds)
		if end := at + bits.Len64(lineEnds); lineEnds != 0 {
			w.rowsEnd = end
		}
		w.borders[i] = m.separator&^quoted | lineEnds
	}
	return true
}

// appendBreaks appends the line ends of the current batch that end no row.
func (w *walker) appendBreaks(breaks []uint32) []uint32 {
	for i, m := range w.marks[:w.words] {
		for rest := (m.lf | m.cr) &^ w.borders[i]; rest != 0; rest &= rest - 1 {
			at := w.base + i*wordBytes + bits.TrailingZeros64(rest)
			if isCRLF := w.text[at] == '\r' && at+1 < len(w.text) && w.text[at+1] == '\n'; !isCRLF {
				breaks = append(breaks, uint32(at))
			}
		}
	}
	return breaks
}

// quoted returns the bytes of a word that lie inside quotes. It first supposes that every quote
// opens or closes a field, which is nearly always so, and checks that against the bytes before them.
func (w *walker) quoted(quotes, borders uint64, at int) uint64 {
	inside := prefixXor(quotes) ^ w.inside
	if mayOpen := (borders|quotes)<<1 | w.afterBorder | w.afterClose; quotes&inside&^mayOpen != 0 {
		quotes = w.dropOrdinary(quotes, at)
		inside = prefixXor(quotes) ^ w.inside
	}
	closing := quotes &^ inside
	following := closing<<1 | w.afterClose
	w.escaped, w.stray = w.escaped|following&quotes, w.stray|following&^(quotes|borders)
	w.afterClose, w.inside = closing>>63, uint64(int64(inside)>>63)
	return inside
}

// dropOrdinary takes out of a word's quotes those that stand inside an unquoted field.
func (w *walker) dropOrdinary(quotes uint64, at int) uint64 {
	inside, afterClose := w.inside != 0, w.afterClose
	for rest := quotes; rest != 0; rest &= rest - 1 {
		switch bit := rest & -rest; {
		case inside:
			inside, afterClose = false, bit<<1
		case bit == afterClose || w.startsField(at+bits.TrailingZeros64(bit)):
			inside = true
		default:
			quotes &^= bit
			w.ordinary = true
		}
	}
	return quotes
}

func (w *walker) startsField(at int) bool {
	for _, c := range slices.Backward(w.text[:at]) {
		if c != ' ' || c == w.syntax.Separator {
			return c == w.syntax.Separator || c == '\n' || c == '\r'
		}
	}
	return true
}

// prefixXor sets each bit to the parity of the bits up to it.
func prefixXor(x uint64) uint64 {
	x ^= x << 1
	x ^= x << 2
	x ^= x << 4
	x ^= x << 8
	x ^= x << 16
	return x ^ x<<32
}
