package unpack

import (
	"archive/zip"
	"bufio"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/klauspost/compress/flate"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/tempfile"
)

// readZip reads a directory. The sizes in it can be trusted, since a member that outgrows its own fails.
func (c *content) readZip(l layer) (*zip.Reader, error) {
	// The library holds the whole directory before its length can be seen, so what it may read is bounded instead.
	const mostEntryBytes = 256
	bounded := &boundedReader{at: l.at, left: MaxMembers * mostEntryBytes}
	directory, err := zip.NewReader(bounded, l.size)
	if err != nil && !errors.Is(err, zip.ErrInsecurePath) {
		return nil, err
	}
	bounded.isLifted = true
	var size float64
	for _, f := range directory.File {
		size += float64(f.UncompressedSize64)
	}
	const mostBytes = 1 << 60
	if err := c.checkExpansion(int64(min(size, mostBytes))); err != nil {
		return nil, err
	}
	directory.RegisterDecompressor(zip.Deflate, func(r io.Reader) io.ReadCloser {
		return flate.NewReader(bufio.NewReaderSize(r, 64<<10))
	})
	return directory, nil
}

// boundedReader fails once it has read so many bytes, unless the bound has been lifted.
type boundedReader struct {
	at       io.ReaderAt
	left     int
	isLifted bool
}

func (b *boundedReader) ReadAt(p []byte, offset int64) (int, error) {
	if !b.isLifted {
		b.left -= len(p)
		if b.left < 0 {
			return 0, faultf("the archive has more members than the limit of %d", MaxMembers)
		}
	}
	return b.at.ReadAt(p, offset)
}

func (c *content) indexZip(l layer) (*archive, error) {
	directory, err := c.readZip(l)
	if err != nil {
		return nil, err
	}
	a := &archive{}
	for _, f := range directory.File {
		if !f.Mode().IsRegular() {
			continue
		}
		if err := a.add(f.Name, int64(f.UncompressedSize64), func() (io.Reader, error) { return openZipped(f) }); err != nil {
			return nil, err
		}
	}
	return a, nil
}

func openZipped(f *zip.File) (io.Reader, error) {
	const encrypted = 1 // a flag
	if f.Flags&encrypted != 0 {
		return nil, faultf("the archive is encrypted: deliver it without a password")
	}
	stream, err := f.Open()
	if errors.Is(err, zip.ErrAlgorithm) {
		return nil, faultf("the archive is compressed with %s, which is not read: pack it with Deflate, as 7-Zip and tar -a do, or with gzip",
			cmp.Or(zipMethods[f.Method], "an unusual method"))
	}
	return stream, err
}

var zipMethods = map[uint16]string{
	9:  "Deflate64 (Windows takes that for files above 2 GB)",
	12: "bzip2",
	14: "LZMA",
	93: "Zstandard",
	95: "XZ",
	98: "PPMd",
}

// unzipSole opens the only table of a zip that lies within something else.
func (c *content) unzipSole(l layer) (layer, error) {
	l, err := c.seekable(l)
	if err != nil {
		return l, err
	}
	a, err := c.indexZip(l)
	if err != nil {
		return l, err
	}
	return c.open(a, "")
}

func (c *content) copyZip(ctx context.Context, store storage.Reader, object storage.Object, copied *tempfile.File) (*archive, error) {
	stream, err := c.openStream(ctx, store, object)
	if err != nil {
		return nil, err
	}
	size, err := io.Copy(copied, stream)
	if err != nil {
		return nil, err
	}
	return c.indexZip(layer{size: size, at: copied})
}
