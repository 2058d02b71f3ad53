package draft

import (
	"strings"
	"testing"
	"time"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/partition"
)

func TestNext(t *testing.T) {
	var (
		plan      = catalog.Intent{Mode: catalog.Plan}
		verify    = catalog.Intent{Mode: catalog.Verify}
		watching  = catalog.Intent{Watching: true}
		allowDrop = catalog.Intent{AllowDrop: true}
		rebuild   = catalog.Intent{Rebuild: &partition.Selection{Days: []partition.Day{day("0105")}}}
	)
	const mirror, filter = `"on_missing":"drop"`, `"where":"a > 1"`
	young := func(b *Basis) { b.Offer.LastDue = time.Unix(1, 0) }
	reused := func(b *Basis) { b.Offer.Reused = true }
	loseJanuary := func(b *Basis) { b.Lost = map[string]string{b.Stored.Files[0].ID: "january.parquet"} }
	otherSource := func(b *Basis) {
		b.Table.Source = "/elsewhere"
		b.Table.Feed.Configured = false
		b.OldSourceExists = true
	}

	// Unless a case says otherwise, the table has been loaded from 0105 and 0205, with the default settings.
	for name, c := range map[string]struct {
		first situation
		then  situation
		want  string
	}{
		"nothing is new":        {then: situation{files: "0105 0205"}, want: "no commit"},
		"everything is purged":  {then: situation{}, want: "no commit"},
		"a day is added":        {then: situation{files: "0106"}, want: "write (0105) 0106; commit 0105=a 0106=a 0205=a"},
		"a file is touched":     {then: situation{files: "0105' 0205"}, want: "hash 0105; commit 0105=a 0205=a"},
		"a file is moved":       {then: situation{files: "done/0105"}, want: "hash done/0105; commit done/0105=a 0205=a"},
		"a day is corrected":    {then: situation{files: "0105_v2=b"}, want: "write 0105_v2; keep; commit 0105_v2=b 0205=a"},
		"a day would be empty":  {then: situation{files: "0105_v2=none"}, want: "write 0105_v2; commit 0105=a 0205=a, held 0105_v2"},
		"a column widens":       {then: situation{files: "0305=wide"}, want: "write 0305; write (0105) (0205); locate; commit 0105=a 0205=a 0305=wide"},
		"an empty first source": {first: situation{files: " "}, then: situation{}, want: "no commit"},
		"a faulty file stops the rest": {
			then: situation{files: "0305=bad 0306"},
			want: "write 0305 0306; no commit, rejected 0305",
		},
		"in partial mode the rest is taken from what was written": {
			then: situation{files: "0106=bad 0107", settings: `"commit_mode":"partial"`},
			want: "write (0105) 0106 0107; write (0105) (0107); commit 0105=a 0107=a 0205=a, rejected 0106",
		},
		"a busy file gets one more chance": {
			then: situation{files: "0305=busy"},
			want: "write 0305; list again; write 0305; no commit, pending 0305",
		},
		"but not under watch":          {then: situation{files: "0305=busy", intent: watching}, want: "write 0305; no commit, pending 0305"},
		"young files are awaited once": {then: situation{change: young}, want: "list again; no commit"},
		"a plan does not wait":         {then: situation{change: young, intent: plan}, want: "no commit"},
		"a mirror drops nothing by an old listing": {
			first: situation{files: "0105 0205", settings: mirror},
			then:  situation{files: "0205", settings: mirror, change: reused},
			want:  "list again; keep; commit 0205=a",
		},
		"a new compression rewrites every file": {
			then: situation{settings: `"compression":"zstd"`},
			want: "write (0105) (0205); commit 0105=a 0205=a",
		},
		"an edit of the reading reaches the days that have a source": {
			then: situation{files: "0205", settings: `"csv":{"trim":false}`},
			want: "write 0205; keep; commit 0105=a 0205=a",
		},
		"where is tried on the stored rows, and refused": {
			then: situation{files: "0205", settings: filter},
			want: "write 0205; write (0105); refused: 2024-01-05: where would remove 1 row",
		},
		"a plan foresees that without writing": {
			then: situation{files: "0205", settings: filter, intent: plan},
			want: "count (0105); refused: 2024-01-05: where would remove 1 row",
		},
		"--allow-drop lets it pass": {
			then: situation{settings: filter, intent: allowDrop},
			want: "write (0105) (0205); keep; commit 0105=a 0205=a",
		},
		"select is refused before anything is written": {
			then: situation{settings: `"select":["a"]`},
			want: `refused: 2024-01-05, 2024-02-05: 4 rows would lose the column "b"`,
		},
		"a wider where needs rows that were not stored": {
			first: situation{files: "0105", settings: filter},
			then:  situation{},
			want:  "refused: 2024-01-05: 1 row, as stored, cannot follow the shaping: the rows that the earlier where left out were not stored",
		},
		"a rebuild leaves other days and edits alone": {
			then: situation{files: "0105=b 0205=b 0305", settings: filter, intent: rebuild},
			want: "write 0105; keep; commit 0105=b 0205=a",
		},
		"a lost file is loaded again": {then: situation{files: "0105", change: loseJanuary}, want: "write 0105; commit 0105=a 0205=a"},
		"or else not given up": {
			then: situation{change: loseJanuary},
			want: "refused: 2024-01-05: 2 rows would be given up with january.parquet, which is missing or cut short, unless you restore it from a backup",
		},
		"another source may not replace a day": {
			then: situation{files: "0105=b", change: otherSource},
			want: "hash 0105; write 0105; error: the table is fed from",
		},
		"a source that has moved may": {
			then: situation{files: "0105=b 0205'", change: otherSource},
			want: "hash 0105 0205; write 0105; keep; commit 0105=b 0205=a",
		},
		"what a dead run left is worth a commit": {
			then: situation{change: func(b *Basis) { b.Abandoned = true }},
			want: "commit 0105=a 0205=a",
		},
		"verify reads every source": {
			then: situation{files: "0105 0205=b 0305", intent: verify},
			want: "hash 0105 0205; no commit, differs 0205, differs 0305",
		},
	} {
		t.Run(name, func(t *testing.T) {
			if c.first.files == "" {
				c.first.files = "0105 0205"
			}
			moves, outcome, err := play(t, c.then.basis(t, c.first.load(t)))
			got := strings.Join(append(moves, describe(outcome, err)), "; ")
			isCutShort := strings.Contains(c.want, "error: ") && strings.HasPrefix(got, c.want)
			if got != c.want && !isCutShort {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
		})
	}
}
