package watch

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/fsnotify/fsnotify"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/s3test"
	"github.com/dayfold/dayfold/internal/tabletest"
)

// watcher is a running watch. With its poll of an hour, only events and due files can wake it.
type watcher struct {
	*testing.T
	source, output string
	reports        chan *ingest.Report
}

func start(t *testing.T, source string, overrides config.Overrides) *watcher {
	t.Helper()
	w := &watcher{t, source, t.TempDir(), make(chan *ingest.Report, 1000)}
	ctx, cancel := context.WithCancel(t.Context())
	ended := make(chan error)
	job := ingest.New(&config.Config{Source: source, Output: w.output, Overrides: overrides})
	go func() { ended <- Run(ctx, job, ingest.Request{}, func(r *ingest.Report) { w.reports <- r }) }()
	t.Cleanup(func() { cancel(); w.check(<-ended) })
	return w
}

var quick = config.Overrides{"settle": "20ms", "poll": "1h"}

func (w *watcher) check(errs ...error) {
	w.Helper()
	if err := errors.Join(errs...); err != nil {
		w.Fatal(err)
	}
}

func (w *watcher) path(name string) string { return filepath.Join(w.source, name) }

func (w *watcher) put(name, value string) {
	w.Helper()
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o777), os.WriteFile(w.path(name), []byte("id\n"+value+"\n"), 0o666))
}

// until takes reports until one satisfies done.
func (w *watcher) until(what string, done func(*ingest.Report) bool) {
	w.Helper()
	for deadline := time.After(30 * time.Second); ; {
		select {
		case report := <-w.reports:
			if done(report) {
				return
			}
		case <-deadline:
			w.Fatalf("still waiting for %s", what)
		}
	}
}

func (w *watcher) untilRows(rows string) {
	w.Helper()
	w.until("the rows "+rows, func(*ingest.Report) bool {
		table, err := tabletest.Read(w.Context(), w.output, "s")
		return err == nil && strings.Join(table.Rows, " ") == rows
	})
}

func TestWaysToDeliver(t *testing.T) {
	w := start(t, filepath.Join(t.TempDir(), "landing"), quick)
	w.until("the missing source", func(r *ingest.Report) bool { return r.Status == ingest.Failed })
	w.put("s_20240101.csv", "1")
	w.untilRows("1")

	w.put("2024/02/s_20240201.csv", "2")
	w.untilRows("1 2")

	w.put("2024/02/upload.partial", "3")
	w.check(os.Rename(w.path("2024/02/upload.partial"), w.path("2024/02/s_20240202.csv")))
	w.untilRows("1 2 3")

	w.put("../staged/deep/s_20240301.csv", "4")
	w.check(os.Rename(w.path("../staged"), w.path("moved")))
	w.untilRows("1 2 3 4")
	w.put("moved/deep/s_20240302.csv", "5")
	w.untilRows("1 2 3 4 5")

	w.check(os.Rename(w.source, w.source+".old"))
	w.put("s_20240401.csv", "6")
	w.untilRows("1 2 3 4 5 6")
	w.put("s_20240402.csv", "7")
	w.untilRows("1 2 3 4 5 6 7")
}

func TestAFaultyFileStopsNothing(t *testing.T) {
	w := start(t, t.TempDir(), quick)
	w.put("s_20240101.csv", "1")
	w.untilRows("1")
	w.put("s_20240102.csv", "oops")
	w.until("the rejection", func(r *ingest.Report) bool { return len(r.Tables) > 0 && len(r.Tables[0].Rejected) == 1 })
	w.put("s_20240103.csv", "3")
	w.until("the next day", func(r *ingest.Report) bool {
		if got := fmt.Sprint(r.Tables[0].Rows, r.Tables[0].FilesRead); got != "2 1" {
			t.Errorf("the next report has rows and files read of %s", got)
		}
		return true
	})
	w.put("s_20240102.csv", "2")
	w.untilRows("1 2 3")
}

func TestS3IsPolled(t *testing.T) {
	server := s3test.New(t)
	w := start(t, "s3://bucket/in", config.Overrides{"poll": "10ms"})
	w.check(server.Put("in/s_20240101.csv", []byte("id\n1\n")))
	w.untilRows("1")
	w.check(server.Put("in/s_20240101.csv", []byte("id\n2\n")))
	w.untilRows("2")
}

func TestAnOverflowIsAHintAndRenewsTheWatches(t *testing.T) {
	root := t.TempDir()
	e := listen([]string{root}, nil)
	defer e.close()
	if err := e.watcher.Remove(root); err != nil {
		t.Fatal(err)
	}
	e.clear()
	e.watcher.Errors <- fsnotify.ErrEventOverflow
	if <-e.hint; len(e.watcher.WatchList()) != 1 {
		t.Errorf("the watches are %v", e.watcher.WatchList())
	}
}

func TestItWakesAtMidnight(t *testing.T) {
	job := ingest.New(&config.Config{Timezone: "Asia/Tokyo"})
	job.Now = func() time.Time { return time.Date(2024, 1, 31, 14, 59, 58, 0, time.UTC) }
	if got := pause(job, &ingest.Report{}, time.Hour); got != 2*time.Second {
		t.Errorf("it waits %s", got)
	}
}

func TestAnIgnoredFileIsNoHint(t *testing.T) {
	source := t.TempDir()
	e := listen([]string{source}, nil)
	defer e.close()
	e.ignore([]ingest.Ignored{{File: "logs/load.log"}, {File: "stores.csv"}}, []string{filepath.Join(source, "stores.csv")})
	for name, want := range map[string]bool{"logs/load.log": false, "load.log": true, "stores.csv": true, "s_20240105.csv": true} {
		if got := e.matters(filepath.Join(source, name)); got != want {
			t.Errorf("an event of %s matters: %t, want %t", name, got, want)
		}
	}
}
