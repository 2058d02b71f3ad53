// Package storagetest is the suite that every back end of storage passes.
package storagetest

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"slices"
	"strings"
	"sync"
	"testing"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
)

// LargeBytes is more than any back end sends in one request.
const LargeBytes = 19<<20 + 12345

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

// Keys lists the files under a prefix as KEY:SIZE, in order.
func Keys(t *testing.T, s storage.Store, prefix string) string {
	t.Helper()
	objects, err := storage.ListAll(t.Context(), s, prefix)
	must(t, err)
	var names []string
	for _, o := range objects {
		names = append(names, fmt.Sprintf("%s:%d", o.Key, o.Size))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

// Noise returns the same incompressible bytes on every call.
func Noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// Run checks an empty store. It leaves Noise(LargeBytes) under the key "large".
func Run(t *testing.T, s storage.Store) {
	t.Helper()
	for name, check := range map[string]func(*testing.T, storage.Store){
		"listing": conformListing, "long listing": conformLongListing, "ranges": conformRanges, "versions": conformVersions,
		"one winner": conformPutNew, "arranging": conformArrange, "locks": conformLocks,
	} {
		t.Run(name, func(t *testing.T) { check(t, s) })
	}
}

// conformLongListing has more files than one reply or batch holds, with folders and files on either side of each other.
func conformLongListing(t *testing.T, s storage.Store) {
	var want []string
	var writers errgroup.Group
	writers.SetLimit(storage.Overlap)
	for i := range 2400 {
		key := fmt.Sprintf("long/only/%02d%s%04d", max(i/50, 22), []string{"/", ".", "_"}[min(i%40, 2)], i)
		want = append(want, key+":0")
		writers.Go(func() error { return storage.WriteAll(t.Context(), s, key, nil) })
	}
	must(t, writers.Wait())
	slices.Sort(want)
	if got := strings.Fields(Keys(t, s, "long/")); !slices.Equal(got, want) {
		t.Errorf("%d files are listed, want each of %d once", len(got), len(want))
	}
}

func conformListing(t *testing.T, s storage.Store) {
	for _, key := range []string{"list/a", "list/sub/b +é%2F", "list_other/c"} {
		must(t, storage.WriteAll(t.Context(), s, key, []byte("abc")))
	}
	w, err := s.Create(t.Context(), "list/aborted")
	must(t, err)
	_, err = w.Write(Noise(9 << 20))
	must(t, err)
	w.Abort()
	if got := Keys(t, s, "list/") + Keys(t, s, "nothing/"); got != "list/a:3 list/sub/b +é%2F:3" {
		t.Error(got)
	}
	must(t, s.Delete(t.Context(), "list/a", "list/missing"))
	_, statErr := s.Stat(t.Context(), "list/a")
	if _, err := storage.ReadAll(t.Context(), s, storage.Object{Key: "list/a"}); !errors.Is(err, fs.ErrNotExist) || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("a deleted file gives %v and %v", err, statErr)
	}
}

func conformRanges(t *testing.T, s storage.Store) {
	data := Noise(LargeBytes)
	w, err := s.Create(t.Context(), "large")
	must(t, err)
	for piece := range slices.Chunk(data, 700001) {
		_, err = w.Write(piece)
		must(t, err)
	}
	must(t, w.Finish())
	object, err := s.Stat(t.Context(), "large")
	must(t, err)
	for _, r := range [][2]int64{{0, -1}, {5, 10}, {1 << 20, 9 << 20}, {19 << 20, -1}, {7, 0}} {
		reader, err := s.Open(t.Context(), object, r[0], r[1])
		must(t, err)
		got, err := io.ReadAll(reader)
		must(t, errors.Join(err, reader.Close()))
		if want := data[r[0]:]; r[1] < 0 && !bytes.Equal(got, want) || r[1] >= 0 && !bytes.Equal(got, want[:r[1]]) {
			t.Errorf("range %v gives %d other bytes", r, len(got))
		}
	}
}

func conformVersions(t *testing.T, s storage.Store) {
	must(t, s.PutNew(t.Context(), "pin/a", []byte("one")))
	listed, err := storage.ListAll(t.Context(), s, "pin/")
	must(t, err)
	if got, err := storage.ReadAll(t.Context(), s, listed[0]); string(got) != "one" {
		t.Fatal(got, err)
	}
	must(t, s.Delete(t.Context(), "pin/a"))
	must(t, s.PutNew(t.Context(), "pin/a", []byte("other")))
	if _, err := storage.ReadAll(t.Context(), s, listed[0]); !errors.Is(err, storage.ErrChanged) {
		t.Errorf("a replaced file gives %v", err)
	}
}

func conformPutNew(t *testing.T, s storage.Store) {
	var writers sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		writers.Go(func() { errs[i] = s.PutNew(t.Context(), "race/key", []byte{byte(i)}) })
	}
	writers.Wait()
	got, err := storage.ReadAll(t.Context(), s, storage.Object{Key: "race/key"})
	must(t, err)
	for i, err := range errs {
		if won := i == int(got[0]); won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d got %v, and the file is %v", i, err, got)
		}
	}
}

func conformArrange(t *testing.T, s storage.Store) {
	for key, text := range map[string]string{"store/a +é": "1", "store/b": "22", "live/old.ours": "333", "live/kept.ours": "4444", "live/notes/x": "5"} {
		must(t, s.PutNew(t.Context(), key, []byte(text)))
	}
	must(t, s.Arrange(t.Context(), storage.Change{
		Folder: "live", Add: map[string]string{"a.ours": "store/a +é", "b.ours": "store/b"}, Remove: []string{"old.ours"},
		Staging: "store/stage-", Ours: func(name string) bool { return strings.HasSuffix(name, ".ours") },
	}))
	if got := Keys(t, s, "live/") + " " + Keys(t, s, "store/"); got != "live/a.ours:1 live/b.ours:2 live/kept.ours:4 live/notes/x:1 store/a +é:1 store/b:2" {
		t.Error(got)
	}
}

func conformLocks(t *testing.T, s storage.Store) {
	for range 2 {
		release, err := s.TryLock(t.Context(), "locks/lock", "the first")
		must(t, err)
		var locked *storage.LockedError
		if _, err := s.TryLock(t.Context(), "locks/lock", "the second"); !errors.As(err, &locked) || locked.Owner != "the first" {
			t.Errorf("the second got %v", err)
		}
		release()
	}
}
