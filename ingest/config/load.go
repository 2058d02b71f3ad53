package config

import (
	"bytes"
	"errors"
	"fmt"
	"maps"
	"os"
	"path/filepath"
	"reflect"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"
	"github.com/pelletier/go-toml/v2"
	"github.com/spf13/pflag"
	"github.com/spf13/viper"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/dayfold/dayfold/internal/storage/address"
)

// ForSource returns the job of `dayfold refresh SOURCE OUTPUT`. flags are those of [AddFlags], and may be nil.
func ForSource(source, output string, flags *pflag.FlagSet) (*Config, error) {
	c := &Config{}
	if err := c.readOverrides(flags); err != nil {
		return nil, err
	}
	c.Source, c.Output = source, output
	return c, c.Validate()
}

// Load reads a config file, under the flags and DAYFOLD_* variables. flags may be nil.
func Load(path string, flags *pflag.FlagSet) (*Config, error) {
	text, err := readText(path)
	if err != nil {
		return nil, &Error{Err: err}
	}
	c, err := parse(text, filepath.Dir(path), flags)
	var failure *Error
	if errors.As(err, &failure) && (c == nil || c.Overrides[failure.Key] == nil) {
		if failure.File = path; failure.Line == 0 {
			failure.Line = lineOf(text, failure.Table, failure.Key)
		}
	}
	return c, err
}

// readText goes by a byte-order mark, since PowerShell and Notepad write UTF-16.
func readText(path string) ([]byte, error) {
	text, err := os.ReadFile(path)
	if err != nil {
		return nil, err
	}
	text, _, err = transform.Bytes(unicode.BOMOverride(transform.Nop), text)
	return text, err
}

func (c *Config) readOverrides(flags *pflag.FlagSet) (err error) {
	if flags == nil {
		flags = new(pflag.FlagSet)
	}
	if c.Overrides, err = readOverrides(flags); err != nil {
		return err
	}
	c.Webhook = os.Getenv("DAYFOLD_WEBHOOK")
	for key, setting := range map[string]*string{"output": &c.Output, "timezone": &c.Timezone} {
		if value, ok := c.Overrides[key].(string); ok {
			*setting = value
			delete(c.Overrides, key)
		}
	}
	return nil
}

func parse(text []byte, folder string, flags *pflag.FlagSet) (*Config, error) {
	if err := checkKeys(text); err != nil {
		return nil, err
	}
	file := viper.New()
	file.SetConfigType("toml")
	if err := file.ReadConfig(bytes.NewReader(text)); err != nil {
		return nil, &Error{Err: err}
	}
	c := &Config{Output: relativeTo(folder, file.GetString("output")), Timezone: file.GetString("timezone")}
	if err := c.readOverrides(flags); err != nil {
		return nil, err
	}
	sections, _ := file.Get("table").([]any)
	if len(sections) == 0 {
		return nil, &Error{Err: errors.New("there is no [[table]] section")}
	}
	for _, section := range sections {
		// Keys above the first table are defaults for every table.
		defaults := file.AllSettings()
		maps.DeleteFunc(defaults, func(key string, _ any) bool { return slices.Contains(fileKeys, key) })
		own, _ := section.(map[string]any)
		layered := viper.New()
		if err := errors.Join(layered.MergeConfigMap(defaults), layered.MergeConfigMap(own)); err != nil {
			return nil, &Error{Err: err}
		}
		var t Table
		if err := decode(layered, &t); err != nil {
			return nil, err
		}
		for _, file := range t.files() {
			*file = relativeTo(folder, *file)
		}
		if err := c.Overrides.Apply(&t); err != nil {
			return c, err
		}
		t.Source = relativeTo(folder, t.Source)
		c.Tables = append(c.Tables, t)
	}
	return c, c.Validate()
}

func relativeTo(folder, location string) string {
	if path, isFile := databaseFile(location); isFile {
		return address.SQLitePrefix + relativeTo(folder, path)
	}
	if location == "" || address.IsRemote(location) || filepath.IsAbs(location) {
		return location
	}
	return filepath.Join(folder, location)
}

// Absolute returns the form of a location that means the same from any working folder. It has no password or signature.
func Absolute(location string) string {
	if path, isFile := databaseFile(location); isFile {
		return address.SQLitePrefix + Absolute(path)
	}
	if address.IsRemote(location) {
		return strings.TrimRight(address.Public(location), "/")
	}
	if absolute, err := filepath.Abs(location); err == nil {
		return absolute
	}
	return location
}

