//go:build outside && linux

package acceptance

import (
	"bytes"
	"crypto/rand"
	"fmt"
	mathrand "math/rand/v2"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/klauspost/compress/gzip"

	"github.com/dayfold/dayfold/internal/tabletest"
)

// packedBombs writes small archives and workbooks that stand for far too much.
const packedBombs = `
import gzip, lzma, struct, zipfile, zlib, tarfile
def path(folder, name):
    os.makedirs(folder)
    return folder + "/s_20240105" + name
rows = b"7,x\n" * (4 << 20)
with zipfile.ZipFile(path("zip", ".zip"), "w", zipfile.ZIP_DEFLATED) as z:
    for part in range(20):
        z.writestr(f"part{part}.csv", b"a,b\n" + rows)
with zipfile.ZipFile(path("members", ".zip"), "w") as z:
    for part in range(100_001):
        z.writestr(zipfile.ZipInfo(f"{part}"), "")
member = tarfile.TarInfo("s.csv")
member.size = 400 * len(rows)
open(path("tar", ".tar.gz"), "wb").write(gzip.compress(member.tobuf()) + gzip.compress(rows) * 400 + gzip.compress(bytes(1024)))
packed = gzip.compress(rows)
with zipfile.ZipFile(path("nested", ".zip"), "w", zipfile.ZIP_DEFLATED) as z:
    for part in range(50):
        z.writestr(f"part{part}.csv.gz", gzip.compress(b"a,b\n") + packed * 10)
xz = bytearray(lzma.compress(b"a,b\n1,2\n"))
xz[16] = 39  # a window of 3 GiB, in the block's header
xz[20:24] = struct.pack("<I", zlib.crc32(xz[12:20]))
open(path("window", ".csv.xz"), "wb").write(xz)

def relate(**targets):
    return ["<Relationships>", *(f'<Relationship Id="{kind}" Type="x/{kind}" Target="{to}"/>' for kind, to in targets.items()), "</Relationships>"]
def workbook(folder, texts, sheet):
    parts = {
        "_rels/.rels": relate(officeDocument="book"),
        "_rels/book.rels": relate(worksheet="sheet", sharedStrings="texts"),
        "book": ['<workbook><sheets><sheet name="s" id="worksheet"/></sheets></workbook>'],
        "texts": ["<sst>", *texts, "</sst>"],
        "sheet": ["<worksheet><sheetData>", *sheet, "</sheetData></worksheet>"],
    }
    with zipfile.ZipFile(path(folder, ".xlsx"), "w", zipfile.ZIP_DEFLATED, compresslevel=1) as z:
        for name, pieces in parts.items():
            with z.open(name, "w") as part:
                for piece in pieces:
                    part.write(piece.encode())
long = "<si><t>" + "x" * 30_000 + "</t></si>"
first = '<row><c t="s"><v>0</v></c><c t="s"><v>1</v></c></row>'
names = "<si><t>a</t></si><si><t>b</t></si>"
workbook("strings", [long] * 8000, [first])
workbook("repeats", [names, long], [first, '<row><c><v>1</v></c><c t="s"><v>2</v></c></row>' * 500_000])
workbook("sparse", [names], ['<row><c t="s"><v>0</v></c><c r="XFD1" t="s"><v>1</v></c></row>', "<row><c><v>1</v></c></row>" * 1_000_000])
workbook("rows", [names], [first, "<row><c><v>1</v></c><c><v>2</v></c></row>" * 1_100_000])
`

func TestLimitsUnderAMemoryCap(t *testing.T) {
	b := newBench(t)
	var bomb bytes.Buffer
	packer := gzip.NewWriter(&bomb)
	_, err := packer.Write(bytes.Repeat([]byte("7,x\n"), 16<<20))
	b.check(err, packer.Close())
	var header bytes.Buffer
	packer.Reset(&header)
	_, err = packer.Write([]byte("a,b\n"))
	b.check(err, packer.Close())

	b.write("line/s_20240105.csv", "a,b\n1,")
	b.write("quote/s_20240105.csv", "a,b\n1,\"x\n"+strings.Repeat("2,y\n", 1<<20))
	b.check(os.Truncate(b.path("line/s_20240105.csv"), 10<<30), os.Truncate(b.path("quote/s_20240105.csv"), 10<<30))
	b.write("columns/s_20240105.csv", strings.Repeat("name,", 1_000_000)+"\n"+strings.Repeat("1,", 1_000_000)+"\n")
	b.write("bomb/s_20240105.csv.gz", header.String()+strings.Repeat(bomb.String(), 160))
	b.python(packedBombs)
	for source, cause := range map[string]string{
		"line": "16 MiB", "quote": "quote is not closed", "columns": "limit is 16384", "bomb": "expands",
		"zip": "expands", "members": "more members", "tar": "expands", "window": "window", "nested": "expands",
		"strings": "limit of 128 MiB", "repeats": "expands", "sparse": "expands", "rows": "more rows",
	} {
		start := time.Now()
		_, message, code := b.try("sh", "-c", `ulimit -d 524288; exec dayfold refresh "$0" lake`, source)
		if t.Logf("%s: refused in %s", source, time.Since(start)); code != 1 || !strings.Contains(message, cause) {
			t.Errorf("%s: exit code %d: %.1000s", source, code, message)
		}
	}
}

