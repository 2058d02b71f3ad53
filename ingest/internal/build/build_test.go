package build

import (
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/disk"
	"github.com/dayfold/dayfold/internal/tabletest"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// site is a landing folder and an output for builders to work on.
type site struct {
	t       *testing.T
	landing string
	lake    string
	out     *output.Table
	days    partition.Day
}

func newSite(t *testing.T) *site {
	lake := t.TempDir()
	return &site{t: t, landing: t.TempDir(), lake: lake, out: &output.Table{Store: &disk.Store{Root: lake}, Name: "s"}}
}

func (s *site) check(err error) {
	s.t.Helper()
	if err != nil {
		s.t.Fatal(err)
	}
}

func (s *site) equal(got, want any) {
	s.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		s.t.Fatalf("(-want +got)\n%.2000s", diff)
	}
}

// deliver writes the next day's file. A slash ends a line.
func (s *site) deliver(lines string) (in Input) {
	s.days++
	text := strings.ReplaceAll(lines+"/", "/", "\n")
	in.Delivery = partition.Delivery{Name: s.days.String() + ".csv", Day: s.days, Size: int64(len(text))}
	s.check(os.WriteFile(filepath.Join(s.landing, in.Name), []byte(text), 0o666))
	return in
}

// stored returns a unit of a built file as an input.
func stored(f *File, index int) Input {
	day := partition.Day(index + 1)
	unit := partition.Unit{Delivery: partition.Delivery{Name: "a name tells nothing", Day: day}, Rows: f.Rows[index]}
	return Input{Input: partition.Input{Unit: unit, From: f.ID, Index: index}, Extents: f.Extents()[index : index+1]}
}

func (s *site) builder(def config.Definition) *Builder {
	folder := source.NewFolder(&disk.Store{Root: s.landing}, time.Now)
	b, err := New(s.t.Context(), Settings{Definition: def}, Access{Source: folder, Output: s.out, Locate: s.out.DataKey})
	s.check(err)
	return b
}

func (s *site) run(def config.Definition, spec Spec, inputs ...Input) *Result {
	s.t.Helper()
	order := &Order{Spec: spec, Tasks: []Task{{Partition: partition.Years.Holding(1), Inputs: inputs}}}
	results, err := s.builder(def).Run(s.t.Context(), s.out.NewStage(1), order)
	s.check(err)
	return results[0]
}

// rows reads a result's files with another reader.
func (s *site) rows(result *Result) []string {
	s.t.Helper()
	copies := s.t.TempDir()
	s.check(os.Mkdir(filepath.Join(copies, "s"), 0o777))
	for i, f := range result.Files {
		data, err := os.ReadFile(filepath.Join(s.lake, s.out.DataKey(f.ID)))
		s.check(err)
		s.check(os.WriteFile(filepath.Join(copies, "s", fmt.Sprintf("%03d.parquet", i)), data, 0o666))
	}
	table, err := tabletest.Read(s.t.Context(), copies, "s")
	s.check(err)
	return table.Rows
}

func settled(kind column.Kind, pinned bool) Spec {
	id := column.Column{Field: column.Field{Name: "id", Type: column.Type{Kind: kind}}, Seen: column.Integer, Pinned: pinned}
	return Spec{Settled: []column.Column{id}}
}

func TestStoredRowsAreFoundByTheirPlace(t *testing.T) {
	s := newSite(t)
	var large strings.Builder // takes several row groups
	for i := range 2_000_000 {
		fmt.Fprint(&large, "/", 1_000_000+i)
	}
	first := s.run(config.Definition{}, Spec{}, s.deliver("id/1/2"), s.deliver("id"+large.String()), s.deliver("id"), s.deliver("id/3"))
	f := &first.Files[0]
	s.equal(f.Rows, []int64{2, 2_000_000, 0, 1})

	s.check(os.RemoveAll(s.landing))
	s.check(os.Mkdir(s.landing, 0o777))
	second := s.run(config.Definition{}, settled(column.Int64, false), stored(f, 0), stored(f, 2), stored(f, 3), s.deliver("id/4"))
	s.equal(s.rows(second), []string{"1", "2", "3", "4"})
}

