package output

import (
	"errors"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/disk"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

var testFields = []column.Field{{Name: "id", Type: column.Type{Kind: column.Int64}}}

// lake is an output on a disk, with the table s.
type lake struct {
	t     *testing.T
	root  string
	table *Table
}

func newLake(t *testing.T) *lake {
	root := t.TempDir()
	return &lake{t: t, root: root, table: &Table{Store: &disk.Store{Root: root}, Name: "s"}}
}

func (l *lake) check(err error) {
	l.t.Helper()
	if err != nil {
		l.t.Fatal(err)
	}
}

func (l *lake) equal(what string, got, want any) {
	l.t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		l.t.Fatalf("%s (-want +got):\n%s", what, diff)
	}
}

// begin releases the lock at once, so that a test can have several transactions open.
func (l *lake) begin(x *Txn) Opening {
	l.t.Helper()
	opening, err := x.Begin(l.t.Context(), LockOptions{})
	l.check(err)
	x.Release()
	return opening
}

// write stages a file with one row for a day.
func (l *lake) write(stage *Stage, day partition.Day) partition.File {
	l.t.Helper()
	w, err := stage.CreateFile(l.t.Context(), testFields)
	l.check(err)
	values := column.Vector{Type: testFields[0].Type}
	values.AppendWord(int64(day))
	var encoder datafile.Encoder
	encoder.Reset(testFields, datafile.Codecs[""])
	encoder.Append(0, &values, 1)
	l.check(w.Write(encoder.Finish()))
	unit := partition.Unit{Delivery: partition.Delivery{Name: day.String(), Day: day}, Content: partition.Content{Records: 1}, Rows: 1}
	f, err := w.Finish(Charter{Definition: []byte(`{"keep":"1 year"}`)}, nil, 1, func(int) partition.Unit { return unit })
	l.check(err)
	f.Partition = partition.Days.Holding(day)
	f.Units = []partition.Unit{unit}
	return f
}

func manifestOf(files ...partition.File) *Manifest {
	m := &Manifest{Fields: testFields, State: partition.State{Files: files}}
	m.Paginate(nil, 1)
	return m
}

// commit replaces the table by a file for each day.
func (l *lake) commit(days ...partition.Day) (files []partition.File) {
	l.t.Helper()
	x := l.table.NewTxn(time.Now)
	l.begin(x)
	for _, day := range days {
		files = append(files, l.write(x.Stage(), day))
	}
	_, err := x.Commit(l.t.Context(), manifestOf(files...), "request")
	l.check(err)
	return files
}

func (l *lake) ids(pattern string) (ids []string) {
	names, err := filepath.Glob(filepath.Join(l.root, pattern))
	l.check(err)
	for _, name := range names {
		name = strings.TrimSuffix(filepath.Base(name), filepath.Ext(name))
		ids = append(ids, name[strings.LastIndexByte(name, '_')+1:])
	}
	slices.Sort(ids)
	return ids
}

// holds expects exactly these files, both as data and published.
func (l *lake) holds(files ...partition.File) {
	l.t.Helper()
	var want []string
	for _, f := range files {
		want = append(want, f.ID)
	}
	slices.Sort(want)
	l.equal("the data files", l.ids("_dayfold/s/*.data"), want)
	l.equal("the published files", l.ids("s/*.parquet"), want)
}

func TestACommitPublishesItsFilesAndCollectsTheOthers(t *testing.T) {
	l := newLake(t)
	l.holds(l.commit(1, 2)...)
	l.commit(3)
	l.holds(l.commit(4)...)
	l.equal("the manifests", l.ids("_dayfold/s/*.manifest"), []string{"0000000002", "0000000003"})
}

func TestAbortDeletesOnlyWhatNoCommitMayName(t *testing.T) {
	l := newLake(t)
	first := l.commit(1)
	x := l.table.NewTxn(time.Now)
	l.begin(x)
	l.write(x.Stage(), 2)
	x.Abort(t.Context())
	l.holds(first...)

	x = l.table.NewTxn(time.Now)
	l.begin(x)
	second := l.write(x.Stage(), 2)
	receipt, err := x.Commit(t.Context(), manifestOf(second), "request")
	l.check(err)
	x.Abort(t.Context())
	l.holds(second)
	l.equal("committed, by the receipt and by another attempt", []bool{receipt.Committed, l.begin(x).Committed}, []bool{true, true})
}