var fileKeys = []string{"output", "timezone", "table"}

// checkKeys has the TOML library look for unknown keys and bad syntax, since it knows their lines and viper does not.
func checkKeys(text []byte) error {
	table := outline(reflect.TypeFor[Table]())
	file := reflect.StructOf(append(slices.Clone(table[1:]), // a name cannot be a default
		reflect.StructField{Name: "Output", Type: reflect.TypeFor[string]()},
		reflect.StructField{Name: "Timezone", Type: reflect.TypeFor[string]()},
		reflect.StructField{Name: "Table", Type: reflect.SliceOf(reflect.StructOf(table))}))
	err := toml.NewDecoder(bytes.NewReader(text)).DisallowUnknownFields().Decode(reflect.New(file).Interface())
	var (
		unknown *toml.StrictMissingError
		syntax  *toml.DecodeError
	)
	switch {
	case errors.As(err, &unknown):
		line, _ := unknown.Errors[0].Position()
		return &Error{Line: line, Err: unknownKey(unknown.Errors[0].Key())}
	case errors.As(err, &syntax):
		line, _ := syntax.Position()
		if strings.Contains(syntax.Error(), "struct {") {
			err = errors.New("this is the wrong kind of section: write [[table]], [table.csv], [table.expect], [[table.column]] or [[table.lookup]]")
		}
		if strings.Contains(syntax.Error(), "escape") || strings.Contains(syntax.Error(), "unicode") || strings.Contains(syntax.Error(), "non-hex") {
			err = errors.New(`a backslash in double quotes starts an escape: write a path in single quotes, as in 'C:\data\lake'`)
		}
		return &Error{Line: line, Err: err}
	case err != nil:
		return &Error{Err: err}
	}
	return nil
}

// outline returns a section's fields with any type of value allowed.
func outline(section reflect.Type) (fields []reflect.StructField) {
	for _, field := range reflect.VisibleFields(section) {
		if keyName(field) == "" {
			continue
		}
		t := reflect.TypeFor[any]()
		if inner := sectionOf(field.Type); inner != nil {
			if t = reflect.StructOf(outline(inner)); field.Type.Kind() == reflect.Slice {
				t = reflect.SliceOf(t)
			}
		}
		fields = append(fields, reflect.StructField{Name: field.Name, Type: t, Tag: reflect.StructTag(`toml:"` + keyName(field) + `"`)})
	}
	return fields
}

func unknownKey(path []string) error {
	name := strings.ToLower(path[len(path)-1])
	known := slices.Concat(fileKeys, []string{"csv", "expect", "column", "lookup"})
	for _, k := range Keys() {
		known = append(known, k.Path)
	}
	section := strings.TrimPrefix(strings.TrimPrefix(strings.Join(path[:len(path)-1], "."), "table"), ".")
	distance := func(key string) int {
		in, leaf, nested := strings.Cut(key, ".")
		if !nested {
			in, leaf = "", key
		}
		if in != section {
			return 2*levenshtein.ComputeDistance(name, leaf) + 1
		}
		return 2 * levenshtein.ComputeDistance(name, leaf)
	}
	nearest := slices.MinFunc(known, func(a, b string) int { return distance(a) - distance(b) })
	in, leaf, nested := strings.Cut(nearest, ".")
	switch {
	case nested && in != section:
		return fmt.Errorf("unknown key %q; the nearest is %q, under table.%s", name, leaf, in)
	case nested:
		nearest = leaf
	case nearest == name:
		return fmt.Errorf("%q does not belong in this section; move it above the section's heading", name)
	}
	return fmt.Errorf("unknown key %q; the nearest is %q", name, nearest)
}

// lineOf finds where a key is set, looking in the named table first. It returns 0 if it cannot tell.
func lineOf(text []byte, table, key string) int {
	key = key[strings.LastIndexByte(key, '.')+1:]
	var found, inSection int
	var isTable bool
	for i, line := range strings.Split(string(text), "\n") {
		name, value, _ := strings.Cut(line, "=")
		switch name = strings.TrimSpace(name); {
		case strings.HasPrefix(name, "[[table]]"):
			inSection, isTable = 0, false
		case strings.HasSuffix("."+name, "."+key) && key != "" && inSection == 0:
			inSection = i + 1
			if found == 0 {
				found = inSection
			}
		}
		isTable = isTable || name == "name" && strings.Contains(value, `"`+table+`"`)
		if isTable && inSection > 0 {
			return inSection
		}
	}
	return found
}
