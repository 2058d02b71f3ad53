// Command dayfold-temporal spreads dayfold's refresh and rebuild over the workers of a Temporal task queue.
package main

import (
	"cmp"
	"context"
	"fmt"
	"log/slog"
	"os"

	"github.com/spf13/cobra"
	"go.temporal.io/sdk/client"
	"go.temporal.io/sdk/contrib/envconfig"
	"go.temporal.io/sdk/log"

	"github.com/dayfold/dayfold/cmd/internal/cli"
	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/temporal"
)

func main() { os.Exit(cli.Main(program())) }

func program() *cobra.Command {
	var server server
	root := cli.Root("dayfold-temporal", "Spread dayfold's runs over the workers of a Temporal task queue")
	root.Long = root.Short + ".\nTLS, the API key and profiles are set as for Temporal's own CLI: through TEMPORAL_* variables or temporal.toml."
	flags := root.PersistentFlags()
	flags.StringVar(&server.address, "address", "", "Temporal server, as HOST:PORT (default $TEMPORAL_ADDRESS, or localhost:7233)")
	flags.StringVar(&server.namespace, "namespace", "", "namespace (default $TEMPORAL_NAMESPACE, or default)")
	flags.StringVar(&server.queue, "task-queue", cmp.Or(os.Getenv("TEMPORAL_TASK_QUEUE"), "dayfold"), "task queue")
	root.AddCommand(workerCommand(&server), runCommand(&server, cli.Refresh), runCommand(&server, cli.Rebuild))
	return root
}

type server struct{ address, namespace, queue string }

func (s *server) dial(ctx context.Context) (client.Client, error) {
	options, err := envconfig.LoadDefaultClientOptions()
	if err != nil {
		return nil, &config.Error{Err: err}
	}
	options.HostPort, options.Namespace = cmp.Or(s.address, options.HostPort), cmp.Or(s.namespace, options.Namespace)
	options.Logger = log.NewStructuredLogger(slog.New(slog.NewTextHandler(os.Stderr, &slog.HandlerOptions{Level: slog.LevelWarn})))
	c, err := client.DialContext(ctx, options)
	if err != nil {
		return nil, fmt.Errorf("connecting to Temporal: %w", err)
	}
	return c, nil
}

func workerCommand(s *server) *cobra.Command {
	var slots uint8
	cmd := &cobra.Command{Use: "worker", Short: "Take tasks from the queue until stopped", Args: cobra.NoArgs}
	cmd.RunE = cli.Action(func(cmd *cobra.Command, _ []string) error {
		c, err := s.dial(cmd.Context())
		if err != nil {
			return err
		}
		defer c.Close()
		cmd.PrintErrf("working on task queue %q; press Ctrl-C to stop\n", s.queue)
		return temporal.Work(cmd.Context(), c, s.queue, max(int(slots), 1))
	})
	cmd.Flags().Uint8Var(&slots, "tasks", 2, "tasks to run at once; each can use every core")
	return cmd
}

func runCommand(s *server, command func(cli.Runner) *cobra.Command) *cobra.Command {
	var (
		noWait  bool
		taskMiB uint32
	)
	cmd := command(func(ctx context.Context, job *ingest.Job, req ingest.Request) (*ingest.Report, error) {
		c, err := s.dial(ctx)
		if err != nil {
			return nil, err
		}
		defer c.Close()
		return temporal.Run(ctx, job, req, temporal.Options{Client: c, Queue: s.queue, TaskBytes: int64(taskMiB) << 20, NoWait: noWait})
	})
	cmd.Flags().BoolVar(&noWait, "no-wait", false, "print the request id once the workflow has started, and exit")
	cmd.Flags().Uint32Var(&taskMiB, "task-mib", temporal.DefaultTaskBytes>>20, "MiB of input for one task")
	return cmd
}
