package s3store

import (
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dayfold/dayfold/internal/storage"
)

// Open implements [storage.Store].
func (s *Store) Open(ctx context.Context, object storage.Object, offset, length int64) (io.ReadCloser, error) {
	if length == 0 {
		return http.NoBody, nil
	}
	r := &reader{ctx: ctx, store: s, object: object, offset: offset, end: -1}
	if length > 0 {
		r.end = offset + length
	}
	if err := r.request(); err != nil {
		return nil, err
	}
	return r, nil
}

// reader resumes a body that is cut short, which the SDK does not. Every request is pinned to one ETag.
type reader struct {
	ctx         context.Context //nolint:containedctx // Read has to make requests
	store       *Store
	object      storage.Object
	offset, end int64
	body        io.ReadCloser
	fruitless   int // requests in a row that gave no byte
}

func (r *reader) request() error {
	pinned := r.object.Version != ""
	input := &s3.GetObjectInput{Bucket: &r.store.bucket, Key: r.store.key(r.object.Key)}
	if pinned {
		input.IfMatch = aws.String(`"` + r.object.Version + `"`)
	}
	if r.end >= 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-%d", r.offset, r.end-1))
	} else if r.offset > 0 {
		input.Range = aws.String(fmt.Sprintf("bytes=%d-", r.offset))
	}
	output, err := r.store.client.GetObject(r.ctx, input)
	switch status := status(err); {
	case code(err) == "InvalidObjectState":
		return storage.ErrArchived
	case pinned && (status == http.StatusPreconditionFailed || status == http.StatusRequestedRangeNotSatisfiable || code(err) == "NoSuchKey"):
		return storage.ErrChanged
	case err != nil:
		return r.store.failed("reading", r.object.Key, err)
	}
	// Some stores ignore If-Match, so the reply's ETag is compared too.
	etag := version(output.ETag)
	if pinned && etag != r.object.Version {
		output.Body.Close()
		return storage.ErrChanged
	}
	r.object.Version, r.body = etag, output.Body
	if output.ContentLength != nil {
		r.end = r.offset + *output.ContentLength
	}
	return nil
}

func (r *reader) Read(p []byte) (int, error) {
	const maxFruitless = 3
	for {
		n, err := r.body.Read(p)
		if r.offset += int64(n); n > 0 {
			r.fruitless = 0
		}
		switch {
		case r.offset == r.end || r.end < 0 && errors.Is(err, io.EOF):
			return n, io.EOF
		case n > 0 || err == nil:
			return n, nil
		case r.fruitless == maxFruitless || r.ctx.Err() != nil:
			// The cause is kept as text: callers must not mistake it for the end of the object.
			return 0, errors.Join(r.ctx.Err(), r.store.failed("reading", r.object.Key, errors.New(err.Error())))
		}
		r.fruitless++
		r.body.Close()
		if err := r.request(); err != nil {
			return 0, err
		}
	}
}

func (r *reader) Close() error { return r.body.Close() }
