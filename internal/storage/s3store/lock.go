package s3store

import (
	"context"
	"crypto/rand"
	"errors"
	"io"
	"io/fs"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"

	"github.com/dayfold/dayfold/internal/storage"
)

// leaseTime is how long a lock object counts after it was last written.
var leaseTime = 15 * time.Second

// errUnconditional refuses a store on which two writers could both commit.
var errUnconditional = errors.New("this store ignores conditional writes (If-None-Match), so it cannot hold a table safely")

// TryLock takes a lease: an object that its holder keeps rewriting, and that anyone may take over once it is old.
func (s *Store) TryLock(ctx context.Context, key, owner string) (func(), error) {
	// Each write has new content, and so a new ETag.
	text := func() []byte { return []byte(rand.Text() + " " + owner) }
	first := text()
	etag, err := s.putIf(ctx, key, first, "")
	if errors.Is(err, fs.ErrExist) {
		etag, err = s.takeOver(ctx, key, first)
	}
	if err != nil {
		return nil, err
	}
	// The lease is a handy object with which to probe the store.
	if !s.probed.Load() {
		if _, err := s.putIf(ctx, key, first, ""); !errors.Is(err, fs.ErrExist) {
			_ = s.Delete(ctx, key) // or else it expires
			if err == nil {
				err = errUnconditional
			}
			return nil, err
		}
		s.probed.Store(true)
	}

	stop, stopped := make(chan struct{}), make(chan struct{})
	go func() {
		defer close(stopped)
		for renew := time.Tick(leaseTime / 3); ; {
			select {
			case <-stop:
				ctx, cancel := storage.CleanupContext(ctx)
				defer cancel()
				_, _ = s.client.DeleteObject(ctx, &s3.DeleteObjectInput{Bucket: &s.bucket, Key: s.key(key), IfMatch: &etag}) // or else it expires
				return
			case <-renew:
				if renewed, err := s.putIf(ctx, key, text(), etag); err == nil {
					etag = renewed
				}
			}
		}
	}()
	return func() { close(stop); <-stopped }, nil
}

// takeOver claims a lease that has expired, or that is already ours because a reply was lost.
func (s *Store) takeOver(ctx context.Context, key string, ours []byte) (string, error) {
	const maxLeaseBytes = 1024
	lease, err := s.client.GetObject(ctx, &s3.GetObjectInput{Bucket: &s.bucket, Key: s.key(key)})
	if code(err) == "NoSuchKey" {
		return "", &storage.LockedError{Owner: "a run that has just ended"}
	}
	if err != nil {
		return "", s.failed("reading", key, err)
	}
	defer lease.Body.Close()
	text, err := io.ReadAll(io.LimitReader(lease.Body, maxLeaseBytes))
	if err != nil {
		return "", s.failed("reading", key, err)
	}
	etag := aws.ToString(lease.ETag)
	if string(text) == string(ours) {
		return etag, nil
	}
	if time.Since(aws.ToTime(lease.LastModified)) > leaseTime {
		if etag, err = s.putIf(ctx, key, ours, etag); !errors.Is(err, fs.ErrExist) && !errors.Is(err, fs.ErrNotExist) {
			return etag, err
		}
	}
	_, owner, _ := strings.Cut(string(text), " ")
	return "", &storage.LockedError{Owner: owner}
}
