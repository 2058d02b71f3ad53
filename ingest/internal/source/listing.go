package source

import (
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

// Scan is the files of a folder at one moment, as plain data.
type Scan struct {
	// Objects are sorted by key, and their keys are escaped.
	Objects        []storage.Object
	Started, Ended time.Time
}

// Listing is a scan with its names sorted out.
type Listing struct {
	scan    Scan
	objects []storage.Object // without the hidden and temporary
	hidden  []Ignored
	// feeds reads the names without a pattern, once anything needs that.
	feeds func() map[string]*feed

	// claims has, for each object, what the tables so far have made of it, and askedBy has those tables.
	claims  []claim
	askedBy map[string]bool
}

// claim is an object's best fate so far: taken by a table, or else the most telling reason why not.
type claim struct {
	taken  bool
	reason error
}

// feed is the names that have one stem.
type feed struct {
	guesses []naming.Guess
	places  []int // of each guess among the objects
}

// Ignored is a file that is no table's delivery.
type Ignored struct {
	File   string
	Reason string
	// Unmatched marks a dated CSV file that fits no table.
	Unmatched bool
}

// NewListing sorts out a scan.
func NewListing(scan Scan) *Listing {
	l := &Listing{scan: scan, objects: scan.Objects, askedBy: map[string]bool{}}
	isOthers := func(o storage.Object) bool { return output.Owns(o.Key) || naming.Screen(o.Key) != nil }
	if slices.ContainsFunc(scan.Objects, isOthers) {
		l.objects = slices.DeleteFunc(slices.Clone(scan.Objects), isOthers)
		for _, o := range scan.Objects {
			if err := naming.Screen(o.Key); err != nil && !output.Owns(o.Key) {
				l.hidden = append(l.hidden, Ignored{File: o.Key, Reason: err.Error()})
			}
		}
	}
	l.claims = make([]claim, len(l.objects))
	l.feeds = sync.OnceValue(l.discover)
	return l
}

// Scan returns what the listing was made from.
func (l *Listing) Scan() Scan { return l.scan }

func (l *Listing) discover() map[string]*feed {
	feeds := map[string]*feed{}
	for i, o := range l.objects {
		guess, err := naming.Discover(o.Key)
		if err != nil {
			continue
		}
		f := feeds[guess.Stem]
		if f == nil {
			f = &feed{}
			feeds[guess.Stem] = f
		}
		f.guesses = append(f.guesses, guess)
		f.places = append(f.places, i)
	}
	return feeds
}

// Stems lists the feeds that the names give without a pattern, in order.
func (l *Listing) Stems() []string { return slices.Sorted(maps.Keys(l.feeds())) }

// Guesses returns the names of a feed.
func (l *Listing) Guesses(stem string) []naming.Guess {
	if f := l.feeds()[stem]; f != nil {
		return f.guesses
	}
	return nil
}

// Has reports whether any name fits the patterns.
func (l *Listing) Has(patterns naming.Patterns) bool {
	return slices.ContainsFunc(l.objects, func(o storage.Object) bool { return patterns.Fit(o.Key) })
}

// FeedsTakeTurns reports whether there are several feeds and no day has two, as when names hold a weekday or a run's number.
func (l *Listing) FeedsTakeTurns() bool {
	if len(l.feeds()) < 3 {
		return false
	}
	owners := map[partition.Day]string{}
	for stem, f := range l.feeds() {
		for i := range f.guesses {
			name, _ := f.guesses[i].In("") // the empty order always fits
			if owner, ok := owners[name.Day]; ok && owner != stem {
				return false
			}
			owners[name.Day] = stem
		}
	}
	return true
}

// find returns the place of the object with the given key.
func (l *Listing) find(key string) (place int, found bool) {
	return slices.BinarySearchFunc(l.objects, key, func(o storage.Object, key string) int { return strings.Compare(o.Key, key) })
}

// AskedBy reports whether a table has had its offer from this listing.
func (l *Listing) AskedBy(table string) bool { return l.askedBy[table] }

// Ignored accounts for the objects that no table has taken.
func (l *Listing) Ignored() []Ignored {
	ignored := slices.Clone(l.hidden)
	for i, c := range l.claims {
		if c.taken {
			continue
		}
		key := l.objects[i].Key
		reason := c.reason
		if reason == nil {
			_, reason = naming.Discover(key)
		}
		if reason == nil {
			ignored = append(ignored, Ignored{File: key, Reason: naming.ErrNoMatch.Error(), Unmatched: true})
		} else {
			ignored = append(ignored, Ignored{File: key, Reason: reason.Error()})
		}
	}
	return ignored
}
