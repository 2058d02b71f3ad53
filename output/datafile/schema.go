// Package datafile writes, splices and reads the Parquet files of a table.
//
// It assembles version 1 pages and takes them apart, with PLAIN and dictionary encodings only, by parquet-go's
// encodings, codecs and formats. It does no storage of its own, and imports only column, slab and snappy.
package datafile

import (
	"fmt"

	"github.com/parquet-go/parquet-go/deprecated"
	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/column"
)

// physical returns how Parquet stores a type.
func physical(t column.Type) format.Type {
	const maxInt32Precision = 9
	switch {
	case t.Kind == column.String:
		return format.ByteArray
	case t.InBytes():
		return format.FixedLenByteArray
	case t.Kind == column.Bool:
		return format.Boolean
	case t.Kind == column.Double:
		return format.Double
	case t.Kind == column.Date || t.Kind == column.Int32 || t.Kind == column.Decimal && t.Precision <= maxInt32Precision:
		return format.Int32
	}
	return format.Int64
}

func schemaElements(fields []column.Field) []format.SchemaElement {
	elements := []format.SchemaElement{{Name: "schema", NumChildren: thrift.New(int32(len(fields)))}}
	for _, f := range fields {
		e := format.SchemaElement{Name: f.Name, Type: thrift.New(physical(f.Type)), RepetitionType: thrift.New(format.Optional)}
		micros := format.TimeUnit{Value: &format.MicroSeconds{}}
		switch t := f.Type; t.Kind {
		case column.String:
			e.LogicalType.Value, e.ConvertedType = &format.StringType{}, thrift.New(deprecated.UTF8)
		case column.Date:
			e.LogicalType.Value, e.ConvertedType = &format.DateType{}, thrift.New(deprecated.Date)
		case column.Timestamp, column.TimestampTZ:
			e.LogicalType.Value = &format.TimestampType{IsAdjustedToUTC: t.Kind == column.TimestampTZ, Unit: micros}
			e.ConvertedType = thrift.New(deprecated.TimestampMicros)
		case column.Decimal:
			e.LogicalType.Value = &format.DecimalType{Scale: int32(t.Scale), Precision: int32(t.Precision)}
			e.ConvertedType, e.Scale, e.Precision = thrift.New(deprecated.Decimal), thrift.New(int32(t.Scale)), thrift.New(int32(t.Precision))
			if t.InBytes() {
				e.TypeLength = thrift.New(int32(column.WideBytes))
			}
		case column.Bool, column.Int32, column.Int64, column.Double:
		}
		elements = append(elements, e)
	}
	return elements
}

// fieldOf is the inverse of schemaElements.
func fieldOf(e *format.SchemaElement) (column.Field, error) {
	f := column.Field{Name: e.Name}
	switch logical := e.LogicalType.Value.(type) {
	case *format.StringType:
	case *format.DateType:
		f.Type.Kind = column.Date
	case *format.TimestampType:
		if f.Type.Kind = column.Timestamp; logical.IsAdjustedToUTC {
			f.Type.Kind = column.TimestampTZ
		}
	case *format.DecimalType:
		f.Type = column.Type{Kind: column.Decimal, Precision: uint8(logical.Precision), Scale: uint8(logical.Scale)}
	default:
		f.Type.Kind = map[format.Type]column.Kind{
			format.Boolean: column.Bool, format.Int32: column.Int32, format.Int64: column.Int64, format.Double: column.Double,
		}[e.Type.V]
	}
	if physical(f.Type) != e.Type.V {
		return f, fmt.Errorf("column %q has a type that dayfold does not write", e.Name)
	}
	return f, nil
}
