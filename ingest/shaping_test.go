package ingest_test

import (
	"os"
	"path/filepath"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

const (
	storeLookup = `lookup = [{file = "stores.csv", on = ["store"], columns = ["region"]}]`
	net         = `column = [{name = "net", expr = "qty * price"}]`
	orders      = "id,store,qty,price/1,10,2,1.5/2,20,0,9/3,99,1,/4,,3,2"
)

func (w *world) stores(text string) *world {
	w.check(os.WriteFile(filepath.Join(w.folder, "stores.csv"), lines(text), 0o666))
	return w
}

func TestShaping(t *testing.T) {
	runAll(t, map[string]func(*world){
		"the whole recipe": func(w *world) {
			w.stores("region;store;x/north;10;1/south;20;1").with(storeLookup, net, `where = "qty > 0"`, `select = ["net", "ID", "region"]`)
			w.put("0105", orders).gives("net:double id:int64 region:string", "3|1|north", "|3|", "6|4|")
		},
		"null is unknown, as in SQL": func(w *world) {
			for where, rows := range map[string][]string{
				"a > 0 or b > 0": {"1", "2", "3"}, "not (a > 0 and b > 0)": {"4"}, "a == nil": {"2"}, "(a ?? 5) > 1 && id != 4": {"2"},
				`$env["a b"] in ["x"] and _file_date >= date("2024-01-05")`: {"1"},
			} {
				w.with("where = '"+where+"'", `select = ["id"]`).put("0105", "id,a,b,a b/1,1,,x/2,,1,/3,1,1,y/4,0,,").gives("id:int64", rows...)
			}
		},
		"declared results": func(w *world) {
			w.with(`select = ["c", "d", "t"]`, `column = [{name = "c", expr = "p * 1", type = "decimal(9,2)"},`,
				`{name = "d", expr = 'at + duration("24h")', type = "date"}, {name = "t", expr = "upper(k) + string(c)"}]`)
			w.put("0105", "p,at,k/1.005,2024-01-31 10:00,a").gives("c:decimal(9,2) d:date t:string", "1.01|2024-02-01|A1.01")
		},
		"mistakes point into the expression": func(w *world) {
			w.put("0105", orders).with(`where = "id > 0 and qtty > 0"`).fails(`"qtty"`, `nearest is "qty"`, "| ...........^")
			w.with(`where = "qty > 'many'"`).fails("mismatched types", "^")
			w.with(`select = ["prize"]`).fails(`nearest is "price"`)
			w.with(`column = [{name = "r", expr = "id % qty"}]`).fails("line 3", "divide by zero")
			w.with(`where = "qty != 0"`, `select = ["r"]`, `column = [{name = "r", expr = "id % qty"}]`).gives("r:int64", "1", "0", "1")
		},
		"NA is text where the expression wants text": func(w *world) {
			for _, order := range [][]string{{"0105", "0106"}, {"0105", "0205"}} {
				w.check(os.RemoveAll(w.output))
				w.purge().with(`where = 'c != "DE"'`, `column = [{name = "l", expr = "lower(c)"}, {name = "o", expr = 'c ?? "none"'}]`)
				w.put(order[0], "c/NA", order[1], "c/US/DE").gives("c:string l:string o:string", "NA|na|NA", "US|us|US")
			}
		},
		"ambiguous inputs, overflow and lost digits are refused": func(w *world) {
			w.with(`where = 'd > "2024"'`).put("0105", "d/03⁄04⁄2024").fails(`"d"`, "format")
			w.with(`column = [{name = "p", expr = "a * b"}]`).put("0105", "a,b/9000000000000000000,2").fails("line 2", "too large")
			w.with(`column = [{name = "a", type = "decimal(18,2)"}, {name = "p", expr = "a"}]`).put("0105", "a/90071992547409.93").fails("line 2", "digits")
		},
		"lookup keys are read as their own file writes them": func(w *world) {
			w.stores("d,n,r/31⁄01⁄2024,1.0,a/03⁄02⁄2024,002,b").with(`lookup = [{file = "stores.csv", on = ["d", "n"]}]`, `select = ["r"]`)
			w.put("0105", "d,n/1⁄31⁄2024,1/2⁄3⁄2024,2/3⁄2⁄2024,2").gives("r:string", "a", "b", "")
		},
		"an edited lookup neither blocks the table nor loses a column": func(w *world) {
			w.stores("k,r,z/1,x,old").with(`refresh = "1 day"`, `lookup = [{file = "stores.csv", on = ["k"]}]`).put("0105", "k/1").refresh()
			w.stores("k,r/1,5").purge().put("0315", "k/1").fails(`"z"`, "--allow-drop")
			w.stores("k,r,z/1,5,").gives("k:int64 r:string z:string", "1|x|old", "1|5|")
		},
		"a repeated key": func(w *world) {
			w.stores("store,region/10,a/20,b/10,c").with(storeLookup).put("0105", orders).fails("lines 2 and 4")
		},
		"unneeded columns cannot make a file faulty": func(w *world) {
			w.with(`select = ["id"]`).put("0105", "id,v/1,2").refresh()
			w.put("0106", "id,v/2,oops").gives("id:int64", "1", "2")
		},
		"an input widens, or only now has values": func(w *world) {
			w.with(net, `select = ["net"]`).put("0105", "qty,price/2,").refresh()
			w.purge().put("0106", "qty,price/2,3").gives("net:int64", "", "6")
			w.purge().put("0107", "qty,price/2,0.25").gives("net:double", "", "6", "0.5")
		},
		"a new definition reaches the archive, with or without sources": func(w *world) {
			w.with(`refresh = "1 day"`).put("0105", orders, "0106", "id,store,qty,price/5,10,1,1").refresh()
			w.purge("0105").stores("store,region/10,north").with(`refresh = "1 day"`, storeLookup, net, `where = "qty > 0"`, `select = ["id", "net", "region"]`)
			w.fails("2024-01-05", `"store", "qty", "price"`)
			w.allowDrop().has("id:int64 net:double region:string", "1|3|north", "3||", "4|6|", "5|1|north")
			w.equal(changes(w.refresh()), "")
			w.with(storeLookup, net, `where = "qty > 0 and net > 2"`, `select = ["net"]`).fails("2024-01-05", `"qty" was not stored`)
			w.with(storeLookup, net, `select = ["net"]`).fails("2024-01-05", "left out")
			w.with(storeLookup, net, `where = "qty > 0"`, `select = ["net"]`).allowDrop().has("net:double", "3", "", "6", "1")
		},
		"a changed lookup follows the policy": func(w *world) {
			w.stores("store,region/10,north").with(`refresh = "10 days"`, storeLookup)
			w.put("0105", "store/10", "0313", "store/10", "0314", "store/10").refresh()
			report := w.purge("0313").stores("store,region/10,west").refresh()
			w.has("store:int64 region:string", "10|north", "10|west", "10|west").equal(len(report.Held), 1)
			w.run(ingest.Request{Rebuild: &partition.Selection{Held: true}})
			w.gives("store:int64 region:string", "10|west", "10|west", "10|west")
		},
		"latest": func(w *world) {
			w.with(`load = "latest"`).put("0105", "id/1/2", "0106", "id/2/3").gives("id:int64", "2", "3")
			w.purge().put("0107", "id", "0104", "id/9").gives("id:int64", "2", "3")
			w.put("0108", "id/4").gives("id:int64", "4")
		},
		"latest, undated": func(w *world) {
			w.with(`load = "latest"`, `pattern = "stores.csv"`).put("stores.csv", "id/1/2").refresh()
			w.equal(changes(w.on("0316").put("stores.csv", "id/1/2").refresh()), "")
			w.put("stores.csv", "id/2").gives("id:int64", "2")
			w.equal(w.table().Days, []string{"2024-03-16"})
		},
		"detect_changes = max": func(w *world) {
			w.with(`detect_changes = "max:at"`).put("0105", "v,at/1,9/2,10").refresh()
			w.put("0105", "v,at/7,10").gives("v:int64 at:int64", "1|9", "2|10")
			w.equal(w.refresh().FilesRead, 0)
			w.put("0105", "v,at/7,11").gives("v:int64 at:int64", "7|11")
		},
		"detect_changes = off": func(w *world) {
			w.with(`detect_changes = "off"`, `refresh = "1 month"`).put("0105", "v/1", "0305", "v/2").refresh()
			w.equal(changes(w.refresh()), "2024-Q1-03 rebuilt")
		},
		"changing the format needs no source": func(w *world) {
			w.put("0105", "at/2024-01-05 10:00:00").refresh()
			w.purge().with(`format = "delta"`).gives("at:timestamptz", "2024-01-05 10:00:00")
			w.with().gives("at:timestamp", "2024-01-05 10:00:00")
			entries, _ := os.ReadDir(filepath.Join(w.output, "s"))
			w.equal(len(entries), 1)
		},
		"a Delta table keeps old files for the retention": func(w *world) {
			w.with(`format = "delta"`).put("0105", "v/1").refresh()
			w.put("0105", "v/2").refresh()
			old := func() int {
				files, _ := filepath.Glob(filepath.Join(w.output, "s", "*.parquet"))
				return len(files) - 1
			}
			w.on("0321").gives("v:int64", "2").equal(old(), 1)
			w.on("0323").gives("v:int64", "2").equal(old(), 0)
		},
	})
}
