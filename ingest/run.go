package ingest

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"slices"
	"time"

	"github.com/cenkalti/backoff/v5"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
)

// run is one request in progress.
type run struct {
	*Job
	Request
	report   *Report
	listings map[string]*listing // by source
	// taskBytes is the size of a build task, or 0 for the planner's default.
	taskBytes int64
}

// eachTable finds the request's tables and works on each, whatever becomes of the others.
func (r *run) eachTable(ctx context.Context, work func(context.Context, *table) error) error {
	tables, err := r.findTables(ctx)
	if err != nil {
		return err
	}
	var errs []error
	for _, t := range tables {
		if t.bystander {
			continue
		}
		r.report.Tables = append(r.report.Tables, t.report)
		if !t.IsEnabled() {
			t.report.Status = Disabled
			continue
		}
		if err = t.failure; err == nil {
			err = work(ctx, t)
		}
		if err != nil {
			t.report.Status, t.report.Error = Failed, new(err.Error())
			errs = append(errs, fmt.Errorf("table %s: %w", t.Name, err))
		}
	}
	r.reportIgnored(ctx, tables)
	return errors.Join(errs...)
}

// ErrTimeout is the cause of an attempt that ran out of time.
var ErrTimeout = errors.New("timed out")

// refreshWithRetries starts again after a fault that can pass. The table keeps its draft, so finished work is not redone.
func (r *run) refreshWithRetries(ctx context.Context, t *table) error {
	defer t.discardDraft(ctx)
	return r.retry(ctx, &t.Controls, func(ctx context.Context) error {
		const maxConflicts = 20
		for conflicts := 0; ; conflicts++ {
			err := t.refresh(ctx)
			if err != nil {
				t.stored = nil
			}
			if !errors.Is(err, output.ErrConflict) || conflicts == maxConflicts {
				return err
			}
		}
	})
}

// retry makes attempts within the limits of controls.
func (r *run) retry(ctx context.Context, controls *config.Controls, attempt func(context.Context) error) error {
	attempts := 0
	_, err := backoff.Retry(ctx, func() (_ struct{}, err error) {
		attempts++
		r.report.Attempts = max(r.report.Attempts, attempts)
		limited := ctx
		if controls.Timeout > 0 {
			var cancel context.CancelFunc
			limited, cancel = context.WithTimeoutCause(ctx, time.Duration(controls.Timeout), fmt.Errorf("%w after %s", ErrTimeout, controls.Timeout))
			defer cancel()
		}
		if err = attempt(limited); err != nil && limited.Err() != nil {
			err = context.Cause(limited)
		}
		if err != nil && !IsRetryable(err) {
			err = backoff.Permanent(err)
		}
		return struct{}{}, err
	},
		backoff.WithBackOff(backoff.NewConstantBackOff(controls.RetryPause())), backoff.WithMaxTries(uint(controls.Retries)+1),
		backoff.WithMaxElapsedTime(0), backoff.WithNotify(func(err error, pause time.Duration) {
			r.waiting(fmt.Sprintf("attempt %d failed (%v); trying again in %s", attempts, err, pause))
		}))
	return err
}

// IsRetryable reports whether a run that failed with err could succeed if it were simply tried again.
func IsRetryable(err error) bool {
	var mistake *config.Error
	return !errors.As(err, &mistake) && (errors.Is(err, ErrTimeout) || errors.Is(err, output.ErrConflict) || storage.IsRetryable(err))
}

// end gives the report its status.
func (r *run) end(ctx context.Context, err error) (*Report, error) {
	r.report.End(r.Now(), err)
	switch tables := r.report.Tables; {
	case errors.Is(err, context.Canceled) || err != nil && errors.Is(ctx.Err(), context.Canceled):
		r.report.Status = Cancelled
	case err == nil && len(tables) > 0 && !slices.ContainsFunc(tables, func(t *TableReport) bool { return t.Status != Disabled }):
		r.report.Status = Disabled
	}
	return r.report, err
}

// conclude ends a run that may have written: it calls the on_success commands, and adds the run to the history.
func (r *run) conclude(ctx context.Context, err error) (*Report, error) {
	_, _ = r.end(ctx, err)
	if r.DryRun {
		return r.report, err
	}
	err = errors.Join(err, r.OnSuccess(ctx, r.report))
	_, _ = r.end(ctx, err)
	r.record(ctx, err)
	return r.report, err
}

// OnSuccess calls the on_success command of each table that a report shows changed, once for each distinct command.
// [Job.Run] does this itself.
func (j *Job) OnSuccess(ctx context.Context, report *Report) (err error) {
	var called [][]string
	for _, t := range j.config.Tables {
		changed := slices.ContainsFunc(report.Tables, func(r *TableReport) bool { return r.Name == t.Name && r.Changed() })
		if !changed || len(t.OnSuccess) == 0 || slices.ContainsFunc(called, func(c []string) bool { return slices.Equal(c, t.OnSuccess) }) {
			continue
		}
		called = append(called, t.OnSuccess)
		text, _ := json.Marshal(report) // plain data
		hook := exec.CommandContext(ctx, t.OnSuccess[0], t.OnSuccess[1:]...)
		hook.Stdin, hook.Stdout, hook.Stderr = bytes.NewReader(append(text, '\n')), os.Stderr, os.Stderr // stdout is for results
		if failure := hook.Run(); failure != nil {
			// Only the program is named: its arguments may hold a secret.
			err = errors.Join(err, fmt.Errorf("table %s was committed, but on_success (%s) failed: %w", t.Name, t.OnSuccess[0], failure))
		}
	}
	return err
}
