package ingest

import (
	"errors"
	"fmt"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/health"
	"github.com/dayfold/dayfold/partition"
)

// Status is how a run ended, in the words of Power BI's enhanced refresh.
type Status string

// The statuses.
const (
	Completed Status = "Completed"
	Failed    Status = "Failed"
	Cancelled Status = "Cancelled"
	Disabled  Status = "Disabled" // every table of the run has enabled = false
	Unknown   Status = "Unknown"  // still running
)

// Report is the outcome of a run. Its lists are never nil.
type Report struct {
	RequestID string         `json:"requestId"`
	Command   string         `json:"command"`
	Status    Status         `json:"status"`
	StartTime time.Time      `json:"startTime"`
	EndTime   *time.Time     `json:"endTime"`
	Attempts  int            `json:"attempts"`
	Error     *string        `json:"error"`
	Tables    []*TableReport `json:"tables"`
	Ignored   []Ignored      `json:"ignored"`
	Warnings  []string       `json:"warnings"`

	// Earlier, in a report that a hook gets, has the IDs of other runs whose calls were still owed. Their changes and problems are included.
	Earlier []string `json:"earlier,omitempty"`

	// Due is when the first file that was too young or busy is worth another look. It is zero if there is none.
	Due time.Time `json:"-"`
	// Idle is set if a watching run changed nothing, and found nothing wrong that the one before had not.
	Idle bool `json:"-"`
}

// NewReport returns the report of a run that has just started.
func NewReport(id, command string, start time.Time) *Report {
	return &Report{
		RequestID: id,
		Command:   command,
		Status:    Unknown,
		StartTime: start.UTC(),
		Attempts:  1,
		Tables:    []*TableReport{},
		Ignored:   []Ignored{},
		Warnings:  []string{},
	}
}

// End gives the report its end time and a status, which is Failed if err is not nil.
func (r *Report) End(end time.Time, err error) {
	r.EndTime = new(end.UTC())
	r.Status = Completed
	if err != nil {
		r.Status = Failed
		r.Error = new(err.Error())
	}
}

// failAlso adds a failure to a report that has ended.
func (r *Report) failAlso(err error) {
	if r.Error != nil {
		err = errors.Join(errors.New(*r.Error), err)
	}
	r.End(*r.EndTime, err)
}

func (r *Report) warn(warnings ...string) { r.Warnings = append(r.Warnings, warnings...) }

func (r *Report) dueBy(due time.Time) {
	if !due.IsZero() && (r.Due.IsZero() || due.Before(r.Due)) {
		r.Due = due
	}
}

// Ignored is a file in a source that is no table's delivery.
type Ignored struct {
	File   string `json:"file"`
	Reason string `json:"reason"`
	// Unmatched marks a dated file that looks like data, and fits no table.
	Unmatched bool `json:"unmatched,omitempty"`
	// Unusable marks one of another kind than its feed's own, that was likely meant to load and cannot.
	Unusable bool `json:"unusable,omitempty"`
}

// TableReport is the outcome for one table.
type TableReport struct {
	Name   string  `json:"name"`
	Status Status  `json:"status"`
	Error  *string `json:"error"`
	Rows   int64   `json:"rows"`
	// FilesRead counts the source files that were opened, and BytesRead adds up their sizes.
	FilesRead int   `json:"filesRead"`
	BytesRead int64 `json:"bytesRead"`
	// IsQueried is set if the source is a database. Each day of its query then counts as a file.
	IsQueried bool `json:"queried,omitempty"`
	// Partitions lists those that hold data, or have just lost it.
	Partitions []PartitionReport `json:"partitions"`

	Held       []partition.Notice `json:"held"`
	Pending    []partition.Notice `json:"pending"`
	Rejected   []partition.Notice `json:"rejected"`
	Gone       []partition.Notice `json:"gone"`
	Superseded []partition.Notice `json:"superseded"`
	// Counts has the numbers of gone and superseded files. Apart from [Job.Verify], a run lists only the newest [MostListed] of each.
	Counts   Counts   `json:"counts"`
	Warnings []string `json:"warnings"`
	// Notes say what is unusual but likely right.
	Notes []string `json:"notes,omitempty"`
	// Problems and Health are nil for a command that does not assess the table, and if it could not be read.
	Problems []Problem `json:"problems,omitzero"`
	Health   *Health   `json:"health,omitempty"`

	// Replaced has the days that have lost the rows of a delivery in this run. Blocked has the texts that it has blocked.
	Replaced []partition.Day `json:"replaced,omitempty"`
	Blocked  []BlockedFile   `json:"blocked,omitempty"`
	// LatestOnly is set if the table keeps only its newest day, so that each replaces the one before.
	LatestOnly bool `json:"latestOnly,omitempty"`
	// Undone is the run that an undo has taken back.
	Undone *UndoneRun `json:"undone,omitempty"`
	// Stale is set if the newest day is older than stale_after.
	Stale bool `json:"stale,omitempty"`
	// Unpublished is set if the changes were committed, but readers do not see them until the next run.
	Unpublished bool `json:"unpublished,omitempty"`

	// Calendar is filled in by [Job.Status], Checked by [Job.Check], Differences by [Job.Verify], Diff by [Job.Diff] and Deliveries by [Job.DayHistory].
	*Calendar
	Checked     *Checked       `json:"checked,omitempty"`
	Differences []Difference   `json:"differences,omitzero"`
	Diff        *Diff          `json:"diff,omitempty"`
	Deliveries  []PastDelivery `json:"deliveries,omitzero"`
	// Query is filled in by [Job.PowerQuery].
	Query string `json:"query,omitempty"`
}

