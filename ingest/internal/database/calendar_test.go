package database

import (
	"testing"
	"time"
	_ "time/tzdata"

	"github.com/dayfold/dayfold/partition"
)

// These zones have had days without a midnight, with two, and with none at all.
func TestEveryInstantLiesBetweenTheStartsOfItsDayAndTheNext(t *testing.T) {
	for _, name := range []string{"UTC", "Europe/Berlin", "America/Sao_Paulo", "America/Havana", "America/St_Johns", "Pacific/Apia", "Australia/Lord_Howe"} {
		zone, err := time.LoadLocation(name)
		if err != nil {
			t.Fatal(err)
		}
		c := newCalendar(zone)
		for _, e := range append(c[1:], era{start: 0}, era{start: time.Date(2041, 1, 1, 0, 0, 0, 0, time.UTC).Unix()}) {
			for _, distance := range []int64{-86400, -3601, -3600, -1, 0, 1, 3599, 3600, 86400} {
				at := time.Unix(e.start+distance, 0)
				day := partition.Day(c.dayAt(at.Unix()))
				if at.Before(c.startOf(day)) || !at.Before(c.startOf(day+1)) {
					t.Fatalf("%s: %s is on %s, which lasts from %s to %s", name, at.UTC(), day, c.startOf(day), c.startOf(day+1))
				}
				// Newfoundland put its clocks back at one minute past midnight.
				if want := partition.DayOf(at.In(zone)); day != want && name != "America/St_Johns" && at.Year() < 2200 {
					t.Fatalf("%s: %s is on %s, and not on %s", name, at.UTC(), want, day)
				}
			}
		}
	}
}
