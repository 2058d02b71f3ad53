package partition

import (
	"cmp"
	"fmt"
	"strings"
	"testing"
)

// offer reads deliveries such as "0105", "0105.v2" or "0105.1of2". After "=" comes the text, which is "a" by default;
// "none" has no rows, "zero" no bytes, "bad" is faulty and "young" has not settled. A final "'" is a new time stamp.
func offer(specs string) (deliveries []Delivery, findings map[string]Finding) {
	findings = map[string]Finding{}
	for spec := range strings.FieldsSeq(specs) {
		name, text, _ := strings.Cut(strings.TrimSuffix(spec, "'"), "=")
		text = cmp.Or(text, "a")
		words := strings.Split(name, ".")
		d := Delivery{Name: name, Day: day(words[0]), Fingerprint: spec, Size: 10, Alias: strings.TrimSuffix(strings.TrimSuffix(name, ".moved"), ".gz")}
		for _, word := range words[1:] {
			switch {
			case word[0] == 'v':
				d.Version.Rank = word
			case strings.Contains(word, "of"):
				d.Part, d.Set = word[:1], int(word[3]-'0')
			case word != "gz":
				d.Variant = word
			}
		}
		f := Finding{Fingerprint: spec, Content: Content{Hash: text, Bytes: 10, Mark: text[:1]}, Parsed: true, Empty: text == "none"}
		switch text {
		case "zero":
			d.Size = 0
		case "young":
			d.Wait = text
		case "bad":
			f.Fault = text
		}
		deliveries, findings[name] = append(deliveries, d), f
	}
	return deliveries, findings
}

// apply plans a run, carries it out, and says what it did.
func apply(state *State, specs string, req Request) (*State, string) {
	deliveries, findings := offer(specs)
	req.Findings = func(key string) Finding { return findings[key] }
	req.Clock = cmp.Or(req.Clock, day("2030-01-01"))
	req.ReadName = func(name string) (Delivery, bool) {
		read, _ := offer(name)
		return read[0], true
	}
	plan := Make(state, deliveries, req)
	next := plan.Next
	var said []string
	for _, step := range plan.Steps {
		next.Files = append(next.Files, step.Kept...)
		if step.Action != Unchanged {
			said = append(said, fmt.Sprintf("%s %s", step.Action, strings.TrimPrefix(step.Partition.String(), "2024-")))
		}
		for _, task := range step.Tasks {
			f := File{ID: fmt.Sprint(task.Partition, specs, req.Today), Partition: task.Partition}
			for _, in := range task.Inputs {
				if found := findings[in.Name]; in.From == "" {
					in.Content, in.Rows, said = found.Content, map[bool]int64{false: 1}[found.Empty], append(said, "read "+in.Name)
				}
				f.Units = append(f.Units, in.Unit)
			}
			next.Files = append(next.Files, f)
		}
	}
	notices := plan.Notices
	for i, list := range [][]Notice{notices.Held, notices.Pending, notices.Rejected, notices.Gone, notices.Superseded, notices.Expired} {
		for _, n := range list {
			said = append(said, []string{"held", "pending", "rejected", "gone", "superseded", "expired"}[i]+" "+n.File)
		}
	}
	if len(plan.Warnings) > 0 {
		said = append(said, "warning")
	}
	return &next, strings.Join(said, ", ")
}

