package cli

import (
	"io"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
)

func verifyCommand() *cobra.Command {
	var t target
	return t.newCommand("verify", "Compare the tables with their sources and their checksums; exit with 3 on a difference", false,
		func(cmd *cobra.Command, job *ingest.Job) error {
			report, err := job.Verify(cmd.Context(), t.request)
			if n := report.Differences(); err == nil && n > 0 {
				err = &differences{count(n, "difference") + " found"}
			}
			return t.print(cmd, report, err, renderVerify)
		})
}

func renderVerify(w io.Writer, report *ingest.Report) {
	for _, t := range report.Tables {
		if t.Status == ingest.Completed && len(t.Differences) == 0 {
			say(w, "%s: no differences in %s and %s", t.Name, count(t.Rows, "row"), count(t.FilesRead, deliveryNoun(t, "source file")))
		}
		for _, d := range t.Differences {
			say(w, "%s: %s: %s\nto mend it: %s", t.Name, printable(d.File), d.Problem, d.Remedy)
		}
	}
}
