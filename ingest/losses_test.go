package ingest_test

import (
	"context"
	"os"
	"runtime"
	"sync/atomic"
	"testing"

	"github.com/dayfold/dayfold/ingest"
)

func (w *world) buildRemotely() []ingest.Round {
	var rounds []ingest.Round
	for rounds == nil || rounds[0].Tasks > 0 {
		var err error
		rounds, err = w.job().Advance(w.Context(), ingest.Request{}, rounds, 0)
		w.check(err)
		for i := range rounds[0].Tasks {
			w.check(w.job().Build(w.Context(), rounds[0], i))
		}
	}
	return rounds
}

func TestARepeatedFinishKeepsWhatTheFirstCommitted(t *testing.T) {
	w := newWorld(t)
	w.put("0105", "id/1", "0106", "id/2").refresh()
	rounds := w.purge().put("0107", "id/3").buildRemotely()
	var dead atomic.Bool
	w.hook(false, func(op, _ string, do func() error) error {
		if op == "arrange" || dead.Load() {
			dead.Store(true)
			return errInjected
		}
		return do()
	})
	_, _ = w.job().Finish(w.Context(), ingest.Request{}, rounds, 0, false)
	ctx, stop := context.WithCancel(w.Context())
	w.hook(false, func(op, _ string, do func() error) error {
		if op == "lock" {
			stop()
			return ctx.Err()
		}
		return do()
	})
	_, _ = w.job().Finish(ctx, ingest.Request{}, rounds, 0, false)
	w.wrap = nil
	w.purge().gives("id:int64", "1", "2", "3")
}

func TestNothingIsRemovedWhileACommittedFileIsMissing(t *testing.T) {
	w := newWorld(t)
	w.put("0105", "id/1").refresh()
	w.purge().put("0106", "id/2").failOnce("arrange", new(atomic.Int64)).fails("injected")
	w.wrap = nil
	w.check(os.Remove(w.glob("_dayfold/s/2-*.data")[0]))
	w.fails("missing")
	w.has("id:int64", "1")
}

func TestTwoUnitsOfOneNameKeepTheirOwnRows(t *testing.T) {
	w := newWorld(t, `same_day = "parts"`)
	w.put("0101", "id/1/2").refresh()
	w.purge().put("done/s_20240101.csv", "id/1/2").refresh()
	w.put("0101", "id/3/4").refresh()
	w.put("0102", "id/5").gives("id:int64", "3", "4", "1", "2", "5")
}

func TestBytesThatAreNotUTF8(t *testing.T) {
	runAll(t, map[string]func(*world){
		"in the header": func(w *world) {
			w.put("0105", "id,a\xf1o/1,2").fails("line 1", "encoding")
			w.with(`encoding = "windows-1252"`).gives("id:int64 año:int64", "1|2")
		},
		"in the header, under the wrong encoding": func(w *world) {
			w.with(`encoding = "shift_jis"`).put("0105", "id,a\xff/1,2").fails("line 1", "encoding")
		},
		"in a title": func(w *world) {
			w.put("0105", "A\xf1o/id,v/1,2").gives("id:int64 v:int64", "1|2")
		},
		"in a folder": func(w *world) {
			if runtime.GOOS != "linux" {
				w.Skip("other systems refuse such names")
			}
			w.with(`same_day = "parts"`).put("M\xfcnchen/s_20240105.csv", "id/1").refresh()
			w.equal(w.refresh().FilesRead, 0)
			w.purge().put("M\xf6nchen/s_20240105.csv", "id/2").gives("id:int64", "2", "1")
			w.equal(w.table().Sources, []string{`M\xf6nchen/s_20240105.csv`, `M\xfcnchen/s_20240105.csv`})
		},
	})
}
