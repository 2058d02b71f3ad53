// Package cli holds the commands and the rendering that dayfold's two programs share.
//
// It decides nothing about tables. It imports ingest and its public sub-packages, and partition.
package cli

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/signal"
	"runtime/debug"
	"slices"
	"syscall"
	"time"

	"github.com/google/uuid"
	"github.com/spf13/cobra"

	"github.com/dayfold/dayfold/ingest"
	_ "github.com/dayfold/dayfold/ingest/azure" // both programs take every kind of address
	"github.com/dayfold/dayfold/ingest/config"
	_ "github.com/dayfold/dayfold/ingest/mysql"     // likewise
	_ "github.com/dayfold/dayfold/ingest/postgres"  // likewise
	_ "github.com/dayfold/dayfold/ingest/sftp"      // likewise
	_ "github.com/dayfold/dayfold/ingest/sqlite"    // likewise
	_ "github.com/dayfold/dayfold/ingest/sqlserver" // likewise
)

// version is set by the release build.
var version string

// Exit codes.
const (
	exitDone = iota
	exitFailed
	exitUsage
	exitDifferences
)

// differences is a run that worked, and found something that its caller asked to hear about.
type differences struct{ text string }

func (d *differences) Error() string { return d.text }

// outcome is an error of a command that got as far as running. Any other is one of usage.
type outcome struct {
	error
	reported bool // its JSON has been printed
}

func (o *outcome) Unwrap() error { return o.error }

// Dayfold returns the dayfold program.
func Dayfold() *cobra.Command {
	root := Root("dayfold", "Turn folders of date-stamped CSV files, or database queries, into Parquet tables, and keep them current")
	root.Example = "  dayfold refresh landing lake\n  dayfold check landing lake\n  dayfold status lake\n  dayfold rebuild landing lake --day 2025-03-14"
	root.AddCommand(Refresh(runLocally), planCommand(), Rebuild(runLocally), watchCommand(), checkCommand(), statusCommand(), verifyCommand(),
		historyCommand(), diffCommand(), undoCommand(), dropCommand(), dismissCommand(), initCommand(), powerQueryCommand(), serveCommand())
	return root
}

// Root returns a program without commands.
func Root(name, summary string) *cobra.Command {
	cobra.EnableCommandSorting = false
	root := &cobra.Command{Use: name, Short: summary, Version: version, SilenceErrors: true, SilenceUsage: true}
	if info, ok := debug.ReadBuildInfo(); ok && version == "" {
		root.Version = info.Main.Version
	}
	return root
}

// Main runs a program, and returns its exit code. The first interrupt cancels it, and a second kills it.
func Main(root *cobra.Command) int {
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt, syscall.SIGTERM)
	defer stop()
	context.AfterFunc(ctx, stop)
	tuneCollector()
	cmd, err := root.ExecuteContextC(ctx)
	if err == nil {
		return exitDone
	}
	var (
		ran     *outcome
		mistake *config.Error
		found   *differences
	)
	say(cmd.ErrOrStderr(), "%s: %v", root.Name(), err)
	if !errors.As(err, &ran) {
		say(cmd.ErrOrStderr(), "Run `%s --help` for usage.", cmd.CommandPath())
	}
	if (ran == nil || !ran.reported) && slices.Contains(os.Args, "--json") {
		report := ingest.NewReport(uuid.NewString(), cmd.Name(), time.Now())
		report.End(report.StartTime, err)
		_ = printJSON(cmd.OutOrStdout(), report) // there is already an error to exit with
	}
	switch {
	case ran == nil || errors.As(err, &mistake):
		return exitUsage
	case errors.As(err, &found):
		return exitDifferences
	}
	return exitFailed
}

// Action adapts a command's work to cobra, and marks its errors as no mistakes of usage.
func Action(work func(cmd *cobra.Command, args []string) error) func(*cobra.Command, []string) error {
	return func(cmd *cobra.Command, args []string) error {
		err := work(cmd, args)
		if ran := (*outcome)(nil); err == nil || errors.As(err, &ran) {
			return err
		}
		return &outcome{error: err}
	}
}

func printJSON(w io.Writer, value any) error {
	if err := json.NewEncoder(w).Encode(value); err != nil {
		return fmt.Errorf("printing the result: %w", err)
	}
	return nil
}
