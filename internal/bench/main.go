// Command bench times dayfold, as a whole process, beside DuckDB, Polars, pyarrow, ClickHouse and fastexcel, and prints Markdown tables.
// It makes its inputs from a seed, and checks that every peer's rows agree with dayfold's.
//
//	go run ./internal/bench -python PATH
package main

import (
	"context"
	"flag"
	"fmt"
	"log"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"runtime"
)

// bench is one invocation's settings.
type bench struct {
	folder, python, real string
	dayfold, node        string
	only                 *regexp.Regexp
	scale                float64
	seed                 uint64
	runs                 int
	peers                []string
	// servers are the addresses of databases, and databasePythons have the peers for those.
	servers, databasePythons []string
}

func main() {
	log.SetFlags(0)
	if err := run(); err != nil {
		log.Fatal("bench: ", err)
	}
}

func run() (err error) {
	b := new(bench)
	flag.StringVar(&b.folder, "dir", filepath.Join(os.TempDir(), "dayfold-bench"), "scratch folder; inputs stay there for the next run")
	flag.StringVar(&b.python, "python", "python3", "a Python with duckdb, and optionally polars, pyarrow and fastexcel")
	flag.StringVar(&b.node, "node", "", "a Node.js that finds the package chdb, which is ClickHouse, through NODE_PATH")
	flag.StringVar(&b.real, "real", "", "a folder of real landing folders to time too")
	flag.Float64Var(&b.scale, "scale", 1, "multiplies the size of every input")
	flag.Uint64Var(&b.seed, "seed", 1, "seed of the inputs")
	flag.IntVar(&b.runs, "runs", 5, "runs of which the median counts")
	flag.Func("database", "the address of a PostgreSQL or MariaDB database to time, whose table bench_orders is replaced; repeatable", appendTo(&b.servers))
	flag.Func("database-python", "a Python with pyarrow, and adbc-driver-postgresql or connectorx; repeatable", appendTo(&b.databasePythons))
	only := flag.String("only", "", "run only the cases whose name matches this expression")
	alone := flag.Bool("alone", false, "leave the peers out")
	flag.Parse()
	if b.only, err = regexp.Compile(*only); err != nil {
		return err
	}
	ctx, stop := signal.NotifyContext(context.Background(), os.Interrupt)
	defer stop()

	b.dayfold = filepath.Join(b.folder, "dayfold.exe")
	compile := exec.CommandContext(ctx, "go", "build", "-o", b.dayfold, "github.com/dayfold/dayfold/cmd/dayfold")
	compile.Env, compile.Stderr = append(os.Environ(), "CGO_ENABLED=0"), os.Stderr
	if err := compile.Run(); err != nil {
		return err
	}
	fmt.Printf("%s/%s, %d cores, scale %g, seed %d, median of %d\n", runtime.GOOS, runtime.GOARCH, runtime.NumCPU(), b.scale, b.seed, b.runs)
	if !*alone {
		if err := b.findPeers(ctx); err != nil {
			return err
		}
	}
	for _, table := range []func(context.Context) error{b.contrasts, b.firstLoads, b.limits, b.upkeep, b.databases, b.services} {
		if err := table(ctx); err != nil {
			return err
		}
	}
	return nil
}

func appendTo(list *[]string) func(string) error {
	return func(value string) error {
		*list = append(*list, value)
		return nil
	}
}
