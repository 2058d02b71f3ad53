package ingest_test

import (
	"context"
	"errors"
	"flag"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/google/go-cmp/cmp"
	"github.com/zeebo/xxh3"
	"pgregory.net/rapid"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/tabletest"
	"github.com/dayfold/dayfold/partition"
)

// TestRandomHistories plays deliveries, tidying, purges, edits, clock faults, undos, drops and dismissals against the model.
// For a longer search: go test ./ingest -run RandomHistories -rapid.checks 2000 -rapid.seed 0
func TestRandomHistories(t *testing.T) {
	useSeed(t)
	t.Parallel()
	endings := map[ending]int{}
	rapid.Check(t, func(rt *rapid.T) {
		// Each event takes its details from a seed of its own, so that shrinking can leave one out without changing the others.
		seeds := rapid.SliceOfN(rapid.Uint64(), 1, 5)
		opening := seeds.Draw(rt, "first edits")
		steps := rapid.SliceOfN(rapid.SliceOfN(seeds, 1, 12), 1, 12).Draw(rt, "steps")
		h := newHistory(rt, t.TempDir(), opening)
		defer os.RemoveAll(h.folder)
		for _, step := range slices.Concat(steps...) {
			endings[h.step(t.Context(), step[0], step[1:])]++
		}
	})
	t.Logf("the runs ended as %v", endings)
	if !t.Failed() && len(endings) < 7 {
		t.Errorf("the histories are too tame: %v", endings)
	}
}

// useSeed makes the property tests quick and the same on every run, unless flags say otherwise.
func useSeed(t *testing.T) {
	defaults := map[string]string{"rapid.seed": "1", "rapid.checks": "40", "rapid.nofailfile": "true"}
	flag.Visit(func(given *flag.Flag) { delete(defaults, given.Name) })
	for name, value := range defaults {
		if err := flag.Set(name, value); err != nil {
			t.Fatal(err)
		}
	}
}

// history is a real landing folder and output, beside the model's view of them.
type history struct {
	t           *rapid.T
	folder      string
	seed        uint64 // of the event in progress
	pageEntries int

	files    map[string]*text // by path in the landing folder
	settings settings
	regions  []map[string]string
	today    partition.Day
	stored   table

	serial int
	texts  map[string]*text // by the id of each row
	// known has the files that a commit has seen loaded or outranked. Only those are tidied, since another folder's new text is ambiguous.
	known map[*text]bool
	// rows is the real table after the last run, and loadedUnder the policy at the time that each text came into it.
	rows        []record
	loadedUnder map[*text]partition.Policy

	requests int
	// runs has those that stand, and allRuns the undone ones too.
	runs, allRuns  []*pastRun
	hasSwappedDays bool
}

func newHistory(t *rapid.T, folder string, edits []uint64) *history {
	h := &history{
		t:           t,
		folder:      folder,
		files:       map[string]*text{},
		settings:    settings{},
		pageEntries: 1 + int(edits[0]%4),
		today:       day("0305"),
		texts:       map[string]*text{},
		loadedUnder: map[*text]partition.Policy{},
	}
	h.check(os.Mkdir(filepath.Join(folder, "landing"), 0o777))
	h.changeLookup()
	for _, seed := range edits {
		h.seed = seed
		h.edit()
	}
	return h
}

func (h *history) check(err error) {
	if err != nil {
		h.t.Fatal(err)
	}
}

// pick returns a number below n, which depends only on the event and on what is picked.
func (h *history) pick(n int, what ...any) int {
	return int(xxh3.HashStringSeed(fmt.Sprint(what...), h.seed) >> 8 % uint64(n))
}

func (h *history) oneIn(n int, what ...any) bool { return h.pick(n, what...) == n-1 }

// step changes the world in a few ways, runs dayfold and the model, and compares them.
func (h *history) step(ctx context.Context, runSeed uint64, eventSeeds []uint64) ending {
	events := []func(){
		h.deliver, h.deliver, h.deliver, h.deliver, h.correct, h.correct,
		h.purge, h.purge, h.purge, h.tidy, h.tidy, h.edit, h.edit, h.changeLookup, h.wait, h.wait,
	}
	for _, seed := range eventSeeds {
		h.seed = seed
		events[h.pick(len(events), "event")]()
	}
	h.seed = runSeed
	if len(h.stored.past) > 0 && h.oneIn(4, "amend") {
		return h.amend(ctx)
	}
	h.hasSwappedDays = h.hasSwappedDays || h.settings["pattern"] == swappedPattern
	s := situation{
		stored:    h.stored,
		settings:  h.settings,
		regions:   h.regions,
		request:   h.requests + 1,
		today:     h.today,
		allowDrop: h.oneIn(12, "--allow-drop"),
		partial:   !h.oneIn(4, "transactional"),
	}
	switch h.pick(30, "kind of run") {
	case 29:
		s.today += 28 * 365
		if h.oneIn(2, "a file by that clock") {
			h.add(&text{stamp: s.today})
		}
	case 28:
		s.today -= 100
	case 27, 26, 25:
		if len(h.stored.units) > 0 && maps.Equal(h.stored.settings, h.settings) && !h.settings.has("load") {
			s.rebuild = &h.stored.units[h.pick(len(h.stored.units), "day to rebuild")].day
		}
	}
	h.sweep()
	s.landing = slices.Collect(maps.Values(h.files))

	next, want := simulate(s)
	req := ingest.Request{AllowDrop: s.allowDrop}
	if s.rebuild != nil {
		req.Rebuild = &partition.Selection{Days: []partition.Day{*s.rebuild}}
	}
	_, err := h.run(ctx, s, req)
	h.t.Logf("%s on %s, rebuild %v, --allow-drop %t, partial %t: %v", h.requestID(), s.today, s.rebuild, s.allowDrop, s.partial, err)
	rows := h.read(ctx)
	h.checkNothingIsLost(s, rows)
	if got := endingOf(err); got != want {
		h.t.Fatalf("the run ended as %q, want %q", got, want)
	}
	if diff := cmp.Diff(next.rows(), rows); diff != "" {
		h.t.Fatalf("the table differs from the model (-want +got):\n%s", diff)
	}
	h.learn(s, next, want)
	h.rows = rows
	if want == refused && !h.oneIn(3, "leave the edit") {
		h.settings = h.stored.settings
	}
	return want
}

