package draft

import (
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Difference is a way in which a day is not what its source says.
type Difference struct {
	Day     partition.Day
	File    string
	Problem string
	// First is what a person has to do before the remedy, if anything.
	First  string
	Remedy partition.Remedy
}

// countSources has a verifying run read the file of every unit, whatever its fingerprint says.
func countSources(b *Basis, l *Ledger, n *names) *build.Inspection {
	if b.Table.Intent.Mode != catalog.Verify {
		return nil
	}
	var uncounted []partition.Delivery
	for u := range n.intact.Units {
		if own := n.onOffer(u.Name); own != nil {
			own = own.In(u.Encoding)
			if _, counted := l.Counts[l.key(own)]; !counted {
				uncounted = append(uncounted, *own)
			}
		}
	}
	return inspectOnce(l, uncounted, true)
}

// comparisons returns a task for each stored file with units whose cells are worth comparing with their source.
// Its inputs are pairs: a unit's stored rows, and then its delivery.
//
// Checksums vouch for a file's rows, and counts for where each day ends. Only the parts of one day could hold each other's.
func comparisons(b *Basis, l *Ledger, p *proposal) (tasks []partition.Task) {
	if p.columns.program == nil || p.request.Rewrite != "" {
		return nil
	}
	for _, f := range p.names.intact.Files {
		task := partition.Task{Partition: f.Partition}
		for i, u := range f.Units {
			own := p.names.onOffer(u.Name)
			isCurrent := u.Recipe == p.request.Recipe && u.Lookups == p.request.Lookups && !u.Redated
			isWholeDay := u.Set == partition.Whole && u.Sender() == ""
			if isWholeDay || own == nil || !isCurrent || b.Damaged[f.ID] {
				continue
			}
			again := partition.Input{Unit: partition.Unit{Delivery: *own.In(u.Encoding), Origin: u.Origin}}
			if l.finding(l.key(&again.Delivery)).Hash == u.Hash {
				task.Inputs = append(task.Inputs, partition.Input{Unit: u, From: f.ID, Index: i}, again)
			}
		}
		if len(task.Inputs) > 0 {
			tasks = append(tasks, task)
		}
	}
	return tasks
}

func orderComparison(b *Basis, l *Ledger, p *proposal) *build.Order {
	order := &build.Order{Spec: newSpec(b, p, build.DigestRows)}
	latest := l.latest(build.DigestRows)
	rows := findRows(b, l, p)
	for _, task := range comparisons(b, l, p) {
		if latest[taskKey(&task)] == nil {
			order.Tasks = append(order.Tasks, rows.task(&task))
		}
	}
	if len(order.Tasks) == 0 {
		return nil
	}
	return order
}

// otherRows returns the names of the units whose stored rows are not what their file gives.
func otherRows(b *Basis, l *Ledger, p *proposal) map[string]bool {
	differing := map[string]bool{}
	latest := l.latest(build.DigestRows)
	settled := schema.NewView(p.columns.settled)
	isNew := func(name string) bool { return settled.Index(column.Key(name)) < 0 }
	for _, task := range comparisons(b, l, p) {
		yields := latest[taskKey(&task)].Result.Yields
		for i := 0; i < len(yields); i += 2 {
			stored, read := yields[i], yields[i+1]
			// A file whose late values decide its early ones would take a second reading, and is left out.
			survey := read.Read.Survey
			isReadRight := survey != nil && !slices.ContainsFunc(survey.Present(), isNew) && b.Rules.Fits(survey, settled, false)
			if isReadRight && stored.Digest != read.Digest {
				differing[task.Inputs[i].Name] = true
			}
		}
	}
	return differing
}

// differences compares each loaded day with its source, and then adds what else a refresh would do.
func differences(b *Basis, l *Ledger, p *proposal) []Difference {
	found := compareUnits(b, l, p)
	named := map[partition.Day]bool{}
	for _, d := range found {
		named[d.Day] = true
	}
	refresh := partition.Remedy{Command: partition.Refresh}
	var others []Difference
	for in := range p.inputs {
		if in.Stored() {
			continue
		}
		d := Difference{Day: in.Day, File: in.Name, Problem: "it is not loaded as it is now", Remedy: refresh}
		if b.Offer.Inquiry != nil && p.plan.Layout.Closed(in.Day) { // a refresh does not ask about it
			d.Remedy = partition.RebuildDays(in.Day, in.Day)
		}
		others = append(others, d)
	}
	for _, n := range p.plan.Notices.Held {
		others = append(others, Difference{Day: n.Day, File: n.File, Problem: "it is held: " + n.Reason, Remedy: n.Remedy})
	}
	for _, n := range slices.Concat(p.plan.Notices.Rejected, p.plan.Notices.Unusable) {
		others = append(others, Difference{Day: n.Day, File: n.File, Problem: n.Reason, First: "correct that", Remedy: refresh})
	}
	return append(found, slices.DeleteFunc(others, func(d Difference) bool { return named[d.Day] })...)
}

func compareUnits(b *Basis, l *Ledger, p *proposal) (found []Difference) {
	// A file that a refresh would wait for, or has good reason to pass over, is no difference.
	excused := map[string]bool{}
	notices := &p.plan.Notices
	for _, n := range slices.Concat(notices.Pending, notices.Expired, notices.Superseded) {
		excused[n.File] = n.Code != partition.CodeUnmoved
	}
	for _, n := range notices.Held {
		excused[n.File] = excused[n.File] || n.Code == partition.CodePurged // it is named as held, since a rebuild would be bad advice
	}
	differing := otherRows(b, l, p)
	for u := range p.names.intact.Units {
		own := p.names.onOffer(u.Name)
		if own == nil || excused[u.Name] {
			continue
		}
		key := l.key(own.In(u.Encoding))
		finding := l.finding(key)
		rows := l.Counts[key]
		stored := u.Rows + int64(u.Quarantined)
		d := Difference{Day: u.Day, File: u.Name, Remedy: partition.RebuildDays(u.Day, u.Day)}
		switch {
		case finding.Wait != "":
			continue
		case finding.Fault != "":
			d.Problem = "it can no longer be read: " + finding.Fault
			d.First = "correct that"
		case finding.Hash != u.Hash:
			d.Problem = fmt.Sprintf("%s not what was loaded (%d rows, and the table has %d)", b.whatDiffers(), rows, u.Rows)
		case rows < stored || rows > stored && !b.Shape.Filters():
			d.Problem = fmt.Sprintf("it has %d rows, and the table has %d", rows, stored)
		case differing[u.Name]:
			d.Problem = "the table has other rows under its name"
		default:
			continue
		}
		found = append(found, d)
	}
	return found
}

func (b *Basis) whatDiffers() string {
	if b.Table.Definition.Query != "" {
		return "its rows are"
	}
	return "its text is"
}
