package draft

import (
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/partition"
)

// date gives files without a date the day on which their text was first seen.
func (n *names) date(b *Basis, l *Ledger) *build.Inspection {
	day := b.Table.Today
	for u := range n.intact.Units {
		day = u.Day
	}
	request := newRequest(b, l)
	isNews := false
	var unknown []partition.Delivery
	for i := range n.offered {
		d := &n.offered[i]
		u := n.rivalOf(d)
		switch {
		case d.Wait != "":
		case u == nil || u.Version.Rank < d.Version.Rank:
			isNews = true
		case u.Version.Rank == d.Version.Rank && (u.Name != d.Name || u.Fingerprint != d.Fingerprint):
			d = d.In(u.Encoding)
			f := request.Finding(&n.state, d)
			if f.Fingerprint != d.Fingerprint {
				unknown = append(unknown, *d)
			}
			isNews = isNews || f.Hash != u.Hash && !n.isOld(d, f.Hash)
		}
	}
	if isNews {
		day = max(day, b.Table.Today)
	}
	n.moveTo(day, b.Offer.ReadName)
	return inspectOnce(l, unknown, false)
}

// rivalOf returns the loaded unit of d's name, or else of its part, or nil.
func (n *names) rivalOf(d *partition.Delivery) (rival *partition.Unit) {
	for u := range n.intact.Units {
		if u.Name == d.Name {
			return u
		}
		if u.Part == d.Part {
			rival = u
		}
	}
	return rival
}

// isOld reports whether a file has been blocked, or has lost to another before.
func (n *names) isOld(d *partition.Delivery, hash string) bool {
	left, hasLost := n.state.Leftovers[d.Name]
	return hasLost && left.Fingerprint == d.Fingerprint || slices.ContainsFunc(n.state.Blocks, func(block partition.Block) bool {
		return block.Hash == hash && hash != "" || block.Name == d.Name && block.Fingerprint == d.Fingerprint
	})
}

// moveTo gives every delivery and block the same day.
func (n *names) moveTo(day partition.Day, read source.NameReader) {
	n.offered = slices.Clone(n.offered)
	for i := range n.offered {
		n.offered[i].Day = day
	}
	n.state.Blocks = slices.Clone(n.state.Blocks)
	for i := range n.state.Blocks {
		n.state.Blocks[i].Day = day
	}
	n.intact.Blocks = n.state.Blocks
	n.readName = func(name string) (partition.Delivery, bool) {
		d, ok := read(name)
		d.Day = day
		return d, ok
	}
}
