// Package draft makes every decision of a run: what to read, load, hold, convert or drop, and whether the result may be committed.
//
// [Next] is a pure function. It has no context, storage or clock, so a run on one machine, a run on many, a plan and a test
// all get the same answer from the same facts. Whatever takes I/O, it asks for as a [Move].
//
// It imports catalog, source and build for their plain data, and schema, shape, output and partition.
package draft

import (
	"time"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Basis is what a run starts from.
type Basis struct {
	Table catalog.Table
	// Stored and Offer are set through [Basis.Use].
	Stored *output.Manifest
	Offer  *source.Offer
	Now    time.Time
	// Unloaded is as the last run found it.
	Unloaded output.Unloaded
	// Rules and Shape are the definition, ready for use.
	Rules *schema.Rules
	Shape *shape.Shape

	// Lost has the published key of each stored file of which no copy is left, by its ID.
	Lost map[string]string
	// Damaged has the IDs of other files that are known to be unreadable.
	Damaged map[string]bool
	// Abandoned is set if a dead run has left files that only a commit turns into garbage.
	Abandoned bool
	// OldSourceExists is set if the source of the last refresh may still be there.
	OldSourceExists bool
	// HasKept reports whether a file of kept rows was there when the table was loaded.
	HasKept func(partition.Place) bool

	// offered has the deliveries that the run plans, and sealedOffer the days of the others.
	offered     []partition.Delivery
	sealedOffer []partition.Day
	// hasSealedGuests is set if there are more such days, which have only guests.
	hasSealedGuests bool
}

// Use sets the stored table and the offer, at the start and whenever a move has brought another.
func (b *Basis) Use(stored *output.Manifest, offer *source.Offer) {
	b.Stored = stored
	b.Offer = offer
	layout, _ := b.Table.Layouts(b.Stored)
	planned := map[partition.Day]bool{}
	b.sealedOffer = nil
	b.hasSealedGuests = false
	for _, offered := range offer.Days {
		switch {
		case stored.IsOpen(offered.Day) || layout.Expired(offered.Day):
			planned[offered.Day] = true
		case offered.HasOwn:
			b.sealedOffer = append(b.sealedOffer, offered.Day)
		default:
			b.hasSealedGuests = true
		}
	}
	b.offered = nil
	if len(planned) > 0 {
		b.offered = offer.Deliveries(func(day partition.Day) bool { return planned[day] })
	}
}

func (b *Basis) selects(selection *partition.Selection) func(partition.Day) bool {
	policy := b.Table.Definition.Policy()
	return func(day partition.Day) bool { return selection.Covers(day, policy) }
}

// Move is what to do next. Exactly one field is set.
type Move struct {
	// Open has the indexes of sealed pages.
	Open    []int
	Inspect *build.Inspection
	Locate  []build.Search
	Build   *build.Order
	Keep    []output.Excerpt
	Relist  *Relist
	Done    *Outcome
}

// Relist asks for a new offer.
type Relist struct {
	Reason RelistReason
	// Until is the time to wait for first, and Pause a length of time. Both may be zero.
	Until time.Time
	Pause time.Duration
}

// RelistReason is why an offer is not good enough. Each counts once in a run.
type RelistReason string

// The reasons.
const (
	TooYoung RelistReason = "files have yet to settle"
	Busy     RelistReason = "files changed while they were read"
	Outdated RelistReason = "the listing is older than the lock"
)

// Next returns the next move of a run. The caller carries it out, records the result in the ledger, and asks again.
// Every move adds something that the ledger did not have, so the run ends.
func Next(b *Basis, l *Ledger) (Move, error) {
	if relist := awaitYoungFiles(b, l); relist != nil {
		return Move{Relist: relist}, nil
	}
	if pages := pagesToOpen(b); len(pages) > 0 {
		return Move{Open: pages}, nil
	}
	names, inspection := readNames(b, l)
	if inspection == nil {
		inspection = countSources(b, l, names)
	}
	if inspection != nil {
		return Move{Inspect: inspection}, nil
	}

	proposeChange := propose
	switch intent := &b.Table.Intent; {
	case intent.Diff != nil:
		return compareDay(b, l, names)
	case intent.Amends():
		proposeChange = proposeAmendment
	}
	p, move, err := proposeChange(b, l, names)
	if p == nil {
		return move, err
	}
	if b.Table.Intent.Check {
		return Move{Done: concludeCheck(b, p)}, nil
	}
	if relist := lookAgain(b, l, p); relist != nil {
		return Move{Relist: relist}, nil
	}
	if p.failsOnFaults(b) {
		return conclude(b, l, p, nil)
	}

	work, err := assemble(b, l, p)
	if err != nil {
		return Move{}, err
	}
	// The gate comes before each round that writes, and again when all is built.
	if inspection, err := gate(b, l, p, work.yields); inspection != nil || err != nil {
		return Move{Inspect: inspection}, err
	}
	if work.order != nil {
		return Move{Build: work.order}, nil
	}
	return conclude(b, l, p, work)
}

// isBatch reports whether the run is worth waiting in. A watching one leaves that to the next.
func (b *Basis) isBatch() bool {
	intent := &b.Table.Intent
	return intent.Mode == catalog.Write && !intent.Watching && !intent.Amends()
}

func awaitYoungFiles(b *Basis, l *Ledger) *Relist {
	if !b.isBatch() || b.Offer.LastDue.IsZero() || l.Relisted[TooYoung] {
		return nil
	}
	return &Relist{Reason: TooYoung, Until: b.Offer.LastDue}
}

// lookAgain gives busy files one more chance. It also keeps rows from leaving for being absent
// from a listing that another run's commit may have overtaken.
func lookAgain(b *Basis, l *Ledger, p *proposal) *Relist {
	if b.isBatch() && !l.Relisted[Busy] && l.hasBusyFiles() {
		return &Relist{Reason: Busy, Pause: b.Offer.Settle}
	}
	dropsForAbsence := p.amendment == nil && (p.request.MirrorDeletes || p.request.AllowDrop)
	if b.Offer.Reused && dropsForAbsence && !l.Relisted[Outdated] && p.letsUnitsGo() {
		return &Relist{Reason: Outdated}
	}
	return nil
}
