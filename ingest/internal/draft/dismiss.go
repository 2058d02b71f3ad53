package draft

import (
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/partition"
)

// dismiss blocks the held deliveries, and those of the named days that are held or rejected.
// A run that fails on a faulty file stores nothing about it, so it finds them as a refresh would.
func dismiss(b *Basis, l *Ledger, n *names) (*amendment, Move, error) {
	selection := b.Table.Intent.Dismiss
	selects := b.selects(selection)
	named := n.only(selects)
	if inspection := hashOffer(b, l, n, named.offered); inspection != nil {
		return nil, Move{Inspect: inspection}, nil
	}
	p, move, err := rehearse(b, l, named, catalog.Intent{Mode: catalog.Sample})
	if p == nil {
		return nil, move, err
	}
	notices := slices.Concat(p.plan.Notices.Held, p.plan.Notices.Rejected)
	notices = slices.DeleteFunc(notices, func(notice partition.Notice) bool { return !selects(notice.Day) })
	if selection.Held {
		p, move, err = rehearse(b, l, n, catalog.Intent{Mode: catalog.Plan})
		if p == nil {
			return nil, move, err
		}
		notices = append(notices, p.plan.Notices.Held...)
	}

	a := newAmendment()
	var deliveries []partition.Delivery
	for _, notice := range notices {
		if notice.Code == partition.CodeOldLookup {
			a.blocks = append(a.blocks, partition.Block{Day: notice.Day, Name: notice.File, Lookups: b.Shape.Lookups})
		} else if d := n.onOffer(notice.File); d != nil {
			deliveries = append(deliveries, *d)
		}
	}
	if inspection := hashOffer(b, l, n, deliveries); inspection != nil {
		return nil, Move{Inspect: inspection}, nil
	}
	request := newRequest(b, l)
	for i := range deliveries {
		a.block(b, &deliveries[i], request.Finding(&n.state, &deliveries[i]).Hash)
	}
	a.silences = func(notice partition.Notice) bool {
		isRejected := notice.Code == partition.CodeFaulty || notice.Code == partition.CodeAmbiguous
		return selects(notice.Day) || selection.Held && !isRejected
	}
	if len(a.blocks) == 0 {
		a.warnings = append(a.warnings, "nothing was dismissed: no such delivery is held or rejected")
	}
	return a, Move{}, nil
}

// rehearse proposes a refresh or a rebuild that is not going to be written.
func rehearse(b *Basis, l *Ledger, n *names, intent catalog.Intent) (*proposal, Move, error) {
	rehearsal := *b
	rehearsal.Table.Intent = intent
	p, move, err := propose(&rehearsal, l, n)
	if p == nil || intent.Mode != catalog.Sample || !b.Shape.Computes() || p.columns.program == nil {
		return p, move, err
	}
	// Whether an expression fails on a row only shows once the columns are settled.
	order := &build.Order{Spec: newSpec(&rehearsal, p, build.CountRows)}
	counted := l.latest(build.CountRows)
	for in := range p.inputs {
		if !in.Stored() {
			task := partition.Task{Inputs: []partition.Input{*in}}
			if key := "settled " + taskKey(&task); counted[key] == nil {
				order.Tasks = append(order.Tasks, build.Task{Key: key, Inputs: []build.Input{{Input: *in, Prior: l.read(in).Survey}}})
			}
		}
	}
	if len(order.Tasks) > 0 {
		return nil, Move{Build: order}, nil
	}
	return p, Move{}, nil
}
