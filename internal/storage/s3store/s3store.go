// Package s3store stores files under a prefix of an S3 bucket. It imports only storage.
package s3store

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"fmt"
	"io/fs"
	"net"
	"net/http"
	"slices"
	"strings"
	"sync/atomic"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/aws/ratelimit"
	"github.com/aws/aws-sdk-go-v2/aws/retry"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"github.com/aws/smithy-go"
	"github.com/aws/smithy-go/logging"

	"github.com/dayfold/dayfold/internal/storage"
)

// Store is a [storage.Store] under a prefix of a bucket.
type Store struct {
	client *s3.Client
	bucket string
	prefix string // empty, or ends in a slash
	probed atomic.Bool
}

// stallTimeout ends a connection on which nothing moves. The SDK would wait for ever.
var stallTimeout = 30 * time.Second

// Open returns the store at an s3://bucket/prefix address.
func Open(ctx context.Context, location string) (*Store, error) {
	bucket, prefix, _ := strings.Cut(strings.TrimPrefix(location, "s3://"), "/")
	if prefix = strings.Trim(prefix, "/"); prefix != "" {
		prefix += "/"
	}
	transport := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		dial, timeout := t.DialContext, stallTimeout
		t.MaxIdleConnsPerHost = 4 * storage.Overlap
		t.DialContext = func(ctx context.Context, network, address string) (net.Conn, error) {
			conn, err := dial(ctx, network, address)
			if err != nil {
				return nil, err
			}
			return &watchedConn{conn, timeout}, nil
		}
	})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(transport), config.WithLogger(logging.Nop{}))
	if err != nil {
		return nil, fmt.Errorf("loading the AWS configuration: %w", err)
	}
	client := s3.NewFromConfig(cfg, func(o *s3.Options) {
		o.Region = cmp.Or(o.Region, "us-east-1")
		o.Retryer = retry.NewStandard(func(o *retry.StandardOptions) {
			o.RateLimiter, o.MaxBackoff = ratelimit.None, time.Second
			o.Retryables = append(o.Retryables, retry.RetryableErrorCode{Codes: map[string]struct{}{"ConditionalRequestConflict": {}}})
		})
		if o.BaseEndpoint != nil {
			o.UsePathStyle = true
			o.RequestChecksumCalculation = aws.RequestChecksumCalculationWhenRequired
			o.ResponseChecksumValidation = aws.ResponseChecksumValidationWhenRequired
		}
	})
	return &Store{client: client, bucket: bucket, prefix: prefix}, nil
}

// watchedConn fails when neither side has moved a byte for the timeout.
type watchedConn struct {
	net.Conn
	timeout time.Duration
}

func (c *watchedConn) Read(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout)) // fails only on a closed connection, as Read then does
	return c.Conn.Read(p)
}

func (c *watchedConn) Write(p []byte) (int, error) {
	_ = c.SetDeadline(time.Now().Add(c.timeout))
	return c.Conn.Write(p)
}

func (s *Store) key(key string) *string { return aws.String(s.prefix + key) }

// Properties implements [storage.Reader].
func (s *Store) Properties() storage.Properties {
	return storage.Properties{HighLatency: true, AtomicFiles: true}
}

// Stat implements [storage.Store].
func (s *Store) Stat(ctx context.Context, key string) (storage.Object, error) {
	head, err := s.client.HeadObject(ctx, &s3.HeadObjectInput{Bucket: &s.bucket, Key: s.key(key)})
	if err != nil {
		return storage.Object{}, s.failed("reading", key, err)
	}
	return storage.Object{
		Key:     key,
		Size:    aws.ToInt64(head.ContentLength),
		ModTime: aws.ToTime(head.LastModified),
		Version: version(head.ETag),
	}, nil
}

func version(etag *string) string { return strings.Trim(aws.ToString(etag), `"`) }

// PutNew implements [storage.Store].
func (s *Store) PutNew(ctx context.Context, key string, data []byte) error {
	_, err := s.putIf(ctx, key, data, "")
	return err
}

