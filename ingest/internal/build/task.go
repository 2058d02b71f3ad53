// Package build carries out the tasks of a plan: it turns deliveries and stored rows into data files, on all cores
// and in bounded memory. It decides nothing about what to load; what it learns goes back to the planner.
//
// A task's inputs are divided into jobs. A feeder reads a job's inputs in small spans, a worker encodes those
// into a row group, and a sink writes the groups in order. The package imports source, csvread, schema, shape, output and the leaves.
package build

import (
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Order is a round of tasks. Like their results, it is plain data that can go to another process.
type Order struct {
	Spec  Spec   `json:"spec"`
	Tasks []Task `json:"tasks"`
}

// Weight estimates the order's work, in bytes of text.
func (o *Order) Weight() (bytes int64) {
	for _, task := range o.Tasks {
		for i := range task.Inputs {
			bytes += task.Inputs[i].Weight()
		}
	}
	return bytes
}

// Spec is what the tasks of one round share.
type Spec struct {
	Goal Goal `json:"goal,omitempty"`
	// Charter goes into the files' footers.
	Charter output.Charter `json:"charter"`
	// Base has the columns from before this run.
	Base []column.Column `json:"base"`
	// Settled has the final columns. If it is nil, the tasks guess.
	Settled []column.Column `json:"settled"`
	// Described, if set, goes into the footers in place of the columns that the rows were built by.
	Described []column.Column `json:"described,omitempty"`
	// Past is needed for inputs that are to be reshaped.
	Past shape.Past `json:"past"`
}

// Goal is what becomes of the rows.
type Goal int

// The goals. Only the first writes.
const (
	WriteRows      Goal = iota
	CountRows           // only count them, and learn from them
	DigestRows          // also fill in [Yield.Digest]
	VisitRows           // hand them to a [Comparison]
	FindDuplicates      // fill in [Yield.Duplicate], and nothing else
)

// Task is a run of whole days of one partition.
type Task struct {
	// Key is the caller's.
	Key       string              `json:"key"`
	Partition partition.Partition `json:"partition"`
	Inputs    []Input             `json:"inputs"`
}

func (t *Task) weight() (bytes int64) {
	for i := range t.Inputs {
		bytes += weightOf(&t.Inputs[i])
	}
	return bytes
}

// Input is one unit of a task.
type Input struct {
	partition.Input
	// Extents say where the rows are, unless the delivery is to be read.
	Extents []Extent `json:"extents,omitempty"`
	// IsNew is set if the rows are not the table's yet, even if an earlier round has written them.
	IsNew bool `json:"isNew,omitempty"`
	// Prior is the evidence from an earlier reading of the delivery.
	Prior *schema.Survey `json:"prior,omitempty"`
}

// Extent is a run of rows in a data file.
type Extent struct {
	File   string `json:"file"`
	Size   int64  `json:"size"`
	Hash   string `json:"hash"`
	Offset int64  `json:"offset"`
	Rows   int64  `json:"rows"`
}
