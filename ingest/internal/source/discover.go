package source

import (
	"maps"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// feed is the names that have one stem.
type feed struct {
	files []*file
	// first is the lowest of their names.
	first string
	// needsOrder is set if any of their dates could be read in another order.
	needsOrder bool
	// hasSecondDates is set if any has a date below the dated folder that gives its day.
	hasSecondDates bool
}

func (l *Listing) discover() map[string]*feed {
	stems := make([][]string, len(l.batches))
	inParallel(len(l.batches), func(batch int) {
		stems[batch] = make([]string, len(l.batches[batch]))
		for i := range l.batches[batch] {
			f := &l.batches[batch][i]
			if guess, err := naming.Discover(f.object.Key); err == nil && !f.screened {
				f.dates = guess.Dates()
				stems[batch][i] = guess.Stem
			}
		}
	})
	feeds := map[string]*feed{}
	for batch := range l.batches {
		for i, stem := range stems[batch] {
			f := &l.batches[batch][i]
			if f.dates == (naming.Dates{}) {
				continue
			}
			found := feeds[stem]
			if found == nil {
				found = &feed{first: f.object.Key}
				feeds[stem] = found
			}
			found.files = append(found.files, f)
			found.first = min(found.first, f.object.Key)
			found.needsOrder = found.needsOrder || !f.dates.Plain()
			found.hasSecondDates = found.hasSecondDates || f.dates.HasSecond()
		}
	}
	return feeds
}

// Stems lists the feeds that the names give without a pattern, in order.
func (l *Listing) Stems() []string { return slices.Sorted(maps.Keys(l.feeds())) }

// FirstName returns the lowest name of a feed that the listing has.
func (l *Listing) FirstName(stem string) string { return l.feeds()[stem].first }

// Guesses reads all the names of a feed again, in order.
func (l *Listing) Guesses(stem string) (guesses []naming.Guess) {
	if found := l.feeds()[stem]; found != nil {
		for _, f := range found.files {
			guess, _ := naming.Discover(f.object.Key) // it has been read before
			guesses = append(guesses, guess)
		}
	}
	slices.SortFunc(guesses, func(a, b naming.Guess) int { return strings.Compare(a.Path(), b.Path()) })
	return guesses
}

// FeedsTakeTurns reports whether there are several feeds and no day has two, as when names hold a weekday or a run's number.
func (l *Listing) FeedsTakeTurns() bool {
	if len(l.feeds()) < 3 {
		return false
	}
	owners := map[partition.Day]string{}
	for stem, found := range l.feeds() {
		for _, f := range found.files {
			day, _ := f.dates.In("") // the empty order always fits
			if owner, ok := owners[day]; ok && owner != stem {
				return false
			}
			owners[day] = stem
		}
	}
	return true
}
