package column

import (
	"encoding/binary"

	"github.com/dayfold/dayfold/internal/scan"
)

const (
	isoDateBytes      = len("2024-01-31")
	isoTimestampBytes = len("2024-01-31T23:59:59")
)

// isoDay reads the first ten bytes of cell as YYYY-MM-DD.
func isoDay(cell []byte) (int64, bool) {
	const dashes, dashBytes = ('-'^'0')<<32 | ('-'^'0')<<56, 0xFF<<32 | 0xFF<<56
	head, tail := load(cell, 0), uint64(binary.LittleEndian.Uint16(cell[8:])^0x3030)
	digits := head&0xFFFFFFFF | head>>8&(0xFFFF<<32) | tail<<48
	if head&dashBytes != dashes || nonDigits(digits) != 0 {
		return 0, false
	}
	pairs := digits * (10<<8 + 1) >> 8
	return civilDays(100*int(byte(pairs))+int(byte(pairs>>16)), int(byte(pairs>>32)), int(byte(pairs>>48)))
}

// isoClock reads eight bytes as HH:MM:SS.
func isoClock(cell []byte) (int64, bool) {
	const colons, colonBytes = (':'^'0')<<16 | (':'^'0')<<40, 0xFF<<16 | 0xFF<<40
	x := load(cell, 0) ^ colons
	pairs := x * (10<<8 + 1) >> 8
	hours, minutes, seconds := int64(byte(pairs)), int64(byte(pairs>>24)), int64(byte(pairs>>48))
	return hours*hour + minutes*minute + seconds*second, x&colonBytes|nonDigits(x) == 0 && hours < 24 && minutes < 60 && seconds < 60
}

func quickDates(dst []int64, text []byte, cells []scan.Span, _ *Reading) (n int, seen Traits) {
	for i, span := range cells {
		cell := text[span.Start:span.End]
		if len(cell) != isoDateBytes {
			break
		}
		day, ok := isoDay(cell)
		if !ok {
			break
		}
		dst[i], n, seen = day, i+1, Local
	}
	return n, seen
}

func quickTimestamps(dst []int64, text []byte, cells []scan.Span, r *Reading) (n int, seen Traits) {
	zoned := r.Type.Kind == TimestampTZ
	for i, span := range cells {
		cell := text[span.Start:span.End]
		if len(cell) < isoTimestampBytes || cell[isoDateBytes] != 'T' && cell[isoDateBytes] != ' ' {
			break
		}
		day, isDay := isoDay(cell)
		micros, isClock := isoClock(cell[isoDateBytes+1:])
		var m moment
		if rest := cursor(cell[isoTimestampBytes:]); len(rest) > 0 {
			if rest.take('.') && !m.readFraction(&rest, r.Declared) || !m.readOffset(rest) {
				break
			}
		}
		if !isDay || !isClock || m.zoned != zoned {
			break
		}
		dst[i], n = day*DayMicros+micros+m.micros, i+1
	}
	switch {
	case n == 0:
		return 0, 0
	case zoned:
		return n, Zoned | Clock
	}
	return n, Local | Clock
}
