package partition

import (
	"cmp"
	"fmt"
	"slices"
	"strings"
	"sync"
)

// Plan is the difference between a stored table and what its source offers. It is plain data.
type Plan struct {
	// Inspect lists deliveries whose hash the planner needs. Until they are in [Request.Findings], the rest is a draft.
	Inspect []Delivery
	// Vet lists the guests that [Request.Vet] has yet to know about. That too makes the rest a draft.
	Vet []Delivery
	// Unseal is set if the plan is a draft until no file is sealed.
	Unseal bool

	Layout Layout
	Expiry Expiry
	// Steps has an entry, in day order, for each partition that holds data or loses it.
	Steps    []Step
	Notices  Notices
	Warnings []string
	// Unsettled has the days that a later run could decide otherwise, although nothing is delivered or edited.
	Unsettled []Day
	// Next is the state after the plan, apart from its files, its former units and its runs.
	Next State
}

// Input is one unit of the planned table.
type Input struct {
	Unit
	// From is the ID of the stored file that has the rows. If it is empty, the delivery is to be read.
	From string `json:"from,omitempty"`
	// Index is the unit's place in that file. With From it identifies the unit, which a name does not: names come back.
	Index int `json:"index,omitempty"`
	// Kept, in place of From, is where the rows of a former unit are.
	Kept *Place `json:"kept,omitempty"`
	// Reshape is set if the stored rows have to go through the table's shaping again,
	// and Rejoin if they are also to take the present content of the lookup files.
	Reshape bool `json:"reshape,omitempty"`
	Rejoin  bool `json:"rejoin,omitempty"`
	// Corrects is set if the delivery takes the place of a unit with another text.
	Corrects bool `json:"corrects,omitempty"`
}

// Stored reports whether the rows come from a data file.
func (in *Input) Stored() bool { return in.From != "" || in.Kept != nil }

// Verbatim reports whether the stored rows are right as they are, apart from the types of their columns.
func (in *Input) Verbatim() bool { return in.Stored() && !in.Reshape && !in.Redated && !in.Misnamed }

// Make plans one run. It decides, day by day, what is loaded, held, merged or dropped.
func Make(stored *State, offered []Delivery, req Request) *Plan {
	p := newPlanner(stored, offered, req)
	days := p.decideDays()
	if req.Latest {
		p.keepLatest(days)
	}
	for i := range days {
		v := &days[i]
		p.plan.Inspect = append(p.plan.Inspect, v.inspect...)
		p.plan.Notices.add(&v.notices)
		v.remember(&p.plan.Next)
		if v.isUnsettled() {
			p.plan.Unsettled = append(p.plan.Unsettled, v.day)
		}
	}
	p.plan.Notices.sortByDay()
	p.plan.Next.Purged = p.nextPurged()
	p.plan.Next.Blocks = slices.DeleteFunc(slices.Clone(stored.Blocks), func(b Block) bool {
		return req.Rebuild != nil && slices.Contains(req.Rebuild.Days, b.Day)
	})
	p.warn(days)
	p.plan.Steps = p.arrange(days)
	return p.plan
}

// planner holds what the decisions of all days share.
type planner struct {
	req     Request
	stored  *State
	loaded  []Input
	offered []Delivery // not to be changed
	plan    *Plan
	// offeredDays has the sealed ones too.
	offeredDays []Day
	// unplaced has the days for which a file has come that cannot be used, or not yet.
	unplaced map[Day]bool

	// previous is the layout at the last refresh: what was open then is still open.
	previous Layout
	// mirrored has the window in which rows may leave with their delivery. No wrong clock moves it back.
	mirrored Layout
	// horizon is the last day that is not too far ahead to be believed.
	horizon Day
	// departed has the leftovers that are no longer where they were.
	departed map[Day][]Delivery
	// aliases is scratch space.
	aliases map[string]bool
	// partFolders returns the folders that have delivered a part beside another folder's of the same name.
	partFolders   func() map[string]bool
	senderFolders func() map[string]string
	ownFolders    func() map[string]bool
}

