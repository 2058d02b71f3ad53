package ingest

import (
	"cmp"
	"context"
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/draft"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Suggestion is what a source shows about one of its feeds.
type Suggestion struct {
	Table string `json:"name"`
	// Pattern fits all the feed's names. It is empty if no one pattern does, or the date order is in doubt.
	Pattern string `json:"pattern"`
	// NeedsPattern is set if the table's name does not lead to its feed. Otherwise it does best without one,
	// since a pattern fits only names like those so far.
	NeedsPattern bool          `json:"needsPattern,omitempty"`
	Files        int           `json:"files"`
	First        partition.Day `json:"first,omitzero"`
	Last         partition.Day `json:"last,omitzero"`
	// Query and DateColumn are set for a database, in place of all the above.
	Query      string `json:"query,omitempty"`
	DateColumn string `json:"dateColumn,omitempty"`
	// Days and Parts are what the names so far would lead one to expect. Either may be unset.
	Days  partition.Rhythm `json:"days,omitzero"`
	Parts []string         `json:"parts,omitempty"`
	// Columns are as a sample of the files has them.
	Columns []Column `json:"columns"`
	// Doubts are what a refresh would refuse or warn about.
	Doubts []string `json:"doubts"`
	// Definition is the stored one if the table exists, and the proposed one for a database.
	Definition config.Definition `json:"-"`

	// stem is that of the feed, if the table has no pattern.
	stem *string
}

// Suggest describes the feeds or the database of a job that has a Source. It reads a sample of the files, and writes nothing.
func (j *Job) Suggest(ctx context.Context) ([]Suggestion, error) {
	if config.IsDatabase(j.config.Source) {
		return j.suggestQueries(ctx)
	}
	var suggestions []Suggestion
	r := j.newRun(Request{}, "init", catalog.Plan)
	err := r.eachTable(ctx, func(ctx context.Context, entry catalog.Entry, _ *TableReport) error {
		s := Suggestion{Table: entry.Table.Name, Definition: entry.Table.Definition, Columns: []Column{}, Doubts: []string{}}
		err := r.suggest(ctx, entry, &s)
		if err != nil && !IsRetryable(err) && ctx.Err() == nil {
			s.Doubts = append(s.Doubts, err.Error())
			err = nil
		}
		suggestions = append(suggestions, s)
		return err
	})
	if folder := r.folders[j.config.Source]; err == nil && folder != nil {
		proposeOneTable(suggestions, folder.Listing())
	}
	return suggestions, err
}

// suggest goes through the loop twice: a plan of all the names, and a load of a sample that writes nothing.
func (r *run) suggest(ctx context.Context, entry catalog.Entry, s *Suggestion) error {
	stored, err := r.job.load(ctx, entry.Table.Name)
	if err != nil {
		return err
	}
	basis, exec, err := r.prepare(ctx, entry, stored, false)
	if err != nil || len(basis.Offer.Days) == 0 {
		return err
	}
	offered := basis.Offer.Deliveries(source.EveryDay)
	s.Files = len(offered)
	s.First = offered[0].Day
	s.Last = offered[len(offered)-1].Day
	listing := r.folders[entry.Table.Source].Listing()
	feed := basis.Offer.Feed
	s.Pattern = commonPattern(&basis.Table.Definition, feed, offered, listing)
	if feed != nil {
		s.stem = &feed.Stem
		s.NeedsPattern = !stored.Exists() && s.Table != catalog.NameOfFeed(feed.Stem, entry.Table.Source)
	}

	ledger := &draft.Ledger{}
	ledger.Rebase(basis)
	planned, err := decide(ctx, basis, ledger, exec)
	if err != nil {
		return err
	}
	isAmbiguous := func(n partition.Notice) bool { return n.Code == partition.CodeAmbiguous || isSameDay(n) }
	if feed != nil && slices.ContainsFunc(planned.Notices.Rejected, isAmbiguous) {
		token, found := naming.SuggestToken(listing.Guesses(feed.Stem), naming.Order(feed.Order))
		if found && token.LooksSure && !stored.Exists() { // without it there would be no table at all
			entry.Table.Pattern = []string{token.Pattern}
			*s = Suggestion{Table: s.Table, Definition: s.Definition, NeedsPattern: true, Columns: s.Columns}
			s.Doubts = []string{fmt.Sprintf("%s are taken for parts of each day. The pattern's token names their column", describeValues(token.Values))}
			return r.suggest(ctx, entry, s)
		}
		if found {
			s.Doubts = append(s.Doubts, fmt.Sprintf("files of one day differ by %s. If those are parts of the day, set pattern = %q", describeValues(token.Values), token.Pattern))
		}
	}
	patterns, _ := basis.Table.Definition.Patterns() // the offer has been read by them
	s.proposeExpectations(offered, patterns)
	return s.describeSample(ctx, sampleOf(basis, offered), ledger, exec, planned)
}

// describeSample fills in the columns and the doubts. planned is the outcome for all the names.
func (s *Suggestion) describeSample(ctx context.Context, sample *draft.Basis, ledger *draft.Ledger, exec *executor, planned *draft.Outcome) error {
	sampled, err := decide(ctx, sample, ledger, exec)
	if err != nil {
		return err
	}
	const mostRejected = 3
	rejected := slices.Concat(head(planned.Notices.Rejected, 1), sampled.Notices.Rejected)
	for _, n := range head(slices.Compact(rejected), mostRejected) {
		s.Doubts = append(s.Doubts, n.File+": "+n.Reason)
	}
	for _, n := range head(sampled.Notices.Held, 1) {
		s.Doubts = append(s.Doubts, fmt.Sprintf("%s would be held, such as %s: %s", count(len(sampled.Notices.Held), "file"), n.File, n.Reason))
	}
	s.Doubts = append(s.Doubts, sampled.Warnings...)
	for _, f := range sampled.Fields {
		if !column.Added(f.Name) {
			s.Columns = append(s.Columns, Column{Name: f.Name, Type: f.Type.String()})
		}
	}
	return nil
}

// sampleOf returns the basis for loading some of the deliveries into a table that has the stored columns and no rows.
func sampleOf(basis *draft.Basis, byDay []partition.Delivery) *draft.Basis {
	offer := *basis.Offer
	offer.Deliveries = func(func(partition.Day) bool) []partition.Delivery { return sample(byDay) }
	sampling := *basis
	sampling.Table.Intent.Mode = catalog.Sample
	sampling.Use(&output.Manifest{Columns: basis.Stored.Columns, Fields: basis.Stored.Fields}, &offer)
	return &sampling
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
func commonPattern(def *config.Definition, feed *output.Feed, offered []partition.Delivery, listing *source.Listing) string {
	if feed == nil {
		return cmp.Or(def.Pattern...)
	}
	const mostTried = 10
	tried := map[string]bool{}
	for _, guess := range listing.Guesses(feed.Stem) {
		text := guess.Pattern(naming.Order(feed.Order))
		if tried[text] {
			continue
		}
		if readsAlike(text, def.NamingRules(), offered) {
			return text
		}
		tried[text] = true
		if len(tried) == mostTried {
			break
		}
	}
	return ""
}

func readsAlike(pattern string, rules naming.Rules, deliveries []partition.Delivery) bool {
	p, err := naming.Compile(pattern)
	if err != nil {
		return false
	}
	return !slices.ContainsFunc(deliveries, func(d partition.Delivery) bool {
		name, err := p.Match(d.Name)
		read := rules.Delivery(name)
		return err != nil || read.Day != d.Day || read.Part != d.Part || read.Set != d.Set || read.Version != d.Version
	})
}
