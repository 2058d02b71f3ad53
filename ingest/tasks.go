package ingest

import (
	"fmt"
	"slices"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// tasks returns the plan's tasks that have not been built in their final form. settled is nil while the columns are not.
// Rows that an earlier round stored under a wrong guess are converted where that is exact, and read again otherwise.
func (t *table) tasks(settled *schema.View) (tasks []build.Task) {
	d := t.draft
	latest := map[string]*built{}
	for _, b := range d.Built {
		latest[b.Key] = b
	}
	var places *places
	d.finished = make([][]partition.File, len(d.plan.Steps))
	for s, step := range d.plan.Steps {
		for _, planned := range step.Tasks {
			key := taskKey(&planned)
			if b := latest[key]; b != nil && t.isFinal(b, &planned, settled) {
				for _, f := range b.Files {
					d.finished[s] = append(d.finished[s], f.File)
				}
				continue
			}
			if places == nil {
				places = t.places()
			}
			task := build.Task{Key: key, Partition: planned.Partition, Inputs: make([]build.Input, len(planned.Inputs))}
			unread := false
			for i := range planned.Inputs {
				task.Inputs[i] = t.input(&planned.Inputs[i], places, settled)
				unread = unread || planned.Inputs[i].From == "" && d.read(&planned.Inputs[i]) == nil
			}
			if settled != nil || unread || t.DryRun { // the others wait for the columns
				tasks = append(tasks, task)
			}
		}
	}
	return tasks
}

// taskKey is equal for tasks that would give the same rows.
func taskKey(task *partition.Task) string {
	var hash xxh3.Hasher
	for i := range task.Inputs {
		in := &task.Inputs[i]
		fmt.Fprintln(&hash, int(in.Day), in.Name, in.Fingerprint, in.From, in.Index, in.Reshape, in.Lookups, in.Replaces)
	}
	return fmt.Sprintf("%s %x", task.Partition, hash.Sum128())
}

// isFinal reports whether a task's files are what building it under the settled columns would give.
func (t *table) isFinal(b *built, task *partition.Task, settled *schema.View) bool {
	d := t.draft
	if settled == nil || b.Spoiled || slices.ContainsFunc(b.Files, func(f build.File) bool { return !slices.Equal(f.Fields, d.fields) }) {
		return false
	}
	for i := 1; i < len(b.Files); i++ {
		if before := b.Files[i-1].Units; before[len(before)-1].Day == b.Files[i].Units[0].Day {
			return false
		}
	}
	// A file that was left out in the end may have been the one to decide how stored values were converted.
	undecided := slices.ContainsFunc(d.spec.Base, func(c column.Column) bool { return c.Provisional && c.Seen.Has(column.Ambiguous) })
	if b.Guessed && (undecided || t.builder.Shape.Computes() && slices.ContainsFunc(task.Inputs, func(in partition.Input) bool { return in.Reshape })) {
		return false
	}
	return !slices.ContainsFunc(task.Inputs, func(in partition.Input) bool { return in.From == "" && !t.fits(d.read(&in), settled) })
}

func (t *table) fits(read *build.Read, settled *schema.View) bool {
	return t.builder.Rules.Fits(read.Survey, settled, t.builder.Shape.Computes())
}

// places says where rows are: those of stored units, and those of deliveries that this run has read.
type places struct {
	stored  map[string][]build.Extent // by file, in the order of its units
	drafted map[string][]build.Extent // by name
}

func (t *table) places() *places {
	p := &places{map[string][]build.Extent{}, map[string][]build.Extent{}}
	for i := range t.state.Files {
		build.Extents(&t.state.Files[i], func(_ *partition.Unit, e build.Extent) { p.stored[e.File] = append(p.stored[e.File], e) })
	}
	for _, b := range t.draft.Built {
		found := map[string][]build.Extent{}
		usable := !b.Spoiled
		for _, f := range b.Files {
			build.Extents(&f.File, func(u *partition.Unit, e build.Extent) { found[u.Name] = append(found[u.Name], e) })
			usable = usable && (!t.builder.Shape.Computes() || slices.Equal(f.Fields, t.draft.fields))
		}
		for _, name := range b.Parsed {
			if p.drafted[name] = found[name]; !usable {
				delete(p.drafted, name)
			}
		}
	}
	return p
}

func (t *table) input(planned *partition.Input, p *places, settled *schema.View) build.Input {
	in := build.Input{Input: *planned}
	if in.From != "" {
		in.Extents = []build.Extent{p.stored[in.From][in.Index]}
		return in
	}
	read := t.draft.read(planned)
	if read == nil {
		return in
	}
	if extents := p.drafted[in.Name]; settled != nil && extents != nil && t.fits(read, settled) {
		in.Unit, in.From, in.Extents = read.Unit, extents[0].File, extents
		in.Replaces = planned.Replaces
	} else {
		in.Prior = read.Survey
	}
	return in
}

// spellDays writes ascending days as a short list of ranges.
func spellDays(days []partition.Day) string {
	const most = 10
	var ranges []string
	for len(days) > 0 && len(ranges) < most {
		n := 1
		for n < len(days) && days[n] == days[n-1]+1 {
			n++
		}
		if ranges = append(ranges, days[0].String()); n > 1 {
			ranges[len(ranges)-1] += " to " + days[n-1].String()
		}
		days = days[n:]
	}
	if len(days) > 0 {
		ranges = append(ranges, count(len(days), "more day"))
	}
	return strings.Join(ranges, ", ")
}
