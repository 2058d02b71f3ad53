package shape

import (
	"cmp"
	"errors"
	"fmt"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/internal/column"
)

const rulesKey = "expect.rules"

// Violation is a row that has a null in a required column, or fails a rule.
type Violation struct {
	// Row is its place in the batch before where.
	Row    int
	Reason string
}

// check is a rule or a required column, bound to its slots.
type check struct {
	names []string
	slots []int
	// rule is empty for a required column.
	rule   string
	test   *test
	values rowValues
}

// bindChecks comes after the steps, so that a check can name any column.
func (p *Program) bindChecks(s *Shape) error {
	for _, name := range s.required {
		// A file without the column is faulty by its header.
		if slot, exists := p.slots[column.Key(name)]; exists {
			p.checks = append(p.checks, check{names: []string{name}, slots: []int{slot}})
		}
	}
	for _, rule := range s.rowRules {
		st := &step{key: rulesKey, text: rule, inputs: referencesOf(rule).names}
		slots, inputs, err := p.inputsOf(st)
		if err != nil {
			return &config.Error{Key: rulesKey, Err: err}
		}
		test, err := compileTest(rule, st.inputs, inputs)
		if err != nil {
			return &config.Error{Key: rulesKey, Err: err}
		}
		p.checks = append(p.checks, check{names: st.inputs, slots: slots, rule: rule, test: test})
	}
	return nil
}

// Check takes the rows that fail a check out of a batch that has been run, and returns them in order. It stops at more than most.
// As in SQL, a rule that meets a null does not fail.
func (p *Program) Check(b *Batch, most int) []Violation {
	var found []Violation
	for i := range p.checks {
		found = append(found, p.checks[i].run(b, most+1)...)
	}
	if len(found) == 0 {
		return nil
	}
	slices.SortStableFunc(found, func(x, y Violation) int { return cmp.Compare(x.Row, y.Row) })
	found = slices.CompactFunc(found, func(x, y Violation) bool { return x.Row == y.Row })
	keep := slices.Repeat([]byte{1}, b.Rows)
	rows := make([]int, len(found))
	for i, violation := range found {
		keep[violation.Row] = 0
		rows[i] = violation.Row
	}
	if b.kept != nil {
		for i, row := range column.Rows(b.kept, rows) {
			found[i].Row = row
		}
	}
	b.filter(keep)
	return found
}

func (c *check) run(b *Batch, most int) (found []Violation) {
	inputs := make([]*column.Vector, len(c.slots))
	for i, slot := range c.slots {
		inputs[i] = b.Vectors[slot]
	}
	if c.rule == "" && inputs[0] != nil && inputs[0].Count() == b.Rows {
		return nil
	}
	if c.rule != "" {
		if truths := c.test.inBulk(inputs, b.Rows); truths != nil && !slices.Contains(truths, no) {
			return nil
		}
	}
	c.values.load(inputs, b.Rows)
	for row := 0; row < b.Rows && len(found) < most; row++ {
		if reason := c.objection(inputs, row); reason != "" {
			found = append(found, Violation{Row: row, Reason: reason})
		}
	}
	return found
}

func (c *check) objection(inputs []*column.Vector, row int) string {
	if c.rule == "" {
		if inputs[0] != nil && inputs[0].Valid[row] != 0 {
			return ""
		}
		return fmt.Sprintf("column %q is required, and has no value", c.names[0])
	}
	result, err := c.test.ofRow(c.values, row)
	var failure *RowError
	switch {
	case errors.As(err, &failure):
		return failure.Error()
	case result != no:
		return ""
	}
	values := make([]string, len(inputs))
	for i, v := range inputs {
		values[i] = c.names[i] + " is null"
		if text, hasValue := v.TextAt(row); hasValue {
			values[i] = fmt.Sprintf("%s is %.80q", c.names[i], text)
		}
	}
	return fmt.Sprintf("it fails the rule %q: %s", c.rule, strings.Join(values, ", "))
}

// Missing returns a required column that neither a file's header nor the shaping gives, or "".
func (s *Shape) Missing(keys []string) string {
	for _, name := range s.required {
		isIt := func(other string) bool { return column.Key(s.rules.Target(other)) == column.Key(name) }
		if !slices.Contains(keys, column.Key(name)) && !slices.ContainsFunc(s.made, isIt) && !slices.ContainsFunc(s.patterns.Tokens(), isIt) {
			return name
		}
	}
	return ""
}
