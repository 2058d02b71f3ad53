package build

import (
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/output/datafile"
	"github.com/dayfold/dayfold/partition"
)

// A row group is held in memory, encoded, until it is written. It ends at the first day border
// past groupBytes, and in the middle of a day past mostGroupBytes.
const (
	groupBytes     = 12 << 20
	mostGroupBytes = 16 << 20
)

// product is what a worker hands to the sink.
type product struct {
	group   *datafile.Group // nil without rows
	fields  []column.Field
	columns []column.Column
	// shares says whose rows the group has, in order. An input without rows has one too.
	shares []share
	// parts are those that have been finished since the last product.
	parts []*part
	err   error
}

// share is some rows of one input of the task.
type share struct {
	input int
	rows  int64
}

func (p *product) release() {
	if p.group != nil {
		p.group.Release()
	}
}

// packer decides where a job's row groups end.
type packer struct {
	encoder datafile.Encoder
	codec   datafile.Codec
	job     *job
	// readRows and readBytes say how much of the job has been read, and sentRows how much of that lies in earlier groups.
	readRows  int64
	readBytes int64
	sentRows  int64
	// packedBytes is the size of the groups that have been ended.
	packedBytes int64

	// The open group, its last day, and whether it begins in the middle of that.
	open      product
	rows      int64
	day       partition.Day
	isDayRest bool
}

// start begins a job, or begins it again.
func (k *packer) start(j *job, fields []column.Field, columns []column.Column) {
	*k = packer{encoder: k.encoder, codec: k.codec, job: j, open: product{fields: fields, columns: columns}}
	k.encoder.Reset(fields, k.codec)
}

// expect takes note of rows that are about to come, to tell the encoder how many more will.
func (k *packer) expect(rows int, bytes int64) {
	k.readRows += int64(rows)
	k.readBytes += bytes
	all := max(k.readRows*k.job.weight/max(k.readBytes, 1), k.readRows, 1)
	rest := all - k.sentRows
	k.encoder.Outlook = datafile.Outlook{Rows: int(rest), Days: int(int64(k.job.days) * rest / all)}
}

// roomFor returns the encoder that is to take so many rows of a segment, in every column.
func (k *packer) roomFor(s *segment, rows int) *datafile.Encoder {
	startsDay := s.day() != k.day
	size := k.encoder.Size()
	if startsDay && (size >= groupBytes || k.isDayRest) || size >= mostGroupBytes {
		k.send()
		k.isDayRest = !startsDay
	}
	k.day = s.day()
	k.count(s, int64(rows))
	return &k.encoder
}

// count adds rows of a segment to the open group's shares.
func (k *packer) count(s *segment, rows int64) {
	if n := len(k.open.shares); n == 0 || k.open.shares[n-1].input != s.index {
		k.open.shares = append(k.open.shares, share{input: s.index})
	}
	k.open.shares[len(k.open.shares)-1].rows += rows
	k.rows += rows
}

// finishPart has a part go to the sink with the open group.
func (k *packer) finishPart(p *part) {
	k.count(p.segment, 0)
	k.open.parts = append(k.open.parts, p)
}

// changeFields ends the open group, if it has rows.
func (k *packer) changeFields(fields []column.Field) {
	k.send()
	k.open.fields = fields
	k.encoder.Reset(fields, k.codec)
}

func (k *packer) send() {
	if k.rows == 0 {
		return
	}
	k.job.products <- k.take()
	k.encoder.Reset(k.open.fields, k.codec)
}

// take ends the open group.
func (k *packer) take() *product {
	done := k.open
	if k.rows > 0 && done.group == nil && done.err == nil {
		done.group = k.encoder.Finish()
		k.packedBytes += done.group.Size()
	}
	k.open = product{fields: done.fields, columns: done.columns}
	k.sentRows += k.rows
	k.rows = 0
	return &done
}
