package config

import (
	"cmp"
	"errors"
	"fmt"
	"net/url"
	"reflect"
	"runtime"
	"slices"
	"strings"
	"time"
	_ "time/tzdata" // static binaries run where no zone files are installed
	"unicode/utf8"

	"github.com/bmatcuk/doublestar/v4"
	"github.com/expr-lang/expr/parser"
	"golang.org/x/text/encoding/htmlindex"

	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage/address"
	"github.com/dayfold/dayfold/naming"
)

// Error is a mistake in the settings or the request, rather than in the data or the storage.
type Error struct {
	File       string
	Line       int
	Table, Key string
	Err        error
}

// Errorf returns an [Error] that belongs to no key.
func Errorf(format string, args ...any) error { return &Error{Err: fmt.Errorf(format, args...)} }

func (e *Error) Error() string {
	var place string
	if e.Line > 0 {
		place = fmt.Sprintf("%s, line %d: ", e.File, e.Line)
	} else if e.File != "" {
		place = e.File + ": "
	}
	if e.Key != "" && !strings.HasPrefix(e.Err.Error(), e.Key) {
		place += e.Key + ": "
	}
	return place + e.Err.Error()
}

func (e *Error) Unwrap() error { return e.Err }

// Zone returns the time zone that decides what today is.
func (c *Config) Zone() (*time.Location, error) {
	zone, err := time.LoadLocation(c.Timezone)
	if err != nil {
		return nil, &Error{Key: "timezone", Err: fmt.Errorf(`%q is not a zone name such as "Europe/Berlin"`, c.Timezone)}
	}
	return zone, nil
}

// Validate returns the first mistake as an [*Error].
func (c *Config) Validate() error {
	if _, err := c.Zone(); err != nil {
		return err
	}
	if err := address.CheckOutput(c.Output); err != nil {
		return &Error{Key: "output", Err: err}
	}
	if hook, err := url.Parse(c.Webhook); c.Webhook != "" && (err != nil || hook.Scheme != "http" && hook.Scheme != "https") {
		return Errorf("DAYFOLD_WEBHOOK is not an http:// or https:// address")
	}
	if len(c.Tables) == 0 {
		if err := address.Check(c.Source); err != nil {
			return &Error{Key: "source", Err: err}
		}
		// Settings that depend on each other are checked once the stored ones are known.
		t, err := c.SourceTable()
		if err != nil {
			return err
		}
		return t.firstMistake(t.checkChoices, t.checkNames, t.checkReading, t.checkColumns, t.checkExpect)
	}
	for i := range c.Tables {
		t := &c.Tables[i]
		if slices.ContainsFunc(c.Tables[:i], func(o Table) bool { return strings.EqualFold(o.Name, t.Name) }) {
			return &Error{Table: t.Name, Key: "name", Err: fmt.Errorf("two tables are called %q", t.Name)}
		}
		if err := cmp.Or(t.Validate(), t.CheckSource()); err != nil {
			return err
		}
	}
	return nil
}

// Validate returns the first mistake as an [*Error].
func (t *Table) Validate() error {
	return t.firstMistake(t.checkIdentity, t.checkChoices, t.checkNames, t.checkQuery, t.checkPolicy, t.checkReading, t.checkColumns, t.checkLookups, t.checkExpect)
}

func (t *Table) firstMistake(checks ...func() (key string, err error)) error {
	for _, check := range checks {
		if key, err := check(); err != nil {
			return &Error{Table: t.Name, Key: key, Err: err}
		}
	}
	return nil
}

func (t *Table) checkIdentity() (string, error) {
	if t.Name == "" {
		return "name", errors.New("every table needs a name")
	}
	if strings.ContainsAny(t.Name[:1], "._") || strings.ContainsFunc(t.Name, func(r rune) bool { return r < ' ' || strings.ContainsRune(`/\:*?"<>|`, r) }) {
		return "name", fmt.Errorf(`%q cannot name a folder: it may not start with . or _, nor contain / \ : * ? " < > |`, t.Name)
	}
	if naming.IsDeviceName(t.Name) && runtime.GOOS == "windows" {
		return "name", fmt.Errorf("%q cannot name a folder on Windows, where it is a device", t.Name)
	}
	return "source", address.Check(t.Source)
}

