package build

import (
	"context"
	"errors"
	"fmt"

	"github.com/dayfold/dayfold/internal/column"
)

// Comparison asks how two sets of rows differ, in the columns of its spec. The columns that dayfold adds do not count.
type Comparison struct {
	Spec          Spec
	Before, After Task
}

// Difference is the answer to a [Comparison].
type Difference struct {
	Fields        []column.Field
	Before, After Side
}

// Side describes one set of rows.
type Side struct {
	Files []string
	Rows  int64
	// Only counts the rows that the other side lacks, each as often as this one has it more. Samples has a few of them, with nil for a null.
	Only    int64
	Samples [][]*string
	// Sums has the exact or rounded total of each numeric field, as a decimal number, and "" for the others.
	Sums []string
}

// mostSamples is how many rows of each side are shown.
const mostSamples = 5

// batch is some rows of one input of a task, by field.
type batch struct {
	input  int
	rows   int
	vector func(field int) *column.Vector
}

// Compare reads each side once to count, and then again until it has its samples. Its memory does not grow with the rows.
func (b *Builder) Compare(ctx context.Context, c *Comparison) (*Difference, error) {
	d := &Difference{}
	if len(c.Spec.Settled) > 0 {
		program, err := b.Shape.Bind(c.Spec.Settled)
		if err != nil {
			return nil, err
		}
		d.Fields = program.Fields
	}
	if _, err := b.fetchFor(ctx, []Task{c.After}); err != nil { // the other side is stored
		return nil, err
	}
	tasks := [2]*Task{&c.Before, &c.After}
	sides := [2]*Side{&d.Before, &d.After}
	var hashes multisets
	defer hashes.close()
	for i, task := range tasks {
		if err := b.tally(ctx, &c.Spec, task, d.Fields, sides[i], func(rows []uint64) error { return hashes.add(i, rows) }); err != nil {
			return nil, err
		}
	}
	surplus, err := hashes.surplus()
	if err != nil {
		return nil, err
	}
	for i, task := range tasks {
		sides[i].Only = surplus[i].count
		sides[i].Samples, err = b.sample(ctx, &c.Spec, task, len(d.Fields), &surplus[i])
		if err != nil {
			return nil, err
		}
	}
	return d, nil
}

// visitRows calls visit for a task's rows. It takes one core, so that only one row group is decoded at a time.
func (b *Builder) visitRows(ctx context.Context, spec *Spec, task *Task, visit func(batch)) error {
	if len(task.Inputs) == 0 {
		return nil
	}
	r := b.newRound(spec, 1)
	r.visit = visit
	result, err := r.run(ctx, task)
	if err != nil {
		return err
	}
	for i, yield := range result.Yields {
		if read := yield.Read; read != nil && read.Survey == nil {
			return fmt.Errorf("%s: %s%s", task.Inputs[i].Name, read.Finding.Fault, read.Finding.Wait)
		}
	}
	return nil
}

func (b *Builder) tally(ctx context.Context, spec *Spec, task *Task, fields []column.Field, side *Side, add func([]uint64) error) error {
	side.Files = []string{}
	for i := range task.Inputs {
		side.Files = append(side.Files, task.Inputs[i].LoadedAs())
	}
	sums := make([]column.Sum, len(fields))
	var failure error
	err := b.visitRows(ctx, spec, task, func(rows batch) {
		hashes := hashRows(rows.vector, len(fields), rows.rows)
		side.Rows += int64(rows.rows)
		for i := range sums {
			if v := rows.vector(i); v != nil {
				sums[i].Add(v)
			}
		}
		if failure == nil {
			failure = add(hashes)
		}
	})
	for i, f := range fields {
		side.Sums = append(side.Sums, sums[i].Text(f.Type))
	}
	return errors.Join(err, failure)
}

var errEnough = errors.New("enough samples")

// sample returns the first rows that it meets of a surplus.
func (b *Builder) sample(ctx context.Context, spec *Spec, task *Task, fields int, s *surplus) (samples [][]*string, err error) {
	wanted := int(min(s.count, mostSamples))
	if wanted == 0 {
		return [][]*string{}, nil
	}
	ctx, stop := context.WithCancelCause(ctx)
	defer stop(nil)
	err = b.visitRows(ctx, spec, task, func(rows batch) {
		for row, hash := range hashRows(rows.vector, fields, rows.rows) {
			if s.some[hash] > 0 && len(samples) < wanted {
				s.some[hash]--
				samples = append(samples, spellRow(rows, fields, row))
			}
		}
		if len(samples) == wanted {
			stop(errEnough)
		}
	})
	if len(samples) == wanted {
		return samples, nil
	}
	return samples, err
}

func spellRow(rows batch, fields, row int) []*string {
	const longest = 200
	cells := make([]*string, fields)
	for i := range cells {
		if text, hasValue := rows.vector(i).TextAt(row); hasValue {
			cells[i] = new(fmt.Sprintf("%.*s", longest, text))
		}
	}
	return cells
}
