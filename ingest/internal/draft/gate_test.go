package draft

import (
	"cmp"
	"errors"
	"slices"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

func describeRefusal(err error) string {
	var refusal *LossError
	if !errors.As(err, &refusal) {
		return "error: " + err.Error()
	}
	var losses []string
	for _, loss := range refusal.Losses {
		losses = append(losses, partition.SpellDays(loss.Days)+": "+loss.Harm.describe())
	}
	return "refused: " + strings.Join(losses, "; ")
}

// A fate is what a planner, right or wrong, does to the one stored unit. It returns the inputs of the new table.
type fate func(stored partition.Input, p *proposal, yield *build.Yield) []partition.Input

func dropped(partition.Input, *proposal, *build.Yield) []partition.Input { return nil }

func copied(stored partition.Input, _ *proposal, _ *build.Yield) []partition.Input {
	return []partition.Input{stored}
}

func replacedByTheOffer(_ partition.Input, p *proposal, _ *build.Yield) (inputs []partition.Input) {
	for _, d := range p.names.offered {
		inputs = append(inputs, partition.Input{Unit: partition.Unit{Delivery: d}, Corrects: true})
	}
	return inputs
}

func filtered(stored partition.Input, p *proposal, yield *build.Yield) []partition.Input {
	yield.Rows--
	return copied(stored, p, yield)
}

func rounded(stored partition.Input, p *proposal, yield *build.Yield) []partition.Input {
	yield.Altered = &build.Alteration{Column: "a", Type: column.Type{Kind: column.Double}, Value: "9007199254740993"}
	return copied(stored, p, yield)
}

func narrowed(stored partition.Input, p *proposal, yield *build.Yield) []partition.Input {
	p.columns.fields = slices.Delete(p.columns.fields, 1, 2)
	return copied(stored, p, yield)
}

func movedTo(to string) fate {
	return func(stored partition.Input, p *proposal, yield *build.Yield) []partition.Input {
		stored.Day = day(to)
		return copied(stored, p, yield)
	}
}

// The gate is given plans that the planner would never make, since it must not depend on the planner being right.
func TestGate(t *testing.T) {
	const (
		removed = "refused: 2024-01-05: 2 rows would be removed"
		month   = `"keep":"1 month"`
		mirror  = `"on_missing":"drop"`
		latest  = `"load":"latest"`
	)
	for name, c := range map[string]struct {
		// The table was loaded from 0105_v2 on 5 January, under the settings in before.
		before string
		then   situation
		fate   fate
		want   string
	}{
		"copied":                                 {fate: copied},
		"dropped":                                {fate: dropped, want: removed},
		"dropped with --allow-drop":              {then: situation{intent: catalog.Intent{AllowDrop: true}}, fate: dropped},
		"dropped while its file is there":        {then: situation{files: "0105_v2"}, fate: dropped},
		"dropped while a copy is there":          {then: situation{files: "done/0105_v2"}, fate: dropped},
		"dropped while other text has its name":  {then: situation{files: "0105_v2=b"}, fate: dropped, want: removed},
		"dropped while its file is unreadable":   {then: situation{files: "0105_v2=bad"}, fate: dropped, want: removed},
		"dropped while another day has its text": {then: situation{files: "0106_v2"}, fate: dropped, want: removed},

		"replaced by a higher version": {then: situation{files: "0105_v3=b"}, fate: replacedByTheOffer},
		"replaced by the same version": {then: situation{files: "0105_v2=b"}, fate: replacedByTheOffer},
		"replaced by a lower version":  {then: situation{files: "0105_v1=b"}, fate: replacedByTheOffer, want: removed},
		"replaced by another day":      {then: situation{files: "0106_v3=b"}, fate: replacedByTheOffer, want: removed},

		"a later day, under a stored load = latest": {before: latest, then: situation{files: "0106", settings: latest}, fate: replacedByTheOffer},
		"an earlier day":                         {before: latest, then: situation{files: "0104", settings: latest}, fate: replacedByTheOffer, want: removed},
		"a later day, under a new load = latest": {then: situation{files: "0106", settings: latest}, fate: replacedByTheOffer, want: removed},

		"a stored mirror":                {before: mirror, then: situation{settings: mirror}, fate: dropped},
		"a new mirror":                   {then: situation{settings: mirror}, fate: dropped, want: removed},
		"a mirror that has been removed": {before: mirror, fate: dropped, want: removed},
		"a mirror, outside its window": {
			before: mirror + `,"refresh":"3 days"`,
			then:   situation{settings: mirror + `,"refresh":"3 days"`},
			fate:   dropped,
			want:   removed,
		},

		"expired":                     {before: month, then: situation{files: "0201 0301", settings: month}, fate: dropped},
		"not yet expired":             {before: month, then: situation{files: "0201", settings: month, today: "0201"}, fate: dropped, want: removed},
		"expired by a shortened keep": {then: situation{files: "0201 0301", settings: month}, fate: dropped, want: removed},
		"expired across a gap":        {before: month, then: situation{files: "0315", settings: month}, fate: dropped, want: removed},
		"expired by the clock alone":  {before: month, then: situation{settings: month}, fate: dropped, want: removed},

		"re-dated within keep": {before: month, then: situation{settings: month, today: "0110"}, fate: movedTo("0107")},
		"re-dated past keep": {
			before: month,
			then:   situation{settings: month, today: "0110"},
			fate:   movedTo("2001-01-05"),
			want:   "refused: 2024-01-05: 2 rows would move to days older than keep, and expire",
		},
		"filtered":                         {fate: filtered, want: "refused: 2024-01-05: where would remove 1 row"},
		"filtered while its file is there": {then: situation{files: "0105_v2"}, fate: filtered},
		"a column is left out":             {fate: narrowed, want: `refused: 2024-01-05: 2 rows would lose the column "b"`},
		"a value is rounded": {
			fate: rounded,
			want: `refused: 2024-01-05: values of the column "a" would change, among 2 rows ("9007199254740993" is not the same as a double)`,
		},
	} {
		t.Run(name, func(t *testing.T) {
			b := c.then.basis(t, situation{files: "0105_v2", settings: c.before, today: "0105"}.load(t))
			l := &Ledger{}
			l.Rebase(b)
			p, yields := invent(b, l, c.fate)
			inspection, err := gate(b, l, p, yields)
			if inspection != nil {
				inspect(l, inspection)
				_, err = gate(b, l, p, yields)
			}
			got := "passed"
			if err != nil {
				got = describeRefusal(err)
			}
			if want := cmp.Or(c.want, "passed"); got != want {
				t.Errorf("got  %s\nwant %s", got, want)
			}
		})
	}
}

// invent returns a proposal that gives the one stored unit a fate.
func invent(b *Basis, l *Ledger, f fate) (*proposal, map[unitID]build.Yield) {
	n, _ := readNames(b, l)
	p := &proposal{names: n, request: newRequest(b, l), plan: &partition.Plan{}}
	p.plan.Layout = p.request.Policy.At(b.Table.Today)
	p.plan.Next.AsOf = &b.Table.Today
	p.columns.fields = slices.Clone(b.Stored.Fields)

	file := n.state.Files[0]
	yield := build.Yield{Rows: file.Rows()}
	inputs := f(partition.Input{Unit: file.Units[0], From: file.ID}, p, &yield)
	p.plan.Steps = []partition.Step{{Tasks: []partition.Task{{Inputs: inputs}}}}
	return p, map[unitID]build.Yield{{file: file.ID}: yield}
}
