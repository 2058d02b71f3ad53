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
const FileBytes = 64 << 20

const defaultTaskBytes = 1 << 30

// Step is the plan for one partition.
type Step struct {
	Partition Partition
	Action    Action
	Changes   []Change // the days whose rows change
	Cause     string   // what else makes the partition change
	Kept      []File   // files that stay byte for byte
	Tasks     []Task   // what has to be written
}

// Change is a day whose rows differ after the plan.
type Change struct {
	Day     Day
	Reason  string
	OldRows int64
	Loaded  bool // the day was in the table before
}

// The reasons for which a delivery replaces loaded rows by itself.
const (
	NewContent = "new content"
	NewVersion = "new version"
)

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
		span, n := p.Policy.Days(target.Range()), 1
		for n < len(days) && span.Contains(days[n].day) {
			n++
		}
		steps = append(steps, p.step(target, days[:n], files)...)
		days = days[n:]
	}
	return steps
}

// step plans one partition of the layout. If it ends up empty, the result is the stored partitions that it drops.
func (p *planner) step(target Partition, days []verdict, files map[string]*File) []Step {
	s := Step{Partition: target, Action: Unchanged}
	inputs := make([]Input, 0, len(days))
	var before []Partition
	for i := range days {
		v := &days[i]
		inputs = append(inputs, v.next...)
		change := Change{Day: v.day, Reason: v.change, Loaded: len(v.loaded) > 0}
		for j := range v.loaded {
			u := &v.loaded[j]
			change.OldRows += u.Rows
			if u.Redated {
				change.Reason = cmp.Or(change.Reason, "its name now gives this day")
			} else if from := files[u.From].Partition; len(before) == 0 || before[len(before)-1] != from {
				before = append(before, from)
			}
		}
		if change.Reason != "" && len(v.loaded)+len(v.next) > 0 {
			s.Changes = append(s.Changes, change)
		}
	}
	if len(inputs) == 0 {
		dropped := make([]Step, len(before))
		for i, from := range before {
			dropped[i] = Step{Partition: from, Action: Dropped, Cause: s.Changes[0].Reason}
		}
		return dropped
	}
	p.assign(&s, inputs, files)
	switch {
	case len(before) == 0:
		s.Action = Created
	case before[0].Grain > target.Grain:
		s.Action, s.Cause = Rebuilt, "split from "+before[0].String()
	case len(before) > 1 || before[0] != target:
		s.Action, s.Cause = Merged, "from "+before[0].String()
		if len(before) > 1 {
			s.Cause = fmt.Sprintf("from %d partitions", len(before))
		}
	case len(s.Tasks)+len(s.Changes) > 0:
		s.Action, s.Cause = Rebuilt, p.Rewrite
	}
	return []Step{s}
}

// assign divides a partition's inputs into files that stay and tasks.
// An intact file stays if it is large, or if there is nothing beside it to join it with.
func (p *planner) assign(s *Step, inputs []Input, files map[string]*File) {
	var (
		run     []Input // since the last large intact file
		small   []File  // the intact files of run
		changed bool    // run has inputs of no intact file
	)
	flush := func() {
		merges := len(small) > 1 && slices.ContainsFunc(small, func(f File) bool { return f.Partition != s.Partition })
		if changed || merges {
			s.Tasks = append(s.Tasks, p.cut(s.Partition, run)...)
		} else {
			s.Kept = append(s.Kept, small...)
		}
		small, changed = nil, false
	}
	start := 0
	for i := 0; i < len(inputs); {
		f, intact := p.intactFile(inputs, i, files)
		switch {
		case !intact:
			changed = true
		case f.Size < FileBytes/2:
			small = append(small, f)
		default:
			run, start = inputs[start:i], i+len(f.Units)
			flush()
			s.Kept = append(s.Kept, f)
		}
		i += max(len(f.Units), 1)
	}
	run = inputs[start:]
	flush()
	for i := range s.Kept {
		s.Kept[i].Partition = s.Partition
	}
}

// intactFile returns the stored file that starts at inputs[at], if all its days follow, unchanged and whole.
func (p *planner) intactFile(inputs []Input, at int, files map[string]*File) (File, bool) {
	f := files[inputs[at].From]
	if f == nil || p.Rewrite != "" {
		return File{}, false
	}
	end := at + len(f.Units)
	if end > len(inputs) || at > 0 && inputs[at-1].Day == inputs[at].Day || end < len(inputs) && inputs[end].Day == inputs[end-1].Day {
		return File{}, false
	}
	for i := range f.Units {
		if in := &inputs[at+i]; in.From != f.ID || in.Redated || in.Reshape || in.Index != i {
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
	var total, filled int64
	for i := range run {
		total += run[i].Weight()
	}
	limit := cmp.Or(p.TaskBytes, defaultTaskBytes)
	share, start := total/max((total+limit-1)/limit, 1), 0
	for i := range run {
		filled += run[i].Weight()
		if i+1 == len(run) || filled >= share && run[i+1].Day != run[i].Day {
			tasks = append(tasks, Task{target, run[start : i+1 : i+1]})
			start, filled = i+1, 0
		}
	}
	return tasks
}

// Weight estimates the work that the unit takes, in bytes of text.
func (u *Unit) Weight() int64 { return max(u.Size, u.Bytes) }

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
		if listed++; listed > shown {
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
