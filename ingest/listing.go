package ingest

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"maps"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// listing is a source at one moment.
type listing struct {
	store   storage.Store
	at      time.Time
	objects []storage.Object // by key, without the hidden and temporary
	hidden  []Ignored
	// feeds reads the names without a pattern, once anything needs that.
	feeds func() *feeds
	// outcomes has, for each object, what the tables so far have made of it.
	outcomes []outcome
}

// outcome is an object's best fate so far: claimed by a table, or else the most telling reason why not.
type outcome struct {
	claimed bool
	reason  error
}

// feeds is the result of discovery.
type feeds struct {
	stems   []string // sorted
	guesses map[string][]naming.Guess
	places  map[string][]int // of each guess among the objects
}

func (j *Job) list(ctx context.Context, location string) (*listing, error) {
	store, err := j.store(ctx, location)
	if err != nil {
		return nil, err
	}
	objects, err := store.List(ctx, "")
	if errors.Is(err, fs.ErrNotExist) {
		return nil, fmt.Errorf("the source is not there: %w", err)
	}
	if err != nil {
		return nil, fmt.Errorf("listing the source: %w", err)
	}
	for i := range objects {
		objects[i].Key = naming.Escape(objects[i].Key)
	}
	return newListing(store, objects, j.Now()), nil
}

func newListing(store storage.Store, objects []storage.Object, at time.Time) *listing {
	l := &listing{store: store, at: at}
	slices.SortFunc(objects, func(a, b storage.Object) int { return strings.Compare(a.Key, b.Key) })
	l.objects = slices.DeleteFunc(objects, func(o storage.Object) bool {
		if output.Owns(o.Key) {
			return true
		}
		err := naming.Screen(o.Key)
		if err != nil {
			l.hidden = append(l.hidden, Ignored{File: o.Key, Reason: err.Error()})
		}
		return err != nil
	})
	l.outcomes, l.feeds = make([]outcome, len(l.objects)), sync.OnceValue(l.discover)
	return l
}

func (l *listing) discover() *feeds {
	f := &feeds{guesses: map[string][]naming.Guess{}, places: map[string][]int{}}
	for i, o := range l.objects {
		guess, err := naming.Discover(o.Key)
		if err != nil {
			continue
		}
		if f.guesses[guess.Stem] == nil {
			f.stems = append(f.stems, guess.Stem)
		}
		f.guesses[guess.Stem], f.places[guess.Stem] = append(f.guesses[guess.Stem], guess), append(f.places[guess.Stem], i)
	}
	slices.Sort(f.stems)
	return f
}

// takeTurns reports whether there are several feeds and no day has two, as when names hold a weekday or a run's number.
func (f *feeds) takeTurns() bool {
	if len(f.stems) < 3 {
		return false
	}
	owners := map[partition.Day]string{}
	for stem, guesses := range f.guesses {
		for i := range guesses {
			name, _ := guesses[i].In("") // the empty order always fits
			if owner, ok := owners[name.Day]; ok && owner != stem {
				return false
			}
			owners[name.Day] = stem
		}
	}
	return true
}

// find returns the place of the object with the given key, or -1.
func (l *listing) find(key string) int {
	if i, ok := slices.BinarySearchFunc(l.objects, key, func(o storage.Object, key string) int { return strings.Compare(o.Key, key) }); ok {
		return i
	}
	return -1
}

// ignored accounts for the objects that no table has claimed.
func (l *listing) ignored() []Ignored {
	ignored := slices.Clone(l.hidden)
	for i, o := range l.outcomes {
		if o.claimed {
			continue
		}
		entry := Ignored{File: l.objects[i].Key}
		if o.reason == nil {
			_, o.reason = naming.Discover(entry.File)
		}
		if entry.Unmatched = o.reason == nil; entry.Unmatched {
			o.reason = naming.ErrNoMatch
		}
		entry.Reason = o.reason.Error()
		ignored = append(ignored, entry)
	}
	return ignored
}

// reportIgnored lists the files that belong to no table, those that the request left out included.
func (r *run) reportIgnored(ctx context.Context, tables []*table) {
	for _, t := range tables {
		if l := r.listings[t.Source]; l != nil && t.listing != l {
			// A table that cannot name its files says so when it runs. Here they would only seem unmatched.
			if t.listing = l; t.load(ctx) != nil || t.name() != nil {
				t.claimAll()
			}
		}
	}
	for _, source := range slices.Sorted(maps.Keys(r.listings)) {
		r.report.Ignored = append(r.report.Ignored, r.listings[source].ignored()...)
	}
	unmatched := slices.DeleteFunc(slices.Clone(r.report.Ignored), func(i Ignored) bool { return !i.Unmatched })
	if len(unmatched) > 0 {
		r.report.Warnings = append(r.report.Warnings,
			fmt.Sprintf("no table takes %s, such as %s", count(len(unmatched), "dated CSV file"), unmatched[0].File))
	}
}
