package storage

import (
	"bytes"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"math/rand/v2"
	"net/http"
	"net/http/httptest"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dayfold/dayfold/internal/s3test"
)

func must(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func open(t *testing.T, location string) Store {
	t.Helper()
	store, err := Open(t.Context(), location)
	must(t, err)
	return store
}

func keys(t *testing.T, s Store, prefix string) string {
	t.Helper()
	objects, err := s.List(t.Context(), prefix)
	must(t, err)
	var names []string
	for _, o := range objects {
		names = append(names, fmt.Sprintf("%s:%d", o.Key, o.Size))
	}
	slices.Sort(names)
	return strings.Join(names, " ")
}

func noise(size int) []byte {
	data := make([]byte, size)
	_, _ = rand.NewChaCha8([32]byte{}).Read(data)
	return data
}

// conform is what every store must do.
func conform(t *testing.T, s Store) {
	t.Helper()
	for name, check := range map[string]func(*testing.T, Store){
		"listing": conformListing, "ranges": conformRanges, "versions": conformVersions,
		"one winner": conformPutNew, "arranging": conformArrange, "locks": conformLocks,
	} {
		t.Run(name, func(t *testing.T) { check(t, s) })
	}
}

func conformListing(t *testing.T, s Store) {
	for _, key := range []string{"list/a", "list/sub/b +é%2F", "list_other/c"} {
		must(t, WriteAll(t.Context(), s, key, []byte("abc")))
	}
	w, err := s.Create(t.Context(), "list/aborted")
	must(t, err)
	_, err = w.Write(noise(9 << 20))
	must(t, err)
	w.Abort()
	if got := keys(t, s, "list/") + keys(t, s, "nothing/"); got != "list/a:3 list/sub/b +é%2F:3" {
		t.Error(got)
	}
	must(t, s.Delete(t.Context(), "list/a", "list/missing"))
	_, statErr := s.Stat(t.Context(), "list/a")
	if _, err := ReadAll(t.Context(), s, Object{Key: "list/a"}); !errors.Is(err, fs.ErrNotExist) || !errors.Is(statErr, fs.ErrNotExist) {
		t.Errorf("a deleted file gives %v and %v", err, statErr)
	}
}

func conformRanges(t *testing.T, s Store) {
	data := noise(19<<20 + 12345)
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

func conformVersions(t *testing.T, s Store) {
	must(t, s.PutNew(t.Context(), "pin/a", []byte("one")))
	listed, err := s.List(t.Context(), "pin/")
	must(t, err)
	if got, err := ReadAll(t.Context(), s, listed[0]); string(got) != "one" {
		t.Fatal(got, err)
	}
	must(t, s.Delete(t.Context(), "pin/a"))
	must(t, s.PutNew(t.Context(), "pin/a", []byte("other")))
	if _, err := ReadAll(t.Context(), s, listed[0]); !errors.Is(err, ErrChanged) {
		t.Errorf("a replaced file gives %v", err)
	}
}

func conformPutNew(t *testing.T, s Store) {
	var writers sync.WaitGroup
	errs := make([]error, 4)
	for i := range errs {
		writers.Go(func() { errs[i] = s.PutNew(t.Context(), "race/key", []byte{byte(i)}) })
	}
	writers.Wait()
	got, err := ReadAll(t.Context(), s, Object{Key: "race/key"})
	must(t, err)
	for i, err := range errs {
		if won := i == int(got[0]); won && err != nil || !won && !errors.Is(err, fs.ErrExist) {
			t.Errorf("writer %d got %v, and the file is %v", i, err, got)
		}
	}
}

func conformArrange(t *testing.T, s Store) {
	for key, text := range map[string]string{"store/a +é": "1", "store/b": "22", "live/old.ours": "333", "live/kept.ours": "4444", "live/notes/x": "5"} {
		must(t, s.PutNew(t.Context(), key, []byte(text)))
	}
	must(t, s.Arrange(t.Context(), Change{
		Folder: "live", Add: map[string]string{"a.ours": "store/a +é", "b.ours": "store/b"}, Remove: []string{"old.ours"},
		Staging: "store/stage-", Ours: func(name string) bool { return strings.HasSuffix(name, ".ours") },
	}))
	if got := keys(t, s, "live/") + " " + keys(t, s, "store/"); got != "live/a.ours:1 live/b.ours:2 live/kept.ours:4 live/notes/x:1 store/a +é:1 store/b:2" {
		t.Error(got)
	}
}

func conformLocks(t *testing.T, s Store) {
	for range 2 {
		release, err := s.TryLock(t.Context(), "locks/lock", "the first")
		must(t, err)
		var locked *LockedError
		if _, err := s.TryLock(t.Context(), "locks/lock", "the second"); !errors.As(err, &locked) || locked.Owner != "the first" {
			t.Errorf("the second got %v", err)
		}
		release()
	}
}

func TestDisk(t *testing.T) { conform(t, open(t, t.TempDir())) }

func TestS3(t *testing.T) {
	s3test.New(t)
	conform(t, open(t, "s3://bucket/some/prefix"))
}

func TestDiskFollowsLinksOnce(t *testing.T) {
	root, elsewhere := t.TempDir(), t.TempDir()
	must(t, os.WriteFile(filepath.Join(elsewhere, "a"), []byte("1"), 0o666))
	if errors.Join(os.Symlink(elsewhere, filepath.Join(root, "in")), os.Symlink(root, filepath.Join(root, "loop")), os.Symlink("nowhere", filepath.Join(root, "broken"))) != nil {
		t.Skip("no symbolic links here")
	}
	if got := keys(t, open(t, root), ""); got != "in/a:1" {
		t.Error(got)
	}
}

func TestAnInterruptedSwapHandsBackStrangersFiles(t *testing.T) {
	s := open(t, t.TempDir())
	for _, key := range []string{"state/stage-x/old.ours", "state/stage-x/notes/mine", "live/new.ours"} {
		must(t, s.PutNew(t.Context(), key, nil))
	}
	must(t, s.Arrange(t.Context(), Change{Folder: "live", Staging: "state/stage-", Ours: func(name string) bool { return strings.HasSuffix(name, ".ours") }}))
	if got := keys(t, s, ""); got != "live/new.ours:0 live/notes/mine:0" {
		t.Error(got)
	}
}

func TestS3ResumesCutAndStalledBodies(t *testing.T) {
	defer func(was time.Duration) { stallTimeout = was }(stallTimeout)
	stallTimeout = 300 * time.Millisecond
	server, data := s3test.New(t), noise(100000)
	must(t, server.Put("key", data))
	var requests atomic.Int64
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		whole := httptest.NewRecorder()
		next.ServeHTTP(whole, r)
		for name, values := range whole.Header() {
			w.Header()[name] = values
		}
		_, _ = w.Write(whole.Body.Next(30000))
		if requests.Add(1) == 2 {
			_ = http.NewResponseController(w).Flush()
			<-r.Context().Done()
		}
	})
	if got, err := ReadAll(t.Context(), open(t, "s3://bucket"), Object{Key: "key"}); !bytes.Equal(got, data) || requests.Load() < 4 {
		t.Errorf("got %d bytes in %d requests: %v", len(got), requests.Load(), err)
	}
}

