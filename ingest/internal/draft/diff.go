package draft

import (
	"errors"
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/partition"
)

// compareDay finds the two sides of a diff: the day's rows and its held delivery, or else its earlier rows and its present ones.
func compareDay(b *Basis, l *Ledger, n *names) (Move, error) {
	if len(b.Lost) > 0 {
		return Move{}, errNeedsRefresh
	}
	day := *b.Table.Intent.Diff
	n = n.only(func(other partition.Day) bool { return other == day })
	p, move, err := rehearse(b, l, n, catalog.Intent{Mode: catalog.Plan})
	if p == nil {
		return move, err
	}
	held := slices.DeleteFunc(p.plan.Notices.Held, func(notice partition.Notice) bool { return notice.Day != day })
	if len(held) > 0 {
		return compareHeld(b, l, n, held)
	}

	history := n.state.History(day)
	if len(history.Units)+len(history.Formers) == 0 {
		return Move{}, fmt.Errorf("the table does not have %s, and nothing is held for it", day)
	}
	commit := history.LastChange()
	if commit == 0 {
		return Move{}, fmt.Errorf("%s has not changed since the table began to keep a history, and nothing is held for it", day)
	}
	reversal := history.DeliveriesBefore(commit)
	a := newAmendment()
	if err := a.placeKept(b, reversal.Return); err != nil {
		return Move{}, fmt.Errorf("%s cannot be compared with what it had before: %w. %s", day, err, b.describeReach(&history))
	}
	p = &proposal{names: n, amendment: a}
	p.columns, err = amendedColumns(b, a)
	if err != nil {
		return Move{}, err
	}
	after := n.storedInputs(day)
	change := partition.Amendment{Leave: reversal.Leave, Return: reversal.Return}
	move = comparison(b, l, p, change.Apply(after, a.past != nil), after)
	move.Done.ComparedCommit = commit
	return move, nil
}

func compareHeld(b *Basis, l *Ledger, n *names, notices []partition.Notice) (Move, error) {
	held := &notices[0]
	selection := &partition.Selection{Held: true}
	if held.Code == partition.CodeFuture || held.Code == partition.CodePurged {
		selection = &partition.Selection{Days: []partition.Day{held.Day}}
	}
	intent := catalog.Intent{Mode: catalog.Sample, Rebuild: selection, AllowDrop: held.Remedy.AllowDrop}
	p, move, err := rehearse(b, l, n, intent)
	if p == nil {
		return move, err
	}
	if rejected := p.plan.Notices.Rejected; len(rejected) > 0 {
		return Move{}, fmt.Errorf("the held file %s is faulty: %s", rejected[0].File, rejected[0].Reason)
	}
	var after []partition.Input
	for in := range p.inputs {
		if in.Day == held.Day {
			after = append(after, *in)
		}
	}
	if !slices.ContainsFunc(after, func(in partition.Input) bool { return !in.Verbatim() }) {
		return Move{}, errors.New("no rebuild would apply " + held.File + ", so there is nothing to compare: " + held.Reason)
	}
	replaced := held.Day
	if days := b.Stored.Days(); p.request.Latest && len(days) > 0 {
		replaced = days[len(days)-1]
	}
	move = comparison(b, l, p, n.storedInputs(replaced), after)
	move.Done.Notices.Held = notices
	return move, nil
}

func comparison(b *Basis, l *Ledger, p *proposal, before, after []partition.Input) Move {
	rows := findRows(b, l, p)
	return Move{Done: &Outcome{Comparison: &build.Comparison{
		Spec:   newSpec(b, p, build.VisitRows),
		Before: rows.task(&partition.Task{Inputs: before}),
		After:  rows.task(&partition.Task{Inputs: after}),
	}}}
}

func (n *names) storedInputs(day partition.Day) (inputs []partition.Input) {
	for _, f := range n.state.Files {
		for i := range f.Units {
			if f.Units[i].Day == day {
				inputs = append(inputs, partition.Input{Unit: f.Units[i], From: f.ID, Index: i})
			}
		}
	}
	return inputs
}
