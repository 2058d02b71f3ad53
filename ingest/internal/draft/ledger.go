package draft

import (
	"cmp"
	"encoding/json"
	"fmt"
	"maps"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Ledger is what a run has learnt and built on the way to one commit. It is all JSON, so another process can go on from it.
// The zero value is ready for [Ledger.Rebase].
type Ledger struct {
	// Basis identifies all that the entries depend on, apart from the fingerprints that they carry.
	Basis string `json:"basis"`
	// Encoding is the table's, which [partition.Delivery.FindingKey] needs.
	Encoding string `json:"encoding,omitempty"`

	// Findings, Reads, Counts and Headers are by FindingKey. A file that has been read to its end has its finding in its read.
	Findings map[string]partition.Finding `json:"findings"`
	Reads    map[string]*build.Read       `json:"reads"`
	Counts   map[string]int64             `json:"counts"`
	Headers  map[string]build.Header      `json:"headers"`
	// Places has the answers to searches.
	Places map[string]string `json:"places"`
	// Built has every finished task, oldest first.
	Built    []*Built              `json:"built"`
	Relisted map[RelistReason]bool `json:"relisted"`
	// Kept has where each excerpt has been copied to. That is nowhere if its file is damaged.
	Kept map[string]partition.Place `json:"kept"`
	// Inspected has the size of each file that was inspected, by name.
	Inspected map[string]int64 `json:"inspected"`
}

// Built is a finished task.
type Built struct {
	Key  string     `json:"key"`
	Goal build.Goal `json:"goal,omitempty"`
	// Attempt is equal for tasks that would do exactly the same.
	Attempt string `json:"attempt"`
	// Guessed is set if it took stored rows before the columns were settled.
	Guessed bool `json:"guessed,omitempty"`
	// Parsed has the FindingKey of each input that was a delivery, and "" for the others.
	Parsed []string      `json:"parsed"`
	Result *build.Result `json:"result"`
}

// Rebase empties the ledger unless it was kept for the same commit, settings and lookup files. It reports whether it did.
func (l *Ledger) Rebase(b *Basis) (emptied bool) {
	basis := digestOf(b.Stored.Sequence, b.Stored.ID, b.Table.Definition, b.Table.Renames, b.Shape.Lookups, b.Offer.Columns)
	if l.Basis == basis {
		return false
	}
	*l = Ledger{
		Basis:     basis,
		Encoding:  b.Table.Definition.CanonicalEncoding(),
		Findings:  map[string]partition.Finding{},
		Reads:     map[string]*build.Read{},
		Counts:    map[string]int64{},
		Headers:   map[string]build.Header{},
		Places:    map[string]string{},
		Kept:      map[string]partition.Place{},
		Relisted:  map[RelistReason]bool{},
		Inspected: map[string]int64{},
	}
	return true
}

func digestOf(values ...any) string {
	text, _ := json.Marshal(values) // plain data
	return fmt.Sprintf("%x", xxh3.Hash128(text).Bytes())
}

func (l *Ledger) key(d *partition.Delivery) string { return d.FindingKey(l.Encoding) }

// RecordInspection takes in the result of [Move.Inspect].
func (l *Ledger) RecordInspection(inspection *build.Inspection, found []build.Inspected) {
	for i := range inspection.Deliveries {
		d := &inspection.Deliveries[i]
		l.Inspected[d.Name] = d.Size
		if inspection.OnlyHeaders {
			l.Headers[l.key(d)] = found[i].Header
			continue
		}
		l.recordFinding(l.key(d), found[i].Finding)
		if inspection.Count {
			l.Counts[l.key(d)] = found[i].Rows
		}
	}
}

// recordFinding does not let a fault, which ends a reading early, hide a hash that is known.
func (l *Ledger) recordFinding(key string, f partition.Finding) {
	if known := l.finding(key); known.Fingerprint == f.Fingerprint {
		f.Start = cmp.Or(f.Start, known.Start)
		if f.Fault != "" {
			f.Content = known.Content
		}
	}
	l.Findings[key] = f
}

// RecordKept takes in the result of [Move.Keep].
func (l *Ledger) RecordKept(excerpts []output.Excerpt, places []partition.Place) {
	for i := range excerpts {
		l.Kept[excerptKey(&excerpts[i])] = places[i]
	}
}

func excerptKey(excerpt *output.Excerpt) string { return digestOf(excerpt.File.ID, excerpt.Runs) }

// RecordPlaces takes in the result of [Move.Locate].
func (l *Ledger) RecordPlaces(searches []build.Search, places []string) {
	for i := range searches {
		l.Places[l.searchKey(&searches[i])] = places[i]
	}
}

func (l *Ledger) searchKey(s *build.Search) string {
	return fmt.Sprintln(l.key(&s.Delivery), s.Delivery.Fingerprint, s.Column, uint32(s.Traits))
}

// RecordRelist takes note of [Move.Relist]. Files that were busy get another chance.
func (l *Ledger) RecordRelist(relist *Relist) {
	l.Relisted[relist.Reason] = true
	maps.DeleteFunc(l.Findings, func(_ string, f partition.Finding) bool { return f.Wait != "" })
	maps.DeleteFunc(l.Headers, func(_ string, h build.Header) bool { return h.Wait != "" })
}

// header returns that of a delivery as it is now, if it has been read.
func (l *Ledger) header(d *partition.Delivery) (_ build.Header, isRead bool) {
	if header, found := l.Headers[l.key(d)]; found && header.Fingerprint == d.Fingerprint {
		return header, true
	}
	return build.Header{}, false
}

// Expect returns what the ledger will have of each task of an order, apart from its result.
func (l *Ledger) Expect(order *build.Order) []Built {
	expected := make([]Built, len(order.Tasks))
	columns := digestOf(order.Spec.Settled)
	for i := range order.Tasks {
		task := &order.Tasks[i]
		built := Built{Key: task.Key, Goal: order.Spec.Goal, Attempt: attemptOf(task, columns), Parsed: make([]string, len(task.Inputs))}
		for j := range task.Inputs {
			if in := &task.Inputs[j]; in.Stored() {
				built.Guessed = order.Spec.Settled == nil
			} else {
				built.Parsed[j] = l.key(&in.Delivery)
			}
		}
		expected[i] = built
	}
	return expected
}

// RecordResults takes in the results of [Move.Build]. That of a task which did not finish is nil.
func (l *Ledger) RecordResults(expected []Built, results []*build.Result) {
	for i, result := range results {
		if result == nil {
			continue
		}
		built := expected[i]
		built.Result = result
		l.Built = append(l.Built, &built)
		if built.Goal == build.DigestRows || built.Goal == build.FindDuplicates {
			continue // it only compares, and says nothing about what to load
		}
		for j := range result.Yields {
			read := result.Yields[j].Read
			if read == nil {
				continue
			}
			key := built.Parsed[j]
			if known := l.finding(key); known.Fingerprint == read.Finding.Fingerprint {
				read.Finding.Start = known.Start
			}
			if read.Survey == nil {
				l.recordFinding(key, read.Finding)
			} else {
				delete(l.Findings, key)
			}
			l.Reads[key] = read
			result.Yields[j].Read = nil // it need not be stored twice
		}
	}
}

// finding returns the latest that is known under a key.
func (l *Ledger) finding(key string) partition.Finding {
	if f, found := l.Findings[key]; found {
		return f
	}
	if read := l.Reads[key]; read != nil && read.Survey != nil {
		return read.Finding
	}
	return partition.Finding{}
}

// Opened counts the source files that have been opened, and adds up their sizes.
func (l *Ledger) Opened() (files int, bytes int64) {
	others := maps.Clone(l.Inspected)
	for key, read := range l.Reads {
		if name := partition.NameOfKey(key); name != key {
			others[name] = read.Size
		}
	}
	for key, read := range l.Reads {
		if partition.NameOfKey(key) == key {
			delete(others, key)
			files++
			bytes += read.Size
		}
	}
	for _, size := range others {
		files++
		bytes += size
	}
	return files, bytes
}

// read returns the last successful reading of an input as it is now, or nil.
func (l *Ledger) read(in *partition.Input) *build.Read {
	r := l.Reads[l.key(&in.Delivery)]
	if r == nil || r.Survey == nil || r.Finding.Fingerprint != in.Fingerprint || r.Day != in.Day {
		return nil
	}
	return r
}

func (l *Ledger) hasBusyFiles() bool {
	for _, f := range l.Findings {
		if f.Wait != "" {
			return true
		}
	}
	return false
}

// latest returns the last result of each task that had the given goal, by its key.
func (l *Ledger) latest(goal build.Goal) map[string]*Built {
	latest := map[string]*Built{}
	for _, built := range l.Built {
		if built.Goal == goal {
			latest[built.Key] = built
		}
	}
	return latest
}

func (l *Ledger) hasTried(attempt string) bool {
	return slices.ContainsFunc(l.Built, func(built *Built) bool { return built.Attempt == attempt })
}

// inspectOnce asks for each delivery once.
func inspectOnce(l *Ledger, deliveries []partition.Delivery, count bool) *build.Inspection {
	if len(deliveries) == 0 {
		return nil
	}
	inspection := &build.Inspection{Count: count}
	places := map[string]int{}
	for _, d := range deliveries {
		key := l.key(&d)
		if at, isAsked := places[key]; isAsked {
			inspection.Deliveries[at].GrewFrom = max(inspection.Deliveries[at].GrewFrom, d.GrewFrom)
			continue
		}
		places[key] = len(inspection.Deliveries)
		inspection.Deliveries = append(inspection.Deliveries, d)
	}
	return inspection
}

// FaultContext identifies all that decides whether a file is faulty, besides the file itself.
func (b *Basis) FaultContext(stored []column.Column) string {
	return digestOf(b.Table.Definition, b.Shape.Lookups, stored)
}

// Recall takes in what an earlier run found under the same [Basis.FaultContext].
func (l *Ledger) Recall(file *Unreadable) { l.Findings[l.key(&file.Delivery)] = file.Finding }
