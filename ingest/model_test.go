package ingest_test

import (
	"cmp"
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// The model says what the manual promises, as simply as it can. It knows nothing of folders, hashes, partitions or Parquet.

// record is a row, by column. A null is absent.
type record map[string]string

// text is the content of a delivery, with what its name says. Copies share one.
type text struct {
	serial  int // later deliveries have higher ones
	stamp   partition.Day
	part    int // 0 for a day in one file
	version int

	records []record
	noBytes bool
	badRow  bool
	latin1  bool
}

func (t *text) isEmpty() bool { return len(t.records) == 0 }

func (t *text) hasAccent() bool {
	return slices.ContainsFunc(t.records, func(r record) bool { return r["c"] == "é" })
}

// dayUnder returns the day that a pattern reads in the text's name, or false if the table does not take the file.
func (t *text) dayUnder(s settings) (partition.Day, bool) {
	if s["pattern"] != swappedPattern {
		return t.stamp, true
	}
	year, month, day := t.stamp.Time().Date()
	return partition.ValidDate(year, day, int(month))
}

func (t *text) isOffered(s settings) bool {
	_, fits := t.dayUnder(s)
	return fits && (!s.has("exclude") || t.version != 3)
}

// unit is a loaded text.
type unit struct {
	text    *text
	day     partition.Day
	records []record
	recipe  string
	regions int // which content of the lookup file it was joined to, or -1
	asLatin bool
}

type promise struct {
	policy  partition.Policy
	through partition.Day
}

// table is the model's state after a commit.
type table struct {
	settings settings // nil before the first
	units    []*unit  // by day and part
	asOf     partition.Day
	open     map[partition.Day]bool
	promises []promise
}

// situation is all that a run depends on.
type situation struct {
	stored   table
	settings settings
	landing  []*text
	regions  []map[string]string // every content that the lookup file has had
	today    partition.Day

	allowDrop bool
	partial   bool
	rebuild   *partition.Day
}

// ending is how a run ends.
type ending string

const (
	completed ending = "completed"
	faulty    ending = "faulty files"
	refused   ending = "refused by the gate"
)

// simulation is one run of the model.
type simulation struct {
	situation
	policy   partition.Policy
	layout   partition.Layout
	offered  map[partition.Day][]*text
	loaded   map[partition.Day][]*unit
	origin   map[*unit]*unit // of each stored unit that is renamed, reshaped or converted
	promises []promise

	rejected, waiting map[partition.Day]bool
	unreadable        map[*text]bool
	unshapeable       bool
}

func simulate(s situation) (table, ending) {
	m := &simulation{
		situation:  s,
		policy:     s.settings.policy(),
		offered:    map[partition.Day][]*text{},
		loaded:     map[partition.Day][]*unit{},
		origin:     map[*unit]*unit{},
		rejected:   map[partition.Day]bool{},
		waiting:    map[partition.Day]bool{},
		unreadable: map[*text]bool{},
	}
	if s.rebuild != nil {
		m.today = s.stored.asOf
	}
	m.layout = m.policy.At(m.today)
	m.sortByDay()
	m.promise()
	decided := map[partition.Day][]*unit{}
	for _, day := range m.days() {
		decided[day] = m.decide(day)
	}
	if s.settings.has("load") {
		m.keepLatest(decided)
	}
	if len(m.rejected) > 0 && !s.partial {
		return s.stored, faulty
	}
	next := m.assemble(decided)
	switch {
	case !s.allowDrop && (m.unshapeable || m.losesOnlyCopy(next)):
		return s.stored, refused
	case len(next.units) == 0 && s.stored.settings == nil:
		next = s.stored
	}
	if len(m.rejected) > 0 {
		return next, faulty
	}
	return next, completed
}

func (m *simulation) sortByDay() {
	for _, t := range m.landing {
		if day, _ := t.dayUnder(m.settings); t.isOffered(m.settings) {
			m.offered[day] = append(m.offered[day], t)
		}
	}
	for _, stored := range m.stored.units {
		u := *stored
		if day, fits := u.text.dayUnder(m.settings); fits {
			u.day = day
		}
		m.origin[&u] = stored
		m.loaded[u.day] = append(m.loaded[u.day], &u)
	}
}

func (m *simulation) days() []partition.Day {
	days := slices.AppendSeq(slices.Collect(maps.Keys(m.loaded)), maps.Keys(m.offered))
	slices.Sort(days)
	return slices.Compact(days)
}

func (m *simulation) newestLoaded() partition.Day {
	return slices.Max(slices.AppendSeq([]partition.Day{m.today}, maps.Keys(m.loaded)))
}

// promise keeps an edited policy in force for the days that were loaded under it.
func (m *simulation) promise() {
	if m.policy.Keep.Count == 0 || len(m.loaded) == 0 {
		return
	}
	days := slices.Sorted(maps.Keys(m.loaded))
	for _, p := range m.stored.promises {
		if p.through >= days[0] && p.policy != m.policy {
			m.promises = append(m.promises, p)
		}
	}
	if before := m.stored.settings.policy(); before != m.policy {
		m.promises = append(m.promises, promise{before, days[len(days)-1]})
	}
}

// doubts reports whether a day is older than keep only by a shortened keep, a stalled feed or a gap.
func (m *simulation) doubts(day partition.Day, days []partition.Day, promises []promise) bool {
	for _, p := range promises {
		if day <= p.through && !p.policy.At(m.today).Expired(day) {
			return true
		}
	}
	newest := partition.Day(0)
	for _, other := range days {
		if other > m.today {
			break
		}
		if newest >= day && m.policy.Keep.After(newest) < other {
			return true
		}
		newest = other
	}
	return partition.Periods{Count: 1, Grain: m.policy.Keep.Grain}.After(newest) < m.today
}

func (m *simulation) isOpen(day partition.Day) bool {
	wasOpen := m.stored.settings != nil && !m.policy.At(min(m.stored.asOf, m.today)).Closed(day)
	return !m.layout.Closed(day) || wasOpen || m.stored.open[day]
}

func (m *simulation) mayChange(day partition.Day) bool {
	return m.rebuild != nil || m.settings.has("corrections") || m.isOpen(day)
}

func (m *simulation) isTooFarAhead(day partition.Day) bool {
	if m.settings.has("load") {
		return day > m.today+7
	}
	year := partition.Periods{Count: 1, Grain: partition.Years}
	newest := m.newestLoaded()
	for _, other := range m.days() {
		if other <= year.After(newest) {
			newest = max(newest, other)
		}
	}
	return day > newest
}

func (m *simulation) hasSource(u *unit) bool { return slices.Contains(m.offered[u.day], u.text) }

// decide returns a day's units after the run.
func (m *simulation) decide(day partition.Day) []*unit {
	loaded := m.loaded[day]
	next := loaded
	switch {
	case m.rebuild != nil && day != *m.rebuild:
		return loaded
	case m.layout.Expired(day) && (m.rebuild == nil || loaded == nil):
		isOnlyCopy := slices.ContainsFunc(loaded, func(u *unit) bool { return !m.hasSource(u) })
		if m.allowDrop || !isOnlyCopy || !m.doubts(day, m.days(), m.promises) {
			return nil
		}
	case loaded == nil && m.rebuild == nil && m.isTooFarAhead(day):
		return nil
	case loaded == nil && m.layout.Early(day):
		return nil
	default:
		next = m.decideParts(day)
	}
	next = slices.Clone(next)
	for i, u := range next {
		isOutdated := u.recipe != m.settings.recipe() || u.regions != m.regionsNow() && m.mayChange(day)
		followsEncoding := u.asLatin && !m.settings.has("encoding") && (!u.text.latin1 || !u.text.hasAccent())
		if m.origin[u] != nil && m.hasSource(u) && (isOutdated || followsEncoding) {
			next[i] = m.load(day, u, u.text)
		}
	}
	return next
}

func (m *simulation) decideParts(day partition.Day) (next []*unit) {
	for part := range 3 {
		var u *unit
		if i := slices.IndexFunc(m.loaded[day], func(u *unit) bool { return u.text.part == part }); i >= 0 {
			u = m.loaded[day][i]
		}
		if u = m.decidePart(day, part, u); u != nil {
			next = append(next, u)
		}
	}
	loads := slices.ContainsFunc(next, func(u *unit) bool {
		return !slices.ContainsFunc(m.loaded[day], func(old *unit) bool { return old.text == u.text })
	})
	if loads && hasRows(m.loaded[day]) && !hasRows(next) && m.rebuild == nil {
		return m.loaded[day]
	}
	return next
}

func hasRows(units []*unit) bool {
	return slices.ContainsFunc(units, func(u *unit) bool { return !u.text.isEmpty() })
}

func (m *simulation) decidePart(day partition.Day, part int, u *unit) *unit {
	versions := slices.DeleteFunc(slices.Clone(m.offered[day]), func(t *text) bool { return t.part != part })
	slices.SortFunc(versions, func(a, b *text) int { return cmp.Or(b.version-a.version, b.serial-a.serial) })
	versions = slices.CompactFunc(versions, func(a, b *text) bool { return a.version == b.version })
	mirrors := m.settings.has("on_missing") && len(m.offered) > 0 && !m.policy.At(m.newestLoaded()).Closed(day)
	if m.rebuild != nil {
		mirrors = m.allowDrop
	}
	if len(versions) == 0 {
		if mirrors {
			return nil
		}
		return u
	}
	top := versions[0].version
	for len(versions) > 0 {
		worthKeeping := part == 0 && m.rebuild == nil && (u == nil || !u.text.isEmpty())
		lowerHasRows := slices.ContainsFunc(versions[1:], func(t *text) bool { return !t.isEmpty() })
		if versions[0].noBytes {
			m.waiting[day] = true
		} else if !versions[0].isEmpty() || !worthKeeping || !lowerHasRows {
			break
		}
		versions = versions[1:]
	}
	if len(versions) == 0 {
		return u
	}
	winner := versions[0]
	switch {
	case u == nil:
	case winner.version < u.text.version && u.text.version <= top:
		return u
	case winner.version < u.text.version || winner.version == u.text.version && winner.serial < u.text.serial:
		if !mirrors {
			return u
		}
	case m.rebuild != nil:
	case m.settings["detect_changes"] == `"off"` && m.isOpen(day):
	case winner == u.text || !m.mayChange(day):
		return u
	}
	return m.load(day, u, winner)
}

func (m *simulation) regionsNow() int {
	if !m.settings.has("lookup.file") {
		return -1
	}
	last := m.regions[len(m.regions)-1]
	return slices.IndexFunc(m.regions, func(content map[string]string) bool { return maps.Equal(content, last) })
}

// load reads a text in place of u, which stays if that fails.
func (m *simulation) load(day partition.Day, u *unit, t *text) *unit {
	s := m.settings
	needsLatin := t.latin1 && t.hasAccent()
	asLatin := s.has("encoding")
	if u != nil && u.text == t {
		asLatin = u.asLatin && (asLatin || needsLatin)
	}
	if needsLatin && !asLatin || t.badRow && (!s.has("bad_rows") || s.has("max_bad_rows")) {
		m.rejected[day] = true
		m.unreadable[t] = true
		return u
	}
	next := &unit{text: t, day: day, recipe: s.recipe(), regions: m.regionsNow(), asLatin: asLatin}
	for _, r := range t.records {
		r = maps.Clone(r)
		if r["c"] == "é" && asLatin && !t.latin1 {
			r["c"] = "Ã©"
		}
		if r["c"] == "?" && s.has("csv.nulls") {
			delete(r, "c")
		}
		m.join(r)
		m.compute(r)
		if m.passes(r) {
			next.records = append(next.records, r)
		}
	}
	return next
}

func (m *simulation) join(r record) {
	r["region"] = m.regions[len(m.regions)-1][r["store"]]
}

func (m *simulation) compute(r record) {
	r["times"] = ""
	if store, err := strconv.Atoi(r["store"]); err == nil && m.settings.has("column.expr") {
		r["times"] = strconv.Itoa(store * (2 + strings.Count(m.settings["column.expr"], "* 3")))
	}
}

func (m *simulation) passes(r record) bool {
	switch m.settings["where"] {
	case "":
		return true
	case byRegion:
		return r["region"] == "north"
	case `'c == "de"'`:
		return r["c"] == "de"
	}
	return r["store"] != "2" && r["store"] != ""
}

// keepLatest leaves only the newest day that has rows.
func (m *simulation) keepLatest(decided map[partition.Day][]*unit) {
	newestUpTo := func(limit partition.Day) (newest partition.Day) {
		for day, units := range decided {
			if day <= limit && hasRows(units) {
				newest = max(newest, day)
			}
		}
		return newest
	}
	newest := newestUpTo(1 << 30)
	believed := newestUpTo(m.today + 7)
	passesOver := m.allowDrop && newest > m.today+7 && believed > 0
	if passesOver {
		newest = believed
	}
	for day := range decided {
		isReplaced := day < newest || passesOver && day > m.today+7
		if isReplaced {
			delete(m.rejected, day)
		}
		if isReplaced || day > newest && newest > 0 && m.loaded[day] == nil {
			delete(decided, day)
		}
	}
}

func (m *simulation) assemble(decided map[partition.Day][]*unit) table {
	next := table{settings: m.settings, asOf: m.today, open: map[partition.Day]bool{}, promises: m.promises}
	if m.allowDrop && m.rebuild == nil {
		next.promises = nil
	}
	for _, day := range slices.Sorted(maps.Keys(decided)) {
		for _, u := range decided[day] {
			if m.origin[u] != nil && (m.rebuild == nil || day == *m.rebuild) {
				m.reshape(u)
			}
			m.project(u)
			next.units = append(next.units, u)
		}
		hasUnits := len(decided[day])+len(m.loaded[day]) > 0
		next.open[day] = (m.rejected[day] || m.waiting[day]) && hasUnits && m.settings.has("refresh") && m.isOpen(day)
	}
	if m.rebuild != nil {
		next.open = m.stored.open
	}
	return next
}

// project gives a unit's rows the table's columns and types.
func (m *simulation) project(u *unit) {
	records := u.records
	u.records = nil
	for _, r := range records {
		kept := record{}
		for _, name := range m.settings.columns() {
			kept[name] = r[name]
		}
		if f, err := strconv.ParseFloat(kept["big"], 64); err == nil && m.settings.has("column.type") {
			kept["big"] = strconv.FormatFloat(f, 'f', -1, 64)
		}
		u.records = append(u.records, kept)
	}
}

// restating says what it takes to shape stored rows anew, and whether they are enough for it.
func (m *simulation) restating(rejoin bool) (joins, computes, filters, possible bool) {
	was, is := m.stored.settings, m.settings
	joins = is.has("lookup.file") && (rejoin || was.join() != is.join())
	computes = is.has("column.expr") && was["column.expr"] != is["column.expr"]
	filters = is.has("where") && (was["where"] != is["where"] || is["where"] == byRegion && joins)
	needed := slices.DeleteFunc(is.columns(), func(name string) bool { return !slices.Contains(sourceColumns, name) })
	if joins || computes || filters && is["where"] == `"store != 2"` {
		needed = append(needed, "store")
	}
	if filters && is["where"] == `'c == "de"'` {
		needed = append(needed, "c")
	}
	lacksColumn := slices.ContainsFunc(needed, func(name string) bool { return !slices.Contains(was.columns(), name) })
	lacksRows := was.has("where") && (filters || !is.has("where"))
	return joins, computes, filters, !lacksColumn && !lacksRows
}

// reshape brings a unit that is not read again up to date, from its stored rows.
func (m *simulation) reshape(u *unit) {
	edited := m.stored.settings.shaping() != m.settings.shaping()
	_, _, _, canRejoin := m.restating(true)
	mayRejoin := canRejoin || m.allowDrop || m.stored.settings.join() != m.settings.join()
	rejoin := u.regions != m.regionsNow() && (edited || m.mayChange(u.day)) && mayRejoin
	if !edited && !rejoin {
		return
	}
	if rejoin {
		u.regions = m.regionsNow()
	}
	joins, computes, filters, possible := m.restating(rejoin)
	m.unshapeable = m.unshapeable || !possible && !u.text.isEmpty()
	records := u.records
	u.records = nil
	for _, r := range records {
		r = maps.Clone(r)
		if joins {
			m.join(r)
		}
		if computes {
			m.compute(r)
		}
		if !filters || m.passes(r) {
			u.records = append(u.records, r)
		}
	}
}

// losesOnlyCopy is the rule of the gate.
func (m *simulation) losesOnlyCopy(next table) bool {
	for renamed, was := range m.origin {
		if len(was.records) == 0 || m.hasSource(renamed) && !m.unreadable[was.text] {
			continue
		}
		if slices.Contains(next.units, renamed) && m.isHarmed(was, renamed) || !slices.Contains(next.units, renamed) && !m.mayLeave(was, renamed, next) {
			return true
		}
	}
	return false
}

func (m *simulation) isHarmed(was, is *unit) bool {
	if len(is.records) < len(was.records) || is.day != was.day && m.layout.Expired(is.day) {
		return true
	}
	for i, r := range was.records {
		for name, value := range r {
			now, kept := is.records[i][name]
			if !kept || name == "big" && now != value {
				return true
			}
		}
	}
	return false
}

func (m *simulation) mayLeave(was, renamed *unit, next table) bool {
	before := m.stored.settings
	keepsDay := was.day == renamed.day
	for _, u := range next.units {
		isNewer := u.day == renamed.day && u.text.part == was.text.part && u.text.version >= was.text.version
		if isNewer || before.has("load") && m.settings.has("load") && keepsDay && u.day > was.day {
			return true
		}
	}
	if before.has("on_missing") && m.settings.has("on_missing") && keepsDay && !before.policy().At(m.today).Closed(was.day) {
		return true
	}
	days := slices.Collect(maps.Keys(m.offered))
	for _, u := range m.stored.units {
		days = append(days, u.day)
	}
	slices.Sort(days)
	promises := m.stored.promises
	if before.policy() != m.policy {
		promises = append(slices.Clone(promises), promise{before.policy(), was.day})
	}
	return m.layout.Expired(was.day) && !m.doubts(was.day, days, promises)
}
