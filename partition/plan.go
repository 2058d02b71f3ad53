package partition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
)

// Plan is the difference between a stored table and what its source offers. It is plain data.
type Plan struct {
	Layout Layout
	// Steps has an entry, in day order, for each partition that holds data or loses it.
	Steps []Step
	Notices
	Warnings []string
	// Next is the state after the plan, apart from its files.
	Next State
}

// Notices accounts for what a plan does not load.
type Notices struct {
	// Inspect lists deliveries whose hash the planner needs. Until they are in [Request.Findings], the plan is a draft.
	Inspect []Delivery

	Held       []Notice // changes that wait for a rebuild
	Pending    []Notice // deliveries that are not ready
	Rejected   []Notice // faulty or ambiguous deliveries
	Gone       []Notice // loaded deliveries that the source no longer has
	Superseded []Notice // deliveries that lost to another
	Expired    []Notice // deliveries older than keep
}

// Notice says why a delivery is in one of the lists of [Notices].
type Notice struct {
	Day    Day    `json:"day"`
	File   string `json:"file"`
	Reason string `json:"reason"`
}

func (n *Notices) add(o *Notices) {
	n.Inspect = append(n.Inspect, o.Inspect...)
	n.Held = append(n.Held, o.Held...)
	n.Pending = append(n.Pending, o.Pending...)
	n.Rejected = append(n.Rejected, o.Rejected...)
	n.Gone = append(n.Gone, o.Gone...)
	n.Superseded = append(n.Superseded, o.Superseded...)
	n.Expired = append(n.Expired, o.Expired...)
}

func note(list *[]Notice, d *Delivery, format string, args ...any) {
	*list = append(*list, Notice{d.Day, d.Name, fmt.Sprintf(format, args...)})
}

// Input is one unit of the planned table.
type Input struct {
	Unit
	// From is the ID of the stored file that has the rows. If it is empty, the delivery is to be read.
	From string `json:"from,omitempty"`
	// Index is the unit's place in that file. With From it identifies the unit, which a name does not: names come back.
	Index int `json:"index,omitempty"`
	// Reshape is set if the stored rows have to go through the table's shaping again.
	Reshape bool `json:"reshape,omitempty"`
}

// Make plans one run. It decides, day by day, what is loaded, held, merged or dropped.
func Make(stored *State, offered []Delivery, req Request) *Plan {
	p := newPlanner(stored, offered, req)
	days := p.decideDays()
	if req.Latest {
		keepLatest(days)
	}
	for i := range days {
		p.plan.add(&days[i].Notices)
		p.remember(&days[i])
	}
	p.warn(days)
	p.plan.Steps = p.arrange(days)
	return p.plan
}

type planner struct {
	Request
	stored  *State
	loaded  []Input
	offered []Delivery
	plan    *Plan

	previous Layout // at the last refresh: what was open then is still open
	owed     Layout // under State.Keep
	stalled  bool   // today is far past the newest day, so the clock is in doubt
}

func newPlanner(stored *State, offered []Delivery, req Request) *planner {
	p := &planner{Request: req, stored: stored, plan: &Plan{}}
	p.offered = slices.DeleteFunc(slices.Clone(offered), func(d Delivery) bool {
		return req.Only != nil && !req.Only.Contains(d.Day)
	})
	slices.SortFunc(p.offered, func(a, b Delivery) int {
		if a.Day != b.Day {
			return cmp.Compare(a.Day, b.Day)
		}
		return cmp.Or(comparePart(a.Part, b.Part), strings.Compare(b.Version.Rank, a.Version.Rank), strings.Compare(a.Name, b.Name))
	})
	p.loaded = make([]Input, 0, len(offered))
	for _, f := range stored.Files {
		for i, u := range f.Units {
			p.loaded = append(p.loaded, Input{Unit: u, From: f.ID, Index: i})
		}
	}
	if byDay := func(a, b Input) int { return cmp.Compare(a.Day, b.Day) }; !slices.IsSortedFunc(p.loaded, byDay) {
		slices.SortStableFunc(p.loaded, byDay)
	}
	p.setDates()
	return p
}

// setDates fixes the plan's today. It never moves back, since that would split merged partitions,
// unless the stored one is ahead of the clock and so was a mistake.
func (p *planner) setDates() {
	last := p.Today
	if at := p.stored.AsOf; at != nil && (p.Rebuild != nil || *at <= max(p.Clock, p.Today)) {
		last = *at
	}
	if p.Rebuild == nil && last > p.Today {
		p.plan.Warnings = append(p.plan.Warnings,
			fmt.Sprintf("%s is before the last refresh, so the partitions stay as of %s", p.Today, last))
	}
	if p.Rebuild != nil || last > p.Today {
		p.Today = last
	}
	p.plan.Layout, p.previous = p.Policy.At(p.Today), p.Policy.At(last)
	p.plan.Next = State{AsOf: new(p.Today), Keep: p.Policy.Keep}

	owed := p.Policy
	owed.Keep = p.stored.Keep
	p.owed = owed.At(p.Today)
	p.stalled = p.Policy.Keep.Grain.after(p.newestDay(), 1) < p.Today
}

