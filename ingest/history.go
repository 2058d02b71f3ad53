package ingest

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

func (j *Job) runHistory(ctx context.Context) (*output.History, error) {
	store, err := j.store(ctx, j.config.Output)
	if err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.history == nil {
		j.history = &output.History{Store: store}
	}
	return j.history, nil
}

// HistoryLength is how many runs an output remembers.
const HistoryLength = output.HistoryLength

// History returns up to limit past runs, newest first. Their reports are abridged:
// unchanged partitions, ignored, gone and superseded files are left out, and the other lists are cut short.
func (j *Job) History(ctx context.Context, limit int) ([]*Report, error) {
	history, err := j.runHistory(ctx)
	if err != nil {
		return nil, err
	}
	records, err := history.Read(ctx, limit)
	reports := []*Report{}
	for _, record := range records {
		if report := new(Report); json.Unmarshal(record, report) == nil { // a crash can cut a record short
			reports = append(reports, report)
		}
	}
	return reports, err
}

// record adds the run to the history, unless it is a watching run with nothing new to say.
func (r *run) record(ctx context.Context, err error) {
	report := r.report
	if r.Watching {
		news := fmt.Sprint(err, report.StrictViolations(), report.Warnings)
		for _, t := range report.Tables {
			news += fmt.Sprint(t.Held)
		}
		r.mu.Lock()
		report.Idle = (news == r.lastBad || err == nil && len(report.StrictViolations()) == 0) && !slices.ContainsFunc(report.Tables, (*TableReport).Changed)
		r.lastBad = news
		r.mu.Unlock()
	}
	var mistake *config.Error
	if report.Idle || len(report.Tables) == 0 && (err == nil || errors.As(err, &mistake)) {
		return
	}
	ctx, cancel := storage.CleanupContext(ctx)
	defer cancel()
	if report.Status == Cancelled || errors.Is(err, ErrTimeout) { // the output may be what does not answer
		ctx, cancel = context.WithTimeout(ctx, time.Second)
		defer cancel()
	}
	if len(report.Tables) == 0 {
		if past, _ := r.History(ctx, 1); len(past) == 0 {
			return // a mistyped source should not create an output
		}
	}
	history, failure := r.runHistory(ctx)
	if failure == nil {
		record, _ := json.Marshal(report.Abridged()) // plain data
		failure = history.Append(ctx, report.StartTime, record)
	}
	if failure != nil && err == nil {
		report.Warnings = append(report.Warnings, "the run could not be added to the history: "+failure.Error())
	}
}

// Abridged returns a copy of bounded size, as the history has it.
func (r *Report) Abridged() *Report {
	const mostEntries, mostText = 50, 2000
	cut := func(text *string) *string {
		if text == nil || len(*text) <= mostText {
			return text
		}
		return new(fmt.Sprintf("%.*s...", mostText, *text))
	}
	short := *r
	short.Error, short.Ignored, short.Tables = cut(r.Error), []Ignored{}, []*TableReport{}
	for _, full := range r.Tables {
		t := *full
		t.Partitions = slices.DeleteFunc(slices.Clone(t.Partitions), func(p PartitionReport) bool { return p.Action == partition.Unchanged })
		t.Error, t.Partitions, t.Warnings = cut(t.Error), head(t.Partitions, 4*mostEntries), head(t.Warnings, mostEntries)
		t.Held, t.Pending, t.Rejected = head(t.Held, mostEntries), head(t.Pending, mostEntries), head(t.Rejected, mostEntries)
		t.Gone, t.Superseded = head(t.Gone, 0), head(t.Superseded, 0)
		short.Tables = append(short.Tables, &t)
	}
	return &short
}

func head[T any](list []T, n int) []T { return list[:min(len(list), n)] }
