package postgres

import (
	"encoding/binary"
	"fmt"
	"math"

	"github.com/jackc/pgx/v5/pgconn"

	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/ingest/internal/record"
	"github.com/dayfold/dayfold/internal/column"
)

// The types that have a form in Parquet. A domain comes as the type below it.
const (
	boolOID        = 16
	int8OID        = 20
	int2OID        = 21
	int4OID        = 23
	float4OID      = 700
	float8OID      = 701
	dateOID        = 1082
	timestampOID   = 1114
	timestamptzOID = 1184
	numericOID     = 1700
)

// The forms in which the server can send a column.
const (
	textFormat   = 0
	binaryFormat = 1
)

// A decoder adds one value that is not null.
type decoder func(w *record.Writer, value []byte)

type binaryType struct {
	kind   column.Kind
	decode decoder
}

var binaryTypes = map[uint32]binaryType{
	boolOID:        {column.Bool, func(w *record.Writer, value []byte) { w.Word(int64(value[0])) }},
	int2OID:        {column.Int64, func(w *record.Writer, value []byte) { w.Word(int64(int16At(value, 0))) }},
	int4OID:        {column.Int64, func(w *record.Writer, value []byte) { w.Word(int64(int32(binary.BigEndian.Uint32(value)))) }},
	int8OID:        {column.Int64, decodeWord},
	float4OID:      {column.Double, decodeFloat4},
	float8OID:      {column.Double, decodeWord},
	dateOID:        {column.Date, decodeDate},
	timestampOID:   {column.Timestamp, decodeTimestamp},
	timestamptzOID: {column.TimestampTZ, decodeTimestamp},
	numericOID:     {column.Decimal, decodeNumeric},
}

func columnOf(field *pgconn.FieldDescription) database.Column {
	t := column.Type{Kind: binaryTypes[field.DataTypeOID].kind}
	if t.Kind == column.Decimal {
		t = numericType(field.TypeModifier)
	}
	return database.NewColumn(field.Name, t.String(), t)
}

// numericType is text for a numeric without a precision, such as a sum.
func numericType(modifier int32) column.Type {
	const headerBytes = 4
	if modifier < headerBytes {
		return column.Type{Kind: column.String}
	}
	modifier -= headerBytes
	precision := int64(modifier >> 16)
	scale := int64(modifier << 21 >> 21) // eleven bits, with a sign
	return database.DecimalType(precision, scale)
}

// decoderOf prefers the binary form, which is quicker for both sides. Any other type comes as the server spells it.
func decoderOf(oid uint32, wanted column.Type) (decoder, int16) {
	if native, isKnown := binaryTypes[oid]; isKnown && native.kind == wanted.Kind && !wanted.InBytes() {
		return native.decode, binaryFormat
	}
	return (*record.Writer).Parse, textFormat
}

func int16At(value []byte, at int) int16 { return int16(binary.BigEndian.Uint16(value[at:])) }

func decodeWord(w *record.Writer, value []byte) { w.Word(int64(binary.BigEndian.Uint64(value))) }

func decodeFloat4(w *record.Writer, value []byte) {
	w.Double(float64(math.Float32frombits(binary.BigEndian.Uint32(value))))
}

// epochDays lie between 1970 and 2000, from where the server counts.
const epochDays = 10957

func decodeDate(w *record.Writer, value []byte) {
	switch days := int32(binary.BigEndian.Uint32(value)); days {
	case math.MaxInt32:
		w.Misfit([]byte("infinity"))
	case math.MinInt32:
		w.Misfit([]byte("-infinity"))
	default:
		w.Word(int64(days) + epochDays)
	}
}

func decodeTimestamp(w *record.Writer, value []byte) {
	const epochMicros = epochDays * column.DayMicros
	switch micros := int64(binary.BigEndian.Uint64(value)); {
	case micros == math.MaxInt64:
		w.Misfit([]byte("infinity"))
	case micros == math.MinInt64:
		w.Misfit([]byte("-infinity"))
	case micros >= math.MaxInt64-epochMicros:
		w.Misfit(fmt.Appendf(nil, "%d microseconds after 2000", micros))
	default:
		w.Word(micros + epochMicros)
	}
}

// decodeNumeric reads a number that fits its column's word. It comes as groups of four digits, after the first one's power of 10,000.
func decodeNumeric(w *record.Writer, value []byte) {
	const positive, negative, headerBytes = 0, 0x4000, 8
	groups := int(int16At(value, 0))
	weight := int(int16At(value, 2))
	sign := int16At(value, 4)
	if sign != positive && sign != negative { // a column with a precision takes no infinity
		w.Misfit([]byte("NaN"))
		return
	}
	var unscaled int64
	exponent := 4*weight + int(w.Type().Scale) // of a group's last digit
	for i := range groups {
		group := int64(int16At(value, headerBytes+2*i))
		if exponent >= 0 {
			unscaled += group * powersOfTen[exponent]
		} else {
			unscaled += group / powersOfTen[-exponent] // the digits beyond the scale are zeros
		}
		exponent -= 4
	}
	if sign == negative {
		unscaled = -unscaled
	}
	w.Word(unscaled)
}

var powersOfTen = [...]int64{1, 1e1, 1e2, 1e3, 1e4, 1e5, 1e6, 1e7, 1e8, 1e9, 1e10, 1e11, 1e12, 1e13, 1e14, 1e15, 1e16, 1e17, 1e18}
