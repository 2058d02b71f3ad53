package build

import (
	"context"

	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/partition"
)

// fetchFor has the source get ready for as many tasks as it can at once, and returns how many those are. Files are always ready.
func (b *Builder) fetchFor(ctx context.Context, tasks []Task) (ready int, err error) {
	fetcher, needsFetching := b.access.Source.(source.Fetcher)
	if !needsFetching {
		return len(tasks), nil
	}
	var wanted []partition.Delivery
	var size int64
	for _, task := range tasks {
		before := len(wanted)
		for i := range task.Inputs {
			if in := &task.Inputs[i]; !in.Stored() {
				wanted = append(wanted, in.Delivery)
				size += in.Size
			}
		}
		if before > 0 && size > fetcher.FetchBytes() {
			wanted = wanted[:before]
			break
		}
		ready++
	}
	return ready, fetcher.Fetch(ctx, wanted, true)
}

// fetchToInspect is like fetchFor where the hashes are enough.
func (b *Builder) fetchToInspect(ctx context.Context, deliveries []partition.Delivery) error {
	if fetcher, needsFetching := b.access.Source.(source.Fetcher); needsFetching {
		return fetcher.Fetch(ctx, deliveries, false)
	}
	return nil
}