func newPlanner(stored *State, offered []Delivery, req Request) *planner {
	p := &planner{req: req, stored: stored, plan: &Plan{}, aliases: map[string]bool{}, unplaced: map[Day]bool{}}
	p.offered = offered
	if req.Only != nil {
		p.offered = slices.DeleteFunc(slices.Clone(offered), func(d Delivery) bool { return !req.Only.Contains(d.Day) })
	}
	if !slices.IsSortedFunc(p.offered, compareDeliveries) {
		p.offered = slices.SortedFunc(slices.Values(p.offered), compareDeliveries)
	}

	units := 0
	for i := range stored.Files {
		units += len(stored.Files[i].Units)
	}
	p.loaded = make([]Input, 0, units)
	for _, f := range stored.Files {
		for i, u := range f.Units {
			p.loaded = append(p.loaded, Input{Unit: u, From: f.ID, Index: i})
		}
	}
	byDay := func(a, b Input) int { return cmp.Compare(a.Day, b.Day) }
	if !slices.IsSortedFunc(p.loaded, byDay) {
		slices.SortStableFunc(p.loaded, byDay)
	}
	newest := p.setDates()
	p.ownFolders = sync.OnceValue(p.findOwnFolders)
	p.offered = p.admit(p.offered)
	p.noteUnlisted()
	p.findOfferedDays()
	p.setLimits(newest)
	p.departed = p.departedLeftovers()
	p.partFolders = sync.OnceValue(func() map[string]bool { return partFolders(p.loaded) })
	p.senderFolders = sync.OnceValue(p.findSenderFolders)
	return p
}

func (p *planner) findOfferedDays() {
	p.offeredDays = slices.Clone(p.req.SealedOffer)
	for i := range p.offered {
		if i == 0 || p.offered[i].Day != p.offered[i-1].Day {
			p.offeredDays = append(p.offeredDays, p.offered[i].Day)
		}
	}
	slices.Sort(p.offeredDays)
}

// SortDeliveries orders by day and part, with the top version first and an original before its copies.
func SortDeliveries(deliveries []Delivery) { slices.SortFunc(deliveries, compareDeliveries) }

func compareDeliveries(a, b Delivery) int {
	if a.Day != b.Day {
		return cmp.Compare(a.Day, b.Day)
	}
	if a.Part != b.Part {
		return comparePart(a.Part, b.Part)
	}
	return cmp.Or(strings.Compare(b.Version.Rank, a.Version.Rank), strings.Compare(a.Home, b.Home), strings.Compare(a.Name, b.Name))
}

// comparePart orders parts by length first, so that part 10 follows part 9.
func comparePart(a, b string) int {
	return cmp.Or(cmp.Compare(len(a), len(b)), strings.Compare(a, b))
}

// Days returns the plan's today, and that of the last refresh. Today never moves back, since that would split merged partitions,
// unless the stored one is ahead of the clock and so was a mistake.
func (r *Request) Days(stored *State) (today, last Day) {
	last = r.Today
	if at := stored.AsOf; at != nil && (r.Rebuild != nil || *at <= max(r.Clock, r.Today)) {
		last = *at
	}
	if r.Rebuild != nil {
		return last, last
	}
	return max(r.Today, last), last
}

// setDates lays the policy out, and returns the later of today and the newest stored day.
func (p *planner) setDates() (newest Day) {
	req := &p.req
	today, last := req.Days(p.stored)
	if req.Rebuild == nil && today > req.Today {
		p.warnf("%s is before the last refresh, so the partitions stay as of %s", req.Today, last)
	}
	req.Today = today
	newest = slices.Max(append(p.stored.Days(), today))
	p.plan.Layout = req.Policy.At(req.Today)
	p.previous = req.Policy.At(last)
	p.mirrored = req.Policy.At(newest)
	p.plan.Next = State{AsOf: new(req.Today), Keep: req.Policy.Keep, Sealed: p.stored.Sealed}
	return newest
}

