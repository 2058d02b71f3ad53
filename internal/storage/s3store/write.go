package s3store

import (
	"bytes"
	"context"
	"fmt"
	"net/url"
	"path"
	"strings"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
)

// copyLimit is the most that one CopyObject takes.
var copyLimit int64 = 5 << 30

// upload is a multipart upload whose parts are sent in the background.
type upload struct {
	store    *Store
	key      string
	id       *string
	checksum types.ChecksumAlgorithm
	parts    []*types.CompletedPart
	senders  errgroup.Group
}

func (s *Store) startUpload(ctx context.Context, key string, overlap int) (*upload, error) {
	u := &upload{store: s, key: key}
	if s.client.Options().RequestChecksumCalculation != aws.RequestChecksumCalculationWhenRequired {
		u.checksum = types.ChecksumAlgorithmCrc32
	}
	output, err := s.client.CreateMultipartUpload(ctx, &s3.CreateMultipartUploadInput{Bucket: &s.bucket, Key: s.key(key), ChecksumAlgorithm: u.checksum})
	if err != nil {
		return nil, s.failed("writing", key, err)
	}
	u.id = output.UploadId
	u.senders.SetLimit(overlap)
	return u, nil
}

// add runs send, which fills in the part's ETag and checksum.
func (u *upload) add(send func(part *types.CompletedPart) error) {
	part := &types.CompletedPart{PartNumber: aws.Int32(int32(len(u.parts) + 1))}
	u.parts = append(u.parts, part)
	u.senders.Go(func() error { return send(part) })
}

func (u *upload) complete(ctx context.Context) error {
	err := u.senders.Wait()
	if err == nil {
		parts := make([]types.CompletedPart, len(u.parts))
		for i, part := range u.parts {
			parts[i] = *part
		}
		_, err = u.store.client.CompleteMultipartUpload(ctx, &s3.CompleteMultipartUploadInput{
			Bucket: &u.store.bucket, Key: u.store.key(u.key), UploadId: u.id, MultipartUpload: &types.CompletedMultipartUpload{Parts: parts},
		})
	}
	if err != nil {
		u.abort(ctx)
		return u.store.failed("writing", u.key, err)
	}
	return nil
}

// abort does its best. What it misses is for the bucket's lifecycle rule.
func (u *upload) abort(ctx context.Context) {
	_ = u.senders.Wait()
	ctx, cancel := storage.CleanupContext(ctx)
	defer cancel()
	_, _ = u.store.client.AbortMultipartUpload(ctx, &s3.AbortMultipartUploadInput{Bucket: &u.store.bucket, Key: u.store.key(u.key), UploadId: u.id})
}

// Create implements [storage.Store].
func (s *Store) Create(ctx context.Context, key string) (storage.Writer, error) {
	return &writer{ctx: ctx, store: s, key: key}, nil
}

// writer sends a small file in one request, and a large one in parts while it is still being written.
type writer struct {
	ctx    context.Context //nolint:containedctx // Write has to make requests
	store  *Store
	key    string
	buffer []byte
	upload *upload
}

// partBytes doubles every 1,000 parts, so that S3's 10,000 parts hold the largest object.
func (w *writer) partBytes() int {
	const first = 8 << 20
	if w.upload == nil {
		return first
	}
	return first << (len(w.upload.parts) / 1000)
}

func (w *writer) Write(p []byte) (int, error) {
	const partsInFlight = 3
	for rest := p; len(rest) > 0; {
		n := min(len(rest), w.partBytes()-len(w.buffer))
		if w.buffer, rest = append(w.buffer, rest[:n]...), rest[n:]; len(w.buffer) < w.partBytes() {
			break
		}
		if w.upload == nil {
			var err error
			if w.upload, err = w.store.startUpload(w.ctx, w.key, partsInFlight); err != nil {
				return 0, err
			}
		}
		w.sendPart()
		w.buffer = make([]byte, 0, w.partBytes())
	}
	return len(p), nil
}

func (w *writer) sendPart() {
	data := w.buffer
	w.upload.add(func(part *types.CompletedPart) error {
		output, err := w.store.client.UploadPart(w.ctx, &s3.UploadPartInput{
			Bucket: &w.store.bucket, Key: w.store.key(w.key), UploadId: w.upload.id, PartNumber: part.PartNumber,
			Body: bytes.NewReader(data), ChecksumAlgorithm: w.upload.checksum,
		})
		if err == nil {
			part.ETag, part.ChecksumCRC32 = output.ETag, output.ChecksumCRC32
		}
		return err
	})
}

func (w *writer) Finish() error {
	if w.upload != nil {
		if len(w.buffer) > 0 {
			w.sendPart()
		}
		return w.upload.complete(w.ctx)
	}
	input := &s3.PutObjectInput{Bucket: &w.store.bucket, Key: w.store.key(w.key), Body: bytes.NewReader(w.buffer)}
	if _, err := w.store.client.PutObject(w.ctx, input); err != nil {
		return w.store.failed("writing", w.key, err)
	}
	return nil
}

func (w *writer) Abort() {
	if w.upload != nil {
		w.upload.abort(w.ctx)
	}
}

// Arrange copies on the server first and deletes afterwards, so that no row is ever only outside the folder.
func (s *Store) Arrange(ctx context.Context, c storage.Change) error {
	var copies errgroup.Group
	copies.SetLimit(storage.Overlap)
	for name, key := range c.Add {
		copies.Go(func() error { return s.copy(ctx, key, path.Join(c.Folder, name)) })
	}
	if err := copies.Wait(); err != nil {
		return err
	}
	keys := make([]string, len(c.Remove))
	for i, name := range c.Remove {
		keys[i] = path.Join(c.Folder, name)
	}
	return s.Delete(ctx, keys...)
}

func (s *Store) copy(ctx context.Context, from, to string) error {
	object, err := s.Stat(ctx, from)
	if err != nil {
		return err
	}
	source := aws.String(strings.NewReplacer("%2F", "/", "+", "%20").Replace(url.QueryEscape(s.bucket + "/" + s.prefix + from)))
	size := object.Size
	if size <= copyLimit {
		if _, err := s.client.CopyObject(ctx, &s3.CopyObjectInput{Bucket: &s.bucket, Key: s.key(to), CopySource: source}); err != nil {
			return s.failed("copying", from, err)
		}
		return nil
	}
	u, err := s.startUpload(ctx, to, storage.Overlap)
	if err != nil {
		return err
	}
	for offset := int64(0); offset < size; offset += copyLimit {
		u.add(func(part *types.CompletedPart) error {
			output, err := s.client.UploadPartCopy(ctx, &s3.UploadPartCopyInput{
				Bucket: &s.bucket, Key: s.key(to), UploadId: u.id, PartNumber: part.PartNumber, CopySource: source,
				CopySourceRange: aws.String(fmt.Sprintf("bytes=%d-%d", offset, min(offset+copyLimit, size)-1)),
			})
			if err == nil {
				part.ETag, part.ChecksumCRC32 = output.CopyPartResult.ETag, output.CopyPartResult.ChecksumCRC32
			}
			return err
		})
	}
	return u.complete(ctx)
}
