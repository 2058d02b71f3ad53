package cli

import (
	"fmt"
	"io"
	"slices"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/partition"
)

func diffCommand() *cobra.Command {
	var (
		t   target
		day *partition.Day
	)
	const summary = "Compare a day with its held file, or with what it had before its last change"
	cmd := t.newCommand("diff", summary, true, func(cmd *cobra.Command, job *ingest.Job) error {
		if day == nil {
			return config.Errorf("say which day, with --day")
		}
		report, err := job.Diff(cmd.Context(), t.request, *day)
		return t.print(cmd, report, err, renderDiffs)
	})
	cmd.Example = "  dayfold diff landing lake --day 2025-03-14"
	cmd.Flags().Var(dayFlag{&day}, "day", "the day")
	return cmd
}

func renderDiffs(w io.Writer, report *ingest.Report) {
	for _, t := range report.Tables {
		if t.Diff != nil {
			renderDiff(w, t.Name, t.Diff)
		}
	}
}

func renderDiff(w io.Writer, table string, d *ingest.Diff) {
	say(w, "%s %s: %s added, %s removed", table, d.Day, count(d.Added, "row"), number(d.Removed))
	headings := []string{"", "BEFORE", "NOW"}
	if d.Held {
		headings = []string{"", "NOW", "HELD"}
	}
	rows := [][]string{
		headings,
		{"files", nameFiles(d.Before.Files), nameFiles(d.After.Files)},
		{"rows", number(d.Before.Rows), number(d.After.Rows)},
	}
	for _, sum := range d.Sums {
		rows = append(rows, []string{"sum of " + sum.Column, sum.Before.String(), sum.After.String()})
	}
	grid(w, rows)
	if d.Added+d.Removed == 0 {
		return
	}
	fmt.Fprintln(w)
	samples := [][]string{append([]string{""}, d.Samples.Columns...)}
	grid(w, slices.Concat(samples, sampleRows("-", d.Samples.Removed), sampleRows("+", d.Samples.Added)))
}

func nameFiles(files []string) string {
	const most = 2
	switch {
	case len(files) == 0:
		return "none"
	case len(files) > most:
		return fmt.Sprintf("%s and %s more", files[0], number(len(files)-1))
	}
	return strings.Join(files, ", ")
}

func sampleRows(sign string, samples [][]*string) (rows [][]string) {
	const longest = 40
	for _, sample := range samples {
		row := []string{sign}
		for _, cell := range sample {
			text := ""
			if cell != nil {
				text = fmt.Sprintf("%.*s", longest, *cell)
			}
			row = append(row, text)
		}
		rows = append(rows, row)
	}
	return rows
}
