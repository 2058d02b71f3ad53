package ingest

import (
	"cmp"
	"context"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// Suggestion is what a source shows about one of its feeds.
type Suggestion struct {
	Table string `json:"name"`
	// Pattern fits all the feed's names. It is empty if no one pattern does, or the date order is in doubt.
	Pattern string        `json:"pattern"`
	Files   int           `json:"files"`
	First   partition.Day `json:"first"`
	Last    partition.Day `json:"last"`
	// Columns are as a sample of the files has them.
	Columns []Column `json:"columns"`
	// Doubts are what a refresh would refuse or warn about.
	Doubts []string `json:"doubts"`
	// Definition is the stored one, if the table exists.
	Definition config.Definition `json:"-"`
}

// Suggest describes the feeds of a job that has a Source. It reads a sample of the files, and writes nothing.
func (j *Job) Suggest(ctx context.Context) (suggestions []Suggestion, err error) {
	r := j.newRun(Request{DryRun: true})
	err = r.eachTable(ctx, func(ctx context.Context, t *table) error {
		s := Suggestion{Table: t.Name, Definition: t.Definition, Columns: []Column{}, Doubts: []string{}}
		err := t.suggest(ctx, &s)
		if err != nil && !IsRetryable(err) && ctx.Err() == nil {
			s.Doubts, err = append(s.Doubts, err.Error()), nil
		}
		suggestions = append(suggestions, s)
		return err
	})
	return suggestions, err
}

func (t *table) suggest(ctx context.Context, s *Suggestion) error {
	if err := t.prepare(ctx); err != nil || len(t.offered) == 0 {
		return err
	}
	slices.SortStableFunc(t.offered, func(a, b partition.Delivery) int { return int(a.Day - b.Day) })
	s.Files, s.First, s.Last, s.Pattern = len(t.offered), t.offered[0].Day, t.offered[len(t.offered)-1].Day, t.commonPattern()
	if _, err := t.plan(ctx); err != nil {
		return err
	}
	doubts := t.draft.plan.Rejected

	t.offered, t.state = sample(t.offered), partition.State{}
	tasks, err := t.plan(ctx)
	if err != nil {
		return err
	}
	t.draft.spec.SurveyOnly = true
	if err := t.build(ctx, tasks); err != nil {
		return err
	}
	if _, err := t.plan(ctx); err != nil {
		return err
	}
	t.reportWarnings(ctx)
	const mostDoubts = 3
	for _, n := range head(slices.Compact(slices.Concat(head(doubts, 1), t.draft.plan.Rejected)), mostDoubts) {
		s.Doubts = append(s.Doubts, n.File+": "+n.Reason)
	}
	s.Doubts = append(s.Doubts, t.report.Warnings...)
	for _, f := range t.draft.fields {
		if !column.Added(f.Name) {
			s.Columns = append(s.Columns, Column{f.Name, f.Type.String()})
		}
	}
	return nil
}

// sample spreads about 256 MiB evenly over deliveries, with the first and the last.
func sample(deliveries []partition.Delivery) (chosen []partition.Delivery) {
	const sampleBytes = 256 << 20
	var total int64
	for _, d := range deliveries {
		total += d.Size
	}
	for i, d := range deliveries {
		if int64(i)%(total/sampleBytes+1) == 0 || i == len(deliveries)-1 {
			chosen = append(chosen, d)
		}
	}
	return chosen
}

// commonPattern returns a pattern that reads every name as discovery does, or "".
func (t *table) commonPattern() string {
	if t.feed == nil {
		return cmp.Or(t.Pattern...)
	}
	rules, tried := naming.Rules{SameDay: naming.SameDay(t.SameDay), Versions: t.Versions}, map[string]bool{}
	const mostTried = 10
	for _, guess := range t.listing.feeds().guesses[t.feed.Stem] {
		text := guess.Pattern(naming.Order(t.feed.Order))
		if tried[text] || len(tried) == mostTried {
			continue
		}
		tried[text] = true
		p, err := naming.Compile(text)
		if err == nil && !slices.ContainsFunc(t.offered, func(d partition.Delivery) bool {
			name, err := p.Match(d.Name)
			read := rules.Delivery(name)
			return err != nil || read.Day != d.Day || read.Part != d.Part || read.Set != d.Set || read.Version != d.Version
		}) {
			return text
		}
	}
	return ""
}