func TestS3ReportsEachKeyThatItCannotDelete(t *testing.T) {
	s3test.New(t).Intercept(func(w http.ResponseWriter, _ *http.Request, _ http.Handler) {
		fmt.Fprint(w, "<DeleteResult><Error><Key>b</Key><Code>AccessDenied</Code></Error></DeleteResult>")
	})
	if err := open(t, "s3://bucket").Delete(t.Context(), "a", "b"); !errors.Is(err, fs.ErrPermission) || MayPass(err) || !strings.Contains(err.Error(), "bucket/b") {
		t.Error(err)
	}
}

func TestS3RefusesAStoreThatIgnoresConditions(t *testing.T) {
	s3test.New(t).Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		r.Header.Del("If-None-Match")
		next.ServeHTTP(w, r)
	})
	if _, err := open(t, "s3://bucket").TryLock(t.Context(), "lock", "me"); !errors.Is(err, errUnconditional) {
		t.Error(err)
	}
}

func TestS3TakesOverADeadWritersLease(t *testing.T) {
	must(t, s3test.New(t).Put("lock", []byte("nonce a dead writer")))
	s := open(t, "s3://bucket")
	if _, err := s.TryLock(t.Context(), "lock", "me"); err == nil {
		t.Fatal("a fresh lease was taken over")
	}
	defer func(was time.Duration) { leaseTime = was }(leaseTime)
	leaseTime = 0
	release, err := s.TryLock(t.Context(), "lock", "me")
	must(t, err)
	release()
}
