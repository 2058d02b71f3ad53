package ingest

import (
	"errors"
	"fmt"
	"slices"
	"strings"
	"time"

	"github.com/bmatcuk/doublestar/v4"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// named is a listing and a manifest as one table's naming rules read them.
type named struct {
	offered []partition.Delivery
	// state is the stored one, with its names read again: the rules may have been edited.
	state   partition.State
	feed    *output.Feed
	undated bool
	// due is when the last of the files that are too young will have settled, and firstDue when the first will.
	due, firstDue time.Time
}

var errExcluded = errors.New("excluded")

// name reads the listing and the stored names.
func (t *table) name() error {
	t.named = named{state: t.stored.State}
	read, places, err := t.reader()
	if err != nil {
		return err
	}
	rules := naming.Rules{SameDay: naming.SameDay(t.SameDay), Versions: t.Versions}
	t.offered = make([]partition.Delivery, 0, len(places))
	offeredAt := make(map[string]int, len(places))
	for i, place := range places {
		object, fate := &t.listing.objects[place], &t.listing.outcomes[place]
		name, err := read(i, object.Key)
		if err == nil && t.excludes(object.Key) {
			err = errExcluded
		}
		if err != nil {
			if !errors.Is(err, naming.ErrNoMatch) {
				fate.reason = err
			}
			continue
		}
		d := rules.Delivery(name)
		d.Fingerprint, d.Size, d.Wait, fate.claimed = object.Version, object.Size, t.wait(object), true
		offeredAt[d.Name], t.offered = len(t.offered), append(t.offered, d)
	}

	t.state.Files = slices.Clone(t.state.Files)
	for i := range t.state.Files {
		t.state.Files[i].Units = slices.Clone(t.state.Files[i].Units)
	}
	for u := range t.state.Units {
		var d partition.Delivery
		if at, ok := offeredAt[u.Name]; ok {
			d = t.offered[at]
		} else if name, err := read(-1, u.Name); err == nil {
			d = rules.Delivery(name)
		} else {
			u.Alias = rules.Delivery(naming.Name{Path: u.Name}).Alias
			continue // it keeps the place that it was given
		}
		if t.undated {
			d.Day = u.Day
		}
		d.Fingerprint, d.Size, d.Wait = u.Fingerprint, u.Size, ""
		u.Delivery, u.Redated = d, d.Day != u.Day
	}
	return nil
}

// A nameReader reads a path: the i-th of the places that came with it, or with i < 0 a stored name.
type nameReader func(i int, path string) (naming.Name, error)

// reader returns how to read names, and the places in the listing of the objects to try.
func (t *table) reader() (nameReader, []int, error) {
	if len(t.Pattern) == 0 {
		return t.feedReader()
	}
	patterns, err := compilePatterns(t.Pattern)
	if err != nil {
		return nil, nil, err
	}
	places := make([]int, len(t.listing.objects))
	for i := range places {
		places[i] = i
	}
	t.undated = !patterns[0].Dated()
	return func(_ int, path string) (naming.Name, error) { return patterns.Match(path) }, places, nil
}

func (t *table) feedReader() (nameReader, []int, error) {
	stem, err := t.chooseFeed()
	if err != nil || stem == nil {
		return func(int, string) (naming.Name, error) { return naming.Name{}, naming.ErrNoMatch }, nil, err
	}
	feeds := t.listing.feeds()
	guesses := feeds.guesses[*stem]
	if t.feed = (&output.Feed{Stem: *stem}); t.stored.Feed != nil && t.stored.Feed.Stem == *stem {
		t.feed.Order = t.stored.Feed.Order
	}
	if t.feed.Order == "" {
		order, err := naming.Settle(t.witnesses(guesses))
		if t.feed.Order = string(order); err != nil {
			return nil, nil, err
		}
	}
	return func(i int, path string) (naming.Name, error) {
		if i >= 0 {
			return guesses[i].In(naming.Order(t.feed.Order))
		}
		guess, err := naming.Discover(path)
		if err != nil || guess.Stem != *stem {
			return naming.Name{}, naming.ErrNoMatch
		}
		return guess.In(naming.Order(t.feed.Order))
	}, feeds.places[*stem], nil
}

// witnesses returns the names that may settle the feed's date order. After a pattern has been removed, the stored names are among them.
func (t *table) witnesses(guesses []naming.Guess) []naming.Guess {
	if len(t.Exclude) > 0 {
		guesses = slices.DeleteFunc(slices.Clone(guesses), func(g naming.Guess) bool { return t.excludes(g.Path()) })
	}
	if t.stored.Feed == nil {
		for u := range t.stored.Units {
			if guess, err := naming.Discover(u.Name); err == nil && guess.Stem == t.feed.Stem {
				guesses = append(slices.Clip(guesses), guess)
			}
		}
	}
	return guesses
}

// chooseFeed returns the stem of the table's feed, or nil if the source has none yet.
func (t *table) chooseFeed() (*string, error) {
	switch {
	case t.stem != nil:
		return t.stem, nil
	case t.stored.Feed != nil:
		return &t.stored.Feed.Stem, nil
	}
	for u := range t.stored.Units {
		if guess, err := naming.Discover(u.Name); err == nil {
			return &guess.Stem, nil
		}
	}
	feeds := t.listing.feeds()
	stems := slices.DeleteFunc(slices.Clone(feeds.stems), func(stem string) bool {
		return !slices.ContainsFunc(feeds.guesses[stem], func(g naming.Guess) bool { return !t.excludes(g.Path()) })
	})
	if i := slices.IndexFunc(stems, func(stem string) bool { return strings.EqualFold(naming.TableName(stem), t.Name) }); i >= 0 {
		return &stems[i], nil
	}
	// Among several tables of one source, the only feed so far could be any one's.
	shared := slices.ContainsFunc(t.config.Tables, func(o config.Table) bool { return o.Source == t.Source && o.Name != t.Name })
	switch {
	case len(stems) == 0 || shared && len(stems) == 1 || len(t.config.Tables) == 0:
		return nil, nil
	case len(stems) == 1:
		return &stems[0], nil
	}
	return nil, &config.Error{Key: "pattern", Err: fmt.Errorf("the source has the feeds %q, and none is called %q: say which files are meant, as in pattern = %q",
		stems, t.Name, feeds.guesses[stems[0]][0].Pattern(""))}
}

// claimAll takes the table's files without reading their dates, when those are in doubt and the error says so.
func (t *table) claimAll() {
	if t.feed != nil {
		for _, place := range t.listing.feeds().places[t.feed.Stem] {
			t.listing.outcomes[place].claimed = true
		}
	}
}

// excludes tries each glob on the whole path, on the file's name, and on the folders above it.
func (t *table) excludes(key string) bool {
	return slices.ContainsFunc(t.Exclude, func(glob string) bool {
		glob, key := strings.ToLower(strings.TrimSuffix(glob, "/")), strings.ToLower(key)
		return doublestar.MatchUnvalidated("**/"+glob, key) || doublestar.MatchUnvalidated("**/"+glob+"/**", key)
	})
}
