package main

import (
	"context"
	"fmt"
	"strconv"
)

// work is something to time. run counts from 0.
type work func(ctx context.Context, run int) (sample, error)

// setup prepares some work in a folder of its own, which does not exist yet.
type setup func(ctx context.Context, folder string) (work, error)

// contrast is some work, beside a yardstick that shows how its cost grows.
type contrast struct {
	title     string
	work      setup
	beside    string
	yardstick setup
}

func crowd(files int) input {
	return input{name: "crowd" + strconv.Itoa(files), shape: mixed, files: files, fileBytes: 500, scalesFiles: true, perDay: 50}
}

func (b *bench) contrastList() []contrast {
	many := crowd(100_000)
	few := crowd(1000)
	hugeDay := input{name: "huge", shape: mixed, files: 1, fileBytes: 500 * mebibyte}
	return []contrast{
		{
			title:     "100,000 files: first load",
			work:      b.load(many),
			beside:    "`find`",
			yardstick: b.find(many),
		},
		{
			title:     "100,000 files: idle refresh",
			work:      b.idle(many),
			beside:    "`find`",
			yardstick: b.find(many),
		},
		{
			title:     "100,000 purged files: idle refresh",
			work:      b.purged(many, false),
			beside:    "1,000 files",
			yardstick: b.purged(few, false),
		},
		{
			title:     "100,000 purged files: add one",
			work:      b.purged(many, true),
			beside:    "1,000 files",
			yardstick: b.purged(few, true),
		},
		{
			title:     "16,000 parts of one day: follow a move",
			work:      b.movedParts(16_000),
			beside:    "4,000 parts",
			yardstick: b.movedParts(4000),
		},
		{
			title:     "400 tables: status",
			work:      b.status(400, 0),
			beside:    "100 tables",
			yardstick: b.status(100, 0),
		},
		{
			title:     "300,000 unrelated files in the output: status",
			work:      b.status(1, 300_000),
			beside:    "none",
			yardstick: b.status(1, 0),
		},
		{
			title:     "Undo one day of 100",
			work:      b.afterCorrection(mixedInput, "undo"),
			beside:    "its correction",
			yardstick: b.afterCorrection(mixedInput, ""),
		},
		{
			title:     "Diff of a day of 5 million rows",
			work:      b.afterCorrection(hugeDay, "diff"),
			beside:    "its correction",
			yardstick: b.afterCorrection(hugeDay, ""),
		},
	}
}

func (b *bench) contrasts(ctx context.Context) error {
	t := table{heading: []string{"Task", "dayfold", "Memory", "State written", "Beside", "Times that"}}
	for _, c := range b.contrastList() {
		if !b.only.MatchString(c.title) {
			continue
		}
		if err := b.contrast(ctx, &t, c); err != nil {
			return fmt.Errorf("%s: %w", c.title, err)
		}
	}
	return nil
}

func (b *bench) contrast(ctx context.Context, t *table, c contrast) error {
	own, err := c.work(ctx, b.scratch("work"))
	if err != nil {
		return err
	}
	other, err := c.yardstick(ctx, b.scratch("yardstick"))
	if err != nil {
		return err
	}
	ours := make([]sample, b.runs)
	theirs := make([]sample, b.runs)
	for run := range b.runs {
		if ours[run], err = own(ctx, run); err != nil {
			return err
		}
		if theirs[run], err = other(ctx, run); err != nil {
			return err
		}
	}
	result := median(ours)
	yardstick := median(theirs).seconds
	written := ""
	if result.written > 0 {
		written = fmt.Sprintf("%d KiB", result.written>>10)
	}
	t.row(c.title, duration(result.seconds), size(result.peak), written, c.beside+" "+duration(yardstick), fmt.Sprintf("%.1fx", result.seconds/yardstick))
	return nil
}
