package catalog

import (
	"cmp"
	"regexp"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/naming"
)

// Queried is like [Discovery.Fed] for a database. With a query it returns that query's table, and otherwise those that the database has fed.
func (d *Discovery) Queried() ([]Entry, error) {
	fresh, err := d.Config.SourceTable()
	if err != nil {
		return nil, err
	}
	stored, err := d.Stored()
	if err != nil {
		return nil, err
	}
	var fed []Entry
	name := NameOfQuery(fresh.Query)
	for i, existing := range d.Existing {
		query := StoredDefinition(existing.Manifest).Query
		isFed := query != "" && SameSource(existing.Manifest, d.Config.Source)
		if isFed || slices.Contains(d.Named, existing.Name) {
			fed = append(fed, stored[i])
		}
		if isFed && query == fresh.Query {
			name = existing.Name
		}
	}
	switch {
	case fresh.Query == "" && len(fed) == 0:
		const reason = "%s has no table from this database yet: give --query, --date-column and --refresh, or have `dayfold init` write a config"
		return nil, config.Errorf(reason, config.Absolute(d.Config.Output))
	case fresh.Query == "":
		return fed, nil
	case len(d.Named) > 1:
		return nil, config.Errorf("--query is for one table")
	case len(d.Named) == 1:
		name = d.Named[0]
	}
	at := slices.IndexFunc(stored, func(e Entry) bool { return strings.EqualFold(e.Table.Name, name) })
	if at < 0 {
		entry, err := d.newEntry(name, config.Definition{})
		return []Entry{entry}, err
	}
	// Two queries of one table would otherwise take turns in replacing each other's rows.
	if len(d.Named) == 0 && StoredDefinition(d.Existing[at].Manifest).Query != fresh.Query {
		return nil, config.Errorf("the table %s is not loaded by this query: give --table with a new name, or with that one to change it", name)
	}
	return stored[at : at+1], nil
}

// NameOfQuery names a table after the first that a query reads.
func NameOfQuery(query string) string {
	var name string
	if match := regexp.MustCompile(`(?i)\bFROM\s+(?:\S+\.)?([^\s(),;]+)`).FindStringSubmatch(query); match != nil {
		name = strings.Trim(match[1], "\"`[]")
	}
	return cmp.Or(naming.TableName(name), "query")
}
