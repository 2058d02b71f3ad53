package datafile

import (
	"bytes"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"github.com/parquet-go/parquet-go/format"

	"github.com/dayfold/dayfold/internal/snappy"
)

// Codec is a way to compress pages.
type Codec = format.CompressionCodec

// Codecs maps the values of the compression setting.
var Codecs = map[string]Codec{"": format.Snappy, "snappy": format.Snappy, "zstd": format.Zstd, "gzip": format.Gzip, "none": format.Uncompressed}

// compressor keeps one goroutine's compression state.
type compressor struct {
	codec  Codec
	buffer []byte
	snappy snappy.Encoder
	zstd   *zstd.Encoder
	gzip   *gzip.Writer
}

// compress returns the compressed page, which is valid until the next call. choice is as in [snappy.Encoder.Encode].
func (c *compressor) compress(page []byte, choice *snappy.Choice) []byte {
	switch c.codec {
	case format.Snappy:
		c.buffer = c.snappy.Encode(c.buffer, page, choice)
	case format.Zstd:
		if c.zstd == nil {
			c.zstd = must(zstd.NewWriter(nil, zstd.WithEncoderLevel(zstd.SpeedFastest), zstd.WithEncoderConcurrency(1),
				zstd.WithEncoderCRC(false), zstd.WithZeroFrames(true), zstd.WithWindowSize(1<<20), zstd.WithAllLitEntropyCompression(true)))
		}
		c.buffer = c.zstd.EncodeAll(page, c.buffer[:0])
	case format.Gzip:
		out := bytes.NewBuffer(c.buffer[:0])
		if c.gzip == nil {
			c.gzip = gzip.NewWriter(out)
		}
		c.gzip.Reset(out)
		must(c.gzip.Write(page))
		must(0, c.gzip.Close())
		c.buffer = out.Bytes()
	default:
		return page
	}
	return c.buffer
}

// must is for library calls that write to memory, and so can fail only on arguments that this package fixes.
func must[T any](value T, err error) T {
	if err != nil {
		panic(err)
	}
	return value
}
