package source

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"slices"
	"sync"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/unpack"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// Folder is a tree of files. It keeps its last listing, so that the tables of a run share one.
type Folder struct {
	// Memory and Excludes may be set before a listing. Excludes has the globs of each table that the folder feeds.
	Memory   ArchiveMemory
	Excludes [][]string

	store   storage.Reader
	opener  *unpack.Opener
	now     func() time.Time
	listing *Listing
}

// NewFolder returns a folder that has not been listed yet. The caller closes it.
func NewFolder(store storage.Reader, now func() time.Time) *Folder {
	return &Folder{store: store, opener: unpack.NewOpener(store), now: now}
}

// Close removes what opening files has left.
func (f *Folder) Close() { f.opener.Close() }

// Listing returns the last listing, or nil.
func (f *Folder) Listing() *Listing { return f.listing }

// Resume goes on from a scan that another process has made.
func (f *Folder) Resume(scan Scan) { f.listing = NewListing(scan) }

// Rescan lists the folder.
func (f *Folder) Rescan(ctx context.Context) error {
	scan := Scan{Started: f.now()}
	err := f.walk(ctx, &scan)
	if errors.Is(err, fs.ErrNotExist) {
		return fmt.Errorf("the source is not there: %w", err)
	}
	scan.Ended = f.now()
	if err == nil {
		scan.Archives, err = f.listArchives(ctx, scan.Batches)
	}
	if err != nil {
		return fmt.Errorf("listing the source: %w", err)
	}
	f.listing = NewListing(scan)
	return nil
}

// walk fills in what the store has. It enters no folder that is hidden, or that every table excludes.
func (f *Folder) walk(ctx context.Context, scan *Scan) error {
	var mu sync.Mutex
	visit := func(batch []storage.Object) {
		for i := range batch {
			batch[i].Key = naming.Escape(batch[i].Key)
		}
		mu.Lock()
		defer mu.Unlock()
		scan.Batches = append(scan.Batches, batch)
	}
	walker, hasFolders := f.store.(storage.Walker)
	if !hasFolders {
		return f.store.List(ctx, "", visit)
	}
	pass := func(entry storage.Passed) {
		passed := Passed{Key: naming.Escape(entry.Key), Reason: entry.Reason, Unlisted: entry.Err != nil}
		if passed.Unlisted {
			passed.Reason = "it may not be opened"
		}
		mu.Lock()
		defer mu.Unlock()
		scan.Passed = append(scan.Passed, passed)
	}
	enter := func(folder string) bool {
		isWanted := func(globs []string) bool { return !excludesFolder(globs, naming.Escape(folder)) }
		switch {
		case storage.IsHiddenFolder(folder):
			pass(storage.Passed{Key: folder, Reason: naming.ErrHidden.Error()})
		case len(f.Excludes) > 0 && !slices.ContainsFunc(f.Excludes, isWanted):
			pass(storage.Passed{Key: folder, Reason: errExcluded.Error()})
		default:
			return true
		}
		return false
	}
	return walker.Walk(ctx, "", storage.Visitor{Visit: visit, Enter: enter, Pass: pass})
}

// List implements [Source].
func (f *Folder) List(ctx context.Context, query Query) (*Offer, error) {
	reuse := f.listing != nil && !query.Fresh && !query.Stored.Time.After(f.listing.scan.Started)
	if !reuse {
		if err := f.Rescan(ctx); err != nil {
			return nil, err
		}
	}
	offer, err := f.listing.Offer(query, f.store.Properties())
	if err != nil {
		return nil, err
	}
	offer.Reused = reuse
	return offer, nil
}

// Open implements [Source].
func (f *Folder) Open(ctx context.Context, d *partition.Delivery, def *config.Definition) (Opened, error) {
	text, err := f.opener.Open(ctx, locate(d), unpack.Options{Encoding: d.Encoding, Sheet: def.Sheet, MaxExpansion: def.MaxExpansion})
	return Opened{Text: text}, err
}

// OpenAhead implements [Source].
func (f *Folder) OpenAhead() int { return f.store.Properties().OpenAhead }
