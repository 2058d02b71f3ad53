package ingest_test

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"runtime"
	"strings"
	"sync/atomic"
	"testing"
	"time"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/disk"
	"github.com/dayfold/dayfold/partition"
)

// failOnce fails the first operation of a kind.
func (w *world) failOnce(kind string, opened *atomic.Int64) *world {
	var failed atomic.Bool
	return w.hook(true, func(op, key string, do func() error) error {
		if op == "open" && strings.HasSuffix(key, ".csv") {
			opened.Add(1)
		}
		if op == kind && !failed.Swap(true) {
			return errInjected
		}
		return do()
	})
}

func TestRunControls(t *testing.T) {
	runAll(t, map[string]func(*world){
		"a passing fault is retried, and finished work is not redone": func(w *world) {
			var opened atomic.Int64
			report, err := w.with("retries = 2", "retry_interval = 0").put("0105", "id/1").failOnce("put", &opened).job().Run(w.Context(), ingest.Request{})
			w.check(err)
			w.has("id:int64", "1").equal(fmt.Sprintf("%s %d %d", report.Status, report.Attempts, opened.Load()), "Completed 2 1")
		},
		"a bad file is not retried": func(w *world) {
			w.equal(w.with("retries = 2", "retry_interval = 0").put("0105", "a,b/1,2,3/4,5").fails().Attempts, 1)
		},
		"timeout": func(w *world) {
			w.put("0105", "id/1").refresh()
			w.with(`timeout = "1ns"`, "retries = 1", "retry_interval = 0").put("0105", "id/2")
			w.equal(w.fails("timed out").Attempts, 2)
			w.has("id:int64", "1")
		},
		"cancelled": func(w *world) {
			w.put("0105", "id/1").refresh()
			ctx, cancel := context.WithCancel(w.Context())
			w.put("0105", "id/2").hook(false, func(op, _ string, do func() error) error {
				if op == "finish" {
					cancel()
				}
				return do()
			})
			report, _ := w.job().Run(ctx, ingest.Request{})
			w.has("id:int64", "1").equal(report.Status, ingest.Cancelled)
			w.hasNoStrays()
		},
		"disabled": func(w *world) {
			report, err := w.with("enabled = false").put("0105", "id/1").job().Run(w.Context(), ingest.Request{})
			w.check(err)
			w.equal(fmt.Sprint(report.Status, w.table().Rows), "Disabled[]")
		},
		"tables fail independently": func(w *world) {
			w.with("[[table]]", "name = 'a'", "source = 'landing'").put("0105", "id/1", "a_20240105.csv", "a,b/1").fails("table a")
			w.has("id:int64", "1")
		},
		"lock_timeout": func(w *world) {
			release, err := (&disk.Store{Root: w.output}).TryLock(w.Context(), "_dayfold/s/lock", "the night job")
			w.check(err)
			w.with(`lock_timeout = "10ms"`).put("0105", "id/1").fails("the night job", "lock_timeout")
			w.with().run(ingest.Request{Observer: ingest.Observer{Waiting: func(message string) {
				w.mentions(message, "the night job")
				w.put("0106", "id/2")
				release()
			}}})
			w.has("id:int64", "1", "2")
		},
		"settle": func(w *world) {
			w.with(`settle = "1h"`).put("0105", "id/1")
			w.check(os.Chtimes(w.path("0105"), w.now, w.now.Add(-time.Minute)))
			report, err := w.job().Run(w.Context(), ingest.Request{Watching: true})
			w.check(err)
			w.equal(fmt.Sprint(len(report.Tables[0].Pending), report.Due.Sub(w.now)), "1 59m0s")
		},
		"on_success": func(w *world) {
			if runtime.GOOS == "windows" {
				w.Skip("it needs tee")
			}
			heard := filepath.Join(w.folder, "heard; $x")
			w.with("on_success = ['sh', '-c', 'cat >> \"$0\"', '"+heard+"']").put("0105", "id/1").refresh()
			w.refresh()
			var report ingest.Report
			text, _ := os.ReadFile(heard)
			w.check(json.Unmarshal(text, &report)) // of one run only
			w.equal(report.Tables[0].Rows, int64(1))
			w.with("on_success = ['false', 'secret']").put("0106", "id/2").fails("on_success (false)")
		},
		"stale_after": func(w *world) {
			w.equal(w.with(`stale_after = "3 days"`).put("0312", "id/1").refresh().Stale, false)
			w.on("0316").warns("stale")
		},
		"a range": func(w *world) {
			req := ingest.Request{Range: &partition.Range{Start: day("0106"), End: day("0107")}}
			w.put("0105", "id/1", "0106", "id/2", "0107", "id/3").run(req)
			w.has("id:int64", "2")
			_, err := w.job().Run(w.Context(), req)
			w.mentions(fmt.Sprint(err), "empty output")
		},
		"a plan writes nothing": func(w *world) {
			w.equal(changes(w.put("0105", "id/1").run(ingest.Request{DryRun: true})), "2024-Q1-01 created")
			_, err := os.Stat(w.output)
			w.equal(errors.Is(err, os.ErrNotExist), true)
			w.refresh()
			w.equal(changes(w.put("0105", "id").run(ingest.Request{DryRun: true})), "")
		},
		"a rebuild does not move the window": func(w *world) {
			w.with(`keep = "1 year"`).put("0313", "id/1", "0314", "id/2").refresh()
			report := w.with(`keep = "1 day"`).on("2030-01-01").run(ingest.Request{Rebuild: &partition.Selection{Days: []partition.Day{day("0314")}}})
			w.has("id:int64", "1", "2").equal(changes(report), "2024-Q1-03-14 rebuilt")
		},
		"history": func(w *world) {
			job := w.put("0105", "id/1").job()
			for i := range ingest.HistoryLength + 5 {
				w.now = w.now.Add(time.Second)
				_, err := job.Run(w.Context(), ingest.Request{ID: fmt.Sprint(i)})
				w.check(err)
			}
			w.put("0106", "id/x")
			for _, id := range []string{"faulty", "idle"} {
				w.now = w.now.Add(time.Second)
				report, _ := job.Run(w.Context(), ingest.Request{ID: id, Watching: true})
				w.equal(fmt.Sprint(report.Idle, report.Tables[0].FilesRead), map[string]string{"faulty": "false 1", "idle": "true 0"}[id])
			}
			runs, err := job.History(w.Context(), 1000)
			w.check(err)
			w.equal(fmt.Sprintln(len(runs), runs[0].RequestID, runs[0].Status, runs[1].RequestID), "100 faulty Failed 104\n")
		},
	})
}

