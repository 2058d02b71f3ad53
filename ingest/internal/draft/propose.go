package draft

import (
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// proposal is a plan, with the columns that go with it.
type proposal struct {
	names   *names
	request partition.Request
	plan    *partition.Plan
	// reads has what is known of the deliveries that the plan loads, in day order.
	reads   []readFile
	columns columns
	// repeats has the reads that have the text of another day, by FindingKey.
	repeats map[string]partition.Repeat
	// habits are the table's afterwards. They are set last.
	habits output.Habits
	// amendment is set if the change is one by hand.
	amendment *amendment
}

// readFile is a delivery that has been read to its end.
type readFile struct {
	delivery *partition.Delivery
	read     *build.Read
}

// run describes the commit for the table's history.
func (p *proposal) run(b *Basis) partition.Run {
	run := partition.Run{Time: b.Now, Request: b.Table.Intent.Request, Command: b.Table.Intent.Command()}
	if p.amendment != nil {
		run.BackTo = p.amendment.backTo
	}
	return run
}

// expiresRoutinely reports whether a day is older than the keep that it was loaded under, beyond doubt. Its leaving is final.
func (p *proposal) expiresRoutinely(day partition.Day) bool {
	return p.amendment == nil && p.plan.Layout.Expired(day) && p.plan.Expiry.Doubt(day) == partition.NoDoubt
}

// propose plans until the plan and the columns agree. If that takes I/O first, it returns a move instead.
//
// Reading a file can show that it is faulty, empty or unchanged, or that a column needs another type.
// So a run builds optimistically, and the plan is made again from what that showed.
func propose(b *Basis, l *Ledger, n *names) (*proposal, Move, error) {
	request := newRequest(b, l)
	request.ReadName = n.readName
	guests := newVetter(b, l, n.offered)
	request.Vet = guests.vet
	// Each round rejects or holds a file, or sets one of Reread and Rewrite for good.
	for {
		p := &proposal{names: n, request: request, plan: partition.Make(&n.intact, n.offered, request)}
		if move := p.nextLook(b, l, guests); move != nil {
			return nil, *move, nil
		}
		var complete bool
		p.reads, complete = p.knownReads(l)
		p.columns.base = baseColumns(b, p)
		if !complete && b.parses() {
			if move := nextReading(b, l, p, &request); move != nil {
				return nil, *move, nil
			}
			continue
		}

		var move *Move
		p.repeats, move = findRepeats(b, l, p)
		if move != nil {
			return nil, *move, nil
		}
		if holdRepeats(&request, p.repeats) {
			continue
		}
		var faults []issue
		var err error
		p.columns, faults, err = settle(b, p, complete)
		if err != nil {
			return nil, Move{}, err
		}
		if len(faults) == 0 {
			var search *build.Order
			faults, search = findDuplicates(b, l, p)
			if search != nil {
				return nil, Move{Build: search}, nil
			}
		}
		switch {
		case len(faults) > 0:
			if searches := unanswered(l, faults); len(searches) > 0 {
				return nil, Move{Locate: searches}, nil
			}
			request.Findings = withFaults(l, request.Findings, faults)
		case p.changesFields(b) && p.readsOverlooked():
			request.Oversight = oversight(b, true)
		case p.columns.rereads && !request.Reread && request.Rebuild == nil:
			request.Reread = true
		case p.changesFields(b) && request.Rewrite == "":
			request.Rewrite = "the columns changed"
		default:
			return p, Move{}, nil
		}
	}
}

// nextLook returns the pages to open or the files to inspect before the plan can be trusted, or nil.
func (p *proposal) nextLook(b *Basis, l *Ledger, guests *vetter) *Move {
	reachesEveryDay := p.plan.Unseal || p.request.Reread || p.request.Rewrite != ""
	if sealed := b.Stored.SealedPages(); reachesEveryDay && len(sealed) > 0 {
		return &Move{Open: sealed}
	}
	if len(p.plan.Vet) > 0 {
		return &Move{Inspect: guests.toRead(p.plan.Vet)}
	}
	if pages := pagesOfUsualDays(b, p); len(pages) > 0 {
		return &Move{Open: pages}
	}
	if inspection := p.toInspect(b, l); inspection != nil {
		return &Move{Inspect: inspection}
	}
	return nil
}

// parses reports whether the run reads the deliveries that it would load.
func (b *Basis) parses() bool {
	mode := b.Table.Intent.Mode
	return mode == catalog.Write || mode == catalog.Sample
}

// reshaped reports whether the shaping differs from that of the stored rows.
func (b *Basis) reshaped() bool {
	return b.Stored.Exists() && !catalog.SameShaping(&b.Table.Previous, &b.Table.Definition)
}

// newRequest puts the intent and the definition as the planner needs them.
func newRequest(b *Basis, l *Ledger) partition.Request {
	table := &b.Table
	def := &table.Definition
	request := partition.Request{
		Policy:           def.Policy(),
		Previous:         table.Previous.Policy(),
		Today:            table.Today,
		Clock:            table.Clock,
		ApplyCorrections: def.Corrections == "apply",
		MirrorDeletes:    def.OnMissing == "drop",
		Latest:           def.Load == "latest",
		AllowDrop:        table.Intent.AllowDrop,
		MaxShrink:        def.Expect.ShrinkLimit(),
		Repeats:          map[string]partition.Repeats{"load": partition.HoldNoRepeats, "hold": partition.HoldAllRepeats}[def.Expect.Repeats],
		Rebuild:          table.Intent.Rebuild,
		FoldersAreParts:  def.SameDay == "parts",
		Encoding:         def.CanonicalEncoding(),
		Recipe:           catalog.Recipe(def),
		Reshape:          b.reshaped(),
		ShapesByDay:      b.Shape.UsesDay(),
		Lookups:          b.Shape.Lookups,
		RejoinLosesRows:  rejoinLosesRows(b),
		Findings:         l.finding,
		SealedOffer:      b.sealedOffer,
		HasSealedGuests:  b.hasSealedGuests,
		Unlisted:         b.Offer.Unlisted,
		Inquiry:          b.Offer.Inquiry,
		Oversight:        oversight(b, false),
		Reread:           table.Intent.IsRefresh() && catalog.DropsAFrom(&table.Previous, def),
		TaskBytes:        table.Intent.TaskBytes,
	}
	switch {
	case def.MarkColumn() != "" && def.Query == "": // a database has the mark in its fingerprints
		request.Detect = partition.ByMark
	case def.DetectChanges == "off" && !table.Intent.Watching && table.Intent.Mode != catalog.Verify:
		request.Detect = partition.Always
	}
	if table.Intent.Range != nil {
		request.Only = new(request.Policy.Days(*table.Intent.Range))
	}
	switch {
	case b.Stored.Mixed:
		request.Rewrite = "its files differ in schema"
	case len(table.Renames) > 0:
		request.Rewrite = "a column's name was not UTF-8"
	case b.Stored.Exists() && datafile.Codecs[table.Previous.Compression] != datafile.Codecs[def.Compression]:
		request.Rewrite = "the compression changed"
	}
	return request
}

// inputs yields the inputs of every task of the plan, in day order.
func (p *proposal) inputs(yield func(*partition.Input) bool) {
	for _, step := range p.plan.Steps {
		for _, task := range step.Tasks {
			for i := range task.Inputs {
				if !yield(&task.Inputs[i]) {
					return
				}
			}
		}
	}
}

// toInspect returns what to read before planning again. A run that builds nothing
// looks into the deliveries that would replace rows, to see whether they really would.
func (p *proposal) toInspect(b *Basis, l *Ledger) *build.Inspection {
	wanted := p.plan.Inspect
	if len(wanted) == 0 && !b.parses() {
		for in := range p.inputs {
			replacesDay := p.request.Latest && b.Stored.Exists() && !in.Stored()
			if _, counted := l.Counts[l.key(&in.Delivery)]; (in.Corrects || replacesDay) && !counted {
				wanted = append(wanted, in.Delivery)
			}
		}
	}
	return inspectOnce(l, wanted, !b.parses())
}

// knownReads returns what is known of the deliveries that the plan loads, and whether that is all of them.
func (p *proposal) knownReads(l *Ledger) (reads []readFile, complete bool) {
	complete = true
	for in := range p.inputs {
		if in.Stored() {
			continue
		}
		if read := l.read(in); read != nil {
			reads = append(reads, readFile{delivery: &in.Delivery, read: read})
		} else {
			complete = false
		}
	}
	return reads, complete
}

// withFaults adds the schema's faults to the findings, for the planner to leave those files out.
func withFaults(l *Ledger, findings func(string) partition.Finding, faults []issue) func(string) partition.Finding {
	faulty := map[string]partition.Finding{}
	for _, fault := range slices.Backward(faults) { // a file's first fault is the one that stays
		finding := fault.file.read.Finding
		finding.Fault = fault.describe(l)
		faulty[l.key(fault.file.delivery)] = finding
	}
	return func(key string) partition.Finding {
		if finding, isFaulty := faulty[key]; isFaulty {
			return finding
		}
		return findings(key)
	}
}

func (p *proposal) changesFields(b *Basis) bool {
	return b.Stored.Exists() && p.columns.fields != nil && !slices.Equal(p.columns.fields, b.Stored.Fields)
}

// failsOnFaults reports whether faulty files keep the run from committing anything.
func (p *proposal) failsOnFaults(b *Basis) bool {
	isStrict := !b.Table.Partial() && b.Table.Intent.Mode != catalog.Verify && p.amendment == nil
	return isStrict && len(p.plan.Notices.Rejected) > 0
}

// letsUnitsGo reports whether a stored unit that is not on offer would leave the table.
func (p *proposal) letsUnitsGo() bool {
	fates := p.fates()
	for i := range p.names.state.Files {
		f := &p.names.state.Files[i]
		for j := range f.Units {
			if !fates.stays(f.ID, j) && p.names.onOffer(f.Units[j].Name) == nil {
				return true
			}
		}
	}
	return false
}