// newestDay returns the last day up to today that is loaded or on offer.
func (p *planner) newestDay() (newest Day) {
	for i := range p.loaded {
		if d := p.loaded[i].Day; d <= p.Today {
			newest = max(newest, d)
		}
	}
	for i := range p.offered {
		if d := p.offered[i].Day; d <= p.Today {
			newest = max(newest, d)
		}
	}
	return newest
}

// decideDays walks the loaded and the offered days side by side.
func (p *planner) decideDays() []verdict {
	days := make([]verdict, 0, max(len(p.loaded), len(p.offered)))
	for loaded, offered := p.loaded, p.offered; len(loaded)+len(offered) > 0; {
		var day Day
		if len(offered) == 0 || len(loaded) > 0 && loaded[0].Day < offered[0].Day {
			day = loaded[0].Day
		} else {
			day = offered[0].Day
		}
		l, o := 0, 0
		for l < len(loaded) && loaded[l].Day == day {
			l++
		}
		for o < len(offered) && offered[o].Day == day {
			o++
		}
		days = append(days, verdict{planner: p, day: day, loaded: loaded[:l:l], offered: offered[:o:o]})
		days[len(days)-1].reach()
		loaded, offered = loaded[l:], offered[o:]
	}
	return days
}

// finding returns what is known about d in its present form.
func (p *planner) finding(d *Delivery) Finding {
	for _, known := range [...]map[string]Finding{p.Findings, p.stored.Findings} {
		if f, ok := known[d.Name]; ok && f.Fingerprint == d.Fingerprint {
			return f
		}
	}
	return Finding{}
}

// remember carries into the next state what later runs need to know about a day.
func (p *planner) remember(v *verdict) {
	next := &p.plan.Next
	if v.protected {
		next.Keep = p.stored.Keep
	}
	if len(v.loaded)+len(v.next) > 0 && len(v.Pending)+len(v.Rejected) > 0 && p.Policy.Refresh.Count > 0 && v.open() {
		next.Open = append(next.Open, v.day)
	}
	for i := range v.offered {
		d := &v.offered[i]
		if slices.ContainsFunc(v.next, func(in Input) bool { return in.Name == d.Name && in.Fingerprint == d.Fingerprint }) {
			continue
		}
		f := p.finding(d)
		if u := v.unitOf(d); u != nil && f.Hash == "" {
			f.Content = u.Content
		}
		f.Fingerprint, f.Fault, f.Wait = d.Fingerprint, "", ""
		if f.Hash != "" {
			if next.Findings == nil {
				next.Findings = map[string]Finding{}
			}
			next.Findings[d.Name] = f
		}
	}
}

func (p *planner) warn(days []verdict) {
	warn := func(format string, args ...any) {
		p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
	}
	if len(p.offered) == 0 && len(p.loaded) > 0 {
		warn("the source has no files for this table, which by itself drops no rows")
	}
	protected := 0
	for i := range days {
		if days[i].protected {
			protected++
		}
	}
	if protected > 0 {
		cause := "keep was shortened"
		if p.stalled {
			cause = fmt.Sprintf("today (%s) is far past the newest day (%s)", p.Today, p.newestDay())
		}
		warn("%d days older than keep have no source left, and stay because %s; refresh with --allow-drop to drop them", protected, cause)
	}
}

// keepLatest reduces the table to the newest day that has rows to show.
// Notices about older days go, since nothing would come of them.
func keepLatest(days []verdict) {
	newest := len(days) - 1
	for newest >= 0 && !days[newest].hasRows() {
		newest--
	}
	for i := range days {
		switch v := &days[i]; {
		case i < newest:
			v.next, v.Notices, v.change = nil, Notices{}, "replaced by "+days[newest].day.String()
			for j := range v.offered {
				note(&v.Superseded, &v.offered[j], "%s is newer", days[newest].day)
			}
		case i > newest && newest >= 0 && len(v.loaded) == 0:
			for j := range v.next {
				note(&v.Held, &v.next[j].Delivery, "has no rows, and would empty the table")
			}
			v.next, v.change = nil, ""
		}
	}
}

// comparePart orders parts by length first, so that part 10 follows part 9.
func comparePart(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}
