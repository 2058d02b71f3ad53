// Package ingest is dayfold's entry point: it turns folders of date-stamped CSV files into Parquet tables.
//
// [Refresh] does the whole job with default settings. A [Job] does it for any [config.Config], and also plans,
// rebuilds, verifies and reports. Every way of running hands a [Request] to the one path in refresh.go:
// list, name, plan, build, commit.
//
// It imports its own sub-packages (but not watch, serve or temporal), output, partition, naming and the leaves.
package ingest

import (
	"cmp"
	"context"
	"sync"
	"time"

	"github.com/google/uuid"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/backend"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Refresh finds the feeds in source and brings their tables in output up to date.
// The report is never nil, and says what happened to each table when there is an error too.
func Refresh(ctx context.Context, source, output string) (*Report, error) {
	return New(&config.Config{Source: source, Output: output}).Run(ctx, Request{})
}

// Request is one run. The zero value refreshes every table.
type Request struct {
	// ID names the run. One is made up if it is empty.
	ID string `json:"id,omitempty"`
	// Start is when the run was asked for, if that was earlier than now.
	Start time.Time `json:"start,omitzero"`
	// Tables, if not empty, limits the run to the tables named.
	Tables []string `json:"tables,omitempty"`
	// AsOf stands in for today.
	AsOf *partition.Day `json:"asOf,omitempty"`
	// Rebuild makes the run reload the selected days and change nothing else.
	Rebuild *partition.Selection `json:"rebuild,omitempty"`
	// RebuildIn does the same for single tables, by name. The others are refreshed, or follow Rebuild.
	RebuildIn map[string]*partition.Selection `json:"rebuildIn,omitempty"`
	// Range loads only the days between a RangeStart and a RangeEnd, into tables that do not exist yet.
	Range *partition.Range `json:"range,omitempty"`
	// AllowDrop releases rows whose source is gone.
	AllowDrop bool `json:"allowDrop,omitempty"`
	// KeepWindow refreshes as of each table's last refresh, so that nothing merges or expires.
	KeepWindow bool `json:"keepWindow,omitempty"`
	// DryRun only plans. It writes nothing.
	DryRun bool `json:"dryRun,omitempty"`
	// Watching marks one scan of many. It does not wait for files to settle, commits what it can by default,
	// does not read a faulty file again until that changes, and leaves no history if it finds nothing new.
	Watching bool `json:"watching,omitempty"`
	// Overrides changes the tables' controls for this run.
	Overrides config.Overrides `json:"overrides,omitempty"`

	Observer `json:"-"`
}

// Observer is told how a run is going. Its functions may be nil, and are called from several goroutines.
type Observer struct {
	// Building starts a stretch of work on a table, and Built reports each bit of it, in bytes of input.
	Building func(table string, bytes int64)
	Built    func(bytes int64)
	// Waiting says what holds the run up.
	Waiting func(message string)
}

func (o *Observer) waiting(message string) {
	if o.Waiting != nil {
		o.Waiting(message)
	}
}

// Job runs requests for one configuration. It is safe for concurrent use, and keeps
// connections and manifests between runs, so a long-lived process should keep one.
type Job struct {
	// Now is the clock. It may be replaced before the first run.
	Now func() time.Time

	config    *config.Config
	openStore func(ctx context.Context, location string) (storage.Store, error)

	mu      sync.Mutex
	stores  map[string]storage.Store
	tables  map[string]*output.Table
	history *output.History
	faults  map[string]knownFaults // by table
	lastBad string                 // what was wrong at the last watching run
}

// New returns a job. The configuration is checked by each run, and must not change afterwards.
func New(c *config.Config) *Job {
	return &Job{
		Now: time.Now, config: c, openStore: backend.Open,
		stores: map[string]storage.Store{}, tables: map[string]*output.Table{}, faults: map[string]knownFaults{},
	}
}

// Config returns the job's configuration.
func (j *Job) Config() *config.Config { return j.config }

// Run carries out a request. Tables succeed or fail independently. The report is never nil.
// A mistake in the configuration or the request is a [*config.Error], and faulty files are a [*FaultyError].
func (j *Job) Run(ctx context.Context, req Request) (*Report, error) {
	r := j.newRun(req)
	err := r.eachTable(ctx, r.refreshWithRetries)
	return r.conclude(ctx, err)
}

func (j *Job) newRun(req Request) *run {
	req.ID = cmp.Or(req.ID, uuid.NewString())
	if req.Start.IsZero() {
		req.Start = j.Now()
	}
	return &run{Job: j, Request: req, report: NewReport(req.ID, req.Command(), req.Start), listings: map[string]*listing{}}
}

// Command names what the request does: refresh, rebuild or plan.
func (r *Request) Command() string {
	switch {
	case r.DryRun:
		return "plan"
	case r.Rebuild != nil || len(r.RebuildIn) > 0:
		return "rebuild"
	}
	return "refresh"
}

func (j *Job) store(ctx context.Context, location string) (store storage.Store, err error) {
	j.mu.Lock()
	defer j.mu.Unlock()
	if store = j.stores[location]; store == nil {
		if store, err = j.openStore(ctx, location); err != nil {
			return nil, err
		}
		j.stores[location] = store
	}
	return store, nil
}

func (j *Job) outputTable(ctx context.Context, name string) (*output.Table, error) {
	store, err := j.store(ctx, j.config.Output)
	if err != nil {
		return nil, err
	}
	j.mu.Lock()
	defer j.mu.Unlock()
	if j.tables[name] == nil {
		j.tables[name] = &output.Table{Store: store, Name: name}
	}
	return j.tables[name], nil
}

// Today returns the date in the configuration's time zone.
func (j *Job) Today() partition.Day {
	zone, err := j.config.Zone()
	if err != nil {
		zone = time.UTC // every run fails on that error first
	}
	return partition.DayOf(j.Now().In(zone))
}
