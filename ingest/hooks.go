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
)

// OnSuccess calls the on_success command of each table that a report shows changed and published, once for each distinct command.
// [Job.Run] does this itself.
func (j *Job) OnSuccess(ctx context.Context, report *Report) error {
	var called [][]string
	var errs []error
	for _, t := range j.config.Tables {
		isOwed := slices.ContainsFunc(report.Tables, func(r *TableReport) bool {
			return r.Name == t.Name && r.Changed() && !r.Unpublished
		})
		wasCalled := slices.ContainsFunc(called, func(command []string) bool { return slices.Equal(command, t.OnSuccess) })
		if !isOwed || wasCalled || len(t.OnSuccess) == 0 {
			continue
		}
		called = append(called, t.OnSuccess)
		if err := callHook(ctx, t.OnSuccess, report); err != nil {
			// Only the program is named: its arguments may hold a secret.
			errs = append(errs, fmt.Errorf("table %s was committed, but on_success (%s) failed: %w", t.Name, t.OnSuccess[0], err))
		}
	}
	return errors.Join(errs...)
}

func callHook(ctx context.Context, command []string, report *Report) error {
	text, _ := json.Marshal(report) // plain data
	hook := exec.CommandContext(ctx, command[0], command[1:]...)
	hook.Stdin = bytes.NewReader(append(text, '\n'))
	hook.Stdout = os.Stderr // stdout is for results
	hook.Stderr = os.Stderr
	return hook.Run()
}
