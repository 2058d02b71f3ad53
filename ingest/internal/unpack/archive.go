package unpack

import (
	"context"
	"io"
	"path"
	"strings"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/tempfile"
	"github.com/dayfold/dayfold/naming"
)

// Member is a file in an archive. Its name only ever identifies it, and is never used as a path.
type Member struct {
	Name string `json:"name"`
	Size int64  `json:"size"`
}

// archive is the regular files of a zip or a tar.
type archive struct {
	members []Member
	// readers gives the bytes of each, by its name.
	readers map[string]memberReader
	// size is that of all the members together.
	size int64
}

type memberReader struct {
	size int64
	open func() (io.Reader, error)
}

func (a *archive) add(name string, size int64, open func() (io.Reader, error)) error {
	const mostNameBytes = 1024
	name = memberName(name)
	_, isTaken := a.readers[name]
	switch {
	case isTaken:
		return faultf("the archive has two members called %s", csvread.Excerpt([]byte(name)))
	case len(name) > mostNameBytes:
		return faultf("the name of a member is longer than the limit of %d bytes: %s", mostNameBytes, csvread.Excerpt([]byte(name)))
	case len(a.members) == MaxMembers:
		return faultf("the archive has more members than the limit of %d", MaxMembers)
	}
	if a.readers == nil {
		a.readers = map[string]memberReader{}
	}
	a.members = append(a.members, Member{Name: name, Size: size})
	a.readers[name] = memberReader{size: size, open: open}
	a.size += size
	return nil
}

// memberName is equal for the ways in which programs write one path.
func memberName(written string) string {
	return strings.TrimLeft(path.Clean(strings.ReplaceAll(written, `\`, "/")), "/")
}

// List returns the members of a zip or a tar. An error is a [*csvread.Fault], or else the storage's.
func (o *Opener) List(ctx context.Context, object storage.Object) ([]Member, error) {
	c := newContent(maxTarExpansion)
	defer c.close()
	var a *archive
	var err error
	if naming.PackingOf(object.Key) == naming.Zip {
		a, err = c.indexZip(layer{size: object.Size, at: c.openAt(ctx, o.store, object)})
	} else {
		a, err = c.indexTar(ctx, o.store, object, nil)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return a.members, nil
}

// Tables returns the members that a user would call the archive's data: its CSV files, or else those of another kind that is read, or else all.
func Tables(members []Member) []Member {
	var csv, readable, all []Member
	for _, m := range members {
		if naming.Screen(m.Name) != nil {
			continue
		}
		all = append(all, m)
		form := naming.FormOf(m.Name)
		if form != naming.Unread {
			readable = append(readable, m)
		}
		if form == naming.CSV {
			csv = append(csv, m)
		}
	}
	switch {
	case len(csv) > 0:
		return csv
	case len(readable) > 0:
		return readable
	}
	return all
}

// openMember opens the member that a file names, or else the archive's only table.
func (o *Opener) openMember(ctx context.Context, c *content, file File) (layer, error) {
	// A zip's directory is read again for each member, which is quick while it is short.
	const mostUnspooled = 64
	object := file.Object
	if naming.PackingOf(object.Key) == naming.Zip && !o.spools.has(object) {
		a, err := c.indexZip(layer{size: object.Size, at: c.openAt(ctx, o.store, object)})
		if err != nil {
			return layer{}, err
		}
		if len(a.members) <= mostUnspooled {
			return c.open(a, file.Member)
		}
	}
	a, release, err := o.spools.use(object, func(copied *tempfile.File) (*archive, error) {
		return o.copyArchive(ctx, object, int(c.maxExpansion), copied)
	})
	if err != nil {
		c.stored.err = err // it has been explained
		return layer{}, err
	}
	c.onClose(release)
	c.packedSize = object.Size
	return c.open(a, file.Member)
}

// copyArchive puts an archive where its members can be read in any order, and side by side.
func (o *Opener) copyArchive(ctx context.Context, object storage.Object, maxExpansion int, copied *tempfile.File) (a *archive, err error) {
	c := newContent(maxExpansion)
	defer c.close()
	if naming.PackingOf(object.Key) == naming.Tar {
		a, err = c.indexTar(ctx, o.store, object, copied)
	} else {
		a, err = c.copyZip(ctx, o.store, object, copied)
	}
	if err != nil {
		return nil, c.explain(err)
	}
	return a, nil
}

// open returns the member of a name, or without one the only table.
func (c *content) open(a *archive, name string) (layer, error) {
	if err := c.checkExpansion(a.size); err != nil {
		return layer{}, err
	}
	if name == "" {
		tables := Tables(a.members)
		if len(tables) != 1 {
			return layer{}, notOneTable(tables)
		}
		name = tables[0].Name
	}
	member, exists := a.readers[name]
	if !exists {
		return layer{}, faultf("the archive has no such member")
	}
	if naming.PackingOf(name) != naming.Unpacked { // else its size has just been checked with the others'
		c.share *= float64(member.size) / float64(max(a.size, 1))
	}
	stream, err := member.open()
	return layer{name: name, size: member.size, stream: stream}, err
}

func notOneTable(tables []Member) error {
	if len(tables) == 0 {
		return faultf("the archive is empty")
	}
	var names []string
	for _, m := range tables {
		names = append(names, m.Name)
	}
	return faultf("the archive must hold one CSV file to stand for it, but has %d: %s. It is read as a folder "+
		"if its name has no .csv, and a table of the member's name, or a pattern such as *.zip/NAME.csv, then takes that", len(tables), csvread.Excerpt([]byte(strings.Join(names, ", "))))
}
