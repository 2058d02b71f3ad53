package main

import (
	"bufio"
	"bytes"
	"context"
	"errors"
	"fmt"
	"io"
	"net/http"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync/atomic"
	"time"

	"github.com/dayfold/dayfold/internal/s3test"
)

// services times S3, watch and the API. They come last, since the S3 server makes this process large,
// and a child's peak memory starts from its parent's.
func (b *bench) services(ctx context.Context) error {
	t := table{heading: []string{"Service", "Median", "Slowest"}}
	for _, s := range []struct {
		name string
		time func(context.Context, *table) error
	}{{"Watch", b.watching}, {"Watch beside a log", b.watchingALog}, {"API", b.serving}, {"S3", b.s3}} {
		if b.only.MatchString(s.name) {
			if err := s.time(ctx, &t); err != nil {
				return fmt.Errorf("%s: %w", s.name, err)
			}
		}
	}
	return nil
}

func (t *table) spread(title string, samples []sample) {
	slowest := 0.0
	for _, s := range samples {
		slowest = max(slowest, s.seconds)
	}
	t.row(title, duration(median(samples).seconds), duration(slowest))
}

func (b *bench) s3(ctx context.Context, t *table) error {
	const latency = 30 * time.Millisecond
	server, err := s3test.Start()
	if err != nil {
		return err
	}
	defer server.Close()
	for _, setting := range s3test.Environment(server.URL) {
		name, value, _ := strings.Cut(setting, "=")
		err = errors.Join(err, os.Setenv(name, value))
	}
	in := b.scaled(input{shape: mixed, files: 1000, fileBytes: 28 << 10, scalesFiles: true})
	for i := range in.files {
		var text bytes.Buffer
		err = errors.Join(err, in.writeRows(&text, i, b.seed), server.Put("landing/"+in.fileName(i), text.Bytes()))
	}
	var requests atomic.Int64
	server.Intercept(func(w http.ResponseWriter, r *http.Request, next http.Handler) {
		requests.Add(1)
		time.Sleep(latency)
		next.ServeHTTP(w, r)
	})
	first, idle := make([]sample, b.runs), make([]sample, b.runs)
	for i := 0; i < b.runs && err == nil; i++ {
		args := []string{"refresh", "s3://" + s3test.Bucket + "/landing", fmt.Sprintf("s3://%s/lake%d", s3test.Bucket, i)}
		if first[i], err = b.run(ctx, args...); err == nil {
			requests.Store(0)
			idle[i], err = b.run(ctx, args...)
		}
	}
	if err == nil {
		t.spread(fmt.Sprintf("S3 in and out, %s a request: first load of %d objects", latency, in.files), first)
		t.spread(fmt.Sprintf("The same, idle (%d requests)", requests.Load()), idle)
	}
	return err
}

// start runs dayfold in the background on the small input, and returns the lines that it prints.
func (b *bench) start(ctx context.Context, command string, args ...string) (landing string, lines *bufio.Scanner, stop func(), err error) {
	if landing, err = b.landing(smallInput); err != nil {
		return "", nil, nil, err
	}
	lake := b.scratch("lake")
	if _, err := b.run(ctx, "refresh", landing, lake); err != nil {
		return "", nil, nil, err
	}
	cmd := exec.CommandContext(ctx, b.dayfold, append([]string{command, landing, lake}, args...)...)
	cmd.Env = append(os.Environ(), "DAYFOLD_TOKEN="+token)
	out, err := cmd.StdoutPipe()
	if cmd.Stderr = cmd.Stdout; err == nil {
		err = cmd.Start()
	}
	if err != nil {
		return "", nil, nil, err
	}
	lines = bufio.NewScanner(out)
	lines.Scan() // its greeting
	return landing, lines, func() { _, _ = cmd.Process.Kill(), cmd.Wait() }, nil
}

const token = "bench"

