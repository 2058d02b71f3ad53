package ingest_test

import (
	"io/fs"
	"os"
	"slices"
	"strings"
	"syscall"
	"testing"

	"github.com/dayfold/dayfold/ingest"
)

func (w *world) flipByte(name string, at int) {
	data, err := os.ReadFile(name)
	w.check(err)
	data[(at+len(data))%len(data)] ^= 4
	w.check(os.WriteFile(name, data, 0o666))
}

func TestDamageLosesNoRow(t *testing.T) {
	removeAll := func(pattern string) func(*world) {
		return func(w *world) {
			for _, name := range w.glob(pattern) {
				w.check(os.RemoveAll(name))
			}
		}
	}
	newest := func(w *world) string { return slices.Max(w.glob("_dayfold/s/*.manifest")) }
	damages := map[string]func(*world){
		"flipped manifest":   func(w *world) { w.flipByte(newest(w), -40) },
		"empty manifest":     func(w *world) { w.check(os.Truncate(newest(w), 0)) },
		"newest manifest":    func(w *world) { w.check(os.Remove(newest(w))) },
		"state":              removeAll("_dayfold"),
		"data files":         removeAll("_dayfold/s/*.data"),
		"published files":    removeAll("s/*.parquet"),
		"folder":             removeAll("s"),
		"manifest and files": func(w *world) { removeAll("s")(w); w.flipByte(newest(w), -40) },
		"copied": func(w *world) {
			w.check(os.CopyFS(w.output+"2", os.DirFS(w.output)))
			w.check(os.RemoveAll(w.output))
			w.output += "2"
		},
	}
	cases := map[string]func(*world){}
	for name, damage := range damages {
		for _, format := range []string{"parquet", "delta"} {
			cases[name+" "+format] = func(w *world) {
				w.with("format = '"+format+"'").put("0105_v2", "id,d/1,03⁄04⁄2025", "0106", "id,d/2,", "0205", "id,d/0,").refresh()
				w.purge().put("0205", "id,d/3,").refresh()
				damage(w)
				w.put("0105_v1", "id,d/0,", "0106", "id,d/22,13⁄04⁄2025")
				w.gives("id:int64 d:date", "1|2025-04-03", "22|2025-04-13", "3|")
				w.hasNoStrays()
			}
		}
	}
	cases["both copies"] = func(w *world) {
		w.put("0105", "id/1", "0106", "id/2", "0205", "id/3").refresh()
		removeAll("s/*")(w)
		removeAll("_dayfold/s/*.data")(w)
		w.purge("0105").fails("2024-01-05: 1 row would be given up", "restore it", "--allow-drop")
		w.run(ingest.Request{AllowDrop: true})
		w.has("id:int64", "2", "3")
	}
	cases["damage is not copied on"] = func(w *world) {
		w.put("0105", "id/1").refresh()
		w.flipByte(w.glob("s/*")[0], 30)
		w.put("0106", "id/2").fails("damaged", "verify")
	}
	cases["newer format"] = func(w *world) {
		w.put("0105", "id/1").refresh()
		data, _ := os.ReadFile(newest(w))
		w.check(os.WriteFile(newest(w), []byte(strings.Replace(string(data), `"format":2`, `"format":3`, 1)), 0o666))
		w.fails("format version 3")
	}
	cases["a file that another program holds"] = func(w *world) {
		w.put("0105", "id/1").refresh()
		w.put("0105", "id/2").hook(false, func(op, key string, do func() error) error {
			if op == "arrange" && key == "s" {
				return &fs.PathError{Op: "remove", Path: "held.parquet", Err: syscall.EBUSY}
			}
			return do()
		}).fails("held.parquet")
		w.has("id:int64", "1").wrap = nil
		w.purge().gives("id:int64", "2")
	}
	runAll(t, cases)
}