// marks returns the distinct marks of each day's rows.
func marks(table *tabletest.Table) (found []string) {
	for i, row := range table.Rows {
		found = append(found, table.Days[i]+"="+strings.Split(row, "|")[1])
	}
	return slices.Compact(found)
}

// Each run corrects two partitions at once, and is killed at a random moment, while a reader counts rows.
func TestKilledAtRandom(t *testing.T) {
	const kills, perDay = 500, 300
	b := newBench(t)
	days := []int{4, 40, 41, 70}
	for _, day := range days {
		b.write("in/"+dayName(day), rows(perDay, 0))
	}
	args := []string{"dayfold", "refresh", "in", "lake", "--as-of", "2024-03-15"}
	b.run(args...)
	b.check(os.Remove(b.path("in/" + dayName(41))))
	var (
		done   atomic.Bool
		counts int
		reader sync.WaitGroup
	)
	reader.Go(func() {
		for ; !done.Load(); time.Sleep(time.Millisecond) {
			names, _ := filepath.Glob(b.path("lake/s/*.parquet"))
			if n, err := tabletest.Count(names); err == nil && n != int64(perDay*len(days)) || err != nil && !os.IsNotExist(err) {
				t.Errorf("the reader counted %d rows in %v: %v", n, names, err)
			}
			counts++
		}
	})
	random, span, runs, outcomes := mathrand.New(mathrand.NewPCG(1, 2)), 30*time.Millisecond, 0, map[bool]int{}
	for outcomes[false]+outcomes[true] < kills {
		runs++
		b.write("in/"+dayName(4), rows(perDay, runs))
		b.write("in/"+dayName(40), rows(perDay, runs))
		cmd := b.command(args...)
		b.check(cmd.Start())
		time.Sleep(time.Duration(random.Int64N(int64(span))))
		_, _ = cmd.Process.Kill(), cmd.Wait()
		found := marks(b.table("lake"))
		mark := strings.TrimPrefix(found[0], "2024-01-05=")
		b.equal(found, fmt.Sprintf("[2024-01-05=%s 2024-02-10=%[1]s 2024-02-11=0 2024-03-11=0]", mark))
		// The span follows the length of a run, so that about one in five ends by itself.
		if cmd.ProcessState.Exited() {
			b.equal([]any{cmd.ProcessState.ExitCode(), mark}, []any{0, runs})
			span -= span / 12
		} else {
			outcomes[mark == strconv.Itoa(runs)]++
			span += span / 50
		}
	}
	done.Store(true)
	reader.Wait()
	b.run(args...)
	b.run("dayfold", "verify", "in", "lake")
	b.run(append(args, "--keep-replaced", "0s")...)
	b.equal(b.stateFiles("lake"), 4) // three data files and a page
	t.Logf("%d runs; of the killed ones, %d left the old table and %d the new; %d counts by the reader", runs, outcomes[false], outcomes[true], counts)
}

// stateFiles counts what a table's state has besides its manifests and its lock.
func (b *bench) stateFiles(output string) int {
	names, _ := filepath.Glob(b.path(output + "/_dayfold/s/*"))
	return len(slices.DeleteFunc(names, func(name string) bool { return strings.HasSuffix(name, ".manifest") || filepath.Base(name) == "lock" }))
}

func TestAFullAndAReadOnlyDisk(t *testing.T) {
	b := newBench(t)
	b.write("in/"+dayName(0), rows(100, 1))
	b.write("large", rows(200000, 2))
	// The mounts exist only in a namespace of the script's own.
	b.equal(b.run("unshare", "--user", "--map-root-user", "--mount", "sh", "-ec", `
mkdir lake; mount -t tmpfs -o size=1m none lake
dayfold refresh in lake >/dev/null
cp large in/s_20240102.csv
dayfold refresh in lake 2>&1 | grep -o 'no space left on device'
cp -r lake after-full
mount -o remount,ro,size=64m lake
dayfold refresh in lake 2>&1 | grep -o 'read-only file system'
dayfold status lake >/dev/null
mount -o remount,rw lake
dayfold refresh in lake >/dev/null
cp -r lake after`), "no space left on device\nread-only file system")
	// The failed run leaves only the record that it has failed, and the next good one takes that away.
	records, _ := filepath.Glob(b.path("after-full/_dayfold/s/*.health"))
	b.equal([]any{len(b.table("after-full").Rows), b.stateFiles("after-full"), len(records)}, []any{100, 3, 1})
	b.equal([]any{len(b.table("after").Rows), b.stateFiles("after")}, []any{200100, 2})
}

