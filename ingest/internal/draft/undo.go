package draft

import (
	"cmp"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// undoRun takes every day back to before the last commit that still stands.
func undoRun(b *Basis, n *names) (*amendment, error) {
	commit := b.Table.Undoes
	a := newAmendment()
	a.backTo = commit
	a.returning = map[string]bool{}
	days := map[partition.Day]bool{}
	for u := range n.state.Units {
		days[u.Day] = days[u.Day] || u.Career.Since >= commit
	}
	for _, f := range n.state.Formers {
		days[f.Unit.Day] = days[f.Unit.Day] || f.Until >= commit
	}
	maps.DeleteFunc(days, func(_ partition.Day, touched bool) bool { return !touched })

	// An edit may be all that let a text in, and the text will be wanted once the config is put right.
	edits := catalog.Edits(&b.Table.Definition, &b.Table.Previous)
	blocks := !catalog.AffectRows(&b.Table.Definition, &b.Table.Previous)
	for _, day := range slices.Sorted(maps.Keys(days)) {
		history := n.state.History(day)
		reversal := history.Before(commit)
		for i := range reversal.Return {
			f := &reversal.Return[i]
			if why := b.whyUnreachable(f); why != "" {
				return nil, fmt.Errorf("the last change cannot be taken back, since %s. `undo --day` still goes back on the days for which `history --day` shows kept rows", why)
			}
			a.returning[f.Unit.Hash] = true
		}
		a.reverse(b, day, &reversal, blocks)
	}
	a.lifts = func(block partition.Block) bool { return block.By == commit || a.restores(block) }
	if len(edits) > 0 {
		a.warnings = append(a.warnings, fmt.Sprintf("the stored definition is back as it was before the edit (%s). "+
			"If the config or the flags still have that, the next refresh meets it again", strings.Join(edits, ", ")))
	}
	return a, nil
}

// reverse adds a day's way back, and with blocks set keeps the texts that leave from loading again.
func (a *amendment) reverse(b *Basis, day partition.Day, r *partition.Reversal, blocks bool) {
	if len(r.Leave)+len(r.Return) == 0 {
		return
	}
	a.days[day] = partition.Amendment{Leave: r.Leave, Return: r.Return, Reason: "undone"}
	for _, f := range r.Return {
		a.restored[dayText{day, f.Unit.Part, f.Unit.Hash}] = true
	}
	for i := range r.Leave {
		if u := &r.Leave[i]; blocks && !a.restored[dayText{day, u.Part, u.Hash}] {
			a.block(b, &u.Delivery, u.Hash)
		}
	}
}

// restores reports whether the text of a block comes back to its day.
func (a *amendment) restores(block partition.Block) bool {
	return a.restored[dayText{block.Day, block.Part, block.Hash}]
}

// undoDay gives one day the deliveries that it had before its last change, or just after a given commit.
func undoDay(b *Basis, n *names) (*amendment, error) {
	undo := b.Table.Intent.Undo
	day := *undo.Day
	history := n.state.History(day)
	commit := history.LastStanding()
	if undo.Commit != nil {
		commit = *undo.Commit + 1
	}
	reversal := history.DeliveriesBefore(commit)
	layout, _ := b.Table.Layouts(b.Stored)
	var err error
	switch {
	case len(history.Units)+len(history.Formers) == 0:
		return nil, fmt.Errorf("the table does not have %s, and has no history of it", day)
	case commit == 0 || len(reversal.Stay)+len(reversal.Return) == 0:
		err = errors.New("it had no rows before, as far as the table knows (`drop` removes a day, and `undo` takes back a whole run)")
	case len(reversal.Leave)+len(reversal.Return) == 0:
		err = errors.New("it has those rows now")
	case len(history.Units) == 0 && b.Table.Definition.Load == "latest" && !b.Stored.IsEmpty():
		err = errors.New(`the table has another day, and under load = "latest" keeps only one (` + "`undo` takes back the run that replaced it)")
	case len(history.Units) == 0 && layout.Expired(day):
		err = errors.New("it is older than keep (`undo` takes back the whole run that let it go)")
	}
	a := newAmendment()
	if err == nil {
		err = a.placeKept(b, reversal.Return)
	}
	if err != nil {
		return nil, fmt.Errorf("%s has nothing to go back to: %w. %s", day, err, b.describeReach(&history))
	}
	a.backTo = commit
	a.reverse(b, day, &reversal, true)
	a.lifts = a.restores
	return a, nil
}

// placeKept checks that former units can come back in today's schema. It notes how they were shaped, unless that is as today.
func (a *amendment) placeKept(b *Basis, formers []partition.Former) error {
	var edition *output.Edition
	for i := range formers {
		f := &formers[i]
		if why := b.whyUnreachable(f); why != "" {
			return errors.New(why)
		}
		if f.Unit.Rows == 0 {
			continue
		}
		own := b.Stored.EditionBefore(f.Until)
		def := catalog.DefinitionOf(own.Charter)
		if edition != nil && !catalog.SameShaping(new(catalog.DefinitionOf(edition.Charter)), &def) {
			return errors.New("its parts were kept under different shapings")
		}
		edition = &own
		if len(b.Stored.Columns) == 0 && a.columns == nil {
			a.columns = b.Rules.Settle(b.Rules.Base(b.lastColumns()), nil).Columns
		}
		if name := a.unplacedColumn(b, edition); name != "" {
			return fmt.Errorf("the table no longer has the column %q of %s", name, f.Unit.Name)
		}
		if !catalog.SameShaping(&def, &b.Table.Definition) {
			a.past = new(pastOf(b, &def, edition.Columns, edition.Fields))
		}
	}
	return nil
}

// lastColumns returns those that a table without columns had last.
func (b *Basis) lastColumns() []column.Column {
	for _, edition := range slices.Backward(b.Stored.Past.Editions) {
		if len(edition.Columns) > 0 {
			return edition.Columns
		}
	}
	return nil
}

// unplacedColumn returns a source column of an edition that today's table has lost without being told to, or "".
func (a *amendment) unplacedColumn(b *Basis, edition *output.Edition) string {
	if len(b.Table.Definition.Select) > 0 {
		return ""
	}
	known := map[string]bool{}
	for _, c := range slices.Concat(b.Stored.Columns, a.columns) {
		known[column.Key(c.Name)] = true
	}
	for _, c := range edition.Columns {
		if c.Seen != 0 && !known[column.Key(b.Rules.Target(c.Name))] {
			return c.Name
		}
	}
	return ""
}

// whyUnreachable says why a former unit's rows cannot come back, or returns "".
func (b *Basis) whyUnreachable(f *partition.Former) string {
	keep := b.Table.Previous.KeepReplacedTime() // the stored one, even if the undo goes back to another
	switch {
	case f.Unit.Rows == 0:
		return ""
	case f.Kept.File == "" || b.isOlderThan(keep, b.Stored.Runs[f.Until].Time):
		return fmt.Sprintf("the rows of %s are no longer kept (keep_replaced is %s)", f.Unit.Name, config.Duration(keep))
	case !b.HasKept(f.Kept):
		return fmt.Sprintf("the file that kept the rows of %s (%s) is missing or cut short", f.Unit.Name, f.Kept.File)
	}
	return ""
}

func (b *Basis) describeReach(history *partition.History) string {
	const most = 5
	var reachable []string
	for _, d := range slices.Backward(b.Deliveries(history)) {
		if d.Reachable && len(reachable) < most {
			reachable = append(reachable, fmt.Sprintf("%s (%s) with --commit %d", d.File, count(d.Rows, "row"), d.Commit))
		}
	}
	if len(reachable) == 0 {
		return "No other rows of that day are kept"
	}
	return "`undo --day` can still reach " + strings.Join(reachable, ", ")
}

// PastDelivery is a delivery that a day has, or has had.
type PastDelivery struct {
	File string `json:"file"`
	Rows int64  `json:"rows"`
	// Time and RequestID are of the run that loaded it. They are nil if that was before the table kept a history.
	Time      *time.Time    `json:"time"`
	RequestID *string       `json:"requestId"`
	State     DeliveryState `json:"state"`
	// Left is when it last left the table.
	Left *time.Time `json:"left,omitempty"`
	// Reachable is set if undo can bring it back, by going to Commit.
	Reachable bool  `json:"reachable"`
	Commit    int64 `json:"commit"`
}

// DeliveryState is what has become of a delivery.
type DeliveryState string

// The states of a delivery.
const (
	Current  DeliveryState = "current"
	Replaced DeliveryState = "replaced" // also if it left with its file, or for a later day
	Dropped  DeliveryState = "dropped"
	Undone   DeliveryState = "undone"
)

// Deliveries lists each text that has been loaded for a day once, oldest first.
func (b *Basis) Deliveries(history *partition.History) []PastDelivery {
	type arrival struct {
		loaded     int64
		part, hash string
	}
	latest := map[arrival]PastDelivery{}
	add := func(u *partition.Unit, d PastDelivery) {
		d.File = u.LoadedAs()
		d.Rows = u.Rows
		d.Commit = u.Career.Since
		if run, known := history.Runs[u.Career.Loaded]; known {
			d.Time = &run.Time
			d.RequestID = &run.Request
		}
		latest[arrival{u.Career.Loaded, u.Part, u.Hash}] = d
	}
	for i := range history.Formers { // in the order in which they left
		f := &history.Formers[i]
		ended := history.Runs[f.Until]
		state := map[partition.Command]DeliveryState{partition.Drop: Dropped, partition.Undo: Undone}[ended.Command]
		add(&f.Unit, PastDelivery{State: cmp.Or(state, Replaced), Left: &ended.Time, Reachable: b.whyUnreachable(f) == ""})
	}
	for i := range history.Units {
		add(&history.Units[i], PastDelivery{State: Current})
	}
	deliveries := []PastDelivery{}
	for _, key := range slices.SortedFunc(maps.Keys(latest), func(x, y arrival) int {
		return cmp.Or(cmp.Compare(x.loaded, y.loaded), cmp.Compare(len(x.part), len(y.part)), cmp.Compare(x.part, y.part), cmp.Compare(x.hash, y.hash))
	}) {
		deliveries = append(deliveries, latest[key])
	}
	return deliveries
}
