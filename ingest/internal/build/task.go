// Package build carries out the tasks of a plan: it turns deliveries and stored rows into data files, on all cores
// and in bounded memory. It decides nothing about what to load; what it learns goes back to the planner.
//
// A task's inputs are divided into jobs. Each job reads its inputs into spans, a worker makes each span a row
// group, and a sink writes the groups in order. The package imports csvread, schema, shape, output and the leaves.
package build

import (
	"slices"

	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Spec is what the tasks of one round share. Like [Task] and [Result], it is plain data that can go to another process.
type Spec struct {
	// Sequence is the number of the commit that the files are for.
	Sequence int64 `json:"sequence"`
	// Charter goes into the files' footers.
	Charter output.Charter `json:"charter"`
	// Base has the columns from before this run.
	Base []column.Column `json:"base"`
	// Settled has the final columns. If it is nil, the tasks guess.
	Settled []column.Column `json:"settled"`
	// Past is needed for inputs that are to be reshaped.
	Past *shape.Past `json:"past,omitempty"`
	// SurveyOnly reads the inputs and writes nothing.
	SurveyOnly bool `json:"surveyOnly,omitempty"`
}

// Task is a run of whole days of one partition.
type Task struct {
	// Key is the caller's.
	Key       string              `json:"key"`
	Partition partition.Partition `json:"partition"`
	Inputs    []Input             `json:"inputs"`
}

// Converts reports whether the task takes rows from data files.
func (t *Task) Converts() bool {
	return slices.ContainsFunc(t.Inputs, func(in Input) bool { return in.stored() })
}

// Input is one unit of a task.
type Input struct {
	partition.Input
	// Extents say where the rows are, unless the delivery is to be read.
	Extents []Extent `json:"extents,omitempty"`
	// Prior is the evidence from an earlier reading of the delivery.
	Prior *schema.Survey `json:"prior,omitempty"`
}

func (in *Input) stored() bool { return in.From != "" }

// Extent is a run of rows in a data file.
type Extent struct {
	File   string `json:"file"`
	Size   int64  `json:"size"`
	Hash   string `json:"hash"`
	Offset int64  `json:"offset"`
	Rows   int64  `json:"rows"`
}

// Extents calls visit with each unit of f and the place of its rows.
func Extents(f *partition.File, visit func(*partition.Unit, Extent)) {
	var offset int64
	for i := range f.Units {
		u := &f.Units[i]
		visit(u, Extent{f.ID, f.Size, f.Hash, offset, u.Rows})
		offset += u.Rows
	}
}

// Result is what a task made and learned.
type Result struct {
	// Files has a new file wherever the guess changed, even in the middle of a day.
	Files []File `json:"files"`
	// Reads has an entry for each delivery that was to be read.
	Reads []*Read `json:"reads"`
	// Parsed names those deliveries, and Created has the key of every file that was written.
	Parsed  []string `json:"parsed"`
	Created []string `json:"created"`
	// Spoiled is set if some rows could not be shaped under the guess.
	Spoiled bool `json:"spoiled,omitempty"`
}

// File is a data file with its schema.
type File struct {
	partition.File
	Fields []column.Field `json:"fields"`
}

// Read is what reading one delivery showed. Unless the finding has a fault or a wait, the rest is filled in.
type Read struct {
	Finding partition.Finding `json:"finding"`
	Unit    partition.Unit    `json:"unit"`
	Survey  *schema.Survey    `json:"survey,omitempty"`
	// Title, Units, Footer and Renamed describe what was skipped or changed unasked.
	Title   string   `json:"title,omitempty"`
	Units   string   `json:"units,omitempty"`
	Footer  string   `json:"footer,omitempty"`
	Renamed []string `json:"renamed,omitempty"`
}
