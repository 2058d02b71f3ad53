package build

import (
	"cmp"

	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// Result is what a task made and learned.
type Result struct {
	// Files has a new file wherever the guess changed, even in the middle of a day.
	Files []File `json:"files"`
	// Yields has an entry for each input.
	Yields []Yield `json:"yields"`
	// Unshaped is set if some rows could not be shaped under the guess, and so are missing.
	Unshaped bool `json:"unshaped,omitempty"`
}

// File is a data file with its schema. It leaves its units to the caller, who has the inputs.
type File struct {
	ID     string         `json:"id"`
	Size   int64          `json:"size"`
	Hash   string         `json:"hash"`
	Fields []column.Field `json:"fields"`
	// FirstInput is the place among the task's inputs of the file's first unit. Rows has those of it and of the ones that follow.
	FirstInput int     `json:"firstInput"`
	Rows       []int64 `json:"rows"`
}

// Extents returns the place of the rows of each unit.
func (f *File) Extents() []Extent {
	extents := make([]Extent, len(f.Rows))
	var offset int64
	for i, rows := range f.Rows {
		extents[i] = Extent{File: f.ID, Size: f.Size, Hash: f.Hash, Offset: offset, Rows: rows}
		offset += rows
	}
	return extents
}

// Describe returns a stored file as if a task had just built it.
func Describe(stored *partition.File) *File {
	f := &File{ID: stored.ID, Size: stored.Size, Hash: stored.Hash, Rows: make([]int64, len(stored.Units))}
	for i := range stored.Units {
		f.Rows[i] = stored.Units[i].Rows
	}
	return f
}

// UnitOf returns what an input becomes in a file that has so many of its rows. read is nil for a stored one.
func UnitOf(in *partition.Input, rows int64, read *Read) partition.Unit {
	unit := in.Unit
	unit.Rows = rows
	unit.Filtered = rows == 0 && in.HadRows()
	unit.Redated = false
	unit.Misnamed = false
	if read == nil {
		return unit
	}
	unit.Content = read.Finding.Content
	unit.Fingerprint = cmp.Or(read.Fingerprint, unit.Fingerprint)
	unit.Filtered = read.Rows == 0 && !read.Finding.Empty
	if remarks := read.Remarks; remarks != nil {
		unit.Quarantine = remarks.Quarantine
		unit.Quarantined = remarks.Quarantined
	}
	return unit
}

// Yield is what became of one input.
type Yield struct {
	Rows int64 `json:"rows"`
	// Read is set if the input was a delivery.
	Read *Read `json:"read,omitempty"`
	// Altered is set if a declared type has turned a stored value into another.
	Altered *Alteration `json:"altered,omitempty"`
	// Digest is equal for equal rows, in any order.
	Digest    uint64     `json:"digest,omitempty"`
	Duplicate *Duplicate `json:"duplicate,omitempty"`
}

// Alteration is the first stored value of an input that its column's type does not keep.
type Alteration struct {
	Column string      `json:"column"`
	Type   column.Type `json:"type"`
	Value  string      `json:"value"`
}

// Read is what reading one delivery showed. A run has one for each file, so it is kept small.
type Read struct {
	Finding partition.Finding `json:"finding"`
	// Day and Size are the delivery's.
	Day  partition.Day `json:"day"`
	Size int64         `json:"size"`
	// Rows and Survey are filled in unless the finding has a fault or a wait. Reads may share a survey.
	Rows    int64          `json:"rows"`
	Survey  *schema.Survey `json:"survey,omitempty"`
	Remarks *Remarks       `json:"remarks,omitempty"`
	// Fingerprint, if set, is that of the rows which were read, and not the one that was listed.
	Fingerprint string `json:"fingerprint,omitempty"`
}

// Remarks describe what was skipped, changed or set aside unasked.
type Remarks struct {
	Skipped     csvread.Skipped `json:"skipped,omitzero"`
	Renamed     string          `json:"renamed,omitempty"`
	Misfit      LakeMisfit      `json:"misfit,omitzero"`
	Quarantine  string          `json:"quarantine,omitempty"`
	Quarantined int             `json:"quarantined,omitempty"`
}
