package datafile

import (
	"bufio"
	"encoding/binary"
	"fmt"
	"io"
	"strings"

	"github.com/parquet-go/parquet-go/encoding/thrift"
	"github.com/parquet-go/parquet-go/format"
	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
)

const (
	magic = "PAR1"
	// The footer has a hash of each row group, and the manifest has a hash of the footer.
	// So every byte is checked whenever it is read, and damage is never copied into a new file.
	hashesKey   = "dayfold.hashes"
	contentsKey = "dayfold.contents"
)

// Writer puts row groups into one Parquet file.
type Writer struct {
	out    *bufio.Writer
	fields []column.Field
	size   int64
	footer format.FileMetaData
	hashes []string
}

// NewWriter starts a file for row groups that have the given fields.
func NewWriter(out io.Writer, fields []column.Field) (*Writer, error) {
	w := &Writer{
		out:    bufio.NewWriterSize(out, 16<<10), // for the headers and the small pages
		fields: fields,
		footer: format.FileMetaData{Version: 1, Schema: schemaElements(fields), CreatedBy: "dayfold version 1.0.0"},
	}
	for range fields {
		w.footer.ColumnOrders = append(w.footer.ColumnOrders, format.ColumnOrder{Value: &format.TypeDefinedOrder{}})
	}
	return w, w.write([]byte(magic))
}

func (w *Writer) write(data []byte) error {
	w.size += int64(len(data))
	_, err := w.out.Write(data)
	return err
}

// Size returns how many bytes have been written.
func (w *Writer) Size() int64 { return w.size }

// Write appends a row group.
func (w *Writer) Write(g *Group) error {
	group := format.RowGroup{
		Columns:    make([]format.ColumnChunk, len(g.chunks)),
		NumRows:    g.Rows(),
		FileOffset: w.size,
		Ordinal:    int16(len(w.hashes)),
	}
	var hash xxh3.Hasher
	for i, chunk := range g.chunks {
		meta := chunk.meta
		meta.PathInSchema = []string{w.fields[i].Name}
		if meta.DataPageOffset > 0 {
			meta.DictionaryPageOffset = w.size
		}
		meta.DataPageOffset += w.size
		group.Columns[i].MetaData = meta
		group.TotalByteSize += meta.TotalUncompressedSize
		group.TotalCompressedSize += meta.TotalCompressedSize
		for _, piece := range chunk.pages {
			_, _ = hash.Write(piece) // never fails
			if err := w.write(piece); err != nil {
				return err
			}
		}
	}
	w.footer.RowGroups = append(w.footer.RowGroups, group)
	w.footer.NumRows += group.NumRows
	w.hashes = append(w.hashes, hashText(hash.Sum64()))
	return nil
}

// Close writes the footer, with the caller's description of the contents, and returns the footer's hash.
func (w *Writer) Close(contents string) (hash string, err error) {
	w.footer.KeyValueMetadata = []format.KeyValue{{Key: hashesKey, Value: strings.Join(w.hashes, " ")}, {Key: contentsKey, Value: contents}}
	footer, err := thrift.Marshal(new(thrift.CompactProtocol), &w.footer)
	if err != nil {
		return "", err
	}
	footer = append(binary.LittleEndian.AppendUint32(footer, uint32(len(footer))), magic...)
	if err := w.write(footer); err != nil {
		return "", err
	}
	return hashText(xxh3.Hash(footer)), w.out.Flush()
}

func hashText(hash uint64) string { return fmt.Sprintf("%016x", hash) }
