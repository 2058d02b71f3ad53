package build

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Inspection asks for the hashes of deliveries, and with Count for their rows too.
type Inspection struct {
	Deliveries []partition.Delivery
	Count      bool
	// OnlyHeaders asks for their column names instead.
	OnlyHeaders bool
}

// Inspected is a delivery's finding, with the number of its rows, bad ones included, if they were counted.
type Inspected struct {
	Finding partition.Finding
	Rows    int64
	Header  Header
}

// overlap returns how many deliveries are worth reading at once.
func (b *Builder) overlap() int {
	return cmp.Or(b.access.Source.OpenAhead(), b.cores)
}

// Inspect reads deliveries, and builds nothing.
func (b *Builder) Inspect(ctx context.Context, inspection *Inspection) ([]Inspected, error) {
	if err := b.fetchToInspect(ctx, inspection.Deliveries); err != nil {
		return nil, err
	}
	found := make([]Inspected, len(inspection.Deliveries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.overlap())
	for i := range inspection.Deliveries {
		d := &inspection.Deliveries[i]
		group.Go(func() (err error) {
			if inspection.OnlyHeaders {
				found[i].Header, err = b.readHeader(ctx, d)
				return err
			}
			found[i], err = b.inspect(ctx, d, inspection.Count)
			if err != nil {
				found[i].Finding, err = findingOf(d, err)
			}
			return err
		})
	}
	return found, group.Wait()
}

func (b *Builder) inspect(ctx context.Context, d *partition.Delivery, count bool) (Inspected, error) {
	if err := ctx.Err(); err != nil {
		return Inspected{}, err
	}
	opened, err := b.access.Source.Open(ctx, d, b.def)
	if err != nil {
		return Inspected{}, err
	}
	defer opened.Close()
	if typed := opened.Typed; typed != nil {
		rows := typed.Content.Records
		return Inspected{Finding: partition.Finding{Fingerprint: d.Fingerprint, Content: typed.Content, Empty: rows == 0}, Rows: rows}, nil
	}
	text := opened.Text
	text.HashStart(d.GrewFrom)
	var rows, records int64
	if count {
		err = csvread.Walk(text, &b.options, b.def.BadRowLimit(), func(_ *csvread.Layout, blocks *csvread.Blocks) error {
			rows += int64(blocks.Rows() + len(blocks.Bad))
			records += int64(blocks.Rows())
			return ctx.Err()
		})
	} else {
		_, err = io.Copy(io.Discard, text)
	}
	finding := partition.Finding{Fingerprint: d.Fingerprint, Content: text.Content(), Empty: count && rows == 0}
	finding.Records = records
	finding.Start = text.Start()
	return Inspected{Finding: finding, Rows: rows}, err
}

// Search asks for the first value in a column of a delivery that has one of some traits.
type Search struct {
	Delivery partition.Delivery
	Column   int
	Name     string
	Traits   column.Traits
}

// Locate answers each search with the line and the value, for a message to read on from.
// If a delivery can no longer be read, its answer does without them.
func (b *Builder) Locate(ctx context.Context, searches []Search) ([]string, error) {
	places := make([]string, len(searches))
	var readers errgroup.Group
	readers.SetLimit(b.overlap())
	for i := range searches {
		readers.Go(func() error {
			places[i] = b.locate(ctx, &searches[i])
			return context.Cause(ctx)
		})
	}
	return places, readers.Wait()
}

var errFound = errors.New("found")

func (b *Builder) locate(ctx context.Context, search *Search) string {
	c := b.Rules.Fresh(search.Name)
	place := fmt.Sprintf("column %q: a value", c.Name)
	opened, err := b.access.Source.Open(ctx, &search.Delivery, b.def)
	if err != nil || opened.Text == nil {
		return place
	}
	defer opened.Close()
	spelling := b.Rules.Spelling(&c)
	spelling.FileYear = search.Delivery.Day.Time().Year()
	var cells column.Vector
	_ = csvread.Walk(opened.Text, &b.options, math.MaxInt, func(_ *csvread.Layout, blocks *csvread.Blocks) error {
		blocks.Column(search.Column, &cells)
		at := spelling.Find(&cells, search.Traits)
		if at < 0 {
			return ctx.Err()
		}
		line := blocks.Line(column.Rows(cells.Valid, []int{at})[0])
		place = fmt.Sprintf("line %d: column %q: %s", line, c.Name, csvread.Excerpt(cells.Bytes[at]))
		return errFound
	})
	return place
}
