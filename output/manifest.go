// Package output owns a stored table: its manifests, the commit protocol, publishing as a Parquet folder or a
// Delta table, collecting garbage, and recovering from the files' footers. docs/format.md gives the invariants.
//
// It imports partition and the leaves.
package output

import (
	"bytes"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// FormatVersion is the version of the stored format that this build writes, and the newest that it reads.
const FormatVersion = 1

// Manifest is the whole state of a table after one commit. Once loaded or committed, it must not be changed.
type Manifest struct {
	Commit `json:"-"`

	// Source is where the table was last refreshed from.
	Source string `json:"source"`
	Charter
	// Delta is set if the table is published as a Delta table.
	Delta *Delta `json:"delta,omitempty"`

	// Columns are the source's, and Fields are those of every data file.
	Columns []column.Column `json:"columns"`
	Fields  []column.Field  `json:"fields"`
	// Header has the column names of the newest file that was loaded.
	Header []string `json:"header,omitempty"`

	// Held and Rejected are as the last run found them.
	Held     []partition.Notice `json:"held,omitempty"`
	Rejected []partition.Notice `json:"rejected,omitempty"`

	partition.State

	// Recovered says why the manifest had to be pieced together from the files' footers, if it had.
	Recovered string `json:"-"`
	// Mixed is set if the recovered files do not all have Fields.
	Mixed bool `json:"-"`
}

// Commit identifies a manifest. The zero value stands for a table that does not exist yet.
type Commit struct {
	Sequence int64     `json:"sequence"`
	ID       string    `json:"id"`
	Parent   string    `json:"parent,omitempty"`
	Request  string    `json:"request"`
	Time     time.Time `json:"time"`
}

// Charter is what it takes to go on with a table as it was made. Every data file's footer has it too.
type Charter struct {
	// Definition belongs to the caller.
	Definition json.RawMessage `json:"definition,omitempty"`
	// Feed is what discovery has settled, for a table without a pattern.
	Feed *Feed `json:"feed,omitempty"`
}

// Feed identifies a discovered feed.
type Feed struct {
	Stem  string `json:"stem"`
	Order string `json:"order,omitempty"`
}

// Delta holds the settings of a Delta table.
type Delta struct {
	Retention time.Duration `json:"retention"`
}

// Exists reports whether the table has been stored before.
func (m *Manifest) Exists() bool { return m.Sequence > 0 }

// heading is a manifest's first line. The second is the manifest itself.
type heading struct {
	Format int `json:"format"`
	Commit
	Checksum string `json:"checksum"`
}

var errDamagedManifest = errors.New("the manifest is damaged")

// newerFormatError refuses a table that a later release has written.
type newerFormatError struct{ Version int }

func (e *newerFormatError) Error() string {
	return fmt.Sprintf("the table has format version %d, and this dayfold reads up to version %d: upgrade dayfold", e.Version, FormatVersion)
}

func checksum(body []byte) string { return fmt.Sprintf("%016x", xxh3.Hash(body)) }

func (m *Manifest) encode() ([]byte, error) {
	body, err := json.Marshal(m)
	if err != nil {
		return nil, err
	}
	body = append(body, '\n')
	head, err := json.Marshal(heading{FormatVersion, m.Commit, checksum(body)})
	return append(append(head, '\n'), body...), err
}

func decodeHeading(data []byte) (h heading, body []byte, err error) {
	head, body, _ := bytes.Cut(data, []byte("\n"))
	err = json.Unmarshal(head, &h)
	if h.Format > FormatVersion {
		return h, nil, &newerFormatError{h.Format}
	}
	if err != nil || h.Checksum != checksum(body) {
		return h, nil, errDamagedManifest
	}
	return h, body, nil
}

func decodeManifest(data []byte, sequence int64) (*Manifest, error) {
	h, body, err := decodeHeading(data)
	if err != nil {
		return nil, err
	}
	m := &Manifest{Commit: h.Commit}
	if err := json.Unmarshal(body, m); err != nil || m.Sequence != sequence {
		return nil, errDamagedManifest
	}
	return m, nil
}
