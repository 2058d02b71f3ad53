package cli

import (
	"fmt"
	"io"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/partition"
)

func statusCommand() *cobra.Command {
	var t target
	return t.newCommand("status", "Show each table's partitions, and a calendar of loaded, missing and held days", true, func(cmd *cobra.Command, job *ingest.Job) error {
		report, err := job.Status(cmd.Context(), t.request)
		return t.print(cmd, report, err, renderStatus)
	})
}

func renderStatus(w io.Writer, report *ingest.Report) {
	for i, t := range report.Tables {
		if i > 0 {
			fmt.Fprintln(w)
		}
		if t.Calendar == nil || len(t.Days) == 0 {
			say(w, "%s: nothing is loaded", t.Name)
			continue
		}
		say(w, "%s: %s, %s to %s", t.Name, count(t.Rows, "row"), t.Days[0].Day, t.Days[len(t.Days)-1].Day)
		rows := [][]string{{"PARTITION", "RANGESTART", "RANGEEND", "WINDOW", "ROWS"}}
		for _, p := range t.Partitions {
			rows = append(rows, []string{p.Name, p.RangeStart.String(), p.RangeEnd.String(), p.Window, number(p.Rows)})
		}
		grid(w, rows)
		fmt.Fprintln(w)
		renderCalendar(w, t.Calendar)
	}
}

const missing ingest.DayState = "missing"

var dayMarks = map[ingest.DayState]string{ingest.Loaded: "#", missing: ".", ingest.Held: "H", ingest.Rejected: "!", "": " "}

// renderCalendar draws a line for each month. A long stretch of months that are all loaded, or all missing, is folded.
func renderCalendar(w io.Writer, c *ingest.Calendar) {
	states, totals := map[partition.Day]ingest.DayState{}, map[ingest.DayState]int{missing: len(c.Missing)}
	for _, day := range c.Missing {
		states[day] = missing
	}
	for _, day := range c.Days {
		states[day.Day] = day.State
		totals[day.State]++
	}
	var months, marks []string
	for month := partition.Months.Holding(c.Days[0].Day); month.Start <= c.Days[len(c.Days)-1].Day; month.Start = month.End() {
		var line strings.Builder
		for day := month.Start; day < month.End(); day++ {
			line.WriteString(dayMarks[states[day]])
		}
		months, marks = append(months, month.Start.String()[:len("2024-01")]), append(marks, line.String())
	}
	fmt.Fprintln(w, "           1        10        20        30")
	for i := 0; i < len(months); i++ {
		fmt.Fprintln(w, strings.TrimRight("  "+months[i]+"  "+marks[i], " "))
		alike := 0
		for i+alike < len(months) && strings.Trim(marks[i+alike], marks[i][:1]) == "" {
			alike++
		}
		if alike > 4 {
			fmt.Fprintf(w, "           (%d more months like that)\n", alike-2)
			i += alike - 2
		}
	}
	var legend []string
	for _, state := range []ingest.DayState{ingest.Loaded, missing, ingest.Held, ingest.Rejected} {
		legend = append(legend, fmt.Sprintf("%s %s %s", dayMarks[state], number(totals[state]), state))
	}
	fmt.Fprintln(w, " ", strings.Join(legend, "   "))
}
