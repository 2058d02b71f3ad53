package main

import (
	"bytes"
	"context"
	_ "embed" // for the peers' script
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"time"
)

//go:embed peers.py
var peersScript string

// sample is one timed run.
type sample struct {
	seconds float64
	peak    int64 // bytes of memory
	written int64 // bytes of state, where that is measured
}

func median(samples []sample) sample {
	sorted := slices.SortedFunc(slices.Values(samples), func(a, b sample) int { return int(1e9 * (a.seconds - b.seconds)) })
	middle := sorted[len(sorted)/2]
	for _, s := range samples {
		middle.peak = max(middle.peak, s.peak)
	}
	return middle
}

// execute runs a program to its end, and times the whole process.
func execute(ctx context.Context, program string, args ...string) (stdout string, s sample, err error) {
	return executeWith(ctx, nil, program, args...)
}

// executeWith adds to the program's environment.
func executeWith(ctx context.Context, environment []string, program string, args ...string) (stdout string, s sample, err error) {
	var out, problems bytes.Buffer
	cmd := exec.CommandContext(ctx, program, args...)
	cmd.Env = append(os.Environ(), environment...)
	cmd.Stdout, cmd.Stderr = &out, &problems
	start := time.Now()
	if err := cmd.Run(); err != nil {
		return "", s, fmt.Errorf("%s: %w: %.2000s", filepath.Base(program), err, problems.String())
	}
	return strings.TrimSpace(out.String()), sample{seconds: time.Since(start).Seconds(), peak: peakMemory(cmd.ProcessState)}, nil
}

func (b *bench) run(ctx context.Context, args ...string) (sample, error) {
	flush()
	_, s, err := execute(ctx, b.dayfold, args...)
	return s, err
}

func (b *bench) ask(ctx context.Context, args ...string) (string, error) {
	answer, _, err := execute(ctx, b.python, append([]string{"-c", peersScript}, args...)...)
	return answer, err
}

func (b *bench) runPeer(ctx context.Context, args ...string) (sample, error) {
	return timeScript(ctx, b.python, append([]string{"-c", peersScript}, args...)...)
}

// timeScript takes the time that a script prints, which leaves out its interpreter's start and its imports.
func timeScript(ctx context.Context, interpreter string, args ...string) (sample, error) {
	flush()
	answer, s, err := execute(ctx, interpreter, args...)
	if err == nil {
		s.seconds, err = strconv.ParseFloat(answer[strings.LastIndexAny(answer, "\r\n")+1:], 64)
	}
	return s, err
}

func (b *bench) findPeers(ctx context.Context) error {
	versions, err := b.ask(ctx, "versions")
	if err != nil {
		return fmt.Errorf("%w\ngive -python a Python that has duckdb, or use -alone", err)
	}
	if b.node != "" {
		version, _, err := execute(ctx, b.node, "-p", `require("chdb").query("SELECT version()", "TSV")`)
		if err != nil {
			return err
		}
		versions += "\n" + clickHouse + " " + version
	}
	fmt.Println(strings.ReplaceAll(versions, "\n", ", "))
	for line := range strings.Lines(versions) {
		b.peers = append(b.peers, strings.Fields(line)[0])
	}
	return nil
}

// scratch returns a path that does not exist.
func (b *bench) scratch(name string) string {
	path := filepath.Join(b.folder, "scratch", name)
	_ = os.RemoveAll(path) // what follows fails if it is still there
	return path
}

// table prints its heading before its first row.
type table struct {
	heading []string
	started bool
}

func (t *table) row(cells ...string) {
	if !t.started {
		t.started = true
		fmt.Printf("\n| %s |\n|%s\n", strings.Join(t.heading, " | "), strings.Repeat("---|", len(t.heading)))
	}
	fmt.Printf("| %s |\n", strings.Join(cells, " | "))
}

func duration(seconds float64) string {
	if seconds < 0.1 {
		return fmt.Sprintf("%.1f ms", 1000*seconds)
	}
	return fmt.Sprintf("%.2f s", seconds)
}

func size(bytes int64) string {
	if bytes < 10*mebibyte {
		return fmt.Sprintf("%.1f MiB", float64(bytes)/mebibyte)
	}
	return fmt.Sprintf("%.0f MiB", float64(bytes)/mebibyte)
}

func describeFolder(folder string) string {
	files, bytes := measure(folder)
	if files == 1 {
		return "1 file, " + size(bytes)
	}
	return fmt.Sprintf("%d files, %s", files, size(bytes))
}
