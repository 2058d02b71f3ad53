package partition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Action is what a plan does to a partition.
type Action string

// The actions.
const (
	Unchanged Action = "unchanged"
	Created   Action = "created"
	Rebuilt   Action = "rebuilt"
	Merged    Action = "merged"
	Dropped   Action = "dropped"
)

// FileBytes is the size at which a partition's file is closed, at the next day border.
// Correcting a day copies its whole file, so this bounds what a correction costs.
const FileBytes = 16 << 20

// FileUnits is about the most units that a file gets. It bounds what a late or corrected day costs in a feed of many small files.
const FileUnits = 2048

const defaultTaskBytes = 1 << 30

// Step is the plan for one partition.
type Step struct {
	Partition Partition
	Action    Action
	Changes   []Change  // the days whose rows change
	Cause     string    // what else makes the partition change
	Kept      []File    // files that stay byte for byte
	Sealed    []Outline // files that stay, and that the planner has not looked into
	Tasks     []Task    // what has to be written
}

// Change is a day whose rows differ after the plan.
type Change struct {
	Day     Day
	Reason  string
	OldRows int64
	Loaded  bool // the day was in the table before
}

// Task is a run of whole days to be written to new files. Tasks depend on no other task.
type Task struct {
	Partition Partition `json:"partition"`
	Inputs    []Input   `json:"inputs"`
}

// arrange places the decided days in partitions and files.
func (p *planner) arrange(days []verdict) []Step {
	files := make(map[string]*File, len(p.stored.Files))
	for i := range p.stored.Files {
		files[p.stored.Files[i].ID] = &p.stored.Files[i]
	}
	var steps []Step
	for len(days) > 0 {
		target := p.plan.Layout.Of(days[0].day)
		span := p.req.Policy.Days(target.Range())
		n := 1
		for n < len(days) && span.Contains(days[n].day) {
			n++
		}
		steps = append(steps, p.step(target, days[:n], files)...)
		days = days[n:]
	}
	return p.addSealed(p.accountForRedating(steps))
}

// addSealed adds the sealed files to their partitions. A file is sealed only while the layout leaves it in its own.
func (p *planner) addSealed(steps []Step) []Step {
	if len(p.stored.Sealed) == 0 {
		return steps
	}
	places := map[Partition]int{}
	for i := range steps {
		places[steps[i].Partition] = i
	}
	for _, f := range p.stored.Sealed {
		at, planned := places[f.Partition]
		if !planned {
			at = len(steps)
			places[f.Partition] = at
			steps = append(steps, Step{Partition: f.Partition, Action: Unchanged})
		}
		s := &steps[at]
		s.Sealed = append(s.Sealed, f)
		if s.Action == Created || s.Action == Dropped {
			s.Action = Rebuilt
		}
	}
	slices.SortStableFunc(steps, func(a, b Step) int { return cmp.Compare(a.Partition.Start, b.Partition.Start) })
	return steps
}

// betweenSealed cuts a partition's inputs wherever a sealed file lies between two of them.
func (p *planner) betweenSealed(inputs []Input) (runs [][]Input) {
	sealed := p.stored.Sealed
	next, _ := slices.BinarySearchFunc(sealed, inputs[0].Day, func(f Outline, day Day) int { return cmp.Compare(f.FirstDay(), day) })
	for _, f := range sealed[next:] {
		end, _ := slices.BinarySearchFunc(inputs, f.FirstDay(), func(in Input, day Day) int { return cmp.Compare(in.Day, day) })
		if end == len(inputs) {
			break
		}
		runs = append(runs, inputs[:end])
		inputs = inputs[end:]
	}
	return append(runs, inputs)
}

// step plans one partition of the layout. If it ends up empty, the result is the stored partitions that it drops.
func (p *planner) step(target Partition, days []verdict, files map[string]*File) []Step {
	s := Step{Partition: target, Action: Unchanged}
	units := 0
	for i := range days {
		units += len(days[i].next)
	}
	inputs := make([]Input, 0, units)
	var before []Partition // where the days were stored
	for i := range days {
		v := &days[i]
		change := Change{Day: v.day, Reason: v.change, Loaded: len(v.loaded) > 0}
		for j := range v.loaded {
			u := &v.loaded[j]
			change.OldRows += u.Rows
			if u.Redated {
				change.Reason = cmp.Or(change.Reason, redatedReason)
				continue
			}
			if from := files[u.From].Partition; len(before) == 0 || before[len(before)-1] != from {
				before = append(before, from)
			}
		}
		if change.Reason != "" && len(v.loaded)+len(v.next) > 0 {
			s.Changes = append(s.Changes, change)
		}
		inputs = append(inputs, v.next...)
		v.next = nil // or a large first load would hold each input twice
	}
	if len(inputs) == 0 {
		dropped := make([]Step, len(before))
		for i, from := range before {
			dropped[i] = Step{Partition: from, Action: Dropped, Cause: s.Changes[0].Reason}
		}
		return dropped
	}
	for _, run := range p.betweenSealed(inputs) {
		p.assign(&s, run, files)
	}
	switch {
	case len(before) == 0:
		s.Action = Created
	case before[0].Grain > target.Grain:
		s.Action = Rebuilt
		s.Cause = "split from " + before[0].String()
	case len(before) > 1:
		s.Action = Merged
		s.Cause = fmt.Sprintf("from %d partitions", len(before))
	case before[0] != target:
		s.Action = Merged
		s.Cause = "from " + before[0].String()
	case len(s.Tasks)+len(s.Changes) > 0:
		s.Action = Rebuilt
		s.Cause = p.req.Rewrite
	}
	return []Step{s}
}