// setLimits finds the days that are too far ahead, and those that are too old.
func (p *planner) setLimits(newest Day) {
	req := &p.req
	p.horizon = p.findHorizon(newest)
	p.plan.Expiry = NewExpiry(p.stored, req.Previous, p.offeredDays, req.Policy, req.Today)
	if !req.AllowDrop || req.Rebuild != nil {
		p.plan.Next.Promises = p.plan.Expiry.promises
	}
}

// findHorizon lets each day that is believed vouch for the year after it, so that a second run would load no more.
func (p *planner) findHorizon(newest Day) Day {
	if p.req.Latest {
		return p.req.Today + latestLead
	}
	horizon := Years.after(newest, 1)
	for _, day := range p.offeredDays {
		if newest < day && day <= horizon {
			newest = day
			horizon = Years.after(newest, 1)
		}
	}
	return horizon
}

// decideDays walks the loaded and the offered days side by side.
func (p *planner) decideDays() []verdict {
	days := make([]verdict, 0, min(len(p.offered), len(p.offeredDays)))
	loaded := p.loaded
	offered := p.offered
	for len(loaded) > 0 || len(offered) > 0 {
		var day Day
		if len(offered) == 0 || len(loaded) > 0 && loaded[0].Day < offered[0].Day {
			day = loaded[0].Day
		} else {
			day = offered[0].Day
		}
		units := 0
		for units < len(loaded) && loaded[units].Day == day {
			units++
		}
		deliveries := 0
		for deliveries < len(offered) && offered[deliveries].Day == day {
			deliveries++
		}
		days = append(days, verdict{
			table:       p,
			req:         &p.req,
			day:         day,
			loaded:      loaded[:units:units],
			offered:     offered[:deliveries:deliveries],
			hasUnplaced: p.unplaced[day],
		})
		days[len(days)-1].reach()
		loaded = loaded[units:]
		offered = offered[deliveries:]
	}
	return days
}

func (p *planner) warnf(format string, args ...any) {
	p.plan.Warnings = append(p.plan.Warnings, fmt.Sprintf(format, args...))
}

func (p *planner) warn(days []verdict) {
	if unusable := p.plan.Notices.Unusable; len(unusable) > 0 {
		last := unusable[len(unusable)-1]
		others := ""
		if len(unusable) > 1 {
			others = fmt.Sprintf(", nor are %d more like it", len(unusable)-1)
		}
		p.warnf("%s is not loaded%s: %s. If it is no data, exclude it", last.File, others, strings.TrimSuffix(last.Reason, "."))
	}
	switch {
	case len(p.offeredDays) > 0 || p.req.HasSealedGuests || p.stored.IsEmpty():
	case p.req.Inquiry == nil:
		p.warnf("the source has no files for this table, which by itself drops no rows")
	case len(p.req.Inquiry.Asked) > 0:
		p.warnf("the query gives no rows for the days that were asked about, which by itself drops none")
	}
	var copies []string
	doubted := map[Doubt][]Day{}
	for i := range days {
		v := &days[i]
		copies = append(copies, v.copies...)
		if v.doubt != NoDoubt {
			doubted[v.doubt] = append(doubted[v.doubt], v.day)
		}
	}
	for _, doubt := range []Doubt{Shortened, Stalled, Gap} {
		if days := doubted[doubt]; len(days) > 0 {
			p.warnf("days older than keep have no source left (%s), and stay because %s; refresh with --allow-drop to drop them",
				SpellDays(days), p.plan.Expiry.explain(doubt))
		}
	}
	switch len(copies) {
	case 0:
	case 1:
		p.warnf("%s, so it is taken for a copy and not for another part", copies[0])
	default:
		p.warnf("%s, so it is taken for a copy and not for another part (and %d more likewise)", copies[0], len(copies)-1)
	}
}
