package main

import (
	"context"
	"fmt"
	"os"
	"path/filepath"
	"time"
)

// strain is a first load that tries to use much memory, or to make many row groups.
type strain struct {
	title string
	// inputs go into one landing folder, each from its own first day on.
	inputs      []input
	environment []string
}

func strains() []strain {
	return []strain{
		{title: "Three years of 2.2 MiB days", inputs: []input{{name: "years", shape: mixed, files: 1096, fileBytes: 22 * mebibyte / 10}}},
		{title: "50 kB of random text a row, 40 days", inputs: []input{{name: "noise", shape: noise, files: 40, fileBytes: 10 * mebibyte}}},
		{title: "50 kB of random text a row, one day", inputs: []input{{name: "noise1", shape: noise, files: 1, fileBytes: 400 * mebibyte}}},
		{title: "A day of 5,000 columns, and one of 500,000 rows", inputs: []input{
			{name: "broad", shape: numbers(5000), files: 1, fileBytes: 1},
			{name: "narrow", shape: digits, files: 1, fileBytes: 1_000_000},
		}},
		{title: "32 cores and 1 GB", inputs: []input{mixedInput}, environment: []string{"GOMAXPROCS=32", "GOMEMLIMIT=950MiB"}},
	}
}

func (b *bench) limits(ctx context.Context) error {
	t := table{heading: []string{"Strain", "Input", "dayfold", "Row groups", "Memory"}}
	for _, s := range strains() {
		if !b.only.MatchString(s.title) {
			continue
		}
		if err := b.strain(ctx, &t, s); err != nil {
			return fmt.Errorf("%s: %w", s.title, err)
		}
	}
	return nil
}

func (b *bench) strain(ctx context.Context, t *table, s strain) error {
	landing, err := b.combine(s.inputs)
	if err != nil {
		return err
	}
	var lake string
	samples := make([]sample, b.runs)
	for i := range samples {
		lake = b.scratch("lake")
		flush()
		if _, samples[i], err = executeWith(ctx, s.environment, b.dayfold, "refresh", landing, lake); err != nil {
			return err
		}
	}
	groups := ""
	if len(b.peers) > 0 {
		if groups, err = b.ask(ctx, "row_groups", lake); err != nil {
			return err
		}
	}
	own := median(samples)
	t.row(s.title, describeFolder(landing), duration(own.seconds), groups, size(own.peak))
	return nil
}

// combine returns a folder of hard links to the files of some inputs, in which those follow each other day by day.
func (b *bench) combine(inputs []input) (string, error) {
	folder := b.scratch("combined")
	if err := os.MkdirAll(folder, 0o777); err != nil {
		return "", err
	}
	day := firstDay
	for _, in := range inputs {
		landing, err := b.landing(in)
		for i := 0; i < in.files && err == nil; i++ {
			err = os.Link(filepath.Join(landing, in.fileName(i)), filepath.Join(folder, day.Format("sales_20060102.csv")))
			day = day.Add(24 * time.Hour)
		}
		if err != nil {
			return "", err
		}
	}
	return folder, nil
}
