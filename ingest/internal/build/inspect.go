package build

import (
	"context"
	"errors"
	"fmt"
	"io"
	"math"

	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/partition"
)

// Inspection is a delivery's finding, with the number of its rows if they were counted.
type Inspection struct {
	partition.Finding
	Rows int64
}

// Overlap returns how many deliveries are worth reading at once.
func (b *Builder) Overlap() int {
	if b.source.Properties().HighLatency {
		return storage.Overlap
	}
	return b.table.Parallelism()
}

// Inspect hashes the text of deliveries. With count set it also counts their rows, bad ones included.
func (b *Builder) Inspect(ctx context.Context, deliveries []partition.Delivery, count bool) ([]Inspection, error) {
	found := make([]Inspection, len(deliveries))
	group, ctx := errgroup.WithContext(ctx)
	group.SetLimit(b.Overlap())
	for i := range deliveries {
		group.Go(func() (err error) {
			if found[i], err = b.inspect(ctx, &deliveries[i], count); err != nil {
				found[i].Finding, err = findingOf(&deliveries[i], err)
			}
			return err
		})
	}
	return found, group.Wait()
}

func (b *Builder) inspect(ctx context.Context, d *partition.Delivery, count bool) (found Inspection, err error) {
	if err := ctx.Err(); err != nil {
		return found, err
	}
	text, err := b.open(ctx, d)
	if err != nil {
		return found, err
	}
	defer text.Close()
	if count {
		err = csvread.Walk(text, &b.options, b.table.BadRowLimit(), func(_ *csvread.Layout, blocks *csvread.Blocks) error {
			found.Rows += int64(blocks.Rows() + len(blocks.Bad))
			return ctx.Err()
		})
	} else {
		_, err = io.Copy(io.Discard, text)
	}
	found.Finding = partition.Finding{Fingerprint: d.Fingerprint, Content: text.Content(), Empty: count && found.Rows == 0}
	return found, err
}

var errFound = errors.New("found")

// Describe words an issue. To give the line and value that it points to, it reads the delivery up to there.
func (b *Builder) Describe(ctx context.Context, d *partition.Delivery, survey *schema.Survey, issue schema.Issue) string {
	if issue.Find == 0 {
		return issue.Text
	}
	c := b.Rules.Fresh(survey.Names[issue.Column])
	place := fmt.Sprintf("column %q: a value", c.Name)
	if text, err := b.open(ctx, d); err == nil { // otherwise the message does without
		defer text.Close()
		var cells column.Vector
		_ = csvread.Walk(text, &b.options, math.MaxInt, func(_ *csvread.Layout, blocks *csvread.Blocks) error {
			blocks.Column(issue.Column, &cells)
			at := b.Rules.Spelling(&c).Find(&cells, issue.Find)
			if at < 0 {
				return ctx.Err()
			}
			place = fmt.Sprintf("line %d: column %q: %s", blocks.Line(column.Rows(cells.Valid, []int{at})[0]), c.Name, csvread.Excerpt(cells.Bytes[at]))
			return errFound
		})
	}
	return place + " " + issue.Text
}
