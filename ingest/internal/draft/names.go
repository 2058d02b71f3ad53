package draft

import (
	"cmp"
	"reflect"
	"slices"
	"strings"
	"unicode/utf8"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// names is the stored table and the offer, as today's definition reads them.
type names struct {
	// state has the stored files and units in their stored order, with each name read again: the rules may have been edited.
	state partition.State
	// intact is state without the files that are lost, or whose rows an edit regroups. Their days load again like new ones.
	intact   partition.State
	offered  []partition.Delivery
	byName   map[string]int // places in offered
	places   map[string]int // of the files in state, by ID
	readName source.NameReader
}

func (n *names) unit(id unitID) *partition.Unit {
	return &n.state.Files[n.places[id.file]].Units[id.index]
}

// only returns the names with the deliveries of just some days.
func (n *names) only(wanted func(partition.Day) bool) *names {
	few := *n
	few.offered = slices.DeleteFunc(slices.Clone(n.offered), func(d partition.Delivery) bool { return !wanted(d.Day) })
	few.index()
	return &few
}

func (n *names) index() {
	n.byName = make(map[string]int, len(n.offered))
	for i := range n.offered {
		n.byName[n.offered[i].Name] = i
	}
}

// onOffer returns the delivery of the given name, or nil.
func (n *names) onOffer(name string) *partition.Delivery {
	if i, ok := n.byName[name]; ok {
		return &n.offered[i]
	}
	return nil
}

// readNames may need some hashes first, and then returns only the inspection.
func readNames(b *Basis, l *Ledger) (*names, *build.Inspection) {
	n := &names{state: b.Stored.State, offered: b.offered, readName: b.Offer.ReadName, places: map[string]int{}}
	if b.Stored.Exists() {
		n.index()
	}
	n.state.Files = slices.Clone(n.state.Files)
	for i := range n.state.Files {
		f := &n.state.Files[i]
		f.Units = slices.Clone(f.Units)
		n.places[f.ID] = i
	}
	n.restoreLostBytes()
	separateEncodings(&b.Table, &n.state)
	forgetOutdatedFindings(&b.Table, &n.state)
	for u := range n.state.Units {
		n.reread(u, b.Offer.Undated)
	}
	if len(b.Stored.SealedPages()) == 0 && !b.Offer.Undated {
		n.rereadBlocks(b.Offer.ReadAsBefore != nil)
	}
	n.intact = n.state
	if len(b.Lost) > 0 {
		n.intact.Files = slices.DeleteFunc(slices.Clone(n.state.Files), func(f partition.File) bool { return b.Lost[f.ID] != "" })
	}
	if b.regroupsRows() {
		n.intact.Files = nil
	}
	if b.Offer.Undated {
		return n, n.date(b, l)
	}
	return n, nil
}

// regroupsRows reports whether an edit gives a database's rows other days.
// No stored day can then stay beside one that is read anew: a row could be in both, or in neither.
func (b *Basis) regroupsRows() bool {
	was := &b.Table.Previous
	is := &b.Table.Definition
	if was.Query == "" || is.Query == "" || !b.Table.Intent.IsRefresh() {
		return false
	}
	return !is.SameColumn(was.DateColumn, is.DateColumn) || b.Offer.IsZoned && !catalog.SameZone(b.Stored.Zone, b.Table.Zone)
}

// reread gives a unit the day, part and version that its name has now. If that no longer fits, it keeps its place.
func (n *names) reread(u *partition.Unit, undated bool) {
	var read partition.Delivery
	var ok bool
	if own := n.onOffer(u.Name); own != nil && u.Home == "" {
		read, ok = *own, true
	} else {
		read, ok = n.readName(u.HomeName())
	}
	if !ok && u.Home != "" {
		read, ok = n.readName(u.Name)
	}
	if !ok {
		u.Alias = naming.Rules{}.Delivery(naming.Name{Path: u.Name}).Alias
		return
	}
	// A word that has been allowed to win keeps its rank.
	if read.Version.Scheme == u.Version.Scheme && !u.Version.Unasked {
		read.Version.Unasked = false
	}
	u.StandIn(&read)
	u.Alias = read.Alias
	own := read
	if u.Home != "" {
		own, _ = n.readName(u.Name)
	}
	u.Form = own.Form
	u.Guest = own.Guest
	if !undated && read.Day != u.Day {
		u.Day = read.Day
		u.Redated = true
	}
}

// rereadBlocks gives each block the day and part that its name has now. Without an edit, only an undone one can have changed its day.
func (n *names) rereadBlocks(isEdited bool) {
	n.state.Blocks = slices.Clone(n.state.Blocks)
	for i := range n.state.Blocks {
		block := &n.state.Blocks[i]
		if read, ok := n.readName(block.Name); ok && (isEdited || read.Day != block.Day) {
			block.Day = read.Day
			block.Part = read.Part
		}
	}
	slices.SortStableFunc(n.state.Blocks, func(a, b partition.Block) int { return cmp.Compare(a.Day, b.Day) })
}

// restoreLostBytes mends the units of the first release whose names were not UTF-8. Their rows carry the invalid bytes,
// which no reader accepts, and the manifest has U+FFFD for each.
func (n *names) restoreLostBytes() {
	var onOffer map[string]string // by the name that the first release would have stored
	mend := func(name string) string {
		if !strings.ContainsRune(name, utf8.RuneError) {
			return name
		}
		if onOffer == nil {
			onOffer = map[string]string{}
			for i := range n.offered {
				onOffer[string([]rune(naming.Unescape(n.offered[i].Name)))] = n.offered[i].Name
			}
		}
		if escaped, ok := onOffer[name]; ok {
			return escaped
		}
		return naming.Escape(name)
	}
	for u := range n.state.Units {
		loadedAs := u.LoadedAs()
		u.Name = mend(u.Name)
		u.Origin = mend(u.Origin)
		u.Misnamed = u.LoadedAs() != loadedAs
	}
}

// separateEncodings gives the units of the first release their encoding, which it had put into their recipe.
func separateEncodings(table *catalog.Table, state *partition.State) {
	if table.Previous.Encoding == "" {
		return
	}
	combined := catalog.RecipeWithEncoding(&table.Previous)
	recipe := catalog.Recipe(&table.Previous)
	encoding := table.Previous.CanonicalEncoding()
	for u := range state.Units {
		if u.Recipe == combined {
			u.Recipe = recipe
			u.Encoding = encoding
		}
	}
}

// forgetOutdatedFindings drops what earlier runs learnt under settings that have been edited since.
func forgetOutdatedFindings(table *catalog.Table, state *partition.State) {
	was := &table.Previous
	is := &table.Definition
	if was.MarkColumn() != is.MarkColumn() {
		for u := range state.Units {
			u.Mark = ""
		}
	}
	switch {
	case was.CanonicalEncoding() != is.CanonicalEncoding() || was.Sheet != is.Sheet:
		state.Findings = nil
	case !catalog.SameParsing(was, is) || !reflect.DeepEqual(was.Columns, is.Columns):
		hashes := map[string]partition.Remembered{}
		for key, known := range state.Findings {
			f := &known.Finding
			content := partition.Content{Hash: f.Hash, Bytes: f.Bytes, Unterminated: f.Unterminated}
			known.Finding = partition.Finding{Fingerprint: f.Fingerprint, Content: content, Undecodable: f.Undecodable}
			hashes[key] = known
		}
		state.Findings = hashes
	}
}