func TestFourWritersAtOnce(t *testing.T) {
	b := newBench(t)
	for _, output := range []string{"lake", "s3://bucket/" + rand.Text()} {
		var writers sync.WaitGroup
		for w := range 4 {
			writers.Go(func() {
				for i := range 5 {
					file := fmt.Sprintf("in%d/%s", w, dayName(4*i+w))
					b.write(file, rows(10, w))
					if _, message, code := b.try("dayfold", "refresh", filepath.Dir(file), output); code != 0 || os.Remove(b.path(file)) != nil {
						t.Errorf("writer %d: %s", w, message)
					}
				}
			})
		}
		writers.Wait()
		table := b.table(output)
		b.equal([]int{len(table.Rows), len(marks(table))}, []int{200, 20})
	}
}

func TestAWriterStoppedAndContinued(t *testing.T) {
	b := newBench(t)
	b.write("a/"+dayName(0), rows(10, 1))
	b.refresh("a", "lake")
	b.write("a/"+dayName(1), rows(1500000, 2))
	stopped := b.start("dayfold", "refresh", "a", "lake")
	b.until("the writer's first file", func() bool { return b.stateFiles("lake") > 3 })
	b.signal(stopped, syscall.SIGSTOP)

	b.write("b/"+dayName(2), rows(10, 3))
	_, message, code := b.try("dayfold", "refresh", "b", "lake", "--lock-timeout", "100ms")
	b.equal([]any{code, strings.Contains(message, fmt.Sprint("process ", stopped.Process.Pid))}, "[1 true]")
	b.check(os.Remove(b.path("lake/_dayfold/s/lock"))) // as on a share where locks do not work
	b.refresh("b", "lake")
	b.signal(stopped, syscall.SIGCONT)
	b.check(stopped.Wait())
	published, err := filepath.Glob(b.path("lake/s/*.parquet"))
	b.check(err)
	b.equal([]any{marks(b.table("lake")), len(published), b.stateFiles("lake")}, "[[2024-01-01=1 2024-01-02=2 2024-01-03=3] 2 3]")
}

func TestWatchTakesABurst(t *testing.T) {
	const files = 20000
	b := newBench(t)
	b.check(os.Mkdir(b.path("in"), 0o777))
	watch := b.start("dayfold", "watch", "in", "lake", "--settle", "100ms", "--poll", "1h")
	b.await(watch, "watching")
	// While the watcher is stopped, the kernel's queue of events overflows.
	b.signal(watch, syscall.SIGSTOP)
	for i := range files {
		if b.write(fmt.Sprintf("in/%d/%s_part%d.csv", i/2000, strings.TrimSuffix(dayName(i/50), ".csv"), i%50), fmt.Sprintf("id\n%d\n", i)); i == files/2 {
			b.signal(watch, syscall.SIGCONT)
		}
	}
	b.await(watch, "20,000 rows")
	b.run("dayfold", "rebuild", "in", "lake", "--day", "2024-01-05")
	b.signal(watch, syscall.SIGTERM)
	b.check(watch.Wait())
	ids := b.table("lake").Rows
	slices.Sort(ids)
	b.equal([]int{len(ids), len(slices.Compact(ids))}, []int{files, files})
}

func TestWatchDoesNotCreep(t *testing.T) {
	b := newBench(t)
	b.write("in/"+dayName(0), rows(10, 1000))
	watch := b.start("dayfold", "watch", "in", "lake", "--keep-replaced", "0s")
	measure := func(refreshes int) (memory, descriptors, state int) {
		for i := range refreshes {
			b.await(watch, "Completed")
			b.write("in/"+dayName(0), rows(10, 1001+refreshes+i))
		}
		status, _ := os.ReadFile(fmt.Sprintf("/proc/%d/status", watch.Process.Pid))
		_, resident, _ := strings.Cut(string(status), "VmRSS:")
		open, _ := os.ReadDir(fmt.Sprintf("/proc/%d/fd", watch.Process.Pid))
		size, _, _ := b.try("du", "-sk", "lake/_dayfold")
		memory, _ = strconv.Atoi(strings.Fields(resident)[0])
		state, _ = strconv.Atoi(strings.Fields(size)[0])
		return memory, len(open), state
	}
	memory, descriptors, state := measure(150)
	memory2, descriptors2, state2 := measure(1000)
	t.Logf("after 150 and 1,150 refreshes: %d and %d KiB resident, %d and %d descriptors, %d and %d KiB of state", memory, memory2, descriptors, descriptors2, state, state2)
	const dayHistory = 600 // KiB for the record of 1,000 more deliveries
	if memory2 > memory*3/2 || descriptors2 > descriptors+5 || state2 > state+dayHistory {
		t.Error("one of them has crept up")
	}
}
