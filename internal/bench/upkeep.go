package main

import (
	"context"
	"errors"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"time"
)

// chore is something done to a table that already exists.
type chore struct {
	title string
	input input
	// first are the flags of the load that comes before. With again set, that is repeated before every run.
	first []string
	again bool
	// prepare changes the landing folder before a run, and returns how to undo that.
	prepare func(in input, landing string, run int) (undo func(), err error)
	command []string
	// peer times the same work done by a peer, if any can do it.
	peer func(ctx context.Context, in input, landing, lake string) (name string, s sample, err error)
}

func (b *bench) chores() []chore {
	january := input{name: "january", shape: mixed, files: 31, fileBytes: 5 * mebibyte}
	return []chore{
		{title: "Correct one day of 100", input: mixedInput, prepare: b.correctDay, command: []string{"refresh"}, peer: b.peerCorrection},
		{title: "Idle refresh", input: smallInput, command: []string{"refresh"}, peer: b.peerReload},
		{title: "Plan", input: smallInput, command: []string{"plan"}},
		{title: "Status", input: smallInput, command: []string{"status"}},
		{title: "Check", input: smallInput, command: []string{"check", "--day", "2020-06-01"}},
		{title: "Verify", input: mixedInput, command: []string{"verify"}},
		{title: "Add a day", input: smallInput, again: true, prepare: b.addDay(mixed), command: []string{"refresh"}},
		{title: "Add a column to all history", input: smallInput, again: true, prepare: b.addDay(widening), command: []string{"refresh"}},
		{title: "Merge 31 days into a month", input: january, first: []string{"--as-of", "2020-01-31"}, again: true, command: []string{"refresh", "--as-of", "2020-02-01"}},
	}
}

func (b *bench) upkeep(ctx context.Context) error {
	t := table{heading: []string{"Task", "Input", "dayfold", "Peer", "Ratio", "Memory"}}
	for _, c := range b.chores() {
		if !b.only.MatchString(c.title) {
			continue
		}
		if err := b.chore(ctx, &t, c); err != nil {
			return fmt.Errorf("%s: %w", c.title, err)
		}
	}
	for _, check := range declaredChecks() {
		if !b.only.MatchString(check.title) {
			continue
		}
		if err := b.checking(ctx, &t, check); err != nil {
			return fmt.Errorf("%s: %w", check.title, err)
		}
	}
	if title := "Lookup, filter and computed column"; b.only.MatchString(title) {
		return b.shaping(ctx, &t, title)
	}
	return nil
}

func (b *bench) chore(ctx context.Context, t *table, c chore) error {
	landing, err := b.landing(c.input)
	if err != nil {
		return err
	}
	var (
		lake, peer   string
		ours, theirs []sample
	)
	once := func(run int) error {
		if run == 0 || c.again {
			lake = b.scratch("lake")
			if _, err := b.run(ctx, append([]string{"refresh", landing, lake}, c.first...)...); err != nil {
				return err
			}
		}
		if c.prepare != nil {
			undo, err := c.prepare(b.scaled(c.input), landing, run)
			if err != nil {
				return err
			}
			defer undo()
		}
		s, err := b.run(ctx, slices.Concat(c.command, []string{landing, lake})...)
		if ours = append(ours, s); err == nil && c.peer != nil && len(b.peers) > 0 {
			peer, s, err = c.peer(ctx, b.scaled(c.input), landing, lake)
			theirs = append(theirs, s)
		}
		return err
	}
	for run := range b.runs {
		if err := once(run); err != nil {
			return err
		}
	}
	t.compare(c.title, landing, ours, peer, theirs)
	return nil
}

func (t *table) compare(title, landing string, ours []sample, peer string, theirs []sample) {
	own := median(ours)
	cells := []string{title, describeFolder(landing), duration(own.seconds), "", "", size(own.peak)}
	if len(theirs) > 0 {
		other := median(theirs).seconds
		cells[3], cells[4] = peer+" "+duration(other), fmt.Sprintf("%.1fx", other/own.seconds)
	}
	t.row(cells...)
}