func TestTheSlowerOfTwoWritersPlansAgain(t *testing.T) {
	for _, commitsInBetween := range []int{1, 4} { // after four, its number is free again
		l := newLake(t)
		slow := l.table.NewTxn(time.Now)
		l.begin(slow)
		late := l.write(slow.Stage(), 9)
		var files []partition.File
		for range commitsInBetween {
			files = l.commit(1)
		}
		if receipt, err := slow.Commit(t.Context(), manifestOf(late), "request"); receipt.Committed || !errors.Is(err, ErrConflict) {
			t.Fatalf("after %d other commits, the slow one gave %v, %v; want a conflict", commitsInBetween, receipt, err)
		}
		l.equal("committed, by another attempt", l.begin(slow).Committed, false)
		l.holds(files...)
	}
}

func TestASharedTransactionEndsOneWay(t *testing.T) {
	for _, abortsFirst := range []bool{true, false} {
		l := newLake(t)
		committer := l.table.SharedTxn("", time.Now)
		l.begin(committer)
		elsewhere := l.table.NewStage(committer.Stage().Sequence())
		f := l.write(elsewhere, 1)
		aborter := l.table.SharedTxn(committer.ID(), time.Now)
		if abortsFirst {
			aborter.Abort(t.Context(), elsewhere.Written()...)
		}
		_, err := committer.Commit(t.Context(), manifestOf(f), "request")
		aborter.Abort(t.Context(), elsewhere.Written()...)
		if abortsFirst {
			l.equal("the commit was refused", errors.Is(err, ErrAborted), true)
			l.holds()
		} else {
			l.check(err)
			l.holds(f)
		}
	}
}

func TestNothingIsRemovedWhileAFileOfTheManifestIsMissing(t *testing.T) {
	l := newLake(t)
	first := l.commit(1)
	x := l.table.NewTxn(time.Now)
	l.begin(x)
	second := l.write(x.Stage(), 1)
	l.check(os.Remove(filepath.Join(l.root, l.table.DataKey(second.ID))))
	if receipt, err := x.Commit(t.Context(), manifestOf(second), "request"); !receipt.Committed || err == nil {
		t.Errorf("the commit gave %v, %v; want it made, with an error", receipt, err)
	}
	l.equal("lost files", len(l.begin(l.table.NewTxn(time.Now)).Stored.Lost()), 1)
	l.holds(first...)
}

func TestBeginRestoresEitherCopy(t *testing.T) {
	l := newLake(t)
	files := l.commit(1, 2)
	l.check(os.Remove(filepath.Join(l.root, l.table.DataKey(files[0].ID))))
	l.check(os.Remove(filepath.Join(l.root, l.table.PublishedKey(new(files[1].Outline())))))
	l.equal("repaired", l.begin(l.table.NewTxn(time.Now)).Repaired, true)
	l.holds(files...)
}

func TestALostStateIsRecoveredFromTheFooters(t *testing.T) {
	l := newLake(t)
	files := l.commit(1, 2)
	l.check(os.RemoveAll(filepath.Join(l.root, StateFolder)))
	stored, err := l.table.Load(t.Context())
	l.check(err)
	l.equal("why", stored.Recovered, "its manifest is missing")
	l.equal("the files", slices.EqualFunc(stored.Files, files, func(a, b partition.File) bool {
		return a.ID == b.ID && a.Hash == b.Hash && slices.Equal(a.Units, b.Units)
	}), true)
	l.equal("the definition", string(stored.Definition), `{"keep":"1 year"}`)
}

func TestEveryFlippedBitOfAManifestsBodyIsNoticed(t *testing.T) {
	m := manifestOf(partition.File{ID: "1-a", Units: []partition.Unit{{Rows: 7}}})
	m.Sequence = 1
	data, err := m.encode()
	if err != nil {
		t.Fatal(err)
	}
	if whole, err := decodeManifest(data, 1); err != nil || whole.Rows() != 7 {
		t.Fatalf("the whole manifest gives %v, %v", whole, err)
	}
	for bit := 8 * slices.Index(data, '\n'); bit < 8*len(data); bit++ {
		flipped := slices.Clone(data)
		flipped[bit/8] ^= 1 << (bit % 8)
		if _, err := decodeManifest(flipped, 1); !errors.Is(err, errDamagedManifest) {
			t.Fatalf("with bit %d flipped, decoding gives %v", bit, err)
		}
	}
}
