package ingest

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
)

// ErrTimeout is the cause of an attempt that ran out of time.
var ErrTimeout = errors.New("timed out")

// IsRetryable reports whether a run that failed with err could succeed if it were simply tried again.
func IsRetryable(err error) bool {
	var mistake *config.Error
	if errors.As(err, &mistake) {
		return false
	}
	return errors.Is(err, ErrTimeout) || errors.Is(err, output.ErrConflict) || storage.IsRetryable(err)
}

// Attempt calls work with a time limit, or for 0 without one. If work fails once the limit has passed, the error is an [ErrTimeout].
func Attempt(ctx context.Context, limit time.Duration, work func(context.Context) error) error {
	if limit > 0 {
		var cancel context.CancelFunc
		ctx, cancel = context.WithTimeoutCause(ctx, limit, fmt.Errorf("%w after %s", ErrTimeout, config.Duration(limit)))
		defer cancel()
	}
	err := work(ctx)
	if err != nil && ctx.Err() != nil {
		return context.Cause(ctx)
	}
	return err
}

// retry makes attempts within the limits of controls.
func (r *run) retry(ctx context.Context, controls *config.Controls, work func(context.Context) error) error {
	attempts := 0
	attempt := func() (struct{}, error) {
		attempts++
		r.report.Attempts = max(r.report.Attempts, attempts)
		err := Attempt(ctx, time.Duration(controls.Timeout), work)
		if err != nil && !IsRetryable(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	}
	_, err := backoff.Retry(ctx, attempt,
		backoff.WithBackOff(backoff.NewConstantBackOff(controls.RetryPause())),
		backoff.WithMaxTries(uint(controls.Retries)+1),
		backoff.WithMaxElapsedTime(0),
		backoff.WithNotify(func(err error, pause time.Duration) {
			r.request.Observer.waitf("attempt %d failed (%v); trying again in %s", attempts, err, pause)
		}),
	)
	return err
}
