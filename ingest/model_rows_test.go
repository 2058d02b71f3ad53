package ingest_test

import (
	"maps"
	"slices"
	"strconv"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// This is how the model reads and shapes rows.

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
	next.loaded = m.request
	if u != nil && u.text == t {
		next.loaded = u.loaded
		next.chosen = u.chosen
	}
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
