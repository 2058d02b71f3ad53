package ingest_test

import (
	"archive/zip"
	"bytes"
	"io/fs"
	"os"
	"path"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/tabletest"
	"github.com/dayfold/dayfold/partition"
)

// world is a landing folder, an output with the table s, and a clock.
type world struct {
	*testing.T
	folder, source, output string
	// settings are the table's lines of config, and defaults those above it.
	settings, defaults string
	// request is the run that a fault scenario has prepared for.
	request ingest.Request
	now     time.Time
	wrap    func(location string, store storage.Store) storage.Store
}

func newWorld(t *testing.T, settings ...string) *world {
	t.Helper()
	folder := t.TempDir()
	w := &world{T: t, folder: folder, source: filepath.Join(folder, "landing"), output: filepath.Join(folder, "lake"), settings: strings.Join(settings, "\n")}
	w.on("0315")
	w.check(os.Mkdir(w.source, 0o777))
	return w
}

func (w *world) check(err error) {
	w.Helper()
	if err != nil {
		w.Fatal(err)
	}
}

// day reads a whole date, or a month and day of 2024.
func day(s string) partition.Day {
	d, err := partition.ParseDay(s)
	if err != nil {
		return day("2024" + s)
	}
	return d
}

func (w *world) on(today string) *world {
	w.now = day(today).Time().Add(12 * time.Hour)
	return w
}

var shortName = regexp.MustCompile(`^(\d{4}|\d{8})([_ ][^.]*)?(\.csv\..*)?$`)

// fileName expands "0105_v2" to "s_20240105_v2.csv".
func fileName(name string) string {
	folder, base := path.Split(name)
	if m := shortName.FindStringSubmatch(base); m != nil {
		return folder + "s_" + strings.ReplaceAll(day(m[1]).String(), "-", "") + m[2] + ".csv" + strings.TrimPrefix(m[3], ".csv")
	}
	return name
}

// lines turns "id/1/2" into a file's text. A slash itself is written as ⁄.
func lines(text string) []byte {
	if text == "" {
		return nil
	}
	return []byte(strings.NewReplacer("/", "\n", "⁄", "/").Replace(text + "/"))
}

func (w *world) path(name string) string { return filepath.Join(w.source, fileName(name)) }

// put delivers files, given as pairs of name and lines, and compresses them as their names say.
func (w *world) put(pairs ...string) *world {
	w.Helper()
	for pair := range slices.Chunk(pairs, 2) {
		data := lines(pair[1])
		switch filepath.Ext(pair[0]) {
		case ".gz":
			var packed bytes.Buffer
			packer := gzip.NewWriter(&packed)
			_, err := packer.Write(data)
			w.check(err)
			w.check(packer.Close())
			data = packed.Bytes()
		case ".zst":
			data = zstd.EncodeTo(nil, data)
		}
		w.write(pair[0], data)
	}
	return w
}

func (w *world) write(name string, data []byte) *world {
	w.Helper()
	w.check(os.MkdirAll(filepath.Dir(w.path(name)), 0o777))
	// Replacing gives a new inode, so that the change shows however coarse the file system's clock is.
	w.check(os.WriteFile(w.path(name)+".tmp", data, 0o666))
	w.check(os.Rename(w.path(name)+".tmp", w.path(name)))
	return w
}

func (w *world) zip(name string, members ...string) *world {
	w.Helper()
	var data bytes.Buffer
	archive := zip.NewWriter(&data)
	for member := range slices.Chunk(members, 2) {
		f, err := archive.Create(member[0])
		w.check(err)
		_, err = f.Write(lines(member[1]))
		w.check(err)
	}
	w.check(archive.Close())
	return w.write(name, data.Bytes())
}

// move renames a file, and copyTo duplicates one.
func (w *world) move(from, to string) *world {
	w.Helper()
	return w.copyTo(from, to).purge(from)
}

func (w *world) copyTo(from, to string) *world {
	w.Helper()
	data, err := os.ReadFile(w.path(from))
	w.check(err)
	return w.write(to, data)
}

