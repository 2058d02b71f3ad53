package disk

import (
	"context"
	"encoding/binary"
	"errors"
	"io/fs"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/storage"
)

// List implements [storage.Store]. It follows symbolic links, and gives a hidden folder as one entry that ends in a slash.
func (d *Store) List(ctx context.Context, prefix string) ([]storage.Object, error) {
	root, err := os.Stat(d.Root)
	if err != nil {
		return nil, err
	}
	l := lister{ancestors: []fs.FileInfo{root}}
	if err := l.walk(ctx, d.path(prefix), prefix); err != nil {
		return nil, err
	}
	return l.objects, nil
}

// Stat implements [storage.Store].
func (d *Store) Stat(_ context.Context, key string) (storage.Object, error) {
	info, err := os.Stat(d.path(key))
	if err != nil {
		return storage.Object{}, err
	}
	return describe(key, info), nil
}

type lister struct {
	objects   []storage.Object
	ancestors []fs.FileInfo
}

func (l *lister) walk(ctx context.Context, folder, prefix string) error {
	entries, err := readFolder(folder)
	if errors.Is(err, fs.ErrNotExist) && prefix != "" {
		return nil
	}
	if err = errors.Join(err, ctx.Err()); err != nil {
		return err
	}
	l.objects = slices.Grow(l.objects, len(entries))
	for _, info := range entries {
		name := info.Name()
		if info.Mode()&fs.ModeSymlink != 0 {
			if info, err = os.Stat(filepath.Join(folder, name)); errors.Is(err, fs.ErrNotExist) {
				continue
			} else if err != nil {
				return err
			}
		}
		switch {
		case info.Mode().IsRegular():
			l.objects = append(l.objects, describe(prefix+name, info))
		case !info.IsDir() || name == "lost+found":
		case strings.HasPrefix(name, "."):
			l.objects = append(l.objects, storage.Object{Key: prefix + name + "/"})
		case !slices.ContainsFunc(l.ancestors, func(a fs.FileInfo) bool { return os.SameFile(a, info) }):
			l.ancestors = append(l.ancestors, info)
			if err := l.walk(ctx, filepath.Join(folder, name), prefix+name+"/"); err != nil {
				return err
			}
			l.ancestors = l.ancestors[:len(l.ancestors)-1]
		}
	}
	return nil
}

func readFolder(path string) ([]fs.FileInfo, error) {
	f, err := os.Open(path)
	if err != nil {
		return nil, err
	}
	defer f.Close()
	return f.Readdir(0)
}

// describe makes the version from everything that a change to the file would move.
// The change time is among it, since tools restore modification times but cannot set that.
func describe(key string, info fs.FileInfo) storage.Object {
	inode, changed := identity(info)
	var stamp [32]byte
	for i, n := range [...]int64{info.Size(), info.ModTime().UnixNano(), changed, inode} {
		binary.LittleEndian.PutUint64(stamp[8*i:], uint64(n))
	}
	return storage.Object{
		Key:     key,
		Size:    info.Size(),
		ModTime: info.ModTime(),
		Version: strconv.FormatUint(xxh3.Hash(stamp[:]), 36),
	}
}
