package output

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"io/fs"
	"maps"
	"runtime"
	"slices"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// pageObject is a stored page. It never changes.
type pageObject struct {
	ID   string `json:"id"`
	Size int64  `json:"size"`
	Hash string `json:"hash"`
}

// PageKey returns where a page is stored.
func (t *Table) PageKey(p *Page) string { return t.stateKey(p.object.ID + pageSuffix) }

// MissingPages returns the indexes of the sealed pages that are not there, or not whole.
func (s *Snapshot) MissingPages() []int {
	return slices.DeleteFunc(s.SealedPages(), func(i int) bool {
		return s.state[s.table.PageKey(&s.Pages[i])].Size == s.Pages[i].object.Size
	})
}

// OpenPages returns the snapshot with some more of its pages open. If a later commit has collected one, it fails with [ErrConflict].
func (s *Snapshot) OpenPages(ctx context.Context, indexes []int) (*Snapshot, error) {
	if len(indexes) == 0 {
		return s, nil
	}
	m := *s.Manifest
	m.Pages = slices.Clone(m.Pages)
	contents := make([]*partition.State, len(indexes))
	var readers errgroup.Group
	readers.SetLimit(s.table.overlap())
	for i, index := range indexes {
		p := &m.Pages[index]
		p.Open = true
		readers.Go(func() (err error) {
			contents[i], err = s.table.readPage(ctx, p)
			if errors.Is(err, errDamagedManifest) {
				p.Damaged = true
				contents[i], err = s.recoverPage(ctx, p)
			}
			return err
		})
	}
	if err := readers.Wait(); err != nil {
		return nil, err
	}
	m.addContents(contents)
	opened := *s
	opened.Manifest = &m
	return &opened, nil
}

func (t *Table) overlap() int {
	if t.Store.Properties().HighLatency {
		return storage.Overlap
	}
	return 2 * runtime.GOMAXPROCS(0)
}

// addContents takes in the pages that have just been opened. It shares no map or list with the manifest that m is a copy of.
func (m *Manifest) addContents(contents []*partition.State) {
	all := partition.State{
		Findings:  map[string]partition.Remembered{},
		Leftovers: map[string]partition.Leftover{},
		Runs:      map[int64]partition.Run{},
	}
	for _, content := range append(contents, &m.State) {
		all.Files = append(all.Files, content.Files...)
		all.Formers = append(all.Formers, content.Formers...)
		all.Blocks = append(all.Blocks, content.Blocks...)
		maps.Copy(all.Findings, content.Findings)
		maps.Copy(all.Leftovers, content.Leftovers)
		maps.Copy(all.Runs, content.Runs)
	}
	all.Sort()
	all.AsOf = m.AsOf
	all.Keep = m.Keep
	all.Promises = m.Promises
	all.Open = m.Open
	all.Purged = m.Purged
	m.State = all
	m.listSealed()
	if slices.ContainsFunc(m.Pages, func(p Page) bool { return p.Damaged }) {
		m.Past.Final = m.Sequence
	}
}

func (m *Manifest) listSealed() {
	m.Sealed = nil
	for _, i := range m.SealedPages() {
		m.Sealed = append(m.Sealed, m.Pages[i].Files...)
	}
}

// readPage fails with errDamagedManifest also if the page is missing.
func (t *Table) readPage(ctx context.Context, p *Page) (*partition.State, error) {
	content, cached := t.cache.page(p.object)
	if !cached {
		data, err := storage.ReadAll(ctx, t.Store, storage.Object{Key: t.PageKey(p), Size: p.object.Size})
		isCutShort := errors.Is(err, fs.ErrNotExist) || errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF)
		if err != nil && !isCutShort {
			return nil, err
		}
		var stored storedPage
		if isCutShort || checksum(data) != p.object.Hash || json.Unmarshal(data, &stored) != nil {
			return nil, errDamagedManifest
		}
		content = stored.decode()
		t.cache.putPage(p.object, content)
	}
	// A file's partition is only in the root, so that merging large files writes no page.
	withOutlines := *content
	withOutlines.Files = slices.Clone(content.Files)
	for i, o := range p.Files {
		withOutlines.Files[i] = partition.File{ID: o.ID, Partition: o.Partition, Size: o.Size, Hash: o.Hash, Units: content.Files[i].Units}
	}
	return &withOutlines, nil
}

// recoverPage takes a page's units from the footers of its files.
func (s *Snapshot) recoverPage(ctx context.Context, p *Page) (*partition.State, error) {
	if s.table.Overtaken(ctx, s.Sequence) {
		return nil, ErrConflict
	}
	content := &partition.State{}
	for i := range p.Files {
		o := &p.Files[i]
		f := found{file: partition.File{ID: o.ID, Partition: o.Partition, Size: o.Size, Hash: o.Hash}, key: s.ReadableKey(o.ID)}
		if s.isLost(o) {
			f.file.Units = standIns(o)
		} else if err := s.table.readFooter(ctx, &f); err != nil {
			return nil, fmt.Errorf("%s is damaged, and cannot be recovered: %w", s.table.PageKey(p), err)
		}
		content.Files = append(content.Files, f.file)
	}
	return content, nil
}

// standIns returns a unit for each day of a file of which nothing but the outline is left, so that its loss can be named.
func standIns(o *partition.Outline) (units []partition.Unit) {
	for _, days := range o.Days {
		for day := days.Start; day < days.End; day++ {
			units = append(units, partition.Unit{Delivery: partition.Delivery{Name: o.ID, Day: day}})
		}
	}
	units[0].Rows = o.Rows
	return units
}

// writePages stores the open pages that differ from what is stored.
func (s *Stage) writePages(ctx context.Context, m *Manifest) error {
	contents := m.splitByPage()
	writers, ctx := errgroup.WithContext(ctx)
	writers.SetLimit(s.table.overlap())
	for i := range m.Pages {
		p := &m.Pages[i]
		if !p.Open {
			continue
		}
		writers.Go(func() error {
			data, err := json.Marshal(encodePage(&contents[i], m.Runs))
			if err != nil {
				return err
			}
			object := pageObject{ID: newID(s.sequence), Size: int64(len(data)), Hash: checksum(data)}
			if object.Hash == p.object.Hash && object.Size == p.object.Size {
				return nil
			}
			p.object = object
			s.record(s.table.PageKey(p))
			return storage.WriteAll(ctx, s.table.Store, s.table.PageKey(p), data)
		})
	}
	return writers.Wait()
}

func (m *Manifest) splitByPage() []partition.State {
	contents := make([]partition.State, len(m.Pages))
	for i := range contents {
		contents[i].Findings = map[string]partition.Remembered{}
		contents[i].Leftovers = map[string]partition.Leftover{}
	}
	on := func(day partition.Day) *partition.State { return &contents[m.PageOf(day)] }
	for _, f := range m.Files {
		on(f.FirstDay()).Files = append(on(f.FirstDay()).Files, f)
	}
	for _, f := range m.Formers {
		on(f.Unit.Day).Formers = append(on(f.Unit.Day).Formers, f)
	}
	for _, b := range m.Blocks {
		on(b.Day).Blocks = append(on(b.Day).Blocks, b)
	}
	for key, found := range m.Findings {
		on(found.Day).Findings[key] = found
	}
	for name, left := range m.Leftovers {
		on(left.Day).Leftovers[name] = left
	}
	return contents
}
