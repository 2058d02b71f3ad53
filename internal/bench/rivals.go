package main

import (
	"cmp"
	"context"
	_ "embed" // for ClickHouse's script
	"fmt"
	"math"
	"slices"
	"strings"
)

//go:embed clickhouse.js
var clickHouseScript string

const clickHouse = "clickhouse"

// rival is a peer that gets a load right.
type rival struct {
	name, mode string
	bytes      int64
	samples    []sample
}

// title has a star if the peer needed slower options.
func (r *rival) title() string {
	if r.mode == "careful" {
		return r.name + "*"
	}
	return r.name
}

func (b *bench) peerLoad(ctx context.Context, peer, mode string, l load, out string) (sample, error) {
	if peer == clickHouse {
		return timeScript(ctx, b.node, "-e", clickHouseScript, mode, l.folder, out, l.codec)
	}
	return b.runPeer(ctx, "load", peer, mode, l.folder, out, l.codec)
}

// qualify returns the peers whose rows equal those in lake, with default options or else with careful ones.
// It leaves DuckDB's output in the folder yardstick.
func (b *bench) qualify(ctx context.Context, l load, lake, yardstick string) (rivals []*rival, err error) {
	if len(b.peers) == 0 {
		return nil, nil
	}
	want, err := b.ask(ctx, "digest", lake)
	if err != nil {
		return nil, err
	}
	for _, peer := range b.peers {
		for _, mode := range []string{"default", "careful"} {
			out := b.scratch("peer")
			if peer == "duckdb" {
				out = b.scratch(yardstick)
			}
			s, err := b.peerLoad(ctx, peer, mode, l, out)
			if err != nil {
				continue
			}
			// On real feeds the peers choose other types. ClickHouse gives times a zone.
			countsOnly := l.input.files == 0 || peer == clickHouse
			if got, err := b.ask(ctx, "digest", out); err == nil && agree(got, want, countsOnly) {
				_, bytes := measure(out)
				rivals = append(rivals, &rival{name: peer, mode: mode, bytes: bytes, samples: []sample{s}})
				break
			}
		}
	}
	if len(rivals) == 0 {
		return nil, fmt.Errorf("no peer's rows agree with dayfold's (%s)", want)
	}
	return rivals, nil
}

// agree compares digests of "rows columns values".
func agree(got, want string, countsOnly bool) bool {
	if countsOnly {
		return got[:strings.LastIndexByte(got, ' ')] == want[:strings.LastIndexByte(want, ' ')]
	}
	return got == want
}

func fastest(rivals []*rival) *rival {
	return slices.MinFunc(rivals, func(a, b *rival) int { return cmp.Compare(median(a.samples).seconds, median(b.samples).seconds) })
}

// contenders leaves out the peers that have been far behind the fastest.
func contenders(rivals []*rival) (near []*rival) {
	for _, r := range rivals {
		if median(r.samples).seconds < 1.4*median(fastest(rivals).samples).seconds {
			near = append(near, r)
		}
	}
	return near
}

// smallest returns the size of the smallest output. ClickHouse's counts only if no other peer has one.
func smallest(rivals []*rival) int64 {
	bytes := int64(math.MaxInt64)
	for _, r := range rivals {
		if r.name != clickHouse || len(rivals) == 1 {
			bytes = min(bytes, r.bytes)
		}
	}
	return bytes
}
