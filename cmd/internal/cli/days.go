package cli

import (
	"errors"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/partition"
)

// dayFlags are the flags with which rebuild, drop and dismiss name their days.
type dayFlags struct {
	days, partitions []string
	from, to         *partition.Day
	held, all        bool
}

// addTo defines those that all three have.
func (f *dayFlags) addTo(cmd *cobra.Command) {
	flags := cmd.Flags()
	flags.StringSliceVar(&f.days, "day", nil, "this day")
	flags.Var(dayFlag{&f.from}, "from", "the days from this one")
	flags.Var(dayFlag{&f.to}, "to", "the days up to and including this one")
}

// selection fails if no day is named. choices lists the flags that would do so.
func (f *dayFlags) selection(choices string) (_ *partition.Selection, err error) {
	hasRange := f.from != nil || f.to != nil
	if len(f.days)+len(f.partitions) == 0 && !hasRange && !f.held && !f.all {
		return nil, errors.New("say which days: " + choices)
	}
	selection := &partition.Selection{Held: f.held, All: f.all}
	selection.Days, err = parseAll(f.days, partition.ParseDay)
	if err != nil {
		return nil, err
	}
	selection.Partitions, err = parseAll(f.partitions, partition.ParsePartition)
	if err != nil || !hasRange {
		return selection, err
	}
	days, err := dayRange(f.from, f.to, 1, "--to is before --from")
	if err != nil {
		return nil, err
	}
	selection.Ranges = []partition.Range{*days}
	return selection, nil
}

// dayRange leaves a side that is not given open. extra is 1 if end is the last day rather than the one after.
func dayRange(start, end *partition.Day, extra partition.Day, complaint string) (*partition.Range, error) {
	r := &partition.Range{Start: partition.Date(1, 1, 1), End: partition.Date(9999, 12, 31)}
	if start != nil {
		r.Start = *start
	}
	if end != nil {
		r.End = *end + extra
	}
	if r.End <= r.Start {
		return nil, errors.New(complaint)
	}
	return r, nil
}

func parseAll[T any](texts []string, parse func(string) (T, error)) ([]T, error) {
	values := make([]T, len(texts))
	for i, text := range texts {
		var err error
		if values[i], err = parse(text); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// dayFlag is a flag that takes a day.
type dayFlag struct{ day **partition.Day }

func (f dayFlag) Type() string { return "day" }

func (f dayFlag) String() string {
	if f.day == nil || *f.day == nil {
		return ""
	}
	return (*f.day).String()
}

func (f dayFlag) Set(text string) error {
	day, err := partition.ParseDay(text)
	*f.day = &day
	return err
}
