package ingest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

const statusCommand = "status"

// Calendar is a stored table, day by day.
type Calendar struct {
	// AsOf is the today of the last refresh, and Committed the time of the last commit. Both are nil before the first.
	AsOf      *partition.Day `json:"asOf"`
	Committed *time.Time     `json:"committed"`
	// Window has the RangeStart and RangeEnd of the refresh window. It is nil if no day is closed to change.
	Window  *partition.Range `json:"window"`
	Columns []Column         `json:"columns"`
	// Days lists the days that are loaded, held or rejected.
	Days []DayStatus `json:"days"`
	// Missing lists the gaps between the first day and the last. A feed that only has firsts of months misses only those.
	Missing []partition.Day `json:"missing"`
}

// Column is a column of a stored table.
type Column struct {
	Name string `json:"name"`
	Type string `json:"type"`
}

// DayState is the most pressing thing to know about a day.
type DayState string

// The states of a day.
const (
	Loaded   DayState = "loaded"
	Held     DayState = "held"
	Rejected DayState = "rejected"
)

// DayStatus is one day of a table.
type DayStatus struct {
	Day   partition.Day `json:"day"`
	State DayState      `json:"state"`
	Rows  int64         `json:"rows"`
	// Files are the deliveries whose rows the day has.
	Files       []string `json:"files"`
	Quarantined int      `json:"quarantined,omitempty"`
}

// Status describes the tables as they are stored. It does not look at the source, so held and rejected files
// are as the last run found them. Of the request it uses only Tables and AsOf.
func (j *Job) Status(ctx context.Context, req Request) (*Report, error) {
	req = Request{ID: req.ID, Tables: req.Tables, AsOf: req.AsOf, Overrides: evenIfDisabled}
	r := j.newRun(req, statusCommand, catalog.Plan)
	return r.end(ctx, r.eachTable(ctx, r.status))
}

func (r *run) status(ctx context.Context, entry catalog.Entry, report *TableReport) error {
	var stored *output.Snapshot
	err := r.read(ctx, entry, func(root *output.Snapshot, _ bool) (err error) {
		stored, err = root.OpenPages(ctx, root.SealedPages())
		return err
	})
	if err != nil {
		return err
	}
	table, err := catalog.Resolve(entry, r.intent(entry.Table.Name), r.job.Today(), catalog.Stored{Manifest: stored.Manifest})
	if err != nil {
		return err
	}
	report.describeStored(stored.Manifest, table.Today)
	report.checkFreshness(&table, stored.Manifest)
	report.describeState(stored)
	rejected, err := r.lastRejected(ctx, table.Name, stored.Manifest)
	if err != nil {
		return err
	}
	report.Held = append(report.Held, stored.Held...)
	report.Rejected = append(report.Rejected, rejected...)
	report.Calendar = newCalendar(stored.Manifest, report.Held, report.Rejected)
	return nil
}

// lastRejected returns the files that the table's last run rejected. If that run failed, it committed nothing about them.
func (r *run) lastRejected(ctx context.Context, table string, stored *output.Manifest) ([]partition.Notice, error) {
	runs, err := r.recentRuns(ctx)
	for _, past := range runs {
		i := slices.IndexFunc(past.Tables, func(t *TableReport) bool { return t.Name == table })
		if i < 0 {
			continue
		}
		if rejected := past.Tables[i].Rejected; len(rejected) > 0 && past.StartTime.After(stored.Time) {
			return rejected, err
		}
		break
	}
	return stored.Rejected, err
}

var evenIfDisabled = config.Overrides{"enabled": true}

func newCalendar(m *output.Manifest, held, rejected []partition.Notice) *Calendar {
	c := &Calendar{AsOf: m.AsOf, Columns: []Column{}, Days: []DayStatus{}, Missing: []partition.Day{}}
	if def := catalog.StoredDefinition(m); m.AsOf != nil && def.Refresh.Count > 0 {
		c.Window = new(def.Policy().At(*m.AsOf).Window)
	}
	if !m.Time.IsZero() {
		c.Committed = &m.Time
	}
	for _, f := range m.Fields {
		c.Columns = append(c.Columns, Column{Name: f.Name, Type: f.Type.String()})
	}
	for u := range m.Units {
		if len(c.Days) == 0 || c.Days[len(c.Days)-1].Day != u.Day {
			c.Days = append(c.Days, DayStatus{Day: u.Day, State: Loaded})
		}
		day := &c.Days[len(c.Days)-1]
		day.Rows += u.Rows
		day.Files = append(day.Files, u.Name)
		day.Quarantined += u.Quarantined
	}
	c.mark(held, Held)
	c.mark(rejected, Rejected)

	step := partition.Periods{Count: 1, Grain: partition.Months}
	if slices.ContainsFunc(c.Days, func(d DayStatus) bool { return partition.Months.Holding(d.Day).Start != d.Day }) {
		step.Grain = partition.Days
	}
	for i := 1; i < len(c.Days); i++ {
		for day := step.After(c.Days[i-1].Day); day < c.Days[i].Day; day = step.After(day) {
			c.Missing = append(c.Missing, day)
		}
	}
	return c
}

func (c *Calendar) mark(notices []partition.Notice, state DayState) {
	for _, n := range notices {
		i, found := slices.BinarySearchFunc(c.Days, n.Day, func(d DayStatus, day partition.Day) int { return cmp.Compare(d.Day, day) })
		if !found {
			c.Days = slices.Insert(c.Days, i, DayStatus{Day: n.Day, Files: []string{}})
		}
		c.Days[i].State = state
	}
}
