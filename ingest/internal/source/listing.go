package source

import (
	"runtime"
	"slices"
	"strings"
	"sync"
	"time"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/output"
)

// Scan is the files of a folder at one moment, as plain data.
type Scan struct {
	// Batches are in no order. Their keys are escaped.
	Batches        [][]storage.Object
	Started, Ended time.Time
}

// Listing is a scan with its names sorted out. It holds little for each file: a name is taken apart in full only when its day is planned.
type Listing struct {
	scan Scan
	// batches has a file for each object of the scan.
	batches [][]file
	// feeds reads the names without a pattern, once anything needs that.
	feeds func() map[string]*feed
	byKey func() map[string]*file
	// askedBy has the tables that have claimed their files.
	askedBy map[string]bool
}

// file is an object, with what the tables so far have made of it.
type file struct {
	object *storage.Object
	// reason is the most telling reason why no table has taken it, if one is known.
	reason error
	taken  bool
	// screened is set if no table is to look at it.
	screened bool
	// dates is what its name says without a pattern.
	dates naming.Dates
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
	l := &Listing{scan: scan, batches: make([][]file, len(scan.Batches)), askedBy: map[string]bool{}}
	inParallel(len(scan.Batches), func(batch int) {
		objects := scan.Batches[batch]
		files := make([]file, len(objects))
		for i := range objects {
			f := &files[i]
			f.object = &objects[i]
			f.taken = output.Owns(f.object.Key)
			f.reason = naming.Screen(f.object.Key)
			f.screened = f.taken || f.reason != nil
		}
		l.batches[batch] = files
	})
	l.feeds = sync.OnceValue(l.discover)
	l.byKey = sync.OnceValue(func() map[string]*file {
		byKey := map[string]*file{}
		for f := range l.files {
			byKey[f.object.Key] = f
		}
		return byKey
	})
	return l
}

// inParallel calls work for each number below n, on all cores.
func inParallel(n int, work func(i int)) {
	workers := min(runtime.GOMAXPROCS(0), n)
	var group sync.WaitGroup
	for first := range workers {
		group.Go(func() {
			for i := first; i < n; i += workers {
				work(i)
			}
		})
	}
	group.Wait()
}

// files yields the files that a table could take.
func (l *Listing) files(yield func(*file) bool) {
	for _, batch := range l.batches {
		for i := range batch {
			if !batch[i].screened && !yield(&batch[i]) {
				return
			}
		}
	}
}

// Scan returns what the listing was made from.
func (l *Listing) Scan() Scan { return l.scan }

// Has reports whether any name fits the patterns.
func (l *Listing) Has(patterns naming.Patterns) bool {
	if len(patterns) == 0 {
		return false
	}
	for f := range l.files {
		if patterns.Fit(f.object.Key) {
			return true
		}
	}
	return false
}

// AskedBy reports whether a table has had its offer from this listing.
func (l *Listing) AskedBy(table string) bool { return l.askedBy[table] }

// Ignored accounts for the objects that no table has taken, the hidden and temporary ones first.
func (l *Listing) Ignored() []Ignored {
	var screened, others []Ignored
	for _, batch := range l.batches {
		for i := range batch {
			switch f := &batch[i]; {
			case f.taken:
			case f.screened:
				screened = append(screened, f.explain())
			default:
				others = append(others, f.explain())
			}
		}
	}
	byName := func(a, b Ignored) int { return strings.Compare(a.File, b.File) }
	slices.SortFunc(screened, byName)
	slices.SortFunc(others, byName)
	return append(screened, others...)
}

func (f *file) explain() Ignored {
	reason := f.reason
	if reason == nil {
		_, reason = naming.Discover(f.object.Key)
	}
	if reason == nil {
		return Ignored{File: f.object.Key, Reason: naming.ErrNoMatch.Error(), Unmatched: true}
	}
	return Ignored{File: f.object.Key, Reason: reason.Error()}
}