func (w *world) verify() (found []string) {
	w.Helper()
	report, err := w.job().Verify(w.Context(), ingest.Request{})
	w.check(err)
	for _, d := range report.Tables[0].Differences {
		found = append(found, d.Problem+": "+d.Remedy)
	}
	return found
}

func TestVerify(t *testing.T) {
	loaded := func(w *world) *world {
		w.with(`refresh = "1 month"`).put("0105", "id/1/2", "0106", "id/3", "0305", "id/4").refresh()
		w.equal(w.purge("0305").verify(), []string(nil))
		return w
	}
	january := ingest.Request{Rebuild: &partition.Selection{Ranges: []partition.Range{{Start: day("0105"), End: day("0107")}}}}
	runAll(t, map[string]func(*world){
		"any flipped byte": func(w *world) {
			name := loaded(w).glob("s/*")[0]
			info, _ := os.Stat(name)
			for at := 0; at < int(info.Size()); at += 1 + at/16 {
				w.flipByte(name, at)
				w.equal(w.verify(), []string{"it is damaged: dayfold rebuild --from 2024-01-05 --to 2024-01-06"})
				w.flipByte(name, at)
			}
			w.flipByte(name, 20)
			w.run(january)
			w.equal(w.verify(), []string(nil))
		},
		"a deleted file": func(w *world) {
			w.check(os.Remove(loaded(w).glob("s/*")[1]))
			w.equal(w.verify(), []string{"it is missing: dayfold refresh"})
			w.refresh()
			w.equal(w.verify(), []string(nil))
		},
		"an edit that no time stamp shows": func(w *world) {
			// This store's versions are as blind as size and modification time would be.
			w.wrap = func(location string, store storage.Store) storage.Store {
				return map[bool]storage.Store{true: blind{store}, false: store}[location == w.source]
			}
			w.equal(loaded(w).put("0106", "id/9").refresh().FilesRead, 0)
			w.equal(w.verify(), []string{"its text is not what was loaded (1 rows, and the table has 1): dayfold rebuild --day 2024-01-06"})
			w.run(january)
			w.equal(w.verify(), []string(nil))
		},
		"not loaded, and held": func(w *world) {
			w.equal(loaded(w).put("0107", "id/5", "0105_v2", "id/6").verify(), []string{
				"it is not loaded as it is now: dayfold refresh", "it is held: new version for an archived day: dayfold rebuild --day 2024-01-05",
			})
		},
	})
}

type blind struct{ storage.Store }

func (b blind) List(ctx context.Context, prefix string, visit func([]storage.Object)) error {
	return b.Store.List(ctx, prefix, func(objects []storage.Object) {
		for i := range objects {
			objects[i].Version = ""
		}
		visit(objects)
	})
}
