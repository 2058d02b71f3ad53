// Package output owns a stored table: its manifests, the commit protocol, publishing as a Parquet folder or a
// Delta table, keeping replaced rows, collecting garbage, and recovering from the files' footers. docs/format.md gives the invariants.
//
// It imports partition and the leaves.
package output

import (
	"bytes"
	"encoding/json"
	"reflect"
	"time"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// FormatVersion is the version of the stored format that this build writes, and the newest that it reads.
const FormatVersion = 2

// Manifest is the state of a table after one commit: its root, and the pages that have been opened.
// Once loaded or committed, it must not be changed.
type Manifest struct {
	Commit
	// Format is the version that it was stored in.
	Format int

	// Command is that of the run which committed it.
	Command partition.Command
	// Source is where the table was last refreshed from.
	Source string
	// Trial is set if that refresh was limited to a range of days, so that the source may have older ones.
	Trial bool
	Charter
	// Delta is set if the table is published as a Delta table.
	Delta *Delta

	// Columns are the source's, and Fields are those of every data file.
	Columns []column.Column
	Fields  []column.Field
	// Header has the column names of the newest file that was loaded.
	Header []string
	Habits Habits

	// Held and Rejected are as the last run found them.
	Held      []partition.Notice
	Rejected  []partition.Notice
	Dismissed []Dismissal

	// State has the content of the open pages, and the files of the others as sealed.
	partition.State
	// Pages divide all days among them, in order.
	Pages []Page
	Past  Past

	// Recovered says why the manifest had to be pieced together from the files' footers, if it had.
	Recovered string
	// Mixed is set if the recovered files do not all have Fields.
	Mixed bool
}

// Commit identifies a manifest. The zero value stands for a table that does not exist yet.
type Commit struct {
	Sequence int64
	ID       string
	Parent   string
	Request  string
	Time     time.Time
}

// Charter is what it takes to go on with a table as it was made. Every data file's footer has it too.
type Charter struct {
	// Definition belongs to the caller.
	Definition json.RawMessage `json:"definition,omitempty"`
	// Feed is what discovery has settled, for a table without a pattern.
	Feed *Feed `json:"feed,omitempty"`
	// Zone is the one in which Unix times in names, or the times in a date column, have their day, if there are any.
	Zone string `json:"zone,omitempty"`
	// NameRules says which kinds of name the last refresh could read. It is 0 for the first release.
	NameRules int `json:"nameRules,omitempty"`
}

// SameSettings reports whether two charters say the same about a table, whichever releases wrote them.
func (c *Charter) SameSettings(other *Charter) bool {
	return bytes.Equal(c.Definition, other.Definition) && reflect.DeepEqual(c.Feed, other.Feed) && c.Zone == other.Zone
}

// Feed identifies a discovered feed.
type Feed struct {
	Stem  string `json:"stem"`
	Order string `json:"order,omitempty"`
	// Form is the kind of file that the table started with. It is empty if the first release started it, from CSV files.
	Form string `json:"form,omitempty"`
}

// Habits is what every file with rows has done, from the one of the day Since on.
type Habits struct {
	Since *partition.Day
	// Present has the columns that each has had, and Dated those whose values all lay on the day of its name.
	Present []string
	Dated   []string
}

// Dismissal says that a person wants to hear no more of what some days lack.
type Dismissal struct {
	Days partition.Range
	// Part, if set, limits it to one part.
	Part string
	// Pending has the files that were pending then, and By is the commit.
	Pending []string
	By      int64
}

// Delta holds the settings of a Delta table.
type Delta struct {
	Retention time.Duration
}

// Exists reports whether the table has been stored before.
func (m *Manifest) Exists() bool { return m.Sequence > 0 }
