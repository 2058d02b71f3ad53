package partition

import (
	"math/rand/v2"
	"slices"
	"strings"
	"testing"
)

func day(s string) Day {
	if len(s) == len("0105") {
		s = "2024" + s
	}
	d, err := ParseDay(s)
	if err != nil {
		panic(err)
	}
	return d
}

func policy(keep, refresh string) (p Policy) {
	if p.Keep.UnmarshalText([]byte(keep)) != nil || p.Refresh.UnmarshalText([]byte(refresh)) != nil {
		panic(keep + refresh)
	}
	return p
}

func TestLayout(t *testing.T) {
	layout := policy("2 years", "2 months").At(day("2024-09-10"))
	var names []string
	for d := layout.Start; d < layout.Window.End; d = layout.Of(d).End() {
		names = append(names, layout.Of(d).String())
	}
	if got, want := strings.Join(names, " "), "2022 2023 2024-Q1 2024-Q2 2024-Q3-07 2024-Q3-08 2024-Q3-09"; got != want {
		t.Errorf("got  %s\nwant %s", got, want)
	}
	if !layout.Closed(day("0731")) || layout.Closed(day("0801")) || layout.Early(day("0930")) || !layout.Early(day("1001")) {
		t.Errorf("the window is %v", layout.Window)
	}
}

func TestClosedEndShiftsByADay(t *testing.T) {
	p := policy("1 year", "1 month")
	p.ClosedEnd = true
	if layout := p.At(day("0315")); layout.Of(day("0301")).String() != "2024-Q1-02" || layout.Of(day("0302")).String() != "2024-Q1-03" {
		t.Errorf("1 March is in %s", layout.Of(day("0301")))
	}
}

func TestValidate(t *testing.T) {
	for _, c := range []struct {
		keep, refresh string
		ok            bool
	}{{"1 year", "12 months", true}, {"1 year", "365 days", true}, {"1 month", "30 days", true}, {"1 year", "13 months", false}, {"400 days", "1 month", false}} {
		if err := policy(c.keep, c.refresh).Validate(); (err == nil) != c.ok {
			t.Errorf("%+v: %v", c, err)
		}
	}
}

func TestPartitionsNeverOverlapOrLeaveAGap(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 1))
	for range 1500 {
		p := Policy{Periods{1 + random.IntN(5), Grain(random.IntN(4))}, Periods{1 + random.IntN(40), Grain(random.IntN(4))}, random.IntN(2) == 0, false}
		if p.Validate() != nil {
			continue
		}
		today := day("2019-01-01") + Day(random.IntN(3000))
		layout, later := p.At(today), p.At(today+Day(random.IntN(100)))
		var names []string
		inWindow, next := 0, layout.Start
		for next < layout.Window.End {
			part := layout.Of(next)
			parsed, err := ParsePartition(part.String())
			if part.Start != next || part.Grain > p.Keep.Grain || parsed != part || err != nil {
				t.Fatalf("%+v on %s: %s follows %s (%v)", p, today, part, next, err)
			}
			for d := part.Start; d < part.End(); d++ {
				if layout.Of(d) != part || later.Of(d) != later.Of(part.Start) {
					t.Fatalf("%+v on %s: %s is not wholly in %s, now or later", p, today, d, part)
				}
			}
			if layout.InWindow(part) {
				inWindow++
			}
			names, next = append(names, part.String()), part.End()
		}
		if next != layout.Window.End || inWindow != p.Refresh.Count || !slices.IsSorted(names) {
			t.Fatalf("%+v on %s: %v", p, today, names)
		}
	}
}

func TestParsingRefusesNonsense(t *testing.T) {
	for _, s := range []string{"2024-02-30", "2024-1-5", "+2024015", ""} {
		if _, err := ParseDay(s); err == nil {
			t.Errorf("%q is a day", s)
		}
	}
	for _, s := range []string{"2024-Q5", "2024-Q1-04", "2024-Q1-02-30", "24", "2024-01"} {
		if _, err := ParsePartition(s); err == nil {
			t.Errorf("%q is a partition", s)
		}
	}
	for _, s := range []string{"0 days", "3 weeks", "days", "-1 day", "99999 years"} {
		if _, err := ParsePeriods(s); err == nil {
			t.Errorf("%q is a length", s)
		}
	}
}
