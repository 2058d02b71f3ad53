package ingest

import (
	"context"
	"encoding/json"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// PastDelivery is a delivery that a day has, or has had. Its State is "current", "replaced", "dropped" or "undone".
type PastDelivery = draft.PastDelivery

const historyCommand = "history"

// DayHistory lists, in each table's report, every delivery that a day has had. It does not look at the source.
// Of the request it uses only Tables.
func (j *Job) DayHistory(ctx context.Context, req Request, day partition.Day) (*Report, error) {
	r := j.newRun(Request{ID: req.ID, Tables: req.Tables, Overrides: evenIfDisabled}, historyCommand, catalog.Plan)
	return r.end(ctx, r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, report *TableReport) error {
		stored, table, err := r.openDay(ctx, entry, day)
		if err != nil {
			return err
		}
		report.describeStored(stored.Manifest, table.Today)
		report.describeState(stored)
		table.Definition = table.Previous
		report.Deliveries = r.newBasis(&table, stored).Deliveries(new(stored.History(day)))
		return nil
	}))
}

// openDay loads a table with one day's page, and its settings.
func (r *run) openDay(ctx context.Context, entry catalog.Entry, day partition.Day) (opened *output.Snapshot, table catalog.Table, err error) {
	err = r.read(ctx, entry, func(stored *output.Snapshot, _ bool) error {
		table, err = catalog.Resolve(entry, r.intent(entry.Table.Name), r.job.Today(), catalog.Stored{Manifest: stored.Manifest})
		opened = stored
		if err == nil && !stored.IsOpen(day) {
			opened, err = stored.OpenPages(ctx, []int{stored.PageOf(day)})
		}
		return err
	})
	return opened, table, err
}

// Version is one file of a day, in the source or in the table.
type Version struct {
	File     string `json:"file"`
	InSource bool   `json:"inSource"`
	// Loaded is set if the table has this file's rows, and Rows counts them.
	Loaded bool  `json:"loaded"`
	Rows   int64 `json:"rows"`
	// Changed is set if a loaded file is no longer as it was in the source.
	Changed bool `json:"changed,omitempty"`
	// Quarantined counts its rows that have been set aside, and BadRows has the first of them.
	Quarantined int      `json:"quarantined,omitempty"`
	BadRows     []BadRow `json:"badRows,omitempty"`
}

// BadRow is a row that has been set aside.
type BadRow struct {
	Line   int    `json:"line"`
	Reason string `json:"reason"`
}

// DayVersions lists the files of one day of a table, the loaded ones first. It opens none of them.
func (j *Job) DayVersions(ctx context.Context, name string, day partition.Day) ([]Version, error) {
	versions := []Version{}
	r := j.newRun(Request{Tables: []string{name}, Overrides: evenIfDisabled}, "plan", catalog.Plan)
	err := r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, _ *TableReport) error {
		stored, table, err := r.openDay(ctx, entry, day)
		if err != nil {
			return err
		}
		from, err := r.source(ctx, &table)
		if err != nil {
			return err
		}
		query := table.Query(stored.Manifest)
		query.Asked = partition.RangesOf(day)
		query.Believed = nil
		offer, err := list(ctx, &table, from, query)
		if err != nil {
			return err
		}
		units := stored.History(day).Units
		versions = dayVersions(day, units, offer)
		for i := range units {
			versions[i].Quarantined = units[i].Quarantined
			versions[i].BadRows = firstBadRows(ctx, stored.Table(), units[i].Quarantine)
		}
		return nil
	})
	return versions, err
}

// firstBadRows returns as many as it can read, up to a few. The count says if there are more.
func firstBadRows(ctx context.Context, table *output.Table, quarantine string) (rows []BadRow) {
	const most = 10
	if quarantine == "" {
		return nil
	}
	lines, err := table.Store.Open(ctx, storage.Object{Key: output.QuarantineKey(table.Name, quarantine)}, 0, -1)
	if err != nil {
		return nil
	}
	defer lines.Close()
	decoder := json.NewDecoder(lines)
	for row := (BadRow{}); len(rows) < most && decoder.Decode(&row) == nil; {
		rows = append(rows, row)
	}
	return rows
}

func dayVersions(day partition.Day, units []partition.Unit, offer *source.Offer) []Version {
	versions := []Version{}
	places := map[string]int{}
	for i, u := range units {
		places[u.Name] = i
		versions = append(versions, Version{File: u.Name, Loaded: true, Rows: u.Rows})
	}
	for _, d := range offer.Deliveries(func(other partition.Day) bool { return other == day || offer.Undated }) {
		if at, isLoaded := places[d.Name]; isLoaded {
			versions[at].InSource = true
			versions[at].Changed = d.Fingerprint != units[at].Fingerprint
		} else if d.Day == day {
			versions = append(versions, Version{File: d.Name, InSource: true})
		}
	}
	return versions
}