func (t *Table) checkChoices() (string, error) {
	for _, k := range Keys() {
		if k.Help == "" {
			continue
		}
		value := reflect.Indirect(reflect.ValueOf(t).Elem().FieldByIndex(k.index))
		if len(k.Choices) > 0 && value.String() != "" && !slices.Contains(k.Choices, value.String()) {
			return k.Path, fmt.Errorf(`%q is not one of "%s"`, value.String(), strings.Join(k.Choices, `", "`))
		}
		if value.CanInt() && value.Int() < 0 {
			return k.Path, errors.New("it cannot be negative")
		}
	}
	if t.MarkColumn() == "" && !slices.Contains([]string{"", "content", "off"}, t.DetectChanges) {
		return "detect_changes", fmt.Errorf(`%q is not one of "content", "max:COLUMN", "off"`, t.DetectChanges)
	}
	return "", nil
}

func (t *Table) checkNames() (string, error) {
	for _, text := range t.Pattern {
		if _, err := naming.Compile(text); err != nil {
			return "pattern", err
		}
	}
	for _, glob := range t.Exclude {
		if !doublestar.ValidatePattern(naming.WithSlashes(glob)) {
			return "exclude", fmt.Errorf("%q is not a glob", glob)
		}
	}
	return "", nil
}

func (t *Table) checkPolicy() (string, error) {
	for _, text := range t.Pattern {
		if p, err := naming.Compile(text); err == nil && !p.Dated() && t.Load != "latest" {
			return "pattern", fmt.Errorf(`%q has no date: add {YYYY}{MM}{DD}, or set load = "latest" for an undated file`, text)
		}
	}
	if t.Load == "latest" && t.Keep.Count+t.Refresh.Count > 0 {
		return "load", errors.New(`a table with load = "latest" has no history, so it takes neither keep nor refresh`)
	}
	return "refresh", t.Policy().Validate()
}

// MaxSkippedRows limits skip_rows and skip_footer.
const MaxSkippedRows = 100

const (
	maxUnitRows        = 10
	maxDelimiterLength = 8
)

func (t *Table) checkReading() (string, error) {
	if err := checkEncoding(t.Encoding); err != nil {
		return "encoding", err
	}
	csv := &t.CSV
	punctuation := func(s string) bool {
		return s == "" || len(s) == 1 && !strings.ContainsAny(s, "\r\n\x00") && s[0] < 0x80
	}
	switch quote := orDefault(csv.Quote, `"`); {
	case utf8.RuneCountInString(csv.Separator()) > maxDelimiterLength || strings.ContainsAny(csv.Separator(), "\r\n\x00"):
		return "csv.delimiter", fmt.Errorf(`%q is not "tab", or up to %d characters on one line`, csv.Delimiter, maxDelimiterLength)
	case len(csv.Separator()) > 1 && strings.Trim(strings.ToLower(csv.Separator()), "abcdefghijklmnopqrstuvwxyz") == "":
		return "csv.delimiter", fmt.Errorf(`%q is a word: write the character itself, such as ";", or "tab"`, csv.Delimiter)
	case !punctuation(quote) || quote != "" && strings.Contains(csv.Separator(), quote):
		return "csv.quote", fmt.Errorf("%q is not one ASCII character that the delimiter does not have", quote)
	case !punctuation(csv.Escape) || csv.Escape != "" && strings.Contains(csv.Separator()+quote, csv.Escape):
		return "csv.escape", fmt.Errorf("%q is not one ASCII character other than the quote and the delimiter", csv.Escape)
	case orDefault(csv.UnitRows, 0) > maxUnitRows:
		return "csv.unit_rows", fmt.Errorf("at most %d rows can be skipped", maxUnitRows)
	case !slices.Contains([]string{"", ".", ",", " ", "'", "\u00a0", "\u202f"}, csv.Thousands) || csv.Thousands != "" && csv.Thousands == csv.Decimal:
		return "csv.thousands", fmt.Errorf("%q is not a point, comma, space or apostrophe other than the decimal mark", csv.Thousands)
	case orDefault(csv.SkipRows, 0) > MaxSkippedRows:
		return "csv.skip_rows", fmt.Errorf("at most %d lines can be skipped", MaxSkippedRows)
	case orDefault(csv.SkipFooter, 0) > MaxSkippedRows:
		return "csv.skip_footer", fmt.Errorf("at most %d rows can be skipped", MaxSkippedRows)
	}
	return "", nil
}

