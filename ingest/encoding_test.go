package ingest_test

import (
	"runtime"
	"testing"
)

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
			w.with(`same_day = "parts"`).put("M\xfcnchen/0105", "id/1").refresh()
			w.equal(w.refresh().FilesRead, 0)
			w.purge().put("M\xf6nchen/0105", "id/2").gives("id:int64", "2", "1")
			w.equal(w.table().Sources, []string{`M\xf6nchen/s_20240105.csv`, `M\xfcnchen/s_20240105.csv`})
		},
	})
}

func TestEachUnitRemembersItsEncoding(t *testing.T) {
	const latin, retyped = `encoding = "windows-1252"`, `column = [{name = "id", type = "double"}]`
	mixed := func(w *world) *world {
		w.put("0105", "id,name/1,é").refresh()
		w.put("0106", "id,name/2,\xe9").fails("encoding")
		return w.with(latin).gives("id:int64 name:string", "1|é", "2|é")
	}
	runAll(t, map[string]func(*world){
		"an unrelated edit": func(w *world) {
			mixed(w).with(latin, retyped).gives("id:double name:string", "1|é", "2|é")
			w.equal(w.verify(), []string(nil))
		},
		"a rebuild, a new time stamp and a move": func(w *world) {
			mixed(w).rebuild("0105")
			w.copyTo("0105", "0105").stays().move("0105", "done/0105").stays().rebuild("0105")
			w.has("id:int64 name:string", "1|é", "2|é")
		},
		"a correction is in the table's encoding": func(w *world) {
			mixed(w).put("0105", "id,name/3,\xe8").gives("id:int64 name:string", "3|è", "2|é")
		},
		"the feed goes back to UTF-8": func(w *world) {
			mixed(w).with().put("0107", "id,name/3,é").gives("id:int64 name:string", "1|é", "2|é", "3|é").stays()
			w.with(retyped).gives("id:double name:string", "1|é", "2|é", "3|é")
		},
		"a file moves after the feed has gone back to UTF-8": func(w *world) {
			mixed(w).with().move("0106", "done/0106").stays().has("id:int64 name:string", "1|é", "2|é")
		},
		"a wrong encoding is corrected": func(w *world) {
			w.with(latin).put("0105", "name/\xe8", "0106", "name/\xe8").gives("name:string", "è", "è")
			w.purge("0106").with(`encoding = "windows-1250"`).warns("encoding does not reach 2024-01-06").has("name:string", "č", "è")
		},
	})
}