// purge removes the named files, or all.
func (w *world) purge(names ...string) *world {
	w.Helper()
	if len(names) == 0 {
		w.check(os.RemoveAll(w.source))
		w.check(os.Mkdir(w.source, 0o777))
	}
	for _, name := range names {
		w.check(os.Remove(w.path(name)))
	}
	return w
}

func (w *world) job() *ingest.Job {
	w.Helper()
	path := filepath.Join(w.folder, "dayfold.toml")
	text := w.defaults + "\noutput = '" + w.output + "'\nsettle = 0\n[[table]]\nname = 's'\nsource = '" + w.source + "'\n" + w.settings
	w.check(os.WriteFile(path, []byte(text), 0o666))
	c, err := config.Load(path, nil)
	w.check(err)
	job := ingest.New(c)
	job.SetPageEntries(1)
	job.Now = func() time.Time { return w.now }
	if w.wrap != nil {
		job.WrapStores(w.wrap)
	}
	return job
}

func (w *world) run(req ingest.Request) *ingest.TableReport {
	w.Helper()
	report, err := w.job().Run(w.Context(), req)
	w.check(err)
	return report.Tables[0]
}

func (w *world) refresh() *ingest.TableReport {
	w.Helper()
	return w.run(ingest.Request{})
}

func (w *world) allowDrop() *world {
	w.Helper()
	w.run(ingest.Request{AllowDrop: true})
	return w
}

func (w *world) rebuild(days ...string) *ingest.TableReport {
	w.Helper()
	selection := &partition.Selection{}
	for _, d := range days {
		selection.Days = append(selection.Days, day(d))
	}
	return w.run(ingest.Request{Rebuild: selection})
}

// fails expects a refresh to fail with all the given words in its error.
func (w *world) fails(words ...string) *ingest.Report {
	w.Helper()
	report, err := w.job().Run(w.Context(), ingest.Request{})
	if err == nil || report.Status != ingest.Failed {
		w.Fatalf("the run ended as %s with the table %v", report.Status, w.table())
	}
	w.mentions(err.Error(), words...)
	return report
}

func (w *world) mentions(text string, words ...string) {
	w.Helper()
	for _, word := range words {
		if !strings.Contains(text, word) {
			w.Errorf("%q is not in: %s", word, text)
		}
	}
}

// warns expects a refresh to succeed with all the given words in its warnings.
func (w *world) warns(words ...string) *world {
	w.Helper()
	w.mentions(strings.Join(w.refresh().Warnings, "\n"), words...)
	return w
}

func (w *world) table() *tabletest.Table {
	w.Helper()
	table, err := tabletest.Read(w.Context(), w.output, "s")
	w.check(err)
	return table
}

// has compares the table with its columns and rows.
func (w *world) has(columns string, rows ...string) *world {
	w.Helper()
	table := w.table()
	w.equal(append([]string{strings.Join(table.Columns, " ")}, table.Rows...), append([]string{columns}, rows...))
	return w
}

// gives refreshes first.
func (w *world) gives(columns string, rows ...string) *world {
	w.Helper()
	w.refresh()
	return w.has(columns, rows...)
}

func (w *world) equal(got, want any) {
	w.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		w.Fatalf("(-want +got)\n%.3000s", diff)
	}
}

// changes lists the partitions that a run changed.
func changes(report *ingest.TableReport) string {
	var changed []string
	for _, p := range report.Partitions {
		if p.Action != partition.Unchanged {
			changed = append(changed, p.Name+" "+string(p.Action))
		}
	}
	return strings.Join(changed, ", ")
}

// stamps describes each file of the table's folder well enough to tell whether it was touched.
func (w *world) stamps() map[string]string {
	w.Helper()
	stamps := map[string]string{}
	w.check(filepath.WalkDir(filepath.Join(w.output, "s"), func(path string, entry fs.DirEntry, err error) error {
		if err == nil && !entry.IsDir() {
			info, _ := entry.Info()
			data, _ := os.ReadFile(path)
			stamps[entry.Name()] = info.ModTime().String() + string(data)
		}
		return err
	}))
	return stamps
}
