package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Difference is a way in which a table is not what its sources and its manifest say.
type Difference struct {
	// Day is nil if the difference is about a stored file.
	Day     *partition.Day `json:"day"`
	File    string         `json:"file"`
	Problem string         `json:"problem"`
	// First is what a person has to do, if anything, and Then the run that mends it, if any.
	First string           `json:"first,omitempty"`
	Then  partition.Remedy `json:"then,omitzero"`
	// Remedy says both in words.
	Remedy string `json:"remedy"`
}

// Advice puts First and Then into words. args are what the command needs to find the table.
func (d *Difference) Advice(args ...string) string {
	switch {
	case d.Then.Command == "":
		return cmp.Or(d.First, "see the problem")
	case d.First == "":
		return CommandLine(d.Then, args...)
	}
	return d.First + ", then " + CommandLine(d.Then, args...)
}

// CommandLine writes a remedy as a dayfold command. args are what that needs to find the table, quoted for a shell.
func CommandLine(remedy partition.Remedy, args ...string) string {
	words := append([]string{"dayfold", string(remedy.Command)}, args...)
	first := remedy.Days.Start
	last := remedy.Days.End - 1
	switch {
	case first == last:
		words = append(words, "--day", first.String())
	case first < last:
		words = append(words, "--from", first.String(), "--to", last.String())
	}
	if remedy.OnlyHeld {
		words = append(words, "--held")
	}
	if remedy.AllowDrop {
		words = append(words, "--allow-drop")
	}
	return strings.Join(words, " ")
}

// Differences counts the differences in all tables.
func (r *Report) Differences() (n int) {
	for _, t := range r.Tables {
		n += len(t.Differences)
	}
	return n
}

// Verify reads every source file and every stored file, and lists the differences in each table's report.
// It writes nothing. Days whose source is gone are checked against the manifest alone.
func (j *Job) Verify(ctx context.Context, req Request) (*Report, error) {
	req = Request{ID: req.ID, Tables: req.Tables, AsOf: req.AsOf, KeepWindow: req.AsOf == nil, Observer: req.Observer}
	r := j.newRun(req, "verify", catalog.Verify)
	return r.end(ctx, r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, report *TableReport) error {
		for again := false; ; again = true {
			stored, err := j.load(ctx, entry.Table.Name)
			if err != nil {
				return err
			}
			*report = *newTableReport(report.Name)
			err = r.verify(ctx, entry, stored, again, report)
			// If a commit got in between, the files that it replaced are gone.
			if !stored.Table().Overtaken(ctx, stored.Sequence) {
				return err
			}
		}
	}))
}

func (r *run) verify(ctx context.Context, entry catalog.Entry, stored *output.Snapshot, relist bool, report *TableReport) error {
	report.Differences = []Difference{}
	stored, err := stored.OpenPages(ctx, stored.SealedPages())
	if err != nil {
		return err
	}
	basis, exec, err := r.prepare(ctx, entry, stored, relist)
	if err != nil {
		return err
	}
	report.describeStored(stored.Manifest, basis.Table.Today)
	damages, err := checkFiles(ctx, stored, basis.Table.Controls.Parallelism())
	if err != nil {
		return err
	}
	found, err := folderDifferences(ctx, stored)
	if err != nil {
		return err
	}
	basis.Damaged = map[string]bool{}
	for i, damage := range damages {
		if f := &stored.Files[i]; len(damage) > 0 {
			basis.Damaged[f.ID] = true
			found = append(found, damageDifference(f, damage, basis.Offer.Deliveries(source.EveryDay)))
		}
	}

	ledger := &draft.Ledger{}
	ledger.Rebase(basis)
	outcome, err := decide(ctx, basis, ledger, exec)
	if err != nil {
		return err
	}
	report.countReads(ledger)
	report.IsQueried = basis.Table.Definition.Query != ""
	report.warn(basis.Offer.Warnings...)
	r.reportNotices(report, basis, outcome)
	for _, d := range outcome.Differences {
		found = append(found, Difference{Day: &d.Day, File: d.File, Problem: d.Problem, First: d.First, Then: d.Remedy})
	}
	for _, d := range found {
		d.Remedy = d.Advice()
		report.Differences = append(report.Differences, d)
	}
	return nil
}

// checkFiles returns what is wrong with each stored file.
func checkFiles(ctx context.Context, stored *output.Snapshot, cores int) ([][]output.Damage, error) {
	damages := make([][]output.Damage, len(stored.Files))
	readers, ctx := errgroup.WithContext(ctx)
	readers.SetLimit(cores)
	for i := range stored.Files {
		readers.Go(func() (err error) {
			damages[i], err = stored.Table().Check(ctx, stored, new(stored.Files[i].Outline()))
			return err
		})
	}
	return damages, readers.Wait()
}

var refreshRemedy = partition.Remedy{Command: partition.Refresh}

// folderDifferences compares what readers find with the manifest.
func folderDifferences(ctx context.Context, stored *output.Snapshot) (found []Difference, err error) {
	out := stored.Table()
	add := func(file, problem string) {
		found = append(found, Difference{File: file, Problem: problem, Then: refreshRemedy})
	}
	if stored.Recovered != "" {
		add(output.StateFolder+"/"+out.Name, stored.Recovered)
	}
	for i := range stored.Pages {
		if page := &stored.Pages[i]; page.Damaged {
			found = append(found, Difference{File: out.PageKey(page), Problem: "it is missing or damaged", First: "delete it", Then: refreshRemedy})
		}
	}
	for _, name := range stored.Surplus() {
		add(out.Name+"/"+name, "it has been replaced, but readers still find it")
	}
	for _, name := range stored.StrangeParquet() {
		found = append(found, Difference{
			File:    out.Name + "/" + name,
			Problem: "it is not part of the table, but readers count its rows",
			First:   "move it out of the folder",
		})
	}
	lagging, err := out.LogLags(ctx, stored)
	if lagging {
		add(out.Name+"/_delta_log", "the log does not list the table's files")
	}
	return found, err
}

// damageDifference says how to mend a file of which one copy or both are damaged.
func damageDifference(f *partition.File, damage []output.Damage, offered []partition.Delivery) Difference {
	d := Difference{File: damage[0].Key, Problem: "it " + damage[0].Problem, Then: refreshRemedy}
	onOffer := map[string]bool{}
	for i := range offered {
		onOffer[offered[i].Name] = true
	}
	hasSources := !slices.ContainsFunc(f.Units, func(u partition.Unit) bool { return !onOffer[u.Name] })
	refreshSeesIt := !slices.ContainsFunc(damage, func(one output.Damage) bool { return one.Inside })
	hasGoodCopy := len(damage) == 1
	switch {
	case refreshSeesIt && (hasGoodCopy || hasSources):
	case hasSources:
		d.Then = partition.RebuildDays(f.FirstDay(), f.LastDay())
	case hasGoodCopy:
		d.First = "delete it, so that its good copy can be restored"
	default:
		d.First = fmt.Sprintf("restore it from a backup; or, to give up the days whose source is gone, delete it and %s", damage[1].Key)
		d.Then.AllowDrop = true
	}
	return d
}
