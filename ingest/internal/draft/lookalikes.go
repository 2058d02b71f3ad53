package draft

import (
	"maps"

	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/partition"
)

// Many feeds send the last file again on a holiday. To find that out by building costs a second encoding of its
// row group, and of most groups in a long history. So the few files that have the size of the one before are
// read first. This only saves time: whatever it misses is found after the build.

// nextReading returns the move that reads some of the unread deliveries.
// It returns nil if it has held lookalikes instead, so that the plan has to be made again.
func nextReading(b *Basis, l *Ledger, p *proposal, request *partition.Request) *Move {
	if b.Table.Intent.Mode == catalog.Write && request.Repeats != partition.HoldNoRepeats {
		if order := countLookalikes(b, l, p); order != nil {
			return &Move{Build: order}
		}
		repeats, move := findRepeats(b, l, p)
		if move != nil {
			return move
		}
		// The other kinds depend on which files there are, and not all have been read.
		maps.DeleteFunc(repeats, func(_ string, r partition.Repeat) bool { return r.Kind != partition.SameDate })
		if holdRepeats(request, repeats) {
			return nil
		}
	}
	return &Move{Build: firstReading(b, l, p)}
}

// countLookalikes orders the reading of the unread ones. It returns nil if there are none, or too many to be exceptions.
func countLookalikes(b *Basis, l *Ledger, p *proposal) *build.Order {
	const (
		leastBytes = 32 << 10 // smaller files often have one size by chance
		oneIn      = 8
	)
	lookalikes := map[*partition.Input]bool{}
	var before *partition.Input
	deliveries := 0
	for in := range p.inputs {
		if in.Stored() {
			continue
		}
		deliveries++
		if before != nil && in.Size == before.Size && in.Day != before.Day && in.Size >= leastBytes {
			lookalikes[in] = true
		}
		before = in
	}
	if len(lookalikes) == 0 || len(lookalikes) > deliveries/oneIn || b.Table.Definition.Query != "" {
		return nil
	}
	order := &build.Order{Spec: newSpec(b, p, build.CountRows)}
	for _, step := range p.plan.Steps {
		for _, task := range step.Tasks {
			var unread []build.Input
			for i := range task.Inputs {
				if in := &task.Inputs[i]; lookalikes[in] && l.read(in) == nil {
					unread = append(unread, build.Input{Input: *in, IsNew: true})
				}
			}
			if len(unread) > 0 {
				order.Tasks = append(order.Tasks, build.Task{Key: "lookalikes " + taskKey(&task), Partition: task.Partition, Inputs: unread})
			}
		}
	}
	if len(order.Tasks) == 0 {
		return nil
	}
	return order
}