// MostListed is how many gone and how many superseded files a run lists.
const MostListed = draft.MostListed

// Counts says how many files are gone and superseded, whether or not they are listed.
type Counts = draft.Counts

// BlockedFile is a file whose text does not load for its day until a rebuild names that.
type BlockedFile struct {
	Day  partition.Day `json:"day"`
	File string        `json:"file"`
}

// UndoneRun identifies a run that has been taken back.
type UndoneRun struct {
	RequestID string    `json:"requestId"`
	Command   string    `json:"command"`
	Time      time.Time `json:"time"`
}

func newTableReport(name string) *TableReport {
	return &TableReport{
		Name:       name,
		Status:     Completed,
		Partitions: []PartitionReport{},
		Held:       []partition.Notice{},
		Pending:    []partition.Notice{},
		Rejected:   []partition.Notice{},
		Gone:       []partition.Notice{},
		Superseded: []partition.Notice{},
		Warnings:   []string{},
	}
}

func (t *TableReport) warn(warnings ...string) { t.Warnings = append(t.Warnings, warnings...) }

// Changed reports whether any partition's files changed.
func (t *TableReport) Changed() bool {
	return slices.ContainsFunc(t.Partitions, func(p PartitionReport) bool { return p.Action != partition.Unchanged })
}

// PartitionReport is the outcome for one partition.
type PartitionReport struct {
	Name       string           `json:"name"`
	RangeStart partition.Day    `json:"rangeStart"`
	RangeEnd   partition.Day    `json:"rangeEnd"`
	Window     string           `json:"window"` // "archive" or "refresh"
	Action     partition.Action `json:"action"`
	Reason     string           `json:"reason"`
	// Rows, in a plan, counts only the rows that are stored already and stay.
	Rows int64 `json:"rows"`
}

// StrictViolations lists what --strict objects to: anything held, stale, unmatched or unusable, and what falls short of [config.Expect].
func (r *Report) StrictViolations() (violations []string) {
	for _, t := range r.Tables {
		if len(t.Held) > 0 {
			violations = append(violations, fmt.Sprintf("%s has %d held", t.Name, len(t.Held)))
		}
		for _, kind := range []ProblemKind{health.Missing, health.Rows, health.Pending} {
			if days := t.strictDays(kind); len(days) > 0 {
				word := map[ProblemKind]string{health.Missing: "is incomplete", health.Rows: "has too few rows", health.Pending: "has files pending"}[kind]
				violations = append(violations, fmt.Sprintf("%s %s on %s", t.Name, word, partition.SpellDays(days)))
			}
		}
		if t.Stale {
			violations = append(violations, t.Name+" is stale")
		}
	}
	if i := slices.IndexFunc(r.Ignored, func(i Ignored) bool { return i.Unmatched }); i >= 0 {
		violations = append(violations, r.Ignored[i].File+" matches no table")
	}
	if i := slices.IndexFunc(r.Ignored, func(i Ignored) bool { return i.Unusable }); i >= 0 {
		violations = append(violations, r.Ignored[i].File+" cannot be used")
	}
	return violations
}

func (t *TableReport) strictDays(kind ProblemKind) (days []partition.Day) {
	for _, p := range t.Problems {
		if p.Strict && p.Kind == kind {
			days = append(days, p.Day)
		}
	}
	return days
}

// LossError refuses a change that would remove or alter rows of which the table is the only copy.
// Nothing has been changed, and [Request.AllowDrop] lets it through.
type LossError = draft.LossError

func count(n int, noun string) string {
	if n == 1 {
		return "1 " + noun
	}
	return fmt.Sprintf("%d %ss", n, noun)
}

func (t *TableReport) fail(err error) {
	t.Status = Failed
	t.Error = new(err.Error())
}