func endingOf(err error) ending {
	var faultyFiles *ingest.FaultyError
	var loss *ingest.LossError
	switch {
	case err == nil:
		return completed
	case errors.As(err, &faultyFiles):
		return faulty
	case errors.As(err, &loss):
		return refused
	}
	return ending(err.Error())
}

func (h *history) run(ctx context.Context, s situation, req ingest.Request) (*ingest.TableReport, error) {
	h.requests++
	req.ID = h.requestID()
	report, err := h.job(s).Run(ctx, req)
	return report.Tables[0], err
}

func (h *history) job(s situation) *ingest.Job {
	text := "output = 'lake'\nsettle = 0\n[[table]]\nname = 's'\nsource = 'landing'\n" + s.settings.text()
	if s.partial {
		text += "\ncommit_mode = 'partial'"
	}
	file := filepath.Join(h.folder, "dayfold.toml")
	h.check(os.WriteFile(file, []byte(text), 0o666))
	for name := range h.files {
		if s.settings.has("ready_marker") {
			h.write(name+".done", "ready")
		}
	}
	c, err := config.Load(file, nil)
	h.check(err)
	job := ingest.New(c)
	job.SetPageEntries(h.pageEntries)
	job.Now = func() time.Time { return s.today.Time().Add(12 * time.Hour) }
	return job
}

// read returns the real table's cells, through a reader that is not dayfold's.
func (h *history) read(ctx context.Context) (rows []record) {
	stored, err := tabletest.Read(ctx, filepath.Join(h.folder, "lake"), "s")
	h.check(err)
	for i, row := range stored.Rows {
		r := record{"day": stored.Days[i]}
		for j, cell := range strings.Split(row, "|") {
			name, _, _ := strings.Cut(stored.Columns[j], ":")
			r[strings.Replace(name, "value", "v", 1)] = cell
		}
		rows = append(rows, r)
	}
	return rows
}

func (t table) rows() (rows []record) {
	for _, u := range t.units {
		for _, r := range u.records {
			r = maps.Clone(r)
			r["day"] = u.day.String()
			rows = append(rows, r)
		}
	}
	return rows
}

// checkNothingIsLost compares the real table with what it was, whatever the model thinks.
func (h *history) checkNothingIsLost(s situation, rows []record) {
	now := map[string]record{}
	for _, r := range rows {
		now[r["id"]] = r
	}
	for _, was := range h.rows {
		t := h.texts[was["id"]]
		if s.allowDrop || slices.Contains(s.landing, t) {
			continue
		}
		is := now[was["id"]]
		if is == nil && !h.mayHaveLeft(s, t, day(was["day"])) {
			h.t.Fatalf("the row %v has no source, and was lost unasked", was)
		}
		for _, name := range sourceColumns {
			if value, had := was[name]; is != nil && had && is[name] != value {
				h.t.Fatalf("the row %v has no source, and became %v unasked", was, is)
			}
		}
	}
}

func (h *history) mayHaveLeft(s situation, t *text, on partition.Day) bool {
	before := s.stored.settings
	for _, other := range s.landing {
		isNewer := other.version > t.version || other.version == t.version && other.serial > t.serial
		otherDay, _ := other.dayUnder(s.settings)
		if other.stamp == t.stamp && other.part == t.part && isNewer || before.has("load") && otherDay > on {
			return true
		}
	}
	isMirrored := before.has("on_missing") && !before.policy().At(s.today).Closed(on)
	isBelievable := s.today <= h.today
	hasLaterDay := len(s.stored.units) > 0 && s.stored.units[len(s.stored.units)-1].day > on
	return isMirrored || before.has("load") && hasLaterDay || isBelievable && h.loadedUnder[t].At(s.today).Expired(on)
}

// learn takes in a run's outcome.
func (h *history) learn(s situation, next table, end ending) {
	if end == refused || end == faulty && !s.partial || next.settings == nil {
		return
	}
	h.remember(s, &next, false)
	h.stored = next
	loadedUnder := map[*text]partition.Policy{}
	h.known = map[*text]bool{}
	for _, u := range next.units {
		policy, wasLoaded := h.loadedUnder[u.text]
		if !wasLoaded || s.allowDrop && s.rebuild == nil {
			policy = next.settings.policy()
		}
		loadedUnder[u.text] = policy
		isDecided := s.rebuild == nil && !next.settings.policy().At(s.today).Expired(u.day)
		for _, t := range s.landing {
			isOutranked := t.stamp == u.text.stamp && t.part == u.text.part && t.version < u.text.version && !t.isEmpty()
			h.known[t] = h.known[t] || t == u.text && !t.isEmpty() || isOutranked && isDecided && h.isPlain(u)
		}
	}
	h.loadedUnder = loadedUnder
}

// isPlain reports whether a unit's text is on offer, and no later one for its place.
func (h *history) isPlain(u *unit) bool {
	offered := false
	for _, t := range h.files {
		if t.stamp == u.text.stamp && t.part == u.text.part && t != u.text && t.version >= u.text.version {
			return false
		}
		offered = offered || t == u.text
	}
	return offered && u.text.isOffered(h.settings)
}
