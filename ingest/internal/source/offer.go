package source

import (
	"errors"
	"fmt"
	"path"
	"reflect"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

var errExcluded = errors.New("excluded")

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
		offer.ReadAsBefore = before.read
	}
	if !store.AtomicFiles {
		offer.Settle = def.SettleTime()
	}

	encoding := def.CanonicalEncoding()
	take := func(place int, name naming.Name, err error) {
		object := &l.objects[place]
		if err == nil && excludes(def.Exclude, object.Key) {
			err = errExcluded
		}
		if err != nil {
			if !errors.Is(err, naming.ErrNoMatch) {
				l.claims[place].reason = err
			}
			return
		}
		l.claims[place].taken = true
		d := names.rules.Delivery(name)
		d.Fingerprint = object.Version
		d.Size = object.Size
		d.Encoding = encoding
		if def.ReadyMarker != "" {
			d.Wait = l.awaitMarker(object, def.ReadyMarker)
		} else if !query.TakeYoung {
			d.Wait = offer.awaitSettling(object)
		}
		offer.Deliveries = append(offer.Deliveries, d)
	}
	if len(names.patterns) > 0 {
		offer.Deliveries = make([]partition.Delivery, 0, len(l.objects))
		for place := range l.objects {
			name, err := names.patterns.Match(l.objects[place].Key)
			take(place, name, err)
		}
	} else if feed != nil && l.feeds()[feed.Stem] != nil {
		found := l.feeds()[feed.Stem]
		offer.Deliveries = make([]partition.Delivery, 0, len(found.places))
		for i, place := range found.places {
			name, err := found.guesses[i].In(naming.Order(feed.Order))
			take(place, name, err)
		}
	}
	return offer, nil
}

func (n *names) equal(other *names) bool {
	return reflect.DeepEqual(n.rules, other.rules) && reflect.DeepEqual(n.feed, other.feed) && slices.Equal(n.texts, other.texts)
}

// awaitSettling says why a file is too young to be read, or returns "". It notes when that will have passed.
func (o *Offer) awaitSettling(object *storage.Object) string {
	due := object.ModTime.Add(o.Settle)
	// A time far ahead is another machine's clock, and says nothing about the file's age.
	farAhead := object.ModTime.After(o.ListedAt.Add(o.Settle))
	if o.Settle == 0 || !due.After(o.ListedAt) || farAhead {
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
	for _, marker := range []string{object.Key + suffix, withoutExtension + suffix} {
		place, found := l.find(marker)
		if !found {
			continue
		}
		l.claims[place].taken = true
		if l.objects[place].ModTime.Before(object.ModTime) {
			return "it is newer than " + marker
		}
		return ""
	}
	return "it waits for " + object.Key + suffix
}