// putIf writes an object if it has the given ETag, or for "", if it is absent. Otherwise it fails with [fs.ErrExist].
func (s *Store) putIf(ctx context.Context, key string, data []byte, etag string) (string, error) {
	input := &s3.PutObjectInput{Bucket: &s.bucket, Key: s.key(key), Body: bytes.NewReader(data), IfNoneMatch: aws.String("*")}
	if etag != "" {
		input.IfNoneMatch, input.IfMatch = nil, &etag
	}
	output, err := s.client.PutObject(ctx, input)
	if status(err) == http.StatusPreconditionFailed {
		return "", fs.ErrExist
	}
	if err != nil {
		return "", s.failed("writing", key, err)
	}
	return aws.ToString(output.ETag), nil
}

// Delete implements [storage.Store].
func (s *Store) Delete(ctx context.Context, keys ...string) error {
	const batchKeys = 1000
	var errs []error
	for batch := range slices.Chunk(keys, batchKeys) {
		ids := make([]types.ObjectIdentifier, len(batch))
		for i, key := range batch {
			ids[i].Key = s.key(key)
		}
		output, err := s.client.DeleteObjects(ctx, &s3.DeleteObjectsInput{Bucket: &s.bucket, Delete: &types.Delete{Objects: ids, Quiet: aws.Bool(true)}})
		if err != nil {
			return s.failed("deleting", batch[0], err)
		}
		for _, e := range output.Errors {
			if code := aws.ToString(e.Code); code != "NoSuchKey" {
				cause := &smithy.GenericAPIError{Code: code, Message: aws.ToString(e.Message)}
				errs = append(errs, s.failed("deleting", strings.TrimPrefix(aws.ToString(e.Key), s.prefix), cause))
			}
		}
	}
	return errors.Join(errs...)
}

// requestError is a failed S3 request. Its text has the service's error code but not its message,
// which can quote the access key or the signed request.
type requestError struct {
	doing, address string
	cause          error
}

func (s *Store) failed(doing, key string, cause error) error {
	return &requestError{doing, "s3://" + s.bucket + "/" + s.prefix + key, cause}
}

var advice = map[string]string{
	"AccessDenied":          "check the IAM policy against docs/s3.md",
	"InvalidAccessKeyId":    "check the AWS credentials",
	"SignatureDoesNotMatch": "check the AWS credentials",
	"ExpiredToken":          "renew the AWS credentials",
	"PermanentRedirect":     "set AWS_REGION to the bucket's region",
	"NoSuchBucket":          "check the bucket's name",
}

func (e *requestError) Error() string {
	var (
		network *net.OpError
		reason  = code(e.cause)
	)
	switch {
	case advice[reason] != "":
		reason += ": " + advice[reason]
	case reason != "":
	case errors.As(e.cause, &network):
		reason = network.Error()
	default:
		reason = e.cause.Error()
	}
	return fmt.Sprintf("%s %s: %s", e.doing, e.address, reason)
}

func (e *requestError) Unwrap() error { return e.cause }

func (e *requestError) Is(target error) bool {
	code := code(e.cause)
	return target == fs.ErrNotExist && (code == "NoSuchKey" || code == "NotFound") || target == fs.ErrPermission && code == "AccessDenied"
}

// Retryable tells [storage.IsRetryable] whether the service may answer otherwise next time.
func (e *requestError) Retryable() bool {
	switch status := status(e.cause); status {
	case http.StatusRequestTimeout, http.StatusConflict, http.StatusTooManyRequests:
		return true
	default:
		return status < http.StatusMultipleChoices || status >= http.StatusInternalServerError
	}
}

// status returns the HTTP status behind an error, or 0.
func status(err error) int {
	var response interface{ HTTPStatusCode() int }
	if errors.As(err, &response) {
		return response.HTTPStatusCode()
	}
	return 0
}

// code returns the S3 error code behind an error, or "".
func code(err error) string {
	var api smithy.APIError
	if errors.As(err, &api) {
		return api.ErrorCode()
	}
	return ""
}
