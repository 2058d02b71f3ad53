package record

import (
	"time"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/scan"
)

// Parser reads single values as databases spell them: numbers with a point, and dates with the year first. The zero value is ready.
type Parser struct {
	reading column.Reading
	cells   column.Cells
	word    [1]int64
	vector  column.Vector
}

var slack [column.Slack]byte

// Parse returns a misfit unless a type other than text holds the value exactly. The cell is valid until the next call.
func (p *Parser) Parse(text []byte, t column.Type) Cell {
	misfit := Cell{Form: Misfit, Bytes: text}
	isTemporal := t.Kind == column.Date || t.IsTimestamp()
	if isTemporal && !startsWithDate(text) {
		return misfit
	}
	p.cells.Text = append(append(p.cells.Text[:0], text...), slack[:]...)
	p.cells.Spans = append(p.cells.Spans[:0], scan.Span{End: uint32(len(text))})
	p.reading.Type = t
	p.reading.Forced = column.PointMark
	p.reading.NoMarkers = true
	p.reading.Declared = !isTemporal // that takes numbers of any length, but would also drop a time's last digits or its offset
	if p.reading.ParseQuickly(p.word[:], &p.cells) {
		return Cell{Form: Word, Word: p.word[0]}
	}
	p.cells.Valid = append(p.cells.Valid[:0], 1)
	p.reading.Parse(&p.vector, &p.cells)
	switch {
	case p.vector.Count() == 0:
		return misfit
	case t.InBytes():
		return Cell{Form: Bytes, Bytes: p.vector.Bytes[0]}
	}
	return Cell{Form: Word, Word: p.vector.Words[0]}
}

func startsWithDate(text []byte) bool {
	return len(text) >= len(time.DateOnly) && text[len("2006")] == '-' && text[len("2006-01")] == '-'
}

// Moment reads a date or a time of any precision, as microseconds. With an offset, those count in UTC.
func (p *Parser) Moment(text []byte) (micros int64, hasOffset, isMoment bool) {
	text = withoutFraction(text)
	if cell := p.Parse(text, column.Type{Kind: column.Timestamp}); cell.Form == Word {
		return cell.Word, false, true
	}
	cell := p.Parse(text, column.Type{Kind: column.TimestampTZ})
	return cell.Word, cell.Form == Word, cell.Form == Word
}

func withoutFraction(text []byte) []byte {
	point := len(time.DateTime)
	if len(text) <= point || text[point] != '.' {
		return text
	}
	end := point + 1
	for end < len(text) && '0' <= text[end] && text[end] <= '9' {
		end++
	}
	return append(text[:point:point], text[end:]...)
}
