package main

import (
	"context"
	"errors"
	"fmt"
	"io/fs"
	"os"
	"path/filepath"
	"strconv"
	"time"
)

// find is the least that noticing a change can cost: one listing with sizes and times. It needs GNU find.
func (b *bench) find(in input) setup {
	return func(context.Context, string) (work, error) {
		landing, err := b.landing(in)
		return func(ctx context.Context, _ int) (sample, error) {
			_, s, err := execute(ctx, "find", landing, "-fprintf", os.DevNull, "%s %T@")
			return s, err
		}, err
	}
}

func (b *bench) load(in input) setup {
	return func(_ context.Context, lake string) (work, error) {
		landing, err := b.landing(in)
		return func(ctx context.Context, _ int) (sample, error) {
			if err := os.RemoveAll(lake); err != nil {
				return sample{}, err
			}
			return b.run(ctx, "refresh", landing, lake)
		}, err
	}
}

func (b *bench) idle(in input) setup {
	return func(ctx context.Context, lake string) (work, error) {
		landing, err := b.landing(in)
		if err != nil {
			return nil, err
		}
		refresh := b.command("refresh", landing, lake)
		_, err = refresh(ctx, 0)
		return refresh, err
	}
}

func (b *bench) command(args ...string) work {
	return func(ctx context.Context, _ int) (sample, error) { return b.run(ctx, args...) }
}

// purged refreshes a table whose sources are all gone, with or without a new file.
func (b *bench) purged(in input, adds bool) setup {
	return func(ctx context.Context, folder string) (work, error) {
		landing, lake, err := b.loadCopy(ctx, in, folder)
		if err != nil {
			return nil, err
		}
		if err := errors.Join(os.RemoveAll(landing), os.Mkdir(landing, 0o777)); err != nil {
			return nil, err
		}
		refresh := b.command("refresh", landing, lake)
		if _, err := refresh(ctx, 0); err != nil || !adds {
			return refresh, err
		}
		in := b.scaled(in)
		return func(ctx context.Context, run int) (sample, error) {
			i := in.files + run*in.perDay
			if err := in.write(filepath.Join(landing, in.fileName(i)), i, b.seed); err != nil {
				return sample{}, err
			}
			start := time.Now()
			s, err := refresh(ctx, run)
			if err == nil {
				s.written, err = stateWrittenSince(start, lake)
			}
			return s, err
		}, nil
	}
}

// stateWrittenSince adds up the manifests and pages that are newer than start.
func stateWrittenSince(start time.Time, lake string) (bytes int64, err error) {
	err = filepath.WalkDir(lake, func(path string, entry fs.DirEntry, err error) error {
		if suffix := filepath.Ext(path); err != nil || suffix != ".manifest" && suffix != ".page" {
			return err
		}
		info, err := entry.Info()
		if err == nil && info.ModTime().After(start) {
			bytes += info.Size()
		}
		return err
	})
	return bytes, err
}

// loadCopy loads a landing folder of hard links, which the caller may change.
func (b *bench) loadCopy(ctx context.Context, in input, folder string) (landing, lake string, err error) {
	original, err := b.landing(in)
	if err != nil {
		return "", "", err
	}
	landing = filepath.Join(folder, "landing")
	lake = filepath.Join(folder, "lake")
	err = os.MkdirAll(landing, 0o777)
	in = b.scaled(in)
	for i := 0; i < in.files && err == nil; i++ {
		err = os.Link(filepath.Join(original, in.fileName(i)), filepath.Join(landing, in.fileName(i)))
	}
	if err == nil {
		_, err = b.run(ctx, "refresh", landing, lake)
	}
	return landing, lake, err
}

// movedParts refreshes after all parts of a day have moved to a new folder.
func (b *bench) movedParts(parts int) setup {
	return func(ctx context.Context, folder string) (work, error) {
		in := crowd(parts)
		in.name = "parts" + strconv.Itoa(parts)
		in.perDay = b.scaled(in).files
		landing, lake, err := b.loadCopy(ctx, in, folder)
		return func(ctx context.Context, _ int) (sample, error) {
			aside := filepath.Join(folder, "aside")
			err := errors.Join(os.Rename(landing, aside), os.Mkdir(landing, 0o777), os.Rename(aside, filepath.Join(landing, "done")))
			if err != nil {
				return sample{}, err
			}
			return b.run(ctx, "refresh", landing, lake)
		}, err
	}
}

// status reports on tables of one day each, in an output that also holds other people's files.
func (b *bench) status(tables, unrelated int) setup {
	return func(ctx context.Context, folder string) (work, error) {
		landing := filepath.Join(folder, "landing")
		lake := filepath.Join(folder, "lake")
		in := crowd(1)
		err := os.MkdirAll(landing, 0o777)
		for i := 0; i < tables && err == nil; i++ {
			err = in.write(filepath.Join(landing, fmt.Sprintf("feed%c%c_20200101.csv", 'a'+i/26, 'a'+i%26)), i, b.seed)
		}
		for i := 0; i < int(float64(unrelated)*b.scale) && err == nil; i++ {
			other := filepath.Join(lake, "other", strconv.Itoa(i/1000))
			err = errors.Join(os.MkdirAll(other, 0o777), os.WriteFile(filepath.Join(other, strconv.Itoa(i)), nil, 0o666))
		}
		if err == nil {
			_, err = b.run(ctx, "refresh", landing, lake)
		}
		return b.command("status", lake), err
	}
}

// afterCorrection corrects the middle day, and times a command on that day. Without a command it times the correction.
func (b *bench) afterCorrection(in input, command string) setup {
	return func(ctx context.Context, folder string) (work, error) {
		landing, lake, err := b.loadCopy(ctx, in, folder)
		in := b.scaled(in)
		middle := in.files / 2
		path := filepath.Join(landing, in.fileName(middle))
		return func(ctx context.Context, run int) (sample, error) {
			if err := errors.Join(os.Remove(path), in.write(path, middle, b.seed+uint64(run)+1)); err != nil {
				return sample{}, err
			}
			s, err := b.run(ctx, "refresh", landing, lake)
			if err != nil || command == "" {
				return s, err
			}
			return b.run(ctx, command, landing, lake, "--day", in.dayOf(middle).Format(time.DateOnly))
		}, err
	}
}
