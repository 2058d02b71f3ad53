package ingest_test

import (
	"fmt"
	"maps"
	"math/rand/v2"
	"slices"
	"strings"
	"testing"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

type delivery struct {
	version int
	rows    []string
}

// model is the policy "keep 1 quarter, refresh 10 days" for one file a day, stated as simply as it can be.
type model struct {
	landing        map[partition.Day]map[int][]string
	table          map[partition.Day]delivery
	today, lastRun partition.Day
}

func (m *model) top(d partition.Day) delivery {
	version := slices.Max(slices.Collect(maps.Keys(m.landing[d])))
	return delivery{version, m.landing[d][version]}
}

func (m *model) refresh() {
	year, month, _ := m.today.Time().Date()
	start := partition.Date(year, int(month)-(int(month)-1)%3-3, 1)
	for d := range m.landing {
		loaded, ok := m.table[d]
		if top := m.top(d); d <= m.today && (!ok || top.version >= loaded.version && d > m.lastRun-10) {
			m.table[d] = top
		}
	}
	maps.DeleteFunc(m.table, func(d partition.Day, _ delivery) bool { return d < start })
	m.lastRun = m.today
}

func (m *model) rebuildHeld() {
	for d, loaded := range m.table {
		if m.landing[d] != nil && m.top(d).version >= loaded.version {
			m.table[d] = m.top(d)
		}
	}
}

func (m *model) rows() (rows []string) {
	for _, d := range slices.Sorted(maps.Keys(m.table)) {
		for _, row := range m.table[d].rows {
			rows = append(rows, d.String()+" "+row)
		}
	}
	return rows
}

func TestRandomHistories(t *testing.T) {
	for seed := range uint64(8) {
		t.Run(fmt.Sprint(seed), func(t *testing.T) {
			t.Parallel()
			w := newWorld(t, `keep = "1 quarter"`, `refresh = "10 days"`, []string{`format = "parquet"`, `format = "delta"`}[seed%2])
			playHistory(w, rand.New(rand.NewPCG(seed, 0)))
		})
	}
}

func playHistory(w *world, random *rand.Rand) {
	m := &model{landing: map[partition.Day]map[int][]string{}, table: map[partition.Day]delivery{}, today: day("0120"), lastRun: day("0120")}
	name := func(d partition.Day, version int) string { return fmt.Sprintf("%d_v%d", d.Key(), version) }
	serial := 0
	for step := range 40 {
		for range random.IntN(5) {
			d, version := m.today+1-partition.Day(random.IntN(1+random.IntN(40))), 1+random.IntN(3)
			var rows []string
			for range 1 + random.IntN(3) {
				serial++
				// The column widens to double part of the way through.
				rows = append(rows, fmt.Sprintf("%d|%s", serial, []string{"", "3", "2.5"}[random.IntN(2+step/20)]))
			}
			if m.landing[d] == nil {
				m.landing[d] = map[int][]string{}
			}
			m.landing[d][version] = rows
			w.put(name(d, version), "id,v/"+strings.ReplaceAll(strings.Join(rows, "/"), "|", ","))
		}
		for _, d := range slices.Sorted(maps.Keys(m.landing)) {
			if top := m.top(d).version; random.IntN(6) == 0 {
				w.purge(name(d, top))
				if delete(m.landing[d], top); len(m.landing[d]) == 0 {
					delete(m.landing, d)
				}
			}
		}
		m.today += partition.Day(random.IntN(3) * random.IntN(12))
		w.on(m.today.String()).run(ingest.Request{AllowDrop: true})
		if m.refresh(); random.IntN(5) == 0 && len(m.table) > 0 {
			w.run(ingest.Request{Rebuild: &partition.Selection{Held: true}})
			m.rebuildHeld()
		}
		table := w.table()
		for i := range table.Rows {
			table.Rows[i] = table.Days[i] + " " + table.Rows[i]
		}
		w.equal(table.Rows, m.rows())
	}
}