func (b *bench) watching(ctx context.Context, t *table) error {
	landing, lines, stop, err := b.start(ctx, "watch")
	if err != nil {
		return err
	}
	defer stop()
	in, delays := b.scaled(smallInput), []sample{}
	for i := in.files; i < in.files+2*b.runs; i++ {
		var text bytes.Buffer
		path := filepath.Join(landing, in.fileName(i))
		defer os.Remove(path)
		if err := errors.Join(in.writeRows(&text, i, b.seed), os.WriteFile(path, text.Bytes(), 0o666)); err != nil {
			return err
		}
		settled := time.Now().Add(time.Second)
		if !lines.Scan() || !strings.Contains(lines.Text(), "new day") { // the line follows publishing
			return fmt.Errorf("watch printed %q", lines.Text())
		}
		delays = append(delays, sample{seconds: time.Since(settled).Seconds()})
	}
	t.spread(fmt.Sprintf("Watch, %d days stored: from settled to queryable", in.files), delays)
	return nil
}

// watchingALog measures what a file that belongs to no table costs, when it changes twice a second.
func (b *bench) watchingALog(ctx context.Context, t *table) error {
	in := crowd(50_000)
	landing, lake, err := b.loadCopy(ctx, in, b.scratch("work"))
	if err != nil {
		return err
	}
	length := time.Duration(b.runs) * 10 * time.Second
	watch := exec.CommandContext(ctx, b.dayfold, "watch", landing, lake)
	if err := watch.Start(); err != nil {
		return err
	}
	for end := time.Now().Add(length); time.Now().Before(end) && err == nil; time.Sleep(time.Second / 2) {
		err = os.WriteFile(filepath.Join(landing, "transfer.log"), []byte(time.Now().String()), 0o666)
	}
	err = errors.Join(err, watch.Process.Kill())
	_ = watch.Wait() // it reports the kill
	busy := watch.ProcessState.UserTime() + watch.ProcessState.SystemTime()
	title := fmt.Sprintf("Watch, %d files and a busy log file, for %s", b.scaled(in).files, length)
	t.row(title, fmt.Sprintf("%.1f%% of a core", 100*busy.Seconds()/length.Seconds()), "")
	return err
}

func (b *bench) serving(ctx context.Context, t *table) error {
	_, lines, stop, err := b.start(ctx, "serve", "--listen", "127.0.0.1:0")
	if err != nil {
		return err
	}
	defer stop()
	address := strings.TrimSuffix(strings.TrimPrefix(lines.Text(), "listening on "), "/")
	go func() {
		for lines.Scan() {
		}
	}()
	in := b.scaled(smallInput)
	for _, path := range []string{"/", "/tables", "/tables/sales/days/" + in.dayOf(0).Format(time.DateOnly), "/refreshes", "/metrics"} {
		answers := make([]sample, 10*b.runs)
		for i := range answers {
			// This starts a rebuild of every day, unless one is still running.
			if _, err := call(ctx, http.MethodPost, address+"/refreshes", `{"type": "full", "applyRefreshPolicy": false}`); err != nil {
				return err
			}
			if answers[i], err = call(ctx, http.MethodGet, address+path, ""); err != nil {
				return err
			}
		}
		t.spread(fmt.Sprintf("`GET %s` during a rebuild of %d days", path, in.files), answers)
	}
	return nil
}

func call(ctx context.Context, method, url, body string) (sample, error) {
	request, err := http.NewRequestWithContext(ctx, method, url, strings.NewReader(body))
	if err != nil {
		return sample{}, err
	}
	request.Header.Set("Authorization", "Bearer "+token)
	start := time.Now()
	response, err := http.DefaultClient.Do(request)
	if err != nil {
		return sample{}, err
	}
	defer response.Body.Close()
	if _, err = io.Copy(io.Discard, response.Body); response.StatusCode > http.StatusAccepted && response.StatusCode != http.StatusConflict {
		err = fmt.Errorf("%s %s: %s", method, url, response.Status)
	}
	return sample{seconds: time.Since(start).Seconds()}, err
}