// correctDay gives the middle file other rows.
func (b *bench) correctDay(in input, landing string, run int) (func(), error) {
	middle := in.files / 2
	path := filepath.Join(landing, in.fileName(middle))
	return func() { _ = in.write(path, middle, b.seed) }, in.write(path, middle, b.seed+uint64(run)+1)
}

func (b *bench) addDay(s shape) func(input, string, int) (func(), error) {
	return func(in input, landing string, _ int) (func(), error) {
		in.shape = s
		path := filepath.Join(landing, in.fileName(in.files))
		return func() { os.Remove(path) }, in.write(path, in.files, b.seed)
	}
}

func (b *bench) peerCorrection(ctx context.Context, in input, landing, lake string) (string, sample, error) {
	before, after := b.scratch("before"), b.scratch("peer")
	if _, err := b.runPeer(ctx, "load", "duckdb", "default", landing, before, "snappy"); err != nil {
		return "", sample{}, err
	}
	s, err := b.runPeer(ctx, "correct", before, filepath.Join(landing, in.fileName(in.files/2)), after)
	return "duckdb", s, errors.Join(err, b.checkSameRows(ctx, lake, after))
}

// peerReload is a peer's only way to find out that nothing has changed.
func (b *bench) peerReload(ctx context.Context, _ input, landing, _ string) (name string, best sample, err error) {
	best.seconds = math.Inf(1)
	for _, peer := range b.peers {
		if peer == "fastexcel" {
			continue
		}
		s, err := b.peerLoad(ctx, peer, "default", load{folder: landing, codec: "snappy"}, b.scratch("peer"))
		if err != nil {
			return "", s, err
		}
		if s.seconds < best.seconds {
			name, best = peer, s
		}
	}
	return name, best, nil
}

func (b *bench) checkSameRows(ctx context.Context, lake, other string) error {
	ours, err := b.ask(ctx, "digest", lake)
	if err != nil {
		return err
	}
	theirs, err := b.ask(ctx, "digest", other)
	if err == nil && ours != theirs {
		return fmt.Errorf("the rows differ: dayfold has %s, and the peer %s", ours, theirs)
	}
	return err
}

const shapingConfig = `output = "lake"
[[table]]
name = "sales"
source = %q
where = "quantity > 0"
select = ["order_id", "ordered_at", "sku", "region", "net"]
column = [{name = "net", expr = "quantity * unit_price"}]
lookup = [{file = "stores.csv", on = ["store_id"], columns = ["region"]}]
`

func (b *bench) shaping(ctx context.Context, t *table, title string) error {
	landing, err := b.landing(mixedInput)
	if err != nil {
		return err
	}
	var stores strings.Builder
	stores.WriteString("store_id,region\n")
	for id := 1; id < 390; id++ {
		fmt.Fprintf(&stores, "%d,%s\n", id, latin[id%17])
	}
	config, lookup := b.scratch("shaping.toml"), b.scratch("stores.csv")
	if err := errors.Join(os.MkdirAll(filepath.Dir(config), 0o777), os.WriteFile(config, fmt.Appendf(nil, shapingConfig, landing), 0o666),
		os.WriteFile(lookup, []byte(stores.String()), 0o666), os.Chtimes(lookup, time.Time{}, firstDay)); err != nil {
		return err
	}
	var ours, theirs []sample
	for range b.runs {
		lake, out := b.scratch("lake"), b.scratch("peer")
		s, err := b.run(ctx, "refresh", "-c", config)
		if ours = append(ours, s); err == nil && len(b.peers) > 0 {
			s, err = b.runPeer(ctx, "shape", landing, lookup, out)
			theirs, err = append(theirs, s), errors.Join(err, b.checkSameRows(ctx, lake, out))
		}
		if err != nil {
			return err
		}
	}
	t.compare(title, landing, ours, "duckdb", theirs)
	return nil
}
