package ingest

import (
	"context"
	"fmt"
	"maps"
	"path"
	"strings"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// scan lists the source, unless another table of this run already has.
func (t *table) scan(ctx context.Context) (err error) {
	if t.listings[t.Source] == nil {
		l, err := t.list(ctx, t.Source)
		if err != nil {
			return err
		}
		t.listings[t.Source] = l
	}
	return nil
}

// scanSettled names the deliveries. A batch run waits once for those that are too young.
func (t *table) scanSettled(ctx context.Context) error {
	if saved := t.resumed; saved != nil {
		store, err := t.store(ctx, t.Source)
		if t.resumed, t.listing = nil, newListing(store, saved.Objects, saved.ListedAt); err != nil {
			return err
		}
		return t.name()
	}
	for waited := false; ; waited = true {
		if t.listing != nil && t.listing == t.listings[t.Source] {
			delete(t.listings, t.Source) // this is another attempt, and time has passed
		}
		if err := t.scan(ctx); err != nil {
			return err
		}
		t.listing = t.listings[t.Source]
		if err := t.name(); err != nil {
			t.claimAll()
			return err
		}
		if t.due.IsZero() || waited || t.Watching {
			return nil
		}
		if err := t.letSettle(ctx, t.due.Sub(t.Now())); err != nil {
			return err
		}
	}
}

func (t *table) letSettle(ctx context.Context, pause time.Duration) error {
	if pause > 2*time.Second {
		t.waiting(fmt.Sprintf("table %s: waiting %s for new files to settle", t.Name, pause.Round(time.Second)))
	}
	select {
	case <-ctx.Done():
		return context.Cause(ctx)
	case <-time.After(pause):
		return nil
	}
}

// interrupted reports whether a batch run met a file that changed or was open for writing, and has not yet looked again.
func (t *table) interrupted() bool {
	return !t.Watching && !t.DryRun && !t.lookedAgain && t.draft.waits()
}

// lookAgain gives such files one more chance. What was built from the others stays in the draft.
func (t *table) lookAgain(ctx context.Context) error {
	t.lookedAgain = true
	maps.DeleteFunc(t.draft.Findings, func(_ string, f partition.Finding) bool { return f.Wait != "" })
	if !t.listing.store.Properties().AtomicFiles {
		if err := t.letSettle(ctx, t.SettleTime()); err != nil {
			return err
		}
	}
	delete(t.listings, t.Source)
	return t.prepare(ctx)
}

// wait says why a file is not ready to be read, or returns "".
func (t *table) wait(object *storage.Object) string {
	if t.ReadyMarker != "" {
		return t.waitForMarker(object)
	}
	settle, now := t.SettleTime(), t.listing.at
	due := object.ModTime.Add(settle)
	// A time far ahead is another machine's clock, and says nothing about the file's age.
	if t.DryRun || t.listing.store.Properties().AtomicFiles || settle == 0 || !due.After(now) || object.ModTime.After(now.Add(settle)) {
		return ""
	}
	if due.After(t.due) {
		t.due = due
	}
	if t.firstDue.IsZero() || due.Before(t.firstDue) {
		t.firstDue = due
	}
	return fmt.Sprintf("it was written less than settle (%s) ago", settle)
}

func (t *table) waitForMarker(object *storage.Object) string {
	for _, name := range []string{object.Key, strings.TrimSuffix(object.Key, path.Ext(object.Key))} {
		if place := t.listing.find(name + t.ReadyMarker); place >= 0 {
			if t.listing.outcomes[place].claimed = true; t.listing.objects[place].ModTime.Before(object.ModTime) {
				return "it is newer than " + name + t.ReadyMarker
			}
			return ""
		}
	}
	return "it waits for " + object.Key + t.ReadyMarker
}