func TestAFaultyDeliveryIsAFindingAndNoError(t *testing.T) {
	s := newSite(t)
	missing := s.deliver("id/9")
	s.check(os.Remove(filepath.Join(s.landing, missing.Name)))
	missing.Fingerprint = "as listed"
	result := s.run(config.Definition{}, Spec{}, s.deliver("id/1"), s.deliver("id/2/3,3"), missing, s.deliver("id"))
	var got []string
	for _, yield := range result.Yields {
		f := yield.Read.Finding
		got = append(got, fmt.Sprintf("fault %.6q, waits %t, empty %t", f.Fault, f.Wait != "", f.Empty))
	}
	s.equal(got, []string{
		`fault "", waits false, empty false`,
		`fault "line 3", waits false, empty false`,
		`fault "", waits true, empty false`,
		`fault "", waits false, empty true`,
	})
}

func TestYieldsTellTheGateWhatBecameOfStoredRows(t *testing.T) {
	s := newSite(t)
	f := &s.run(config.Definition{}, Spec{}, s.deliver("id/1/2"), s.deliver("id/9007199254740993")).Files[0]
	inputs := []Input{stored(f, 0), stored(f, 1)}

	yields := s.run(config.Definition{}, settled(column.Double, true), inputs...).Yields
	altered := &Alteration{Column: "id", Type: column.Type{Kind: column.Double}, Value: "9007199254740993"}
	s.equal([]*Alteration{yields[0].Altered, yields[1].Altered}, []*Alteration{nil, altered})

	spec := settled(column.Int64, false)
	spec.Goal = CountRows
	spec.Past.Source = []string{"id"}
	spec.Past.Stored = []string{"id"}
	for i := range inputs {
		inputs[i].Reshape = true
	}
	before, _ := filepath.Glob(filepath.Join(s.lake, "*/*/*"))
	yields = s.run(config.Definition{Where: "id == 2"}, spec, inputs...).Yields
	after, _ := filepath.Glob(filepath.Join(s.lake, "*/*/*"))
	s.equal([]int64{yields[0].Rows, yields[1].Rows}, []int64{1, 0})
	s.equal(after, before)
}

func TestDigestsAreEqualForEqualRows(t *testing.T) {
	s := newSite(t)
	f := &s.run(config.Definition{}, Spec{}, s.deliver("id/1/2")).Files[0]
	spec := settled(column.Int64, false)
	spec.Goal = DigestRows
	yields := s.run(config.Definition{}, spec, stored(f, 0), s.deliver("id/2/1"), s.deliver("id/1/3"), s.deliver("id/1/2/2")).Yields
	var same []bool
	for _, yield := range yields[1:] {
		same = append(same, yield.Digest == yields[0].Digest)
	}
	s.equal(same, []bool{true, false, false})
}

func TestInspectingGivesTheHashThatLoadingDoes(t *testing.T) {
	s := newSite(t)
	in := s.deliver("id/1/2/3")
	loaded := s.run(config.Definition{}, Spec{}, in).Yields[0].Read.Finding.Content
	for count, rows := range map[bool]int64{false: 0, true: 3} {
		found, err := s.builder(config.Definition{}).Inspect(t.Context(), &Inspection{Deliveries: []partition.Delivery{in.Delivery}, Count: count})
		s.check(err)
		loaded.Records = rows
		s.equal(found, []Inspected{{Finding: partition.Finding{Content: loaded}, Rows: rows}})
	}
}

func TestATypeThatChangesLateLosesNoRow(t *testing.T) {
	s := newSite(t)
	const rows = 300_000 // more than the span that can be encoded again
	var large strings.Builder
	for i := range rows {
		fmt.Fprint(&large, "/", 100_000_000_000_000+i)
	}
	first := s.run(config.Definition{}, Spec{}, s.deliver("id"+large.String()+"/0.5"))
	s.equal(len(first.Files), 2)
	in := stored(&first.Files[0], 0)
	in.Rows = rows + 1
	in.Extents = append(in.Extents, first.Files[1].Extents()...)
	got := s.rows(s.run(config.Definition{}, settled(column.Double, false), in))
	s.equal(len(slices.Compact(slices.Sorted(slices.Values(got)))), rows+1)
}
