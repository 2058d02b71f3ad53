// Package config describes what to load, and reads that from flags, DAYFOLD_* variables and a TOML file.
//
// The zero value of every setting is its default. The help and choices tags are the source of the command-line flags.
// Of dayfold's packages it imports naming, partition and the leaves.
package config

import (
	"cmp"
	"slices"
	"strings"
	"time"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"

	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// Config is a job: an output, and either a list of tables or a source in which to find them.
type Config struct {
	// Output is a folder, or an address in S3 or Azure.
	Output string `json:"output"`
	// Timezone is the IANA zone that decides what today is. The default is UTC.
	Timezone string  `json:"timezone,omitempty"`
	Tables   []Table `json:"tables,omitempty"`
	// Webhook is a URL that is told of failures and new problems. It is a secret, so it comes from DAYFOLD_WEBHOOK and is never written.
	Webhook string `json:"-"`

	// Source, used instead of Tables, is searched for feeds. Each table keeps its stored definition, apart from Overrides.
	Source    string    `json:"source,omitempty"`
	Overrides Overrides `json:"overrides,omitempty"`
}

// SourceTable returns what each table that is found in Source starts from: the defaults, under Overrides.
func (c *Config) SourceTable() (Table, error) {
	t := Table{Source: c.Source}
	err := c.Overrides.Apply(&t)
	return t, err
}

// Table is one table and where it comes from.
type Table struct {
	Name   string `json:"name"`
	Source string `json:"source"`
	Definition
	Controls
}

// Definition is what a table stores about itself: how to name, read, shape and keep its rows.
type Definition struct {
	Pattern  []string `json:"pattern,omitempty" help:"file name pattern, such as sales_{YYYY}{MM}{DD}{version}.csv"`
	Exclude  []string `json:"exclude,omitempty" help:"glob of files to leave out"`
	Versions []string `json:"versions,omitempty" help:"version words, lowest first"`
	SameDay  string   `json:"same_day,omitempty" choices:"versions parts" help:"what files of one day are when their names do not say"`

	Query      string `json:"query,omitempty" help:"the SELECT that gives the rows, if the source is a database"`
	DateColumn string `json:"date_column,omitempty" help:"the query's column that gives a row its day"`

	Keep            partition.Periods `json:"keep,omitzero" help:"how much history stays, such as \"5 years\""`
	Refresh         partition.Periods `json:"refresh,omitzero" help:"the window in which loaded days may change, such as \"10 days\""`
	CompletePeriods bool              `json:"complete_periods,omitempty" help:"end the window with the last finished period"`
	Closed          string            `json:"closed,omitempty" choices:"start end" help:"which end of a partition's range is inclusive"`
	Corrections     string            `json:"corrections,omitempty" choices:"hold apply" help:"what to do when an archived day changes"`
	OnMissing       string            `json:"on_missing,omitempty" choices:"keep drop" help:"what to do when a file in the window is deleted"`
	DetectChanges   string            `json:"detect_changes,omitempty" help:"when a day counts as changed: content, max:COLUMN or off"`
	Load            string            `json:"load,omitempty" choices:"incremental latest" help:"keep every day, or only the newest delivery"`
	Settle          *Duration         `json:"settle,omitempty" help:"how long a file must rest before it is read (default 1s, or 10s where a writer cannot be seen)"`
	ReadyMarker     string            `json:"ready_marker,omitempty" help:"wait for a file with this suffix instead, such as .done"`

	Encoding   string   `json:"encoding,omitempty" help:"encoding of files without a byte-order mark (default utf-8)"`
	Sheet      string   `json:"sheet,omitempty" help:"which sheet of a workbook to read (default the first that is visible)"`
	CSV        CSV      `json:"csv,omitzero"`
	Columns    []Column `json:"column,omitempty"`
	NewColumns string   `json:"new_columns,omitempty" choices:"add error" help:"what to do when a file brings a new column"`
	BadRows    string   `json:"bad_rows,omitempty" choices:"error quarantine" help:"what to do with a row that does not fit"`
	MaxBadRows *int     `json:"max_bad_rows,omitempty" help:"most rows of one file to quarantine (default 100)"`

	MaxExpansion int `json:"max_expansion,omitempty" help:"most times its size that a large compressed file may expand to (default 500)"`

	Where   string   `json:"where,omitempty" help:"keep only the rows for which this expression is true"`
	Select  []string `json:"select,omitempty" help:"columns to keep, in order"`
	Lookups []Lookup `json:"lookup,omitempty"`

	Expect Expect `json:"expect,omitzero"`

	Compression  string    `json:"compression,omitempty" choices:"snappy zstd gzip none" help:"page compression"`
	Format       string    `json:"format,omitempty" choices:"parquet delta" help:"kind of table to publish"`
	Retention    *Duration `json:"retention,omitempty" help:"how long a Delta table keeps replaced files (default 7 days)"`
	KeepReplaced *Duration `json:"keep_replaced,omitempty" help:"how long replaced rows are kept for undo (default 35 days)"`
	DateKey      bool      `json:"date_key,omitempty" help:"add _date_key, the day as the number YYYYMMDD"`
}

// CSV overrules what is otherwise recognised in each file.
type CSV struct {
	Delimiter  string    `json:"delimiter,omitempty" help:"field separator: up to 8 characters, or tab"`
	Quote      *string   `json:"quote,omitempty" help:"quote character, or empty for none"`
	Escape     string    `json:"escape,omitempty" help:"character that makes the next one ordinary, such as a backslash"`
	Header     *bool     `json:"header,omitempty" help:"whether files start with column names (default true)"`
	SkipRows   *int      `json:"skip_rows,omitempty" help:"lines above the header"`
	UnitRows   *int      `json:"unit_rows,omitempty" help:"rows between the header and the data"`
	SkipFooter *int      `json:"skip_footer,omitempty" help:"rows below the data"`
	TotalRow   string    `json:"total_row,omitempty" choices:"error skip keep" help:"what to do with a total or trailer of the other rows"`
	Decimal    string    `json:"decimal,omitempty" choices:". ," help:"decimal mark"`
	Thousands  string    `json:"thousands,omitempty" help:"thousands separator"`
	Nulls      *[]string `json:"nulls,omitempty" help:"values that mean null in any column, in place of NA and the like"`
	Trim       *bool     `json:"trim,omitempty" help:"trim spaces around unquoted values (default true)"`
}

// Column declares a source column, or with Expr computes a new one.
type Column struct {
	Name   string   `json:"name"`
	Type   string   `json:"type,omitempty"`
	From   []string `json:"from,omitempty"`
	Format string   `json:"format,omitempty"`
	Expr   string   `json:"expr,omitempty"`
	// Required means present and never null, and Unique that no value comes twice within a day.
	Required bool `json:"required,omitempty"`
	Unique   bool `json:"unique,omitempty"`
}

// Lookup is a left join with a reference file.
type Lookup struct {
	File    string   `json:"file"`
	On      []string `json:"on"`
	Columns []string `json:"columns,omitempty"`
	// Encoding is the file's own. The table's does not apply to it.
	Encoding string `json:"encoding,omitempty"`
}

// Controls steer a run. They are not stored with the table.
type Controls struct {
	Enabled        *bool     `json:"enabled,omitempty" help:"whether the table is refreshed (default true)"`
	CommitMode     string    `json:"commit_mode,omitempty" choices:"transactional partial" help:"whether a faulty file stops its table (default: yes, except under watch)"`
	Timeout        Duration  `json:"timeout,omitempty" help:"time limit for one attempt"`
	Retries        int       `json:"retries,omitempty" help:"further attempts after a fault that can pass"`
	RetryInterval  *Duration `json:"retry_interval,omitempty" help:"pause between attempts (default 30s)"`
	MaxParallelism int       `json:"max_parallelism,omitempty" help:"most cores to use (default all)"`
	LockTimeout    *Duration `json:"lock_timeout,omitempty" help:"how long to wait for another writer (default 10m)"`
	OnSuccess      []string  `json:"on_success,omitempty"`
	OnProblem      []string  `json:"on_problem,omitempty"`
	StaleAfter     Duration  `json:"stale_after,omitempty" help:"warn when the newest day is older than this"`
	Poll           Duration  `json:"poll,omitempty" help:"how often watch scans without an event (default 10s)"`
}

func orDefault[T any](setting *T, fallback T) T {
	if setting == nil {
		return fallback
	}
	return *setting
}

// Policy returns the partition policy.
func (d *Definition) Policy() partition.Policy {
	return partition.Policy{Keep: d.Keep, Refresh: d.Refresh, CompletePeriods: d.CompletePeriods, ClosedEnd: d.Closed == "end"}
}

// Patterns compiles the pattern setting.
func (d *Definition) Patterns() (naming.Patterns, error) {
	var patterns naming.Patterns
	for _, text := range d.Pattern {
		p, err := naming.Compile(text)
		if err != nil {
			return nil, &Error{Key: "pattern", Err: err}
		}
		patterns = append(patterns, p)
	}
	return patterns, nil
}

// Tokens lists the names of the patterns' own tokens.
func (d *Definition) Tokens() []string {
	patterns, _ := d.Patterns() // a mistake in them is reported where they are used
	return patterns.Tokens()
}

// NamingRules returns how the files of one day are ranked and divided.
func (d *Definition) NamingRules() naming.Rules {
	return naming.Rules{SameDay: naming.SameDay(d.SameDay), Versions: d.Versions}
}

// CanonicalEncoding returns the standard name of the encoding, or "" for UTF-8.
func (d *Definition) CanonicalEncoding() string {
	charset, err := htmlindex.Get(d.Encoding)
	if err != nil || charset == unicode.UTF8 {
		return ""
	}
	name, _ := htmlindex.Name(charset) // every encoding that Get returns has one
	return name
}

// Portable returns the definition with paths that mean the same from any working folder.
func (d *Definition) Portable() Definition {
	p := *d
	p.Lookups = slices.Clone(d.Lookups)
	for _, file := range p.files() {
		*file = Absolute(*file)
	}
	return p
}

// files returns the settings that name a file.
func (d *Definition) files() (files []*string) {
	for i := range d.Lookups {
		files = append(files, &d.Lookups[i].File)
	}
	for _, list := range []*List{&d.Expect.Holidays, &d.Expect.Parts} {
		if list.File != "" {
			files = append(files, &list.File)
		}
	}
	return files
}

// SettleTime returns settle or its default.
func (d *Definition) SettleTime() time.Duration {
	return time.Duration(orDefault(d.Settle, Duration(time.Second)))
}

// BlindSettleTime is like [Definition.SettleTime] for a file of which nothing but its age can tell that it is finished.
func (d *Definition) BlindSettleTime() time.Duration {
	return time.Duration(orDefault(d.Settle, Duration(10*time.Second)))
}

// RetentionTime returns retention or its default.
func (d *Definition) RetentionTime() time.Duration {
	return time.Duration(orDefault(d.Retention, Duration(7*day)))
}

// KeepReplacedTime returns keep_replaced or its default.
func (d *Definition) KeepReplacedTime() time.Duration {
	return time.Duration(orDefault(d.KeepReplaced, Duration(35*day)))
}

// BadRowLimit returns how many rows of one file may be quarantined.
func (d *Definition) BadRowLimit() int {
	if d.BadRows != "quarantine" {
		return 0
	}
	return orDefault(d.MaxBadRows, 100)
}

// RequiredColumns lists the names of the columns that are declared required.
func (d *Definition) RequiredColumns() []string {
	return d.columnsWhere(func(c Column) bool { return c.Required })
}

// UniqueColumns lists the names of the columns that are declared unique.
func (d *Definition) UniqueColumns() []string {
	return d.columnsWhere(func(c Column) bool { return c.Unique })
}

func (d *Definition) columnsWhere(holds func(Column) bool) (names []string) {
	for _, c := range d.Columns {
		if holds(c) {
			names = append(names, c.Name)
		}
	}
	return names
}

// MarkColumn returns the column of detect_changes = "max:COLUMN", or "".
func (d *Definition) MarkColumn() string {
	if name, ok := strings.CutPrefix(d.DetectChanges, "max:"); ok {
		return strings.TrimSpace(name)
	}
	return ""
}

// IsEnabled returns enabled or its default.
func (c *Controls) IsEnabled() bool { return orDefault(c.Enabled, true) }

// RetryPause returns retry_interval or its default.
func (c *Controls) RetryPause() time.Duration {
	return time.Duration(orDefault(c.RetryInterval, Duration(30*time.Second)))
}

// LockWait returns lock_timeout or its default.
func (c *Controls) LockWait() time.Duration {
	return time.Duration(orDefault(c.LockTimeout, Duration(10*time.Minute)))
}

// PollInterval returns poll or its default.
func (c *Controls) PollInterval() time.Duration { return cmp.Or(time.Duration(c.Poll), 10*time.Second) }
