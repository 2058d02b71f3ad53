package source

import (
	"cmp"
	"errors"
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

var errExcluded = errors.New("excluded")

// dated is a file with the day that one table reads in its name.
type dated struct {
	file *file
	day  partition.Day
}

// filesPerShare is how many names are worth handing to another core.
const filesPerShare = 1024

// Offer names a table's files, and claims them. It does no I/O.
func (l *Listing) Offer(query Query, store storage.Properties) (*Offer, error) {
	l.askedBy[query.Feed.Table] = true
	def := query.Definition
	feed, err := l.settleFeed(query)
	if err != nil {
		return nil, err
	}
	names, err := newNames(def, feed)
	if err != nil {
		return nil, err
	}
	offer := &Offer{
		Undated:  names.undated(),
		Feed:     feed,
		ReadName: names.read,
		ListedAt: l.scan.Ended,
	}
	if before, err := newNames(query.Previous, query.Stored.Feed); err == nil && query.Stored.Exists() && !before.equal(names) {
		offer.ReadAsBefore = before.readIncluded
	}
	if !store.AtomicFiles {
		offer.Settle = def.SettleTime()
	}

	files := l.claim(names)
	waits := map[*file]string{}
	for _, f := range files {
		var wait string
		if def.ReadyMarker != "" {
			wait = l.awaitMarker(f.file.object, def.ReadyMarker)
		} else if !query.TakeYoung {
			wait = offer.awaitSettling(f.file.object)
		}
		if wait != "" {
			waits[f.file] = wait
		}
	}
	offer.Days = summarize(files, waits)
	encoding := def.CanonicalEncoding()
	offer.Deliveries = func(wanted func(partition.Day) bool) []partition.Delivery {
		chosen := slices.DeleteFunc(slices.Clone(files), func(f dated) bool { return !wanted(f.day) })
		slices.SortFunc(chosen, func(a, b dated) int { return cmp.Compare(a.day, b.day) })
		deliveries := make([]partition.Delivery, len(chosen))
		inShares(len(chosen), func(i int) {
			object := chosen[i].file.object
			d, _ := names.read(object.Key) // it has been read before
			d.Fingerprint = object.Version
			d.Size = object.Size
			d.Encoding = encoding
			d.Wait = waits[chosen[i].file]
			deliveries[i] = d
		})
		sortEachDay(deliveries)
		return deliveries
	}
	return offer, nil
}

// sortEachDay puts deliveries that are in day order into the planner's.
func sortEachDay(deliveries []partition.Delivery) {
	var days [][]partition.Delivery
	for start, i := 0, 1; i <= len(deliveries); i++ {
		if i == len(deliveries) || deliveries[i].Day != deliveries[start].Day {
			days = append(days, deliveries[start:i])
			start = i
		}
	}
	inParallel(len(days), func(i int) { partition.SortDeliveries(days[i]) })
}

func inShares(n int, work func(i int)) {
	inParallel((n+filesPerShare-1)/filesPerShare, func(share int) {
		for i := share * filesPerShare; i < min((share+1)*filesPerShare, n); i++ {
			work(i)
		}
	})
}

// claim returns the files that are the table's, and notes in the others why they are not.
func (l *Listing) claim(names *names) []dated {
	var candidates []*file
	if len(names.patterns) > 0 {
		candidates = slices.Collect(l.files)
	} else if names.feed != nil && l.feeds()[names.feed.Stem] != nil {
		candidates = l.feeds()[names.feed.Stem].files
	}
	files := make([]dated, len(candidates))
	inShares(len(candidates), func(i int) {
		f := candidates[i]
		day, err := names.dayOf(f)
		if err == nil && excludes(names.exclude, f.object.Key) {
			err = errExcluded
		}
		switch {
		case err == nil:
			f.taken = true
			files[i] = dated{file: f, day: day}
		case !errors.Is(err, naming.ErrNoMatch):
			f.reason = err
		}
	})
	return slices.DeleteFunc(files, func(f dated) bool { return f.file == nil })
}

// summarize adds up a hash of each file, so that the order of the listing does not matter.
func summarize(files []dated, waits map[*file]string) []DayOffer {
	var days []DayOffer
	places := map[partition.Day]int{}
	for _, f := range files {
		at, met := places[f.day]
		if !met {
			at = len(days)
			places[f.day] = at
			days = append(days, DayOffer{Day: f.day})
		}
		object := f.file.object
		seed := xxh3.HashStringSeed(object.Version, uint64(object.Size))
		if len(waits) > 0 && waits[f.file] != "" {
			seed++
		}
		days[at].Digest += xxh3.HashStringSeed(object.Key, seed)
	}
	slices.SortFunc(days, func(a, b DayOffer) int { return cmp.Compare(a.Day, b.Day) })
	return days
}

// awaitSettling says why a file is too young to be read, or returns "". It notes when that will have passed.
func (o *Offer) awaitSettling(object *storage.Object) string {
	due := object.ModTime.Add(o.Settle)
	if o.Settle == 0 || !due.After(o.ListedAt) {
		return ""
	}
	// A time far ahead is another machine's clock, and says nothing about the file's age.
	if object.ModTime.After(o.ListedAt.Add(o.Settle)) {
		return ""
	}
	if due.After(o.LastDue) {
		o.LastDue = due
	}
	if o.FirstDue.IsZero() || due.Before(o.FirstDue) {
		o.FirstDue = due
	}
	return fmt.Sprintf("it was written less than settle (%s) ago", o.Settle)
}

// awaitMarker says why a file's ready marker does not let it be read, or returns "". It claims the marker.
func (l *Listing) awaitMarker(object *storage.Object, suffix string) string {
	withoutExtension := strings.TrimSuffix(object.Key, path.Ext(object.Key))
	for _, name := range []string{object.Key + suffix, withoutExtension + suffix} {
		marker := l.byKey()[name]
		if marker == nil {
			continue
		}
		marker.taken = true
		if marker.object.ModTime.Before(object.ModTime) {
			return "it is newer than " + name
		}
		return ""
	}
	return "it waits for " + object.Key + suffix
}
