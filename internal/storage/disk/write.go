package disk

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"syscall"

	"github.com/dayfold/dayfold/internal/storage"
)

// Create implements [storage.Store].
func (d *Store) Create(_ context.Context, key string) (storage.Writer, error) {
	return d.create(d.path(key))
}

func (d *Store) create(path string) (*writer, error) {
	if err := d.makeFolder(filepath.Dir(path)); err != nil {
		return nil, err
	}
	f, err := os.OpenFile(path, os.O_WRONLY|os.O_CREATE|os.O_EXCL, fileMode)
	if err != nil {
		return nil, err
	}
	return &writer{disk: d, file: f}, nil
}

type writer struct {
	disk    *Store
	file    *os.File
	cached  int
	memory  *directBuffer // nil until cachedBytes are written
	pending []byte
}

func (w *writer) Write(p []byte) (int, error) {
	n := min(len(p), cachedBytes-w.cached)
	if n > 0 {
		if _, err := w.file.Write(p[:n]); err != nil {
			return 0, err
		}
		w.cached += n
	}
	for n < len(p) {
		if w.memory == nil {
			w.memory, _ = directBuffers.Get().(*directBuffer)
			w.pending = w.memory.bytes()[:0]
			setDirect(w.file, true)
		}
		taken := min(len(p)-n, directBytes-len(w.pending))
		if w.pending, n = append(w.pending, p[n:n+taken]...), n+taken; len(w.pending) == directBytes {
			if err := w.flush(); err != nil {
				return 0, err
			}
		}
	}
	return n, nil
}

// flush goes back to the cache for what cannot be written directly, such as the end of the file.
func (w *writer) flush() error {
	n, err := w.file.Write(w.pending[:len(w.pending)&^(pageBytes-1)])
	if n < len(w.pending) && (err == nil || errors.Is(err, syscall.EINVAL)) {
		setDirect(w.file, false)
		_, err = w.file.Write(w.pending[n:])
	}
	w.pending = w.pending[:0]
	return err
}

func (w *writer) Finish() (err error) {
	if w.memory != nil {
		err = w.flush()
		directBuffers.Put(w.memory)
	}
	if err := errors.Join(err, w.file.Sync(), w.file.Close()); err != nil {
		w.Abort()
		return err
	}
	w.disk.synced(w.file.Name())
	return nil
}

func (w *writer) Abort() {
	w.file.Close()
	os.Remove(w.file.Name())
}
