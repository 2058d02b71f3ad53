package draft

import (
	"cmp"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// A run costs what has changed, because it plans only the pages for which something has. The others stay sealed.

// MostListed is how many gone and how many superseded files a run lists. It counts all.
const MostListed = 2000

// planningRules goes into every page's digest. Changing it has each table plan all its days once more,
// which a release needs if it reads names or decides days otherwise.
const planningRules = "2"

// pagesToOpen returns the sealed pages that the run has to look into.
func pagesToOpen(b *Basis) (indexes []int) {
	sealed := b.Stored.SealedPages()
	if len(sealed) == 0 || b.needsEveryPage() {
		return sealed
	}
	intent := &b.Table.Intent
	settlements := b.settlements(b.Stored)
	for _, i := range sealed {
		page := &b.Stored.Pages[i]
		// Without files, nothing would keep a new file from reaching across its days.
		opens := len(page.Files) == 0 || intent.Names(b.Stored.Span(i), b.Table.Definition.Policy())
		if intent.PlansOffer() && !opens {
			opens = settlements[i] == nil || intent.IsRefresh() && isDue(b, page, settlements[i])
		}
		if opens {
			indexes = append(indexes, i)
		}
	}
	if len(indexes) == 0 && intent.IsRefresh() {
		return pagesToList(b, settlements)
	}
	return indexes
}

// settlements returns what planning each page of a manifest would give, where that is known without opening it, and otherwise nil.
func (b *Basis) settlements(m *output.Manifest) []*output.Settlement {
	settlements := make([]*output.Settlement, len(m.Pages))
	nothingOffered := b.digestSeed()
	for i, digest := range digestPages(b, m) {
		switch page := &m.Pages[i]; {
		case page.Settled == nil:
		case page.Settled.Offer == digest:
			settlements[i] = page.Settled
		case digest == nothingOffered && page.Settled.Superseded == 0 && b.Shape.Lookups == "":
			settlements[i] = &output.Settlement{Offer: digest, Gone: page.Units} // its files have all been purged
		}
	}
	return settlements
}

func (b *Basis) needsEveryPage() bool {
	table := &b.Table
	charter := table.Charter(b.Offer.Feed)
	isEdited := !charter.SameSettings(&b.Stored.Charter) || charter.NameRules != b.Stored.NameRules
	isAmiss := len(b.Lost)+len(table.Renames) > 0 || table.Intent.IsRefresh() && !catalog.SameSource(b.Stored, table.Source)
	return isEdited || isAmiss || table.Intent.AllowDrop || table.Intent.Mode == catalog.Verify || table.Definition.Load == "latest"
}

// isDue reports whether time has changed anything for a page.
func isDue(b *Basis, page *output.Page, settled *output.Settlement) bool {
	layout, previous := b.Table.Layouts(b.Stored)
	first := page.Files[0].FirstDay()
	if page.FirstRecord != nil {
		first = min(first, *page.FirstRecord)
	}
	isMisplaced := func(f partition.Outline) bool {
		return layout.Of(f.FirstDay()) != f.Partition || layout.Of(f.LastDay()) != f.Partition
	}
	if layout.Expired(first) || slices.ContainsFunc(page.Files, isMisplaced) || len(page.Kept) > 0 && b.hasPassed(page.KeptSince) {
		return true
	}
	def := &b.Table.Definition
	last := page.Files[len(page.Files)-1].LastDay()
	mayDrop := def.OnMissing == "drop" && settled.Gone > 0
	reloads := def.DetectChanges == "off" && !b.Table.Intent.Watching
	staysOpen := slices.ContainsFunc(b.Stored.Open, func(day partition.Day) bool { return first <= day && day <= last })
	return staysOpen || (mayDrop || reloads) && !previous.Closed(last)
}

// pagesToList returns the sealed pages that have the newest gone and superseded files. An open one is taken to have as many as before.
func pagesToList(b *Basis, settlements []*output.Settlement) (indexes []int) {
	var gone, superseded int
	for i, page := range slices.Backward(b.Stored.Pages) {
		settled := cmp.Or(settlements[i], page.Settled, &output.Settlement{})
		isWanted := settled.Gone > 0 && gone < MostListed || settled.Superseded > 0 && superseded < MostListed
		if isWanted && !page.Open {
			indexes = append(indexes, i)
		}
		gone += settled.Gone
		superseded += settled.Superseded
	}
	return indexes
}

func (b *Basis) digestSeed() uint64 { return xxh3.HashString(planningRules + b.Shape.Lookups) }

// digestPages returns, for each page of a manifest, a digest of all that planning its days depends on besides the page and the date.
// Days older than keep are left out: every run looks at those. So are a database's, since a run opens the pages of all that it asks about.
func digestPages(b *Basis, m *output.Manifest) []uint64 {
	digests := slices.Repeat([]uint64{b.digestSeed()}, len(m.Pages))
	layout, _ := b.Table.Layouts(b.Stored)
	for _, offered := range b.Offer.Days {
		if !layout.Expired(offered.Day) && b.Offer.Inquiry == nil {
			digests[m.PageOf(offered.Day)] += offered.Digest
		}
	}
	return digests
}

// settlePages notes in a new manifest which of its open pages the next refresh can leave sealed.
func settlePages(b *Basis, plan *partition.Plan, next *output.Manifest) {
	if !b.Table.Intent.IsRefresh() || b.Table.Intent.Range != nil {
		return
	}
	settlements := make([]*output.Settlement, len(next.Pages))
	for i, digest := range digestPages(b, next) {
		settlements[i] = &output.Settlement{Offer: digest}
	}
	if b.Offer.Inquiry == nil { // of a day that it is no longer asked about, a database says neither
		for _, n := range plan.Notices.Gone {
			settlements[next.PageOf(n.Day)].Gone++
		}
		for _, n := range plan.Notices.Superseded {
			settlements[next.PageOf(n.Day)].Superseded++
		}
	}
	for _, day := range plan.Unsettled {
		settlements[next.PageOf(day)] = nil
	}
	sealed := b.settlements(next)
	for i := range next.Pages {
		if page := &next.Pages[i]; page.Open {
			page.Settled = settlements[i]
		} else {
			page.Settled = cmp.Or(sealed[i], page.Settled)
		}
	}
}

func (b *Basis) pageEntries() int { return cmp.Or(b.Table.Intent.PageEntries, output.PageEntries) }

// settlesMore reports whether committing next would spare later runs enough planning to be worth it.
func settlesMore(b *Basis, next *output.Manifest) bool {
	was := b.Stored
	entries := len(b.offered)
	for _, page := range next.Pages {
		entries += page.Units
	}
	if entries < b.pageEntries()/4 {
		return false
	}
	return slices.ContainsFunc(next.Pages, func(page output.Page) bool {
		before := was.Pages[was.PageOf(page.Start)].Settled
		return page.Settled != nil && (before == nil || *before != *page.Settled)
	})
}

// Counts says how many files are gone and superseded, whether or not they are listed.
type Counts struct {
	Gone       int `json:"gone"`
	Superseded int `json:"superseded"`
}

// abridge counts the gone and superseded files, and leaves the newest in the outcome's lists.
func abridge(b *Basis, o *Outcome) {
	notices := &o.Notices
	o.Counts = Counts{Gone: len(notices.Gone), Superseded: len(notices.Superseded)}
	if b.Table.Intent.Mode == catalog.Verify {
		return
	}
	notices.Gone = notices.Gone[max(len(notices.Gone)-MostListed, 0):]
	notices.Superseded = notices.Superseded[max(len(notices.Superseded)-MostListed, 0):]
	if !b.Table.Intent.IsRefresh() || len(b.Stored.Pages) == 0 {
		return
	}
	for i, settled := range b.settlements(b.Stored) {
		if !b.Stored.Pages[i].Open {
			o.Counts.Gone += settled.Gone
			o.Counts.Superseded += settled.Superseded
		}
	}
}