// accountForRedating adds the partitions that units have left for another day, since no decided day stands for them.
func (p *planner) accountForRedating(steps []Step) []Step {
	const cause = "the names of its files now give other days"
	for i := range p.stored.Files {
		f := &p.stored.Files[i]
		if !slices.ContainsFunc(f.Units, func(u Unit) bool { return u.Redated }) {
			continue
		}
		at, found := slices.BinarySearchFunc(steps, f.Partition, func(s Step, left Partition) int {
			switch {
			case s.Partition.End() <= left.Start:
				return -1
			case s.Partition.Start >= left.End():
				return 1
			}
			return 0
		})
		switch {
		case !found:
			steps = slices.Insert(steps, at, Step{Partition: f.Partition, Action: Dropped, Cause: cause})
		case steps[at].Action == Unchanged || steps[at].Action == Rebuilt:
			steps[at].Action = Rebuilt
			steps[at].Cause = cause
		}
	}
	return steps
}

// assign divides a partition's inputs into files that stay and tasks.
// An intact file stays if it is large, or if there is nothing beside it to join it with.
func (p *planner) assign(s *Step, inputs []Input, files map[string]*File) {
	var (
		start   int    // of the inputs since the last large intact file
		small   []File // the intact files among those
		changed bool   // some of those belong to no intact file
	)
	flush := func(end int) {
		merges := len(small) > 1 && slices.ContainsFunc(small, func(f File) bool { return f.Partition != s.Partition })
		if changed || merges {
			s.Tasks = append(s.Tasks, p.cut(s.Partition, inputs[start:end])...)
		} else {
			s.Kept = append(s.Kept, small...)
		}
		small = nil
		changed = false
	}
	for i := 0; i < len(inputs); {
		f, intact := p.intactFile(inputs, i, files)
		switch {
		case !intact:
			changed = true
		case f.Size < FileBytes/2 && len(f.Units) < FileUnits/2:
			small = append(small, f)
		default:
			flush(i)
			start = i + len(f.Units)
			s.Kept = append(s.Kept, f)
		}
		i += max(len(f.Units), 1)
	}
	flush(len(inputs))
	for i := range s.Kept {
		s.Kept[i].Partition = s.Partition
	}
}

// intactFile returns the stored file that starts at inputs[at], if all its days follow, unchanged and whole.
func (p *planner) intactFile(inputs []Input, at int, files map[string]*File) (File, bool) {
	f := files[inputs[at].From]
	if f == nil || p.req.Rewrite != "" {
		return File{}, false
	}
	end := at + len(f.Units)
	splitsDay := func(border int) bool {
		return 0 < border && border < len(inputs) && inputs[border-1].Day == inputs[border].Day
	}
	if end > len(inputs) || splitsDay(at) || splitsDay(end) {
		return File{}, false
	}
	for i := range f.Units {
		if in := &inputs[at+i]; in.From != f.ID || in.Index != i || !in.Verbatim() {
			return File{}, false
		}
	}
	kept := *f
	kept.Units = make([]Unit, len(f.Units))
	for i := range kept.Units {
		kept.Units[i] = inputs[at+i].Unit
	}
	return kept, true
}

// cut divides a run of inputs into tasks of about equal size, at day borders.
func (p *planner) cut(target Partition, run []Input) (tasks []Task) {
	var total int64
	for i := range run {
		total += run[i].Weight()
	}
	limit := cmp.Or(p.req.TaskBytes, defaultTaskBytes)
	share := total / max((total+limit-1)/limit, 1)
	unitShare := len(run) / ((len(run) + FileUnits - 1) / FileUnits)
	var start int
	var filled int64
	for i := range run {
		filled += run[i].Weight()
		end := i + 1
		isFull := filled >= share || end-start >= unitShare && len(run)-end >= FileUnits/2
		if end == len(run) || isFull && run[end].Day != run[i].Day {
			tasks = append(tasks, Task{Partition: target, Inputs: run[start:end:end]})
			start = end
			filled = 0
		}
	}
	return tasks
}

// Reason says in a line why the partition changes. rows gives a day's new row count, or false if that is not known yet.
func (s *Step) Reason(rows func(Day) (int64, bool)) string {
	const shown = 2
	var reasons []string
	if s.Cause != "" {
		reasons = append(reasons, s.Cause)
	}
	added := 0
	for _, c := range s.Changes {
		if !c.Loaded {
			added++
		}
	}
	if added > 1 {
		reasons = append(reasons, fmt.Sprintf("%d new days", added))
	}
	listed := 0
	for _, c := range s.Changes {
		if !c.Loaded && added > 1 {
			continue
		}
		listed++
		if listed > shown {
			continue
		}
		reason := fmt.Sprintf("%s: %s", c.Day, c.Reason)
		if n, known := rows(c.Day); known && c.Loaded {
			reason += fmt.Sprintf(" (%d to %d rows)", c.OldRows, n)
		}
		reasons = append(reasons, reason)
	}
	if listed > shown {
		reasons = append(reasons, fmt.Sprintf("%d more days", listed-shown))
	}
	return strings.Join(reasons, "; ")
}
