package draft

import (
	"errors"
	"fmt"
	"maps"
	"slices"
	"sync"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// The gate compares the stored table with the one that is about to be committed, unit by unit.
//
// It does not ask why the planner did something. It asks what becomes of each stored unit, and whether that is one of the few things
// that may happen unasked to rows which are the only copy. So a new feature cannot lose rows by forgetting a guard.

// gate returns a [*LossError] if the proposal may not be committed. To tell, it may need some hashes first.
func gate(b *Basis, l *Ledger, p *proposal, yields map[unitID]build.Yield) (*build.Inspection, error) {
	if len(b.Stored.Sealed) > 0 && p.changesFields(b) {
		return nil, errors.New("the columns would change under files that the run has not opened; this is a fault in dayfold")
	}
	if len(b.Stored.Files) == 0 || b.Table.Intent.Mode == catalog.Verify {
		return nil, nil
	}
	g := newGatekeeper(b, p, yields)
	if err := g.checkSource(); err != nil {
		return nil, err
	}
	if err := g.checkRebuild(); err != nil || b.Table.Intent.AllowDrop {
		return nil, err
	}
	losses := lossList{}
	var unknown []partition.Delivery
	for i := range b.Stored.Files {
		stored := &b.Stored.Files[i]
		if g.fates.keptFiles[stored.ID] && b.Offer.ReadAsBefore == nil {
			continue
		}
		for j := range stored.Units {
			u := storedUnit{id: unitID{stored.ID, j}, was: &stored.Units[j], is: &p.names.state.Files[i].Units[j]}
			harms := g.harms(&u)
			if slices.ContainsFunc(harms, Harm.needsOnlyCopy) {
				offered, candidates := g.hasSource(u.is)
				unknown = append(unknown, candidates...)
				if offered {
					harms = slices.DeleteFunc(harms, Harm.needsOnlyCopy)
				}
			}
			losses.add(u.was.Day, harms)
		}
	}
	if len(unknown) > 0 {
		return inspectOnce(l, unknown, false), nil
	}
	if len(g.columnsLost) > 0 && !b.reshaped() && p.columns.base != nil {
		return nil, &LossError{Losses: []Loss{{Harm: Harm{Kind: LookupColumnsLost, Columns: g.columnsLost}}}}
	}
	if len(losses) > 0 {
		return nil, &LossError{Losses: losses, Edits: b.edits(), IsQueried: b.Table.Definition.Query != ""}
	}
	return nil, nil
}

// edits lists how the settings differ from those of the last refresh.
func (b *Basis) edits() []string {
	edits := catalog.Edits(&b.Table.Previous, &b.Table.Definition)
	if !catalog.SameZone(b.Stored.Zone, b.Table.Zone) {
		edits = append(edits, fmt.Sprintf("timezone = %q", b.Table.Zone))
	}
	return edits
}

// storedUnit is a unit as it was committed, and as today's definition names it.
type storedUnit struct {
	id      unitID
	was, is *partition.Unit
}

type gatekeeper struct {
	basis    *Basis
	proposal *proposal
	fates    *fates
	yields   map[unitID]build.Yield

	today       partition.Day
	columnsLost []string
	past        shape.Past
	// unshapeable remembers why stored rows cannot follow the shaping, by the flags of their input.
	unshapeable map[[2]bool]error

	expiry       func() *partition.Expiry
	offeredByDay func() map[partition.Day][]*partition.Delivery
	// sourceHasMoved reports whether a new source has any of the loaded files.
	sourceHasMoved func() bool
	rivals         func() map[unitID]bool
}

func newGatekeeper(b *Basis, p *proposal, yields map[unitID]build.Yield) *gatekeeper {
	g := &gatekeeper{
		basis:       b,
		proposal:    p,
		fates:       p.fates(),
		yields:      yields,
		today:       *p.plan.Next.AsOf,
		columnsLost: lostColumns(b, p.columns.fields),
		past:        newSpec(b, p, build.CountRows).Past,
		unshapeable: map[[2]bool]error{},
	}
	if b.Table.Undoes != 0 {
		g.columnsLost = nil // the rows that stay did not have them
	}
	g.expiry = sync.OnceValue(func() *partition.Expiry {
		days := slices.AppendSeq(slices.Clone(b.sealedOffer), maps.Keys(g.offeredByDay()))
		return new(partition.NewExpiry(&b.Stored.State, p.request.Previous, days, p.request.Policy, g.today))
	})
	g.sourceHasMoved = sync.OnceValue(g.findLoadedFile)
	g.rivals = sync.OnceValue(g.findRivals)
	g.offeredByDay = sync.OnceValue(func() map[partition.Day][]*partition.Delivery {
		byDay := map[partition.Day][]*partition.Delivery{}
		for i := range p.names.offered {
			d := &p.names.offered[i]
			byDay[d.Day] = append(byDay[d.Day], d)
		}
		return byDay
	})
	return g
}

// lostColumns returns the stored columns that fields does not have under any name.
func lostColumns(b *Basis, fields []column.Field) (lost []string) {
	if fields == nil {
		return nil
	}
	kept := map[string]bool{}
	for _, f := range fields {
		kept[column.Key(f.Name)] = true
	}
	for _, f := range b.Stored.Fields {
		if key := column.Key(b.Rules.Target(f.Name)); !kept[key] && !column.Added(key) {
			lost = append(lost, f.Name)
		}
	}
	return lost
}

// harms returns what the proposal does to a unit beyond what may happen unasked.
func (g *gatekeeper) harms(u *storedUnit) []Harm {
	if g.fates.stays(u.id.file, u.id.index) && g.rivals()[u.id] && u.was.Rows > 0 {
		return []Harm{{Kind: Outranked, Rows: u.was.Rows}}
	}
	if in := g.fates.rewritten[u.id]; in != nil {
		return g.harmsOfRewriting(u, in)
	}
	switch rows := u.was.Rows; {
	case rows == 0 || g.fates.keptFiles[u.id.file]:
		return nil
	case g.basis.regroupsRows() && !g.hasExpired(u):
		return []Harm{{Kind: Regrouped, Rows: rows}}
	case g.isNamed(u) || g.isReplaced(u) || g.hasExpired(u) || g.isMirrored(u):
		return nil
	case g.basis.Lost[u.id.file] != "":
		return []Harm{{Kind: FileLost, Rows: rows, Detail: g.basis.Lost[u.id.file]}}
	default:
		return []Harm{{Kind: UnitRemoved, Rows: rows}}
	}
}

func (g *gatekeeper) harmsOfRewriting(u *storedUnit, in *partition.Input) (harms []Harm) {
	rows := u.was.Rows
	if err := g.whyUnshapeable(in); err != nil && u.was.HadRows() {
		harms = append(harms, Harm{Kind: Unshapeable, Rows: rows, Detail: err.Error()})
	}
	if rows == 0 {
		return harms
	}
	layout := &g.proposal.plan.Layout
	if in.Day != u.was.Day && layout.Expired(in.Day) {
		harms = append(harms, Harm{Kind: RedatedPastKeep, Rows: rows})
	}
	if len(g.columnsLost) > 0 {
		harms = append(harms, Harm{Kind: ColumnsRemoved, Rows: rows, Columns: g.columnsLost})
	}
	yield, built := g.yields[u.id]
	if built && yield.Rows < rows {
		harms = append(harms, Harm{Kind: RowsRemoved, Rows: rows - yield.Rows})
	}
	if a := yield.Altered; a != nil {
		detail := fmt.Sprintf("%q is not the same as a %s", a.Value, a.Type)
		harms = append(harms, Harm{Kind: ValuesAltered, Rows: rows, Columns: []string{a.Column}, Detail: detail})
	}
	return harms
}

// whyUnshapeable says why an input's stored rows cannot be shaped as its source would be, if they cannot.
func (g *gatekeeper) whyUnshapeable(in *partition.Input) error {
	program := g.proposal.columns.program
	if !in.Reshape || program == nil {
		return nil
	}
	flags := [2]bool{in.Rejoin, in.Redated}
	err, known := g.unshapeable[flags]
	if !known {
		_, err = program.Restate(g.past.Of(in))
		g.unshapeable[flags] = err
	}
	return err
}

// hasSource reports whether the unit's text is on offer and can be read. If that is not known, it returns the files that could have it.
func (g *gatekeeper) hasSource(u *partition.Unit) (offered bool, unknown []partition.Delivery) {
	p := g.proposal
	check := func(d *partition.Delivery) bool {
		d = d.In(u.Encoding)
		f := p.request.Finding(&p.names.state, d)
		switch {
		case d.Wait != "" || f.Wait != "" || f.Fault != "":
			return false
		case d.Name == u.Name && d.Fingerprint == u.Fingerprint:
			return true
		case f.Hash == "" && (d.Name == u.Name || d.Alias == u.Alias):
			unknown = append(unknown, *d)
		}
		return f.Hash == u.Hash
	}
	if own := p.names.onOffer(u.Name); own != nil && check(own) {
		return true, nil
	}
	if slices.ContainsFunc(g.offeredByDay()[u.Day], check) {
		return true, nil
	}
	return false, unknown
}

// checkSource keeps two feeds of one name from overwriting each other's days. A source that
// was only moved or copied shows it by having at least one of the loaded files.
func (g *gatekeeper) checkSource() error {
	b := g.basis
	table := &b.Table
	if catalog.SameSource(b.Stored, table.Source) || !table.Intent.IsRefresh() || table.Feed.Configured || !b.OldSourceExists {
		return nil
	}
	if g.sourceHasMoved() {
		return nil
	}
	for in := range g.proposal.inputs {
		if in.Corrects {
			return config.Errorf("the table is fed from %s, and %s would replace its day %s with a file of another source. "+
				"Use another output, or rebuild that day if it is meant", b.Stored.Source, config.Absolute(table.Source), in.Day)
		}
	}
	return nil
}

func (g *gatekeeper) findLoadedFile() bool {
	for u := range g.proposal.names.state.Units {
		if offered, _ := g.hasSource(u); offered {
			return true
		}
	}
	return false
}

// checkRebuild keeps a rebuild from committing without a lost file whose days it does not load.
func (g *gatekeeper) checkRebuild() error {
	b := g.basis
	selection := b.Table.Intent.Rebuild
	if selection == nil {
		return nil
	}
	isPassedOver := func(u partition.Unit) bool { return !selection.Covers(u.Day, g.proposal.request.Policy) }
	for i := range b.Stored.Files {
		f := &b.Stored.Files[i]
		if key := b.Lost[f.ID]; key != "" && slices.ContainsFunc(f.Units, isPassedOver) {
			return fmt.Errorf("%s (%s to %s) is missing or cut short: run refresh first", key, f.FirstDay(), f.LastDay())
		}
	}
	return nil
}
