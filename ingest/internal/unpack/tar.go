package unpack

import (
	"archive/tar"
	"context"
	"errors"
	"io"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/tempfile"
)

// indexTar reads a tar to its end, where its compression has the checksum. If copied is set, the members are written there.
func (c *content) indexTar(ctx context.Context, store storage.Reader, object storage.Object, copied *tempfile.File) (*archive, error) {
	stream, err := c.openStream(ctx, store, object)
	if err != nil {
		return nil, err
	}
	inner, err := c.decompress(layer{name: object.Key, stream: stream})
	if err != nil {
		return nil, err
	}
	c.text = inner.stream
	c.packedSize = object.Size
	tape := tar.NewReader(c)
	a := &archive{}
	var offset int64 // in the copy
	for ctx.Err() == nil {
		before := c.expanded
		header, err := tape.Next()
		switch {
		case errors.Is(err, io.EOF):
			return a, c.finishTar(before)
		case err != nil && !errors.Is(err, tar.ErrInsecurePath):
			return nil, err
		}
		member := a.readers[memberName(header.Linkname)]
		switch {
		case header.Typeflag == tar.TypeReg || header.Typeflag == tar.TypeGNUSparse:
			member = section(copied, offset, header.Size)
			offset += header.Size
		case header.Typeflag != tar.TypeLink || member.open == nil:
			continue
		}
		if err := a.add(header.Name, member.size, member.open); err != nil {
			return nil, err
		}
		if err := c.checkExpansion(max(a.size, member.size)); err != nil { // holes and links take no room in the tar
			return nil, err
		}
		if err := copyMember(copied, tape); err != nil {
			return nil, err
		}
	}
	c.stored.err = context.Cause(ctx)
	return nil, c.stored.err
}

func section(copied *tempfile.File, offset, size int64) memberReader {
	return memberReader{size: size, open: func() (io.Reader, error) { return io.NewSectionReader(copied, offset, size), nil }}
}

func copyMember(copied *tempfile.File, member io.Reader) error {
	target := io.Discard
	if copied != nil {
		target = copied
	}
	_, err := io.Copy(target, member)
	return err
}

// finishTar makes sure of the blank blocks that end a tar, since one that is cut between two members reads as whole.
// lastEnd is where the last member ended.
func (c *content) finishTar(lastEnd int64) error {
	const blockBytes = 512
	if _, err := io.Copy(io.Discard, c); err != nil {
		return err
	}
	if c.expanded-lastEnd < blockBytes {
		return io.ErrUnexpectedEOF
	}
	return nil
}
