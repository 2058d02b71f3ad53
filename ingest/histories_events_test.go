package ingest_test

import (
	"fmt"
	"maps"
	"os"
	"path"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// These are the things that happen to a history between its runs.

func (h *history) deliver() {
	stamp := h.today + 1 - partition.Day(h.pick(1+h.pick(40, "reach"), "age"))
	if h.oneIn(40, "a slip of the finger") {
		stamp += 28 * 365
	}
	h.add(&text{stamp: stamp, version: h.pick(3, "version")})
}

func (h *history) correct() {
	if len(h.stored.units) > 0 {
		old := h.stored.units[h.pick(len(h.stored.units), "unit to correct")].text
		h.add(&text{stamp: old.stamp, version: min(old.version+h.pick(2, "higher"), 3)})
	}
}

// add gives a text its part and content, and delivers it.
func (h *history) add(t *text) {
	h.serial++
	t.serial = h.serial
	t.latin1 = h.settings.has("encoding")
	if _, month, dayOfMonth := t.stamp.Time().Date(); (int(month)+dayOfMonth)%3 == 0 {
		t.part = 1 + h.pick(2, "part")
	}
	kind := h.pick(20, "kind of file")
	t.noBytes = kind == 19
	t.badRow = kind == 18
	for i := 0; kind != 19 && kind != 17 && i <= h.pick(3, "rows"); i++ {
		r := record{
			"id":    strconv.Itoa(10*t.serial + i),
			"store": strconv.Itoa(1 + h.pick(3, "store", i)),
			"v":     []string{"3", "", "7", "2.5"}[h.pick(4, "v", i)],
			"c":     []string{"DE", "de", "é", "?"}[h.pick(4, "c", i)],
			"big":   []string{"5", "5", "5", "1234567890123456789"}[h.pick(4, "big", i)],
		}
		t.records = append(t.records, r)
		h.texts[r["id"]] = t
	}
	// Of two texts that wait under one name in two folders, nothing says which is newer.
	for name, other := range h.files {
		isRival := other.stamp == t.stamp && other.part == t.part && other.version == t.version
		if isRival && !slices.ContainsFunc(h.stored.units, func(u *unit) bool { return u.text == other }) {
			h.remove(name)
		}
	}
	h.put(t.name(), t)
}

func (t *text) name() string {
	name := fmt.Sprintf("s_%d", t.stamp.Key())
	if t.part > 0 {
		name += fmt.Sprintf("_part%d", t.part)
	}
	if t.version > 0 {
		name += fmt.Sprintf("_v%d", t.version)
	}
	return name + ".csv"
}

func (t *text) content() string {
	if t.noBytes {
		return ""
	}
	// Blank lines tell texts without rows apart.
	content := strings.Join(sourceColumns, ",") + "\n" + strings.Repeat("\n", t.serial)
	for i, r := range t.records {
		content += strings.Join([]string{r["id"], r["store"], r["v"], r["c"], r["big"]}, ",") + "\n"
		if i == 0 && t.badRow {
			content += "1,2,3,4,5,6,7\n"
		}
	}
	if t.latin1 {
		return strings.ReplaceAll(content, "é", "\xe9")
	}
	return content
}

func (h *history) put(name string, t *text) {
	h.t.Logf("%s: %q", name, strings.Replace(t.content(), strings.Repeat("\n", t.serial), "", 1))
	h.files[name] = t
	h.write(name, t.content())
}

func (h *history) write(name, content string) {
	file := filepath.Join(h.folder, "landing", name)
	h.check(os.MkdirAll(filepath.Dir(file), 0o777))
	h.check(os.WriteFile(file+".tmp", []byte(content), 0o666))
	h.check(os.Rename(file+".tmp", file))
}

func (h *history) remove(name string) {
	h.t.Logf("%s is deleted", name)
	delete(h.files, name)
	h.check(os.Remove(filepath.Join(h.folder, "landing", name)))
}

func (h *history) purge() {
	all := h.oneIn(4, "purge all")
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		if all || h.oneIn(3, "purge", name) {
			h.remove(name)
		}
	}
}

func (h *history) tidy() {
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		t := h.files[name]
		if !h.known[t] || !h.oneIn(2, "tidy", name) {
			continue
		}
		folder := []string{"archive", "done/old", strconv.Itoa(t.stamp.Time().Year())}[h.pick(3, "folder", name)]
		if target := path.Join(folder, t.name()); target != name {
			h.put(target, t)
			if !h.oneIn(3, "copy", name) {
				h.remove(name)
			}
		}
	}
}

// sweep deletes the tidied files that the table has lost sight of. They would come back as other text from another folder.
func (h *history) sweep() {
	for _, name := range slices.Sorted(maps.Keys(h.files)) {
		t := h.files[name]
		isHeld := func(u *unit) bool {
			isExpired := h.stored.settings.policy().At(h.stored.asOf).Expired(u.day)
			return u.text.stamp == t.stamp && u.text.part == t.part && (u.text == t || !isExpired)
		}
		if strings.Contains(name, "/") && (!t.isOffered(h.settings) || !slices.ContainsFunc(h.stored.units, isHeld)) {
			h.remove(name)
		}
	}
}

func (h *history) edit() {
	keys := slices.Sorted(maps.Keys(settingChoices))
	// Most keys change no row. Those that do come up more often.
	for range 3 {
		keys = append(keys, "keep", "refresh", "where", "select", "on_missing", "lookup.file", "same_day", "pattern", "encoding")
	}
	key := keys[h.pick(len(keys), "key")]
	choices := append([]string{""}, settingChoices[key]...)
	h.settings = h.settings.with(key, choices[h.pick(len(choices), "value")])
	h.t.Logf("the settings are now %v", h.settings)
}

func (h *history) changeLookup() {
	regions := map[string]string{}
	text := "store,region\n"
	for store := range 2 {
		region := []string{"north", "south"}[h.pick(2, "region", store)]
		regions[strconv.Itoa(store+1)] = region
		text += fmt.Sprintf("%d,%s\n", store+1, region)
	}
	h.t.Logf("the lookup is now %v", regions)
	h.regions = append(h.regions, regions)
	h.check(os.WriteFile(filepath.Join(h.folder, "stores.csv"), []byte(text), 0o666))
}

func (h *history) wait() { h.today += partition.Day(1 + h.pick(3, "days")*h.pick(8, "more days")) }