func TestPlan(t *testing.T) {
	type change = func(*Request)
	on := func(s string) change { return func(r *Request) { r.Today = day(s) } }
	rebuild := func(s Selection, drop bool) change { return func(r *Request) { r.Rebuild, r.AllowDrop = &s, drop } }
	june := Selection{Days: []Day{day("0605")}}
	mirror := func(r *Request) { r.MirrorDeletes = true }

	// The table is first loaded on 15 June 2024, keeping 1 year and refreshing 2 months.
	for _, c := range []struct {
		name, loaded, offered string
		change                change
		want                  string
	}{
		{"idle", "0105 0605", "0105 0605", nil, ""},
		{"late day", "0105", "0105 0104", nil, "rebuilt Q1, read 0104"},
		{"too late", "0105", "0105 2022-12-31", nil, "expired 2022-12-31"},
		{"new bytes in the window", "0105 0605 0606", "0105 0605=b 0606", nil, "rebuilt Q2-06, read 0605"},
		{"new version in the window", "0605", "0605 0605.v2=b", nil, "rebuilt Q2-06, read 0605.v2, superseded 0605"},
		{"change in the archive", "0105", "0105=b", nil, "held 0105"},
		{"corrections = apply", "0105", "0105=b", func(r *Request) { r.ApplyCorrections = true }, "rebuilt Q1, read 0105"},
		{"no window", "0105", "0105=b", func(r *Request) { r.Policy.Refresh = Periods{} }, "rebuilt Q1, read 0105"},
		{"missed runs", "0405 0505", "0405=b 0505=b 0910", on("0915"), "merged Q2, read 0505, created Q3-09, read 0910, held 0405"},
		{"same text, new time stamp", "0105 0605", "0105' 0605'", nil, ""},
		{"compressed since", "0605", "0605.gz", nil, ""},
		{"moved since", "0605", "0605.moved", nil, ""},
		{"gone", "0605 0606", "0606", nil, "gone 0605"},
		{"gone, with a lower version left", "0605.v1 0605.v2=b", "0605.v1", nil, "gone 0605.v2, superseded 0605.v1"},
		{"on_missing = drop", "0105 0505 0605 0606", "0606", mirror, "dropped Q2-05, rebuilt Q2-06, gone 0105"},
		{"on_missing = drop, while an empty part is read again", "0605.1of2=none 0605.2of2", "0605.1of2=none", func(r *Request) { r.MirrorDeletes, r.Recipe = true, "new" }, "rebuilt Q2-06, read 0605.1of2"},
		{"an empty source never drops", "0605", "", mirror, "gone 0605, warning"},
		{"rebuild of a gone day", "0605 0606", "0606", rebuild(june, false), "gone 0605"},
		{"rebuild --allow-drop", "0605 0606", "0606", rebuild(june, true), "rebuilt Q2-06"},
		{"rebuild --allow-drop to a lower version", "0605.v2=b", "0605.v1", rebuild(june, true), "rebuilt Q2-06, read 0605.v1"},
		{"rebuild touches nothing else", "0105 0605", "0105=b 0605 0607", rebuild(june, false), "rebuilt Q2-06, read 0605, held 0105"},
		{"rebuild --held", "0105 0106 0605", "0105=b 0106 0605=b", rebuild(Selection{Held: true}, false), "rebuilt Q1, read 0105"},
		{"would empty a day", "0605", "0605=none", nil, "held 0605"},
		{"empty higher version", "0605.v1", "0605.v1 0605.v2=none", nil, "held 0605.v2"},
		{"emptied on request", "0605", "0605=none", rebuild(june, false), "rebuilt Q2-06, read 0605"},
		{"not emptied in passing", "0605", "0605=none", rebuild(Selection{All: true}, false), "held 0605"},
		{"zero bytes", "0605", "0605=zero", nil, "pending 0605"},
		{"after the head", "0605", "0605 0701", nil, "pending 0701"},
		{"young", "0605", "0605=young", nil, "pending 0605"},
		{"faulty", "0605", "0605=bad 0606", nil, "rebuilt Q2-06, read 0606, rejected 0605"},
		{"expiry", "2023-09-01 0605", "0605 2025-01-01", on("2025-01-02"), "dropped 2023, merged Q2, created 2025-Q1-01, read 2025-01-01"},
		{"wrong clock", "0605", "", on("2028-01-01"), "merged 2024, warning"},
		{"wrong clock, with the source there", "0605", "0605", on("2028-01-01"), "dropped Q2-06, expired 0605"},
		{"keep shortened", "2023-03-01 0605", "0605", func(r *Request) { r.Policy = policy("6 months", "2 months") }, "rebuilt 2023-Q1-03, warning"},
		{"keep shortened, --allow-drop", "2023-03-01 0605", "0605", func(r *Request) { r.Policy, r.AllowDrop = policy("6 months", "2 months"), true }, "dropped 2023"},
		{"a file dated by the wrong clock", "0605", "2052-01-01", on("2052-01-01"), "merged 2024, created 2052-Q1-01, read 2052-01-01, warning"},
		{"overwritten with as many bytes, under the wrong clock", "0605", "0605=b", on("2028-01-01"), "merged 2024, expired 0605, warning"},
		{"on_missing = drop, with the clock set back", "0105 0605", "0605", func(r *Request) { r.MirrorDeletes, r.Today, r.Clock = true, day("0106"), day("0106") }, "rebuilt Q1-01, gone 0105"},
		{"far in the future", "0605", "0605 2052-01-01", nil, "held 2052-01-01"},
		{"each day vouches for a year", "", "2025-06-01 2026-05-01 2027-06-01", func(r *Request) { r.Policy = Policy{} }, "created 2025-Q2-06-01, read 2025-06-01, created 2026-Q2-05-01, read 2026-05-01, held 2027-06-01"},
		{"latest, more than a week ahead", "0605", "0605 0623", func(r *Request) { r.Latest = true }, "held 0623"},
		{"earlier --as-of", "0105 0205 0605", "0105 0205 0605", on("0210"), "warning"},
		{"stored date ahead of the clock", "0105 0205", "0105 0205", func(r *Request) { r.Today, r.Clock = day("0210"), day("0210") }, "rebuilt Q1-01, rebuilt Q1-02"},
		{"incomplete set", "", "0605.1of2", nil, "pending 0605.1of2"},
		{"one part corrected, one purged", "0605.1of2 0605.2of2", "0605.2of2=b", nil, "rebuilt Q2-06, read 0605.2of2, gone 0605.1of2"},
		{"new total", "0605.1of2 0605.2of2", "0605.1of2 0605.1of1", nil, "rebuilt Q2-06, read 0605.1of1, superseded 0605.1of2"},
		{"new total after a corrected part", "0605.1of2.v2 0605.2of2", "0605.1of1=b", nil, "rebuilt Q2-06, read 0605.1of1"},
		{"a replaced set stays replaced", "0605.1of1=b 0605.1of2.v2 0605.2of2.v2", "0605.1of1.gz=b'", nil, "gone 0605.1of2.v2, gone 0605.2of2.v2, superseded 0605.1of1.gz"},
		{"two sets, neither all newer", "", "0605.1of1.v2=b 0605.1of2.v3 0605.2of2", nil, "held 0605.1of1.v2, held 0605.1of2.v3, held 0605.2of2"},
		{"two complete sets at once", "", "0605.1of1=b 0605.1of2 0605.2of2", nil, "held 0605.1of2, held 0605.2of2, held 0605.1of1"},
		{"blank top version, on_missing = drop", "0605.v1 0605.v2=b", "0605.v1 0605.v2=none", mirror, "held 0605.v2"},
		{"rebuild --all --allow-drop on an empty source", "0605", "", rebuild(Selection{All: true}, true), "gone 0605, warning"},
		{"new total, incomplete", "0605.1of1", "0605.1of1 0605.1of2", nil, "pending 0605.1of2"},
		{"one file becomes parts", "0605", "0605 0605.1of2 0605.2of2", nil, "held 0605.1of2, held 0605.2of2"},
		{"both at once", "", "0605 0605.1of1", nil, "held 0605.1of1, held 0605"},
		{"unexplained twin", "0605", "0605 0605.final=b", nil, "rejected 0605.final"},
		{"unexplained twin after a purge", "0605", "0605.final=b", nil, "rejected 0605.final"},
		{"equal rank, equal text", "", "0605 0605.gz", nil, "created Q2-06, read 0605, superseded 0605.gz"},
		{"equal rank, other text", "", "0605 0605.gz=b", nil, "rejected 0605.gz"},
		{"detect_changes = off", "0105 0605", "0105 0605", func(r *Request) { r.Detect = Always }, "rebuilt Q2-06, read 0605"},
		{"detect_changes = max", "0605 0606", "0605=aa 0606=b", func(r *Request) { r.Detect = ByMark }, "rebuilt Q2-06, read 0606, superseded 0605"},
		{"new definition", "0105 0106", "0105", func(r *Request) { r.Recipe = "new" }, "rebuilt Q1, read 0105, gone 0106"},
		{"new lookup", "0105 0605", "0105 0605", func(r *Request) { r.Lookups = "new" }, "rebuilt Q2-06, read 0605, held 0105"},
		{"latest", "0505", "0505 0605 0606=none", func(r *Request) { r.Latest = true }, "dropped Q2-05, created Q2-06, read 0605, held 0606, superseded 0505"},
	} {
		t.Run(c.name, func(t *testing.T) {
			req := Request{Policy: policy("1 year", "2 months"), Today: day("0615")}
			req.Previous = req.Policy
			state, _ := apply(&State{}, c.loaded, req)
			if c.change != nil {
				c.change(&req)
			}
			state, got := apply(state, c.offered, req)
			if got != c.want {
				t.Errorf("got  %s\nwant %s", got, c.want)
			}
			req.Previous = req.Policy
			if _, again := apply(state, c.offered, req); req.Rebuild == nil && req.Detect != Always && (strings.Contains(again, "read") || strings.Contains(again, "ed Q")) {
				t.Errorf("a second run is not idle: %s", again)
			}
		})
	}
}

func TestAFaultyCorrectionKeepsItsDayOpen(t *testing.T) {
	req := Request{Policy: policy("1 year", "1 day"), Today: day("0605")}
	state, _ := apply(&State{}, "0605", req)
	for range 3 {
		req.Today++
		state, _ = apply(state, "0605=bad", req)
	}
	if _, got := apply(state, "0605=b", req); got != "rebuilt Q2-06-05, read 0605" {
		t.Error(got)
	}
}

func TestLargeFilesStayAndTasksEndAtDayBorders(t *testing.T) {
	req := Request{Today: day("2025-06-01")}
	state, _ := apply(&State{}, "0105 0106", req)
	state.Files[0].Size = FileBytes
	deliveries, _ := offer("0105 0106 0107.1of2 0107.2of2 0108 0109")
	req.TaskBytes = 10
	req.Findings = func(string) Finding { return Finding{} }
	step := Make(state, deliveries, req).Steps[0]
	var sizes []int
	for _, task := range step.Tasks {
		sizes = append(sizes, len(task.Inputs))
	}
	if got := fmt.Sprint(len(step.Kept), sizes); got != "1 [2 1 1]" {
		t.Error(got)
	}
}
