package disk

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"runtime"
	"slices"
	"strings"
	"sync"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
)

// batchEntries is how many entries of a folder one goroutine looks at.
const batchEntries = 1024

// List implements [storage.Store]. It follows symbolic links, and gives a hidden folder as one entry that ends in a slash.
func (d *Store) List(ctx context.Context, prefix string, visit func([]storage.Object)) error {
	root, err := os.Stat(d.Root)
	if err != nil {
		return err
	}
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(max(runtime.GOMAXPROCS(0), 4)) // a network share gains from more than there are cores
	l := &lister{visit: visit, group: group}
	group.Go(func() error {
		return l.walk(ctx, folder{path: d.path(prefix), prefix: prefix, ancestors: []fs.FileInfo{root}})
	})
	return group.Wait()
}

type lister struct {
	visit func([]storage.Object)
	group *errgroup.Group
}

type folder struct {
	path, prefix string
	// ancestors has the folders that led here. A link to one of them would never end.
	ancestors []fs.FileInfo
}

// share has an idle goroutine do some work, or else does it itself.
func (l *lister) share(work func() error) error {
	if l.group.TryGo(work) {
		return nil
	}
	return work()
}

func (l *lister) walk(ctx context.Context, f folder) error {
	dir, err := os.Open(f.path)
	if errors.Is(err, fs.ErrNotExist) && f.prefix != "" {
		return nil
	}
	if err != nil {
		return err
	}
	defer dir.Close()
	var batches sync.WaitGroup
	defer batches.Wait() // they use the open folder
	for ctx.Err() == nil {
		entries, err := dir.ReadDir(batchEntries)
		if errors.Is(err, io.EOF) {
			return nil
		}
		if err != nil {
			return err
		}
		batches.Add(1)
		work := func() error {
			defer batches.Done()
			return l.describeAll(ctx, f, dir, entries)
		}
		if len(entries) < batchEntries {
			err = work()
		} else {
			err = l.share(work)
		}
		if err != nil {
			return err
		}
	}
	return ctx.Err()
}

func (l *lister) describeAll(ctx context.Context, f folder, dir *os.File, entries []fs.DirEntry) error {
	objects := make([]storage.Object, 0, len(entries))
	for _, entry := range entries {
		var err error
		if entry.Type().IsRegular() {
			var s status
			s, err = statusIn(dir, entry)
			if err == nil {
				objects = append(objects, s.describe(f.prefix+entry.Name()))
			}
		} else {
			objects, err = l.follow(ctx, f, entry.Name(), objects)
		}
		if err != nil && !errors.Is(err, fs.ErrNotExist) { // what has vanished meanwhile is not there
			return err
		}
	}
	if len(objects) > 0 {
		l.visit(objects)
	}
	return nil
}

// follow looks at an entry that is no plain file. It walks a folder, and adds a linked file to objects.
func (l *lister) follow(ctx context.Context, f folder, name string, objects []storage.Object) ([]storage.Object, error) {
	path := filepath.Join(f.path, name)
	info, err := os.Stat(path)
	if err != nil {
		return objects, err
	}
	isAncestor := func(ancestor fs.FileInfo) bool { return os.SameFile(ancestor, info) }
	switch {
	case info.Mode().IsRegular():
		objects = append(objects, statusOf(info).describe(f.prefix+name))
	case !info.IsDir() || name == "lost+found":
	case strings.HasPrefix(name, "."):
		objects = append(objects, storage.Object{Key: f.prefix + name + "/"})
	case !slices.ContainsFunc(f.ancestors, isAncestor):
		below := folder{path: path, prefix: f.prefix + name + "/", ancestors: append(slices.Clip(f.ancestors), info)}
		err = l.share(func() error { return l.walk(ctx, below) })
	}
	return objects, err
}
