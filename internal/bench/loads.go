package main

import (
	"cmp"
	"context"
	"fmt"
	"math"
	"os"
	"path/filepath"
	"slices"
)

// load is a first load to time.
type load struct {
	title  string
	input  input
	folder string // of real files, in place of input
	codec  string
	core   bool // counts in the geometric mean
}

func loads() []load {
	medium := func(name string, s shape) input {
		return input{name: name, shape: s, files: 40, fileBytes: 5 * mebibyte}
	}
	crlf, gz, zst := medium("crlf", mixed), medium("gzip", mixed), medium("zstd", mixed)
	crlf.lineEnd, gz.suffix, zst.suffix = "\r\n", ".gz", ".zst"
	return []load{
		{title: "Mixed", input: mixedInput, core: true},
		{title: "Numeric", input: input{name: "numeric", shape: numbers(60), files: 40, fileBytes: 9 * mebibyte}, core: true},
		{title: "Text", input: input{name: "text", shape: texts(latin), files: 40, fileBytes: 9 * mebibyte}, core: true},
		{title: "Many small", input: smallInput, core: true},
		{title: "One large", input: input{name: "large", shape: mixed, files: 1, fileBytes: 450 * mebibyte}, core: true},
		{title: "Repeating entities", input: input{name: "entities", shape: entities, files: 300, fileBytes: 3 * mebibyte / 4}, core: true},
		{title: "Line breaks in quotes, one file", input: input{name: "breaks", shape: orders("\n"), files: 1, fileBytes: 200 * mebibyte}},
		{title: "CRLF", input: crlf},
		{title: "Every field quoted", input: medium("quoted", allQuoted)},
		{title: "17-digit floats", input: medium("doubles", doubles)},
		{title: "Non-ASCII text", input: medium("foreign", texts(foreign))},
		{title: "Mostly empty cells", input: medium("sparse", sparse)},
		{title: "1,000 columns", input: medium("wide", numbers(1000))},
		{title: "Widens in the last row", input: medium("widening", widening)},
		{title: "gzip input", input: gz},
		{title: "zstd input", input: zst},
		{title: "A workbook of 200,000 rows", input: input{name: "workbook", shape: mixed, files: 1, fileBytes: 19_950_000, suffix: ".xlsx"}},
		{title: "zstd output", input: mixedInput, codec: "zstd"},
	}
}

// realLoads has one for each folder of real files.
func (b *bench) realLoads() (all []load, err error) {
	if b.real == "" {
		return nil, nil
	}
	folders, err := os.ReadDir(b.real)
	for _, folder := range folders {
		all = append(all, load{title: folder.Name(), folder: filepath.Join(b.real, folder.Name()), core: true})
	}
	return all, err
}

func (b *bench) firstLoads(ctx context.Context) error {
	feeds, err := b.realLoads()
	if err != nil {
		return err
	}
	if err := b.loadTable(ctx, "Real feed", feeds); err != nil {
		return err
	}
	return b.loadTable(ctx, "Generated", loads())
}

func (b *bench) loadTable(ctx context.Context, heading string, all []load) error {
	t := table{heading: []string{heading, "Input", "dayfold", "Fastest peer", "Ratio", "Output", "Against smallest", "Query", "Memory"}}
	product := 1.0
	count := 0
	for _, l := range all {
		if !b.only.MatchString(l.title) {
			continue
		}
		ratio, err := b.firstLoad(ctx, &t, l)
		if err != nil {
			return fmt.Errorf("%s: %w", l.title, err)
		}
		if l.core && ratio > 0 {
			product *= ratio
			count++
		}
	}
	if count > 1 {
		fmt.Printf("\nGeometric mean of the first %d: %.1fx\n", count, math.Pow(product, 1/float64(count)))
	}
	return nil
}

func (b *bench) firstLoad(ctx context.Context, t *table, l load) (ratio float64, err error) {
	l.codec = cmp.Or(l.codec, "snappy")
	if l.folder == "" {
		if l.folder, err = b.landing(l.input); err != nil {
			return 0, err
		}
	}
	var lake string
	refresh := func(flags ...string) (sample, error) {
		lake = b.scratch("lake")
		return b.run(ctx, append([]string{"refresh", l.folder, lake, "--compression", l.codec}, flags...)...)
	}
	// The peers know nothing of repeats, so they are compared with a table that has those. This also warms the input.
	if _, err := refresh("--repeats", "load"); err != nil {
		return 0, err
	}
	_, written := measure(lake)
	const yardstick = "duckdb"
	rivals, err := b.qualify(ctx, l, lake, yardstick)
	if err != nil {
		return 0, err
	}
	query := b.compareQuery(ctx, rivals, lake, filepath.Join(filepath.Dir(lake), yardstick))
	ours := make([]sample, b.runs)
	for i := range ours {
		if ours[i], err = refresh(); err != nil {
			return 0, err
		}
		for _, r := range contenders(rivals) {
			s, err := b.peerLoad(ctx, r.name, r.mode, l, b.scratch("peer"))
			if err != nil {
				return 0, err
			}
			r.samples = append(r.samples, s)
		}
	}

	own := median(ours)
	cells := []string{l.title, describeFolder(l.folder), duration(own.seconds), "", "", size(written), "", query, size(own.peak)}
	if len(rivals) > 0 {
		best := fastest(rivals)
		theirs := median(best.samples).seconds
		ratio = theirs / own.seconds
		cells[3] = best.title() + " " + duration(theirs)
		cells[4] = fmt.Sprintf("%.1fx", ratio)
		cells[6] = fmt.Sprintf("%.2fx", float64(written)/float64(smallest(rivals)))
	}
	t.row(cells...)
	return ratio, nil
}

// compareQuery returns how many times as long a grouping query takes on lake as on DuckDB's own file, or "" if they cannot be compared.
func (b *bench) compareQuery(ctx context.Context, rivals []*rival, lake, yardstick string) string {
	if !slices.ContainsFunc(rivals, func(r *rival) bool { return r.name == "duckdb" }) {
		return ""
	}
	ratio, err := b.ask(ctx, "query", lake, yardstick)
	if err != nil {
		return "failed"
	}
	return ratio
}
