package ingest

import (
	"fmt"
	"slices"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// summarize fills in a table's report from how far its run got. It returns the run's error, or else that of any faulty files.
func (r *run) summarize(report *TableReport, res result, ledger *draft.Ledger, err error) error {
	if res.basis == nil {
		return err
	}
	table := &res.basis.Table
	outcome := res.outcome
	report.describeState(res.opening.Stored)
	if res.opening.Repaired {
		report.warn("the table's files did not match its last commit, and were put right")
	}
	report.warn(table.Warnings...)
	report.IsQueried = table.Definition.Query != ""
	report.countReads(ledger)
	if outcome != nil {
		r.reportNotices(report, res.basis, outcome)
	}
	if outcome == nil || outcome.Withheld || err != nil && !res.committed {
		report.describeStored(res.opening.Stored.Manifest, table.Today)
	} else {
		report.warn(outcome.Warnings...)
		report.Notes = outcome.Notes
		report.describePartitions(outcome.Partitions, outcome.Layout)
		report.Unpublished = res.committed && !res.published
		report.describeTakingBack(res.basis, outcome)
		report.warnOfDirectLake(res.rowGroups)
		r.noteNewFeed(&res)
	}
	if err == nil && len(outcome.Notices.Rejected) > 0 && !table.Intent.Amends() {
		return r.newFaultyError(res.basis, outcome)
	}
	return err
}

// reportNotices accounts for what the run does not load, and says when that is worth another look.
func (r *run) reportNotices(report *TableReport, basis *draft.Basis, outcome *draft.Outcome) {
	notices := &outcome.Notices
	report.Held = append(report.Held, notices.Held...)
	report.Pending = append(report.Pending, notices.Pending...)
	report.Rejected = append(report.Rejected, notices.Rejected...)
	report.Gone = append(report.Gone, notices.Gone...)
	report.Counts = outcome.Counts
	for _, n := range notices.Superseded {
		if n.Code == partition.CodeUnrelated {
			r.report.Ignored = append(r.report.Ignored, Ignored{File: n.File, Reason: n.Reason})
			report.Counts.Superseded--
		} else {
			report.Superseded = append(report.Superseded, n)
		}
	}
	for _, n := range notices.Unusable {
		r.report.Ignored = append(r.report.Ignored, Ignored{File: n.File, Reason: n.Reason, Unusable: true})
	}
	for _, n := range notices.Expired {
		r.report.Ignored = append(r.report.Ignored, Ignored{File: n.File, Reason: n.Reason})
	}
	r.report.dueBy(basis.Offer.FirstDue)
	if outcome.HasBusyFiles() {
		// Closing a file sends no event. Looking again takes at most a tenth of the time.
		const busyPause = 50 * time.Millisecond
		now := r.job.Now()
		r.report.dueBy(now.Add(busyPause + 10*now.Sub(basis.Offer.ListedAt)))
	}
}

// describeUnloaded lists the files of some days that are not in the table.
func (t *TableReport) describeUnloaded(unloaded *output.Unloaded, days partition.Range) {
	within := func(notices []partition.Notice) []partition.Notice {
		return slices.DeleteFunc(append([]partition.Notice{}, notices...), func(n partition.Notice) bool { return !days.Contains(n.Day) })
	}
	t.Held = within(unloaded.Held)
	t.Rejected = within(unloaded.Rejected)
	t.Pending = within(unloaded.Pending)
}

// describeTakingBack says what has been undone or blocked, and which days have rows to go back to.
func (t *TableReport) describeTakingBack(basis *draft.Basis, outcome *draft.Outcome) {
	t.Replaced = outcome.Replaced
	t.LatestOnly = basis.Table.Definition.Load == "latest"
	for _, block := range outcome.Blocked {
		t.Blocked = append(t.Blocked, BlockedFile{Day: block.Day, File: block.Name})
	}
	if commit := basis.Table.Undoes; commit != 0 {
		run := basis.Stored.RunOf(commit)
		t.Undone = &UndoneRun{RequestID: run.Request, Command: string(run.Command), Time: run.Time}
	}
}

func (t *TableReport) countReads(ledger *draft.Ledger) { t.FilesRead, t.BytesRead = ledger.Opened() }

// describeState warns of what is amiss with the table's files.
func (t *TableReport) describeState(stored *output.Snapshot) {
	if stored.Recovered != "" {
		t.warn(stored.Recovered + ", so the table was recovered from its Parquet files")
	}
	for i := range stored.Pages {
		if page := &stored.Pages[i]; page.Damaged {
			t.warn(stored.Table().PageKey(page) + " is missing or damaged, so its days were recovered from their Parquet files, without their history")
		}
	}
	for _, name := range stored.StrangeParquet() {
		t.warn(fmt.Sprintf("%s/%s is not part of the table, but readers of the folder will count its rows", t.Name, name))
	}
}

// describeStored lists the partitions as they are stored.
func (t *TableReport) describeStored(stored *output.Manifest, today partition.Day) {
	if stored.AsOf != nil {
		today = *stored.AsOf
	}
	def := catalog.StoredDefinition(stored)
	t.describePartitions(draft.Unchanged(stored), def.Policy().At(today))
}

func (t *TableReport) describePartitions(partitions []draft.Partition, layout partition.Layout) {
	for _, p := range partitions {
		window := "archive"
		if layout.InWindow(p.Partition) {
			window = "refresh"
		}
		t.Rows += p.Rows
		t.Partitions = append(t.Partitions, PartitionReport{
			Name:       p.Partition.String(),
			RangeStart: p.Partition.Start,
			RangeEnd:   p.Partition.End(),
			Window:     window,
			Action:     p.Action,
			Reason:     p.Reason,
			Rows:       p.Rows,
		})
	}
}