func checkEncoding(name string) error {
	if _, err := htmlindex.Get(name); name != "" && err != nil {
		return fmt.Errorf(`%q is not an encoding such as "windows-1252", "shift_jis" or "utf-16le"`, name)
	}
	return nil
}

// Separator returns the delimiter itself, or "" if it is to be recognised.
func (c *CSV) Separator() string {
	if c.Delimiter == "tab" || c.Delimiter == `\t` {
		return "\t"
	}
	return c.Delimiter
}

func (t *Table) checkColumns() (string, error) {
	claimed := map[string]string{}
	for _, c := range t.Columns {
		if key := column.Key(c.Name); key == "" || column.Added(key) {
			return "column.name", fmt.Errorf("%q cannot name a column", c.Name)
		}
		if slices.ContainsFunc(t.Columns, func(o Column) bool { return column.Key(o.Name) == column.Key(c.Name) && !reflect.DeepEqual(o, c) }) {
			return "column.name", fmt.Errorf("column %q is declared twice", c.Name)
		}
		for _, name := range append([]string{c.Name}, c.From...) {
			if owner, taken := claimed[column.Key(name)]; taken && owner != c.Name {
				return "column.from", fmt.Errorf("%q would mean both %q and %q", name, owner, c.Name)
			}
			claimed[column.Key(name)] = c.Name
		}
		if _, err := column.ParseType(c.Type); c.Type != "" && err != nil {
			return "column.type", err
		}
		if _, err := column.ParseFormat(c.Format); err != nil {
			return "column.format", err
		}
		if c.Expr != "" && (len(c.From) > 0 || c.Format != "") {
			return "column.expr", fmt.Errorf("computed column %q is read from no file, so it takes neither from nor format", c.Name)
		}
		isSelected := func(name string) bool { return column.Key(name) == column.Key(c.Name) }
		if c.Unique && len(t.Select) > 0 && !slices.ContainsFunc(t.Select, isSelected) {
			return "column.unique", fmt.Errorf("%q has to be stored to be kept unique: add it to select", c.Name)
		}
		if err := checkSyntax(c.Expr); err != nil {
			return "column.expr", err
		}
	}
	for i, name := range t.Select {
		if slices.ContainsFunc(t.Select[:i], func(o string) bool { return column.Key(o) == column.Key(name) }) {
			return "select", fmt.Errorf("%q is listed twice", name)
		}
	}
	return "where", checkSyntax(t.Where)
}

func checkSyntax(expression string) (err error) {
	if expression != "" {
		_, err = parser.Parse(expression)
	}
	return err
}

func (t *Table) checkLookups() (string, error) {
	for _, l := range t.Lookups {
		if err := address.CheckFiles(l.File); err != nil {
			return "lookup.file", err
		}
		if err := checkEncoding(l.Encoding); err != nil {
			return "lookup.encoding", err
		}
		if len(l.On) == 0 {
			return "lookup.on", errors.New(`a lookup needs its key columns, as in on = ["store_id"]`)
		}
	}
	return "", nil
}
