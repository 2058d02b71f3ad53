package cli

import (
	"context"
	"errors"
	"strings"

	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/partition"
)

// Runner carries out a request, here or elsewhere. The report is nil only if the run never started.
type Runner func(ctx context.Context, job *ingest.Job, req ingest.Request) (*ingest.Report, error)

func runLocally(ctx context.Context, job *ingest.Job, req ingest.Request) (*ingest.Report, error) {
	return job.Run(ctx, req)
}

// batch is a command that makes one run.
type batch struct {
	target
	strict bool
}

// newCommand lets complete fill in the request from the command's own flags.
func (b *batch) newCommand(name, summary string, runner Runner, complete func() error) *cobra.Command {
	cmd := b.target.newCommand(name, summary, false, func(cmd *cobra.Command, job *ingest.Job) error {
		if err := complete(); err != nil {
			return &config.Error{Err: err}
		}
		progress := newProgress(cmd.ErrOrStderr())
		b.request.Observer = progress.observer()
		report, err := runner(cmd.Context(), job, b.request)
		if progress.stop(); report == nil {
			return err
		}
		if violations := report.StrictViolations(); err == nil && b.strict && len(violations) > 0 {
			err = &differences{"--strict: " + strings.Join(violations, "; ")}
		}
		return b.print(cmd, report, err, renderRun)
	})
	cmd.Flags().BoolVar(&b.request.AllowDrop, "allow-drop", false, "let rows go although their source is gone")
	cmd.Flags().BoolVar(&b.strict, "strict", false, "exit with 3 if anything is held, stale or unmatched")
	return cmd
}

// Refresh returns the refresh command.
func Refresh(runner Runner) *cobra.Command {
	return refreshCommand(&batch{}, "refresh", "Bring the tables up to date with their sources", runner)
}

func planCommand() *cobra.Command {
	b := &batch{}
	b.request.DryRun = true
	return refreshCommand(b, "plan", "Show what refresh would do, and why, without writing anything", runLocally)
}

func refreshCommand(b *batch, name, summary string, runner Runner) *cobra.Command {
	var start, end *partition.Day
	cmd := b.newCommand(name, summary, runner, func() (err error) {
		if start != nil || end != nil {
			b.request.Range, err = dayRange(start, end, 0, "--range-end must be after --range-start")
		}
		return err
	})
	cmd.Flags().Var(dayFlag{&start}, "range-start", "try a definition out: load only from this day on, into an empty output")
	cmd.Flags().Var(dayFlag{&end}, "range-end", "and only before this day")
	return cmd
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

// Rebuild returns the rebuild command.
func Rebuild(runner Runner) *cobra.Command {
	var (
		b                batch
		selection        partition.Selection
		days, partitions []string
		from, to         *partition.Day
	)
	cmd := b.newCommand("rebuild", "Load the named days again, whatever the policy says", runner, func() (err error) {
		if b.request.Rebuild = &selection; len(days)+len(partitions) == 0 && from == nil && to == nil && !selection.Held && !selection.All {
			return errors.New("say which days: --day, --from and --to, --partition, --held or --all")
		}
		if selection.Days, err = parseAll(days, partition.ParseDay); err != nil {
			return err
		}
		if selection.Partitions, err = parseAll(partitions, partition.ParsePartition); err != nil || from == nil && to == nil {
			return err
		}
		r, err := dayRange(from, to, 1, "--to is before --from")
		if err == nil {
			selection.Ranges = []partition.Range{*r}
		}
		return err
	})
	flags := cmd.Flags()
	flags.StringSliceVar(&days, "day", nil, "this day")
	flags.Var(dayFlag{&from}, "from", "the days from this one")
	flags.Var(dayFlag{&to}, "to", "the days up to and including this one")
	flags.StringSliceVar(&partitions, "partition", nil, "the days of this partition, such as 2025-Q1")
	flags.BoolVar(&selection.Held, "held", false, "the days that have a held change")
	flags.BoolVar(&selection.All, "all", false, "every day")
	return cmd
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
