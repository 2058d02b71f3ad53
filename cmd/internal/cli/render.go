package cli

import (
	"fmt"
	"io"
	"slices"
	"strconv"
	"strings"
	"text/tabwriter"
	"time"
	"unicode"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

// say prints a message. Whatever a file's name or content has put into it stays text:
// control characters are escaped, and further lines are indented, so that none can pass for a message of its own.
func say(w io.Writer, format string, args ...any) {
	lines := strings.Split(fmt.Sprintf(format, args...), "\n")
	for i, line := range lines {
		lines[i] = printable(line)
	}
	fmt.Fprintln(w, strings.Join(lines, "\n  "))
}

func printable(text string) string {
	var out strings.Builder
	for _, r := range text {
		if unicode.IsControl(r) || unicode.Is(unicode.Bidi_Control, r) {
			out.WriteString(strings.Trim(strconv.QuoteRuneToASCII(r), "'"))
		} else {
			out.WriteRune(r)
		}
	}
	return out.String()
}

// grid prints rows in aligned columns.
func grid(w io.Writer, rows [][]string) {
	var text strings.Builder
	aligned := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	for _, row := range rows {
		for _, cell := range row {
			fmt.Fprint(aligned, printable(cell), "\t")
		}
		fmt.Fprintln(aligned)
	}
	aligned.Flush()
	for line := range strings.Lines(text.String()) {
		fmt.Fprintln(w, " ", strings.TrimRight(line, " \n"))
	}
}

func number[N int | int64](n N) string {
	text := strconv.FormatInt(int64(n), 10)
	for at := len(text) - 3; at > 0; at -= 3 {
		text = text[:at] + "," + text[at:]
	}
	return text
}

func count[N int | int64](n N, noun string) string {
	if n != 1 {
		noun += "s"
	}
	return number(n) + " " + noun
}

func took(report *ingest.Report) time.Duration {
	return report.EndTime.Sub(report.StartTime).Round(time.Millisecond)
}

// print gives the result on stdout, as JSON or through render, and what needs attention on stderr.
func (t *target) print(cmd *cobra.Command, report *ingest.Report, err error, render func(io.Writer, *ingest.Report)) error {
	t.spellRemedies(report)
	if !t.json {
		render(cmd.OutOrStdout(), report)
	} else if failure := printJSON(cmd.OutOrStdout(), report); err == nil {
		err = failure
	}
	t.renderRemarks(cmd.ErrOrStderr(), report)
	if err != nil {
		return &outcome{err, true}
	}
	return nil
}

func renderRun(w io.Writer, report *ingest.Report) {
	if report.Status == ingest.Unknown {
		say(w, "started %s", report.RequestID)
	}
	for _, t := range report.Tables {
		switch {
		case t.Status == ingest.Disabled:
			say(w, "%s: disabled", t.Name)
		case t.Status == ingest.Failed && !t.Changed():
			say(w, "%s: failed", t.Name)
		case report.Command == "plan" && t.Changed():
			say(w, "%s: planned, not written", t.Name)
		case !t.Changed():
			say(w, "%s: up to date, %s in %s", t.Name, count(t.Rows, "row"), count(len(t.Partitions), "partition"))
		default:
			say(w, "%s: %s, %s read", t.Name, count(t.Rows, "row"), count(t.FilesRead, deliveryNoun(t, "file")))
		}
		if t.Changed() {
			renderPartitions(w, t.Partitions, report.Command == "plan")
		}
	}
}

// renderPartitions lists those that change, and in a short plan the others too. A run leaves out the middle of a long list.
func renderPartitions(w io.Writer, all []ingest.PartitionReport, planned bool) {
	const most = 16
	shown := all
	if !planned || len(shown) > most {
		shown = slices.DeleteFunc(slices.Clone(all), func(p ingest.PartitionReport) bool { return p.Action == partition.Unchanged })
	}
	rows := [][]string{{"PARTITION", "RANGESTART", "RANGEEND", "WINDOW", "ROWS", "ACTION", "REASON"}}
	for _, p := range shown {
		total := number(p.Rows)
		if planned && p.Action != partition.Unchanged && p.Action != partition.Dropped {
			total = "?"
		}
		rows = append(rows, []string{p.Name, p.RangeStart.String(), p.RangeEnd.String(), p.Window, total, string(p.Action), p.Reason})
	}
	if len(shown) > most && !planned {
		rows = slices.Replace(rows, 1+most/2, len(rows)-most/2, []string{fmt.Sprintf("(%d more)", len(shown)-most), "", "", "", "", "", ""})
	}
	partitionGrid(w, rows, all)
	if planned && len(shown) < len(all) {
		say(w, "  %s unchanged", count(len(all)-len(shown), "other partition"))
	}
}

// partitionGrid leaves out the column WINDOW if the table has no archive.
func partitionGrid(w io.Writer, rows [][]string, all []ingest.PartitionReport) {
	if !slices.ContainsFunc(all, func(p ingest.PartitionReport) bool { return p.Window == "archive" }) {
		at := slices.Index(rows[0], "WINDOW")
		for i := range rows {
			rows[i] = slices.Delete(rows[i], at, at+1)
		}
	}
	grid(w, rows)
}

// deliveryNoun says what a table reads: days of a query, or else the given word.
func deliveryNoun(t *ingest.TableReport, file string) string {
	if t.IsQueried {
		return "day"
	}
	return file
}
