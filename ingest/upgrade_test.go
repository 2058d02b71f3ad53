package ingest_test

import (
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"testing"
)

// The fixture was written by the first release. Every later one must open it, whole, and go on from it.
func TestFormatVersion1(t *testing.T) {
	for _, name := range []string{"parquet", "delta"} {
		w := newWorld(t, `keep = "5 years"`, `refresh = "2 months"`, `bad_rows = "quarantine"`, "format = '"+name+"'",
			`column = [{name = "amount", type = "decimal(20,2)"}]`)
		w.check(os.CopyFS(w.output, os.DirFS(filepath.Join("../fixtures/format-1", name))))
		columns := "id:int64 amount:decimal(20,2) ok:boolean ratio:double at:" + map[string]string{"parquet": "timestamp", "delta": "timestamptz"}[name]
		before := w.stamps()
		report := w.refresh()
		w.equal(fmt.Sprintf("%q %d %d", changes(report), report.Rows, len(report.Gone)), `"" 4 4`)
		w.equal(slices.Sorted(maps.Keys(w.stamps())), slices.Sorted(maps.Keys(before)))

		w.on("0701").put("0105_v1", "id/0", "0301_2of2", "id,due/33,13⁄04⁄2025")
		w.gives(columns+" due:date note:string", "1|-0.01|true|0.5|2023-12-31 23:59:59.5|2025-04-03|é", "2||false||||", "3|12.50|||||a,b", "33|||||2025-04-13|")
		w.equal(len(w.glob("_dayfold/s/quarantine/*")), 1)
	}
}
