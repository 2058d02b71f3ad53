package config

import (
	"encoding/json"
	"errors"
	"fmt"
	"strconv"
	"strings"
	"time"

	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/partition"
)

// Expect says what a complete and believable day is.
type Expect struct {
	Days      partition.Rhythm `json:"days,omitzero" help:"when files are expected: daily, Mon-Fri, Mon,Thu, weekly or monthly (default: learnt)"`
	Holidays  List             `json:"holidays,omitzero" help:"days without files, or a file that lists them"`
	Due       *Duration        `json:"due,omitempty" help:"how long after its start a day must have arrived (default 1 day)"`
	Parts     List             `json:"parts,omitzero" help:"the parts that each day must have, or a file that lists them (default: learnt)"`
	MinRows   int              `json:"min_rows,omitempty" help:"fewest rows of a day, or of each named part"`
	Rules     []string         `json:"rules,omitempty" help:"expression that no row may make false"`
	MaxShrink *Percent         `json:"max_shrink,omitempty" help:"hold a correction that loses more of its rows (default 50%)"`
	Repeats   string           `json:"repeats,omitempty" choices:"auto load hold" help:"what to do with a file that has another day's text"`
}

// DescribesDays reports whether anything is said about what has to arrive. If not, that is only learnt.
func (e *Expect) DescribesDays() bool {
	return e.Days != (partition.Rhythm{}) || !e.Holidays.IsZero() || e.Due != nil || !e.Parts.IsZero() || e.MinRows > 0
}

// DueTime returns due or its default.
func (e *Expect) DueTime() time.Duration { return time.Duration(orDefault(e.Due, Duration(day))) }

// ShrinkLimit returns max_shrink or its default.
func (e *Expect) ShrinkLimit() float64 { return float64(orDefault(e.MaxShrink, 50)) }

func (t *Table) checkExpect() (string, error) {
	for _, text := range t.Expect.Holidays.Values {
		if _, err := partition.ParseDay(text); err != nil {
			return "expect.holidays", err
		}
	}
	for key, list := range map[string]List{"expect.holidays": t.Expect.Holidays, "expect.parts": t.Expect.Parts} {
		if err := address.CheckFiles(list.File); list.File != "" && err != nil {
			return key, err
		}
	}
	for _, rule := range t.Expect.Rules {
		if rule == "" {
			return "expect.rules", errors.New("a rule cannot be empty")
		}
		if err := checkSyntax(rule); err != nil {
			return "expect.rules", err
		}
	}
	return "", nil
}

// List is some values, or the location of a file that has one on each line.
type List struct {
	Values []string
	File   string
}

// listOf reads a setting. One text names a file, unless it is a day or has commas, as a flag that lists values does.
func listOf(setting any) List {
	if values, isList := setting.([]any); isList {
		var list List
		for _, value := range values {
			list.Values = append(list.Values, fmt.Sprint(value))
		}
		return list
	}
	if values, isList := setting.([]string); isList {
		return List{Values: values}
	}
	text := fmt.Sprint(setting)
	if _, err := partition.ParseDay(text); err == nil || strings.Contains(text, ",") {
		return List{Values: strings.FieldsFunc(text, func(r rune) bool { return r == ',' })}
	}
	return List{File: text}
}

// IsZero reports whether the list is not set.
func (l List) IsZero() bool { return l.File == "" && len(l.Values) == 0 }

// MarshalJSON writes the list as a config does.
func (l List) MarshalJSON() ([]byte, error) {
	if l.File != "" {
		return json.Marshal(l.File)
	}
	return json.Marshal(l.Values)
}

// UnmarshalJSON reads what MarshalJSON writes.
func (l *List) UnmarshalJSON(text []byte) error {
	*l = List{}
	if text[0] == '"' {
		return json.Unmarshal(text, &l.File)
	}
	return json.Unmarshal(text, &l.Values)
}

// Percent is a share from 0 to 100, written as "50%".
type Percent float64

// UnmarshalText insists on the sign, since 0.5 could mean half.
func (p *Percent) UnmarshalText(text []byte) error {
	number, hasSign := strings.CutSuffix(string(text), "%")
	value, err := strconv.ParseFloat(strings.TrimSpace(number), 64)
	if isShare := value >= 0 && value <= 100; err != nil || !hasSign || !isShare {
		return fmt.Errorf(`%q is not a share from "0%%" to "100%%"`, text)
	}
	*p = Percent(value)
	return nil
}

// MarshalText writes what UnmarshalText reads.
func (p Percent) MarshalText() ([]byte, error) { return fmt.Appendf(nil, "%g%%", float64(p)), nil }
