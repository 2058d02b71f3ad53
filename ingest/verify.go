package ingest

import (
	"context"
	"fmt"
	"slices"
	"strings"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Difference is a way in which a table is not what its sources and its manifest say.
type Difference struct {
	// Day is nil if the difference is about a stored file.
	Day     *partition.Day `json:"day"`
	File    string         `json:"file"`
	Problem string         `json:"problem"`
	// Remedy is the command that mends it, with any step that must come first.
	Remedy string `json:"remedy"`
}

// Verify reads every source file and every stored file, and lists the differences in each table's report.
// It writes nothing. Days whose source is gone are checked against the manifest alone.
func (j *Job) Verify(ctx context.Context, req Request) (*Report, error) {
	r := j.newRun(Request{ID: req.ID, Tables: req.Tables, AsOf: req.AsOf, DryRun: true, KeepWindow: req.AsOf == nil, Observer: req.Observer})
	r.report.Command = "verify"
	return r.end(ctx, r.eachTable(ctx, func(ctx context.Context, t *table) error {
		for {
			err := t.verify(ctx)
			if t.stored == nil || !t.out.Overtaken(ctx, t.stored.Manifest) {
				return err
			}
			t.stored = nil // a commit got in between, and the files that it replaced are gone
		}
	}))
}

// Differences counts the differences in all tables.
func (r *Report) Differences() (n int) {
	for _, t := range r.Tables {
		n += len(t.Differences)
	}
	return n
}

func (t *table) differ(day *partition.Day, file, problem, remedy string) {
	t.report.Differences = append(t.report.Differences, Difference{day, file, problem, remedy})
}

const refreshCommand = "dayfold refresh"

func (t *table) verify(ctx context.Context) error {
	t.report.Differences = []Difference{}
	if err := t.load(ctx); err != nil {
		return err
	}
	t.reportStored()
	if t.stored.Recovered != "" {
		t.differ(nil, output.StateFolder+"/"+t.Name, t.stored.Recovered, refreshCommand)
	}
	if err := t.scanSettled(ctx); err != nil {
		return err
	}
	if err := t.verifyFiles(ctx); err != nil {
		return err
	}
	if err := t.startDraft(ctx); err != nil {
		return err
	}
	return t.verifySources(ctx)
}

func (t *table) verifyFiles(ctx context.Context) error {
	damages := make([][]output.Damage, len(t.stored.Files))
	readers, reading := errgroup.WithContext(ctx)
	readers.SetLimit(t.Parallelism())
	for i := range t.stored.Files {
		readers.Go(func() (err error) {
			damages[i], err = t.out.Check(reading, t.stored, &t.stored.Files[i])
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return err
	}
	for i, found := range damages {
		if len(found) > 0 {
			t.differ(nil, found[0].Key, "it "+found[0].Problem, t.remedy(&t.stored.Files[i], found))
		}
	}
	for _, name := range t.stored.Surplus() {
		t.differ(nil, t.Name+"/"+name, "it has been replaced, but readers still find it", refreshCommand)
	}
	for _, name := range t.stored.StrangeParquet() {
		t.differ(nil, t.Name+"/"+name, "it is not part of the table, but readers count its rows", "move it out of the folder")
	}
	lagging, err := t.out.LogLags(ctx, t.stored)
	if lagging {
		t.differ(nil, t.Name+"/_delta_log", "the log does not list the table's files", refreshCommand)
	}
	return err
}

// remedy says how to mend a file of which one copy or both are damaged.
func (t *table) remedy(f *partition.File, found []output.Damage) string {
	rebuild := fmt.Sprintf("dayfold rebuild --from %s --to %s", f.Units[0].Day, f.Units[len(f.Units)-1].Day)
	switch {
	case len(found) == 1 && !found[0].Inside:
		return refreshCommand
	case len(t.purgedDays(f)) == 0:
		return rebuild
	case len(found) == 1:
		return "delete it, and its good copy is restored by " + refreshCommand
	}
	return fmt.Sprintf("restore it from a backup; or, to give up the days whose source is gone, delete it and %s, then run %s --allow-drop",
		found[1].Key, refreshCommand)
}

// verifySources compares each loaded day with its source, and then asks the planner what else a refresh would do.
func (t *table) verifySources(ctx context.Context) error {
	loaded := map[string]*partition.Unit{}
	for u := range t.state.Units {
		loaded[u.Name] = u
	}
	sources := slices.DeleteFunc(slices.Clone(t.offered), func(d partition.Delivery) bool { return loaded[d.Name] == nil })
	found, err := t.builder.Inspect(ctx, sources, true)
	if err != nil {
		return err
	}
	for i, d := range sources {
		t.draft.Findings[d.Name], t.draft.Opened[d.Name] = found[i].Finding, d.Size
	}
	if t.DetectChanges == "off" {
		t.DetectChanges = ""
	}
	if _, err := t.plan(ctx); err != nil {
		return err
	}
	t.reportNotices()

	named := map[partition.Day]bool{}
	for i, d := range sources {
		u, source := loaded[d.Name], found[i]
		problem, remedy := "", "dayfold rebuild --day "+d.Day.String()
		switch stored := u.Rows + int64(u.Quarantined); {
		case source.Wait != "" || slices.ContainsFunc(t.report.Pending, func(n partition.Notice) bool { return n.File == d.Name }):
		case source.Fault != "":
			problem, remedy = "it can no longer be read: "+source.Fault, "correct that, then "+remedy
		case source.Hash != u.Hash:
			problem = fmt.Sprintf("its text is not what was loaded (%d rows, and the table has %d)", source.Rows, u.Rows)
		case source.Rows != stored && (!t.builder.Shape.Filters() || source.Rows < stored):
			problem = fmt.Sprintf("it has %d rows, and the table has %d", source.Rows, stored)
		}
		if problem != "" {
			named[d.Day] = true
			t.differ(&d.Day, d.Name, problem, remedy)
		}
	}
	for in := range t.draft.inputs {
		if in.From == "" && !named[in.Day] {
			t.differ(&in.Day, in.Name, "it is not loaded as it is now", refreshCommand)
		}
	}
	for _, n := range t.report.Held {
		if !named[n.Day] {
			reason, _, _ := strings.Cut(n.Reason, "; ")
			t.differ(&n.Day, n.File, "it is held: "+reason, "dayfold rebuild --day "+n.Day.String())
		}
	}
	for _, n := range t.report.Rejected {
		if !named[n.Day] {
			t.differ(&n.Day, n.File, n.Reason, "correct that, then "+refreshCommand)
		}
	}
	return nil
}
