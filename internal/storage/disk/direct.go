package disk

import (
	"os"
	"sync"
)

// A data file has to reach the disk before it counts, and is read again at most once, to be replaced. The page cache
// would only add a copy, and push out the sources that are still to be read. So where the system can, whatever
// goes beyond cachedBytes is written and read around it.
const (
	cachedBytes = 1 << 20
	directBytes = 2 << 20
	pageBytes   = 4096
)

type directBuffer [directBytes + pageBytes]byte

var directBuffers = sync.Pool{New: func() any { return new(directBuffer) }}

func (b *directBuffer) bytes() []byte { return aligned(b[:])[:directBytes:directBytes] }

// directReader reads whole pages, as direct reads must be, and copies out what was asked for.
type directReader struct{ file *os.File }

func (r directReader) ReadAt(p []byte, offset int64) (n int, err error) {
	memory, _ := directBuffers.Get().(*directBuffer)
	defer directBuffers.Put(memory)
	setDirect(r.file, true)
	for err == nil && n < len(p) {
		skip := int((offset + int64(n)) % pageBytes)
		pages := memory.bytes()[:min((skip+len(p)-n+pageBytes-1)&^(pageBytes-1), directBytes)]
		var got int
		got, err = r.file.ReadAt(pages, offset+int64(n-skip))
		n += copy(p[n:], pages[skip:max(got, skip)])
	}
	// The cache takes over if that failed, whether at the end of the file or because the file system cannot do it.
	setDirect(r.file, false)
	rest, err := r.file.ReadAt(p[n:], offset+int64(n))
	return n + rest, err
}
