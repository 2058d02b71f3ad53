package database

import (
	"database/sql/driver"
	"encoding/hex"
	"fmt"
	"math"
	"strconv"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
)

// WritePlain adds a bool, a number, a [time.Time], or a text as a string or as bytes, in its column's type.
func WritePlain(w *record.Writer, value driver.Value) {
	switch value := value.(type) {
	case []byte:
		w.Parse(value)
	case string:
		w.Parse([]byte(value))
	case int64:
		writeInteger(w, value)
	case float32:
		writeFloat(w, float64(value))
	case float64:
		writeFloat(w, value)
	case bool:
		w.Parse(strconv.AppendBool(nil, value))
	case time.Time:
		writeTime(w, value)
	default:
		w.Misfit(fmt.Append(nil, value))
	}
}

func writeInteger(w *record.Writer, value int64) {
	const exactInDouble = 1 << 53
	switch kind := w.Type().Kind; {
	case kind == column.Int64 || kind == column.Bool && (value == 0 || value == 1):
		w.Word(value)
	case kind == column.Double && -exactInDouble <= value && value <= exactInDouble:
		w.Double(float64(value))
	case kind == column.Decimal || kind == column.String:
		w.Parse(strconv.AppendInt(nil, value, 10))
	default:
		w.Misfit(strconv.AppendInt(nil, value, 10))
	}
}

func writeFloat(w *record.Writer, value float64) {
	kind := w.Type().Kind
	if kind == column.Double {
		w.Double(value)
		return
	}
	text := record.Cell{Form: record.Word, Word: int64(math.Float64bits(value))}.AppendText(nil, column.Type{Kind: column.Double})
	if kind == column.Decimal || kind == column.String {
		w.Parse(text)
	} else {
		w.Misfit(text)
	}
}

// writeTime takes a time without a zone to be given in UTC.
func writeTime(w *record.Writer, value time.Time) {
	switch kind := w.Type().Kind; {
	case kind == column.Date:
		w.Word(floorDiv(value.Unix(), secondsPerDay))
	case (kind == column.Timestamp || kind == column.TimestampTZ) && value.Nanosecond()%int(time.Microsecond) == 0:
		w.Word(value.UnixMicro())
	default:
		w.Parse(value.AppendFormat(nil, time.RFC3339Nano))
	}
}

// WriteBinary is like [WritePlain], but takes bytes to be no text. It spells them as PostgreSQL does.
func WriteBinary(w *record.Writer, value driver.Value) {
	if data, isBinary := value.([]byte); isBinary {
		value = hex.AppendEncode([]byte(`\x`), data)
	}
	WritePlain(w, value)
}
