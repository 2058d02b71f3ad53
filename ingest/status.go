package ingest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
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
	r := j.newRun(Request{ID: req.ID, Tables: req.Tables, AsOf: req.AsOf, DryRun: true, Overrides: evenIfDisabled})
	r.report.Command = statusCommand
	return r.end(ctx, r.eachTable(ctx, func(ctx context.Context, t *table) error {
		if err := t.load(ctx); err != nil {
			return err
		}
		t.reportStored()
		t.reportStaleness(t.stored.Manifest)
		t.report.Held, t.report.Rejected = append(t.report.Held, t.stored.Held...), append(t.report.Rejected, t.stored.Rejected...)
		if err := t.recallRejected(ctx); err != nil {
			return err
		}
		t.report.Calendar = t.calendar()
		return t.mend(ctx)
	}))
}

// recallRejected takes the rejected files from the table's last run if that failed, and so committed nothing about them.
func (t *table) recallRejected(ctx context.Context) error {
	const searched = 10
	runs, err := t.History(ctx, searched)
	for _, past := range runs {
		if i := slices.IndexFunc(past.Tables, func(r *TableReport) bool { return r.Name == t.Name }); i >= 0 {
			if last := past.Tables[i]; len(last.Rejected) > 0 && past.StartTime.After(t.stored.Time) {
				t.report.Rejected = last.Rejected
			}
			break
		}
	}
	return err
}

// Version is one file of a day, in the source or in the table.
type Version struct {
	File     string `json:"file"`
	InSource bool   `json:"inSource"`
	// Loaded is set if the table has this file's rows, and Rows counts them.
	Loaded bool  `json:"loaded"`
	Rows   int64 `json:"rows"`
}

// DayVersions lists the files of one day of a table, the loaded ones first. It opens none of them.
func (j *Job) DayVersions(ctx context.Context, name string, day partition.Day) ([]Version, error) {
	versions := []Version{}
	r := j.newRun(Request{Tables: []string{name}, DryRun: true, Overrides: evenIfDisabled})
	err := r.eachTable(ctx, func(ctx context.Context, t *table) error {
		if err := t.load(ctx); err != nil {
			return err
		}
		err := t.scanSettled(ctx)
		for u := range t.state.Units {
			if u.Day == day {
				versions = append(versions, Version{u.Name, t.listing.find(u.Name) >= 0, true, u.Rows})
			}
		}
		for _, d := range t.offered {
			if d.Day == day && !slices.ContainsFunc(versions, func(v Version) bool { return v.File == d.Name }) {
				versions = append(versions, Version{File: d.Name, InSource: true})
			}
		}
		return err
	})
	return versions, err
}

var evenIfDisabled = config.Overrides{"enabled": true}

func (t *table) calendar() *Calendar {
	m := t.stored
	c := &Calendar{AsOf: m.AsOf, Columns: []Column{}, Days: []DayStatus{}, Missing: []partition.Day{}}
	if def := t.storedDefinition(); m.AsOf != nil && def.Refresh.Count > 0 {
		c.Window = new(def.Policy().At(*m.AsOf).Window)
	}
	if !m.Time.IsZero() {
		c.Committed = &m.Time
	}
	for _, f := range m.Fields {
		c.Columns = append(c.Columns, Column{f.Name, f.Type.String()})
	}
	for u := range m.Units {
		if len(c.Days) == 0 || c.Days[len(c.Days)-1].Day != u.Day {
			c.Days = append(c.Days, DayStatus{Day: u.Day, State: Loaded})
		}
		day := &c.Days[len(c.Days)-1]
		day.Rows, day.Files, day.Quarantined = day.Rows+u.Rows, append(day.Files, u.Name), day.Quarantined+u.Quarantined
	}
	c.mark(t.report.Held, Held)
	c.mark(t.report.Rejected, Rejected)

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
