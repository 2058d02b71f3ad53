package build

import (
	"math"
	"math/rand/v2"
	"slices"
	"testing"

	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

func delivered(day int, weight int64) segment {
	in := &Input{}
	in.Day = partition.Day(day)
	return segment{input: in, weight: weight}
}

func portionsOf(segments []segment, sizes jobSizes) (portions []portion) {
	for lots := makeLots(segments); len(lots) > 0; {
		var next portion
		next, lots = nextPortion(lots, sizes)
		portions = append(portions, next)
	}
	return portions
}

// storedAs returns the segments of a file that has a row group for each portion, and one row for each segment.
func storedAs(portions []portion) (segments []segment) {
	file := &storedFile{}
	for group, p := range portions {
		file.groups = append(file.groups, datafile.Place{Run: datafile.Run{Offset: int64(len(segments)), Rows: int64(len(p.segments))}})
		for row, s := range p.segments {
			s.input = new(*s.input)
			s.input.From = "file"
			s.file = file
			s.group = group
			s.run = datafile.Run{Offset: int64(row), Rows: 1}
			segments = append(segments, s)
		}
	}
	return segments
}

func TestPortionsKeepDaysWholeAndACorrectionBreaksOneGroup(t *testing.T) {
	random := rand.New(rand.NewPCG(1, 2))
	for range 300 {
		sizes := jobSizes{full: leastJob + random.Int64N(largestJob-leastJob), fair: leastJob + random.Int64N(100<<20)}
		var segments []segment
		for day := range 1 + random.IntN(60) {
			for range 1 + random.IntN(2) {
				segments = append(segments, delivered(day, random.Int64N(1<<(16+random.IntN(10)))))
			}
		}
		portions := portionsOf(segments, sizes)
		var again []segment
		for _, p := range portions {
			if len(again) > 0 && again[len(again)-1].day() == p.segments[0].day() || p.days > 1 && p.weight > sizes.full*5/4 {
				t.Fatalf("a portion of %d days and %d bytes splits a day, or is too large for %+v", p.days, p.weight, sizes)
			}
			again = append(again, p.segments...)
		}
		if !slices.Equal(again, segments) {
			t.Fatal("the portions are not the segments, in order")
		}

		corrected := storedAs(portions)
		at := random.IntN(len(corrected))
		broken := corrected[at].group
		corrected[at] = segments[at]
		if len(portions[broken].segments) == 1 {
			continue // nothing of its group is left to break
		}
		for _, p := range portionsOf(corrected, sizes) {
			if slices.ContainsFunc(p.segments, func(s segment) bool { return s.file != nil && s.group != broken }) && !p.isWhole {
				t.Fatalf("correcting a day of group %d has another group encoded again", broken)
			}
		}
	}
}

func TestThreeYearsOfNightlyLoadsMakeFewGroups(t *testing.T) {
	var stored []segment
	var portions []portion
	for day := range 1096 {
		portions = portionsOf(append(stored, delivered(day, 2200<<10)), jobSizes{full: firstJob, fair: math.MaxInt64})
		stored = storedAs(portions)
	}
	if len(portions) > 200 {
		t.Errorf("there are %d row groups", len(portions))
	}
}
