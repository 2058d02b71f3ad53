package ingest

import (
	"cmp"
	"context"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/source"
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
	stored, table, err := r.resolveStored(ctx, entry)
	if err != nil {
		return err
	}
	report.describeStored(stored.Manifest, table.Today)
	report.checkFreshness(&table, stored.Manifest)
	report.describeState(stored)
	rejected, err := r.job.lastRejected(ctx, table.Name, stored.Manifest)
	if err != nil {
		return err
	}
	report.Held = append(report.Held, stored.Held...)
	report.Rejected = append(report.Rejected, rejected...)
	report.Calendar = newCalendar(stored.Manifest, report.Held, report.Rejected)
	return nil
}

// resolveStored loads a table and its settings, for a command that does not build.
func (r *run) resolveStored(ctx context.Context, entry catalog.Entry) (*output.Snapshot, catalog.Table, error) {
	stored, err := r.job.load(ctx, entry.Table.Name)
	if err != nil {
		return nil, catalog.Table{}, err
	}
	table, err := catalog.Resolve(entry, r.intent(entry.Table.Name), r.job.Today(), catalog.Stored{Manifest: stored.Manifest})
	return stored, table, err
}

// lastRejected returns the files that the table's last run rejected. If that run failed, it committed nothing about them.
func (j *Job) lastRejected(ctx context.Context, table string, stored *output.Manifest) ([]partition.Notice, error) {
	const searched = 10
	runs, err := j.History(ctx, searched)
	for _, past := range runs {
		i := slices.IndexFunc(past.Tables, func(r *TableReport) bool { return r.Name == table })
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
	r := j.newRun(Request{Tables: []string{name}, Overrides: evenIfDisabled}, "plan", catalog.Plan)
	err := r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, _ *TableReport) error {
		stored, table, err := r.resolveStored(ctx, entry)
		if err != nil {
			return err
		}
		folder, err := r.folder(ctx, table.Source)
		if err != nil {
			return err
		}
		offer, err := folder.List(ctx, table.Query(stored.Manifest))
		if err != nil {
			return err
		}
		versions = dayVersions(day, stored.Manifest, offer)
		return nil
	})
	return versions, err
}

func dayVersions(day partition.Day, stored *output.Manifest, offer *source.Offer) []Version {
	versions := []Version{}
	places := map[string]int{}
	for u := range stored.Units {
		if u.Day == day {
			places[u.Name] = len(versions)
			versions = append(versions, Version{File: u.Name, Loaded: true, Rows: u.Rows})
		}
	}
	for _, d := range offer.Deliveries {
		if at, isLoaded := places[d.Name]; isLoaded {
			versions[at].InSource = true
		} else if d.Day == day {
			versions = append(versions, Version{File: d.Name, InSource: true})
		}
	}
	return versions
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
