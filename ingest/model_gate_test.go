package ingest_test

import (
	"maps"
	"slices"
)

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
	isMirrored := before.has("on_missing") && m.settings.has("on_missing") && !was.chosen
	if isMirrored && keepsDay && !before.policy().At(m.today).Closed(was.day) {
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
