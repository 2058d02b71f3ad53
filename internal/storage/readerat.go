package storage

import (
	"context"
	"errors"
	"io"
)

// ReaderAt reads an object at any offset, keeping one stream open for as long as the reads follow each other.
// It is not safe for concurrent use.
type ReaderAt struct {
	open   func(offset int64) (io.ReadCloser, error)
	size   int64
	stream io.ReadCloser
	next   int64
}

// NewReaderAt returns a reader of a listed object. The caller closes it.
func NewReaderAt(ctx context.Context, store Reader, object Object) *ReaderAt {
	return &ReaderAt{size: object.Size, open: func(offset int64) (io.ReadCloser, error) { return store.Open(ctx, object, offset, -1) }}
}

// ReadAt implements [io.ReaderAt].
func (r *ReaderAt) ReadAt(p []byte, offset int64) (int, error) {
	if offset >= r.size {
		return 0, io.EOF
	}
	if r.stream == nil || offset != r.next {
		r.Close()
		stream, err := r.open(offset)
		if err != nil {
			return 0, err
		}
		r.stream = stream
	}
	n, err := io.ReadFull(r.stream, p)
	if r.next = offset + int64(n); errors.Is(err, io.ErrUnexpectedEOF) {
		err = io.EOF
	}
	return n, err
}

// Close releases the open stream.
func (r *ReaderAt) Close() (err error) {
	if r.stream != nil {
		err, r.stream = r.stream.Close(), nil
	}
	return err
}
