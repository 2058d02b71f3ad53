package unpack

import (
	"io"
	"slices"
	"sync"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/tempfile"
)

// seekable returns a layer that can be read at any offset.
func (c *content) seekable(l layer) (layer, error) {
	if l.at != nil {
		return l, nil
	}
	copied, err := tempfile.Create()
	if err != nil {
		c.stored.err = err
		return l, err
	}
	c.onClose(copied.Remove)
	c.text = l.stream
	size, err := io.Copy(copied, c)
	c.expanded = 0
	return layer{name: l.name, size: size, at: copied}, err
}

// spools has the copies of the archives that are being read, and of the last few that were.
type spools struct {
	mostIdle int

	mu sync.Mutex
	// copies has the most recently used last.
	copies []*archiveCopy
}

type archiveCopy struct {
	object storage.Object
	users  int

	made    sync.Once
	spool   *tempfile.File
	archive *archive
	err     error
}

func (s *spools) find(object storage.Object) int {
	return slices.IndexFunc(s.copies, func(c *archiveCopy) bool { return c.object.Key == object.Key && c.object.Version == object.Version })
}

func (s *spools) has(object storage.Object) bool {
	s.mu.Lock()
	defer s.mu.Unlock()
	return s.find(object) >= 0
}

// use returns an archive, calling fill if there is no copy of it yet. The copy stays at least until release is called.
func (s *spools) use(object storage.Object, fill func(*tempfile.File) (*archive, error)) (_ *archive, release func(), _ error) {
	c := s.acquire(object)
	c.made.Do(func() {
		c.spool, c.err = tempfile.Create()
		if c.err == nil {
			c.archive, c.err = fill(c.spool)
		}
	})
	release = func() {
		s.mu.Lock()
		c.users--
		if c.err != nil {
			c.object = storage.Object{} // the next try may succeed
		}
		s.mu.Unlock()
		s.keepAtMost(s.mostIdle)
	}
	if c.err != nil {
		release()
	}
	return c.archive, release, c.err
}

func (s *spools) acquire(object storage.Object) *archiveCopy {
	s.mu.Lock()
	defer s.mu.Unlock()
	c := &archiveCopy{object: object}
	if at := s.find(object); at >= 0 {
		c = s.copies[at]
		s.copies = slices.Delete(s.copies, at, at+1)
	}
	c.users++
	s.copies = append(s.copies, c)
	return c
}

// keepAtMost removes the oldest of the copies that nobody is reading.
func (s *spools) keepAtMost(idle int) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for i := len(s.copies) - 1; i >= 0; i-- {
		c := s.copies[i]
		switch {
		case c.users > 0:
		case idle > 0 && c.err == nil:
			idle--
		default:
			if c.spool != nil {
				c.spool.Remove()
			}
			s.copies = slices.Delete(s.copies, i, i+1)
		}
	}
}
