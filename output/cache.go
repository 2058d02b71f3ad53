package output

import (
	"sync"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// cache spares a long-running process from decoding the same root and pages again. The zero value is empty.
type cache struct {
	mu       sync.Mutex
	object   storage.Object
	manifest *Manifest
	pages    map[pageObject]*partition.State
}

func (c *cache) root(object storage.Object) (m *Manifest, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	return c.manifest, c.manifest != nil && c.object == object
}

// putRoot forgets the pages that m does not have.
func (c *cache) putRoot(object storage.Object, m *Manifest) {
	c.mu.Lock()
	defer c.mu.Unlock()
	pages := map[pageObject]*partition.State{}
	for i := range m.Pages {
		if content := c.pages[m.Pages[i].object]; content != nil {
			pages[m.Pages[i].object] = content
		}
	}
	c.object = object
	c.manifest = m
	c.pages = pages
}

func (c *cache) page(object pageObject) (content *partition.State, found bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	content, found = c.pages[object]
	return content, found
}

func (c *cache) putPage(object pageObject, content *partition.State) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.pages != nil {
		c.pages[object] = content
	}
}
