package build

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strings"
	"sync"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/csvread"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/ingest/internal/shape"
	"github.com/dayfold/dayfold/ingest/internal/source"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/output"
	"github.com/dayfold/dayfold/partition"
)

// Settings is what a builder has to know about its table. It is plain data.
type Settings struct {
	Definition config.Definition `json:"definition"`
	Renames    map[string]string `json:"renames,omitempty"`
	// MaxParallelism is as in [config.Controls].
	MaxParallelism int `json:"maxParallelism,omitempty"`
	// Columns and Fields are the stored ones.
	Columns []column.Column `json:"columns"`
	Fields  []column.Field  `json:"fields"`
	// SourceColumns are a database's.
	SourceColumns []column.Field `json:"sourceColumns,omitempty"`
}

// Access is where a builder reads.
type Access struct {
	Source     source.Source
	OpenLookup shape.Opener
	Output     *output.Table
	// Locate returns the key of the data file with the given ID.
	Locate func(id string) string
	// Progress, if set, is told how many bytes of [Order.Weight] have been done.
	Progress func(bytes int64)
}

// Builder runs the tasks of one table. It is safe for concurrent use.
type Builder struct {
	Rules *schema.Rules
	Shape *shape.Shape

	def     *config.Definition
	cores   int
	access  Access
	options csvread.Options
	headers sync.Map // resolved headers, by their names
}

// New reads the table's lookup files.
func New(ctx context.Context, settings Settings, access Access) (*Builder, error) {
	def := &settings.Definition
	rules := schema.NewRules(def, settings.Renames)
	if err := rules.UseTypes(settings.SourceColumns, settings.Columns); err != nil {
		return nil, err
	}
	shaping, err := shape.Load(ctx, def, rules, settings.Fields, access.OpenLookup)
	if err != nil {
		return nil, err
	}
	rules.Skip = shaping.Skips
	known := map[string]bool{}
	for _, c := range settings.Columns {
		known[column.Key(c.Name)] = true
	}
	rules.TokenKeys = map[string]bool{}
	for _, name := range def.Tokens() {
		key := column.Key(rules.Target(name))
		isStored := slices.ContainsFunc(settings.Fields, func(f column.Field) bool { return column.Key(f.Name) == key })
		rules.TokenKeys[key] = isStored && !known[key]
	}
	controls := config.Controls{MaxParallelism: settings.MaxParallelism}
	return &Builder{
		Rules:   rules,
		Shape:   shaping,
		def:     def,
		cores:   controls.Parallelism(),
		access:  access,
		options: csvread.Options{CSV: def.CSV, Names: rules.Declared(), Known: known},
	}, nil
}

// Fields returns the schema of the data files that a program's rows go to. A nil program has only the columns that dayfold adds.
func Fields(def *config.Definition, program *shape.Program) []column.Field {
	var fields []column.Field
	if program != nil {
		fields = slices.Clone(program.Fields)
	}
	for i, f := range fields {
		// Direct Lake refuses Delta's timestamps without a zone, so the wall clock is labelled UTC.
		if f.Type.Kind == column.Timestamp && def.Format == "delta" {
			fields[i].Type.Kind = column.TimestampTZ
		}
	}
	for _, name := range []string{column.FileDate, column.FileName, column.DateKey} {
		if name != column.DateKey || def.DateKey {
			fields = append(fields, column.Field{Name: name, Type: shape.AddedType(name)})
		}
	}
	return fields
}

// header resolves a delivery's column names, which stand on the given line.
func (b *Builder) header(names []string, line int) (*schema.Header, error) {
	key := strings.Join(names, "\x00")
	if known, ok := b.headers.Load(key); ok {
		header, _ := known.(*schema.Header)
		return header, nil
	}
	header, err := b.Rules.Header(names)
	if err != nil {
		return nil, &csvread.Fault{Line: line, Reason: err.Error()}
	}
	if name := b.Shape.Missing(header.Keys); name != "" && len(header.Keys) > 0 {
		return nil, &csvread.Fault{Line: line, Reason: fmt.Sprintf("the column %q is required, and the header does not have it", name)}
	}
	b.headers.Store(key, header)
	return header, nil
}

// findingOf turns an error that concerns only one delivery into a finding, and returns any other.
func findingOf(d *partition.Delivery, err error) (partition.Finding, error) {
	f := partition.Finding{Fingerprint: d.Fingerprint}
	var fault *csvread.Fault
	switch {
	case errors.As(err, &fault):
		f.Fault = err.Error()
		f.Undecodable = fault.Undecodable
	case errors.Is(err, storage.ErrArchived):
		f.Fault = err.Error()
		f.Passing = true
	case storage.IsForbidden(err):
		f.Fault = err.Error()
	case errors.Is(err, storage.ErrChanged) || errors.Is(err, storage.ErrBusy):
		f.Wait = err.Error()
	default:
		return f, err
	}
	return f, nil
}
