package draft

import (
	"fmt"
	"path"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/schema"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/partition"
)

// warnings gives the planner's and the schema's, and names what was skipped or changed unasked.
func warnings(b *Basis, l *Ledger, p *proposal) []string {
	all := slices.Concat(warnOfLostFiles(b, p), p.plan.Warnings, warnOfOldReadings(b, p))
	all = append(all, warnOfTwins(p)...)
	if len(p.names.offered) == 0 && !b.Stored.Exists() {
		all = append(all, warnOfNothingYet(b))
	}
	for _, warning := range p.columns.warnings {
		all = append(all, warning.file.delivery.Name+": "+warning.describe(l))
	}
	all = slices.Concat(all, warnOfReads(b, p.reads), warnOfUnusualRows(b, p), warnOfMisnamedOriginals(l, p), warnOfTwinSenders(p))
	if len(p.reads) > 0 && !slices.Equal(p.columns.fields, b.Stored.Fields) {
		all = append(all, warnOfColumns(b, &p.columns)...)
	}
	if selection := b.Table.Intent.Rebuild; selection != nil && !selection.Held && len(selection.HeldOn) == 0 && !p.selectsAnything(selection) {
		all = append(all, "nothing was rebuilt: neither the source nor the table has any of those days")
	}
	return all
}

func warnOfNothingYet(b *Basis) string {
	if b.Table.Definition.Query != "" {
		return "the query gives no rows yet for the days that the table keeps"
	}
	return "the source has no files for this table yet"
}

func (p *proposal) selectsAnything(selection *partition.Selection) bool {
	for u := range p.names.state.Units {
		if selection.Covers(u.Day, p.request.Policy) {
			return true
		}
	}
	return slices.ContainsFunc(p.names.offered, func(d partition.Delivery) bool { return selection.Covers(d.Day, p.request.Policy) })
}

func warnOfLostFiles(b *Basis, p *proposal) (warnings []string) {
	for i := range p.names.state.Files {
		f := &p.names.state.Files[i]
		key := b.Lost[f.ID]
		if key == "" {
			continue
		}
		if gone := p.names.purgedDays(f); len(gone) > 0 {
			warnings = append(warnings, fmt.Sprintf("%s is missing or cut short, and the source no longer has the files of %s: their rows are lost",
				key, partition.SpellDays(gone)))
		} else {
			warnings = append(warnings, fmt.Sprintf("%s is missing or cut short; %s to %s load again from the source", key, f.FirstDay(), f.LastDay()))
		}
	}
	return warnings
}

// purgedDays returns the days of a stored file that have a unit whose name is no longer on offer.
func (n *names) purgedDays(f *partition.File) (days []partition.Day) {
	for i := range f.Units {
		if n.onOffer(f.Units[i].Name) == nil {
			days = append(days, f.Units[i].Day)
		}
	}
	return days
}

// warnOfOldReadings names the days that an edit of how text is read does not reach, because they cannot be read again.
func warnOfOldReadings(b *Basis, p *proposal) []string {
	edited := editedReadings(b)
	newEncoding := b.Table.Previous.CanonicalEncoding() != p.request.Encoding
	if len(edited) == 0 && !newEncoding || !b.Table.Intent.IsRefresh() {
		return nil
	}
	fates := p.fates()
	var days []partition.Day
	reachesEncoding := false
	for _, f := range p.names.state.Files {
		for i, u := range f.Units {
			// UTF-8 stays UTF-8 by design, and so does text that is not valid in the new encoding.
			inOldEncoding := newEncoding && u.Encoding != "" && p.names.onOffer(u.Name) == nil
			if fates.stays(f.ID, i) && (len(edited) > 0 || inOldEncoding) {
				days = append(days, u.Day)
				reachesEncoding = reachesEncoding || inOldEncoding
			}
		}
	}
	if len(days) == 0 {
		return nil
	}
	if reachesEncoding {
		edited = append(edited, "encoding")
	}
	slices.Sort(days)
	return []string{fmt.Sprintf("the edit of %s does not reach %s: the files are gone or held, so the rows stay as they were read",
		strings.Join(edited, " and "), partition.SpellDays(days))}
}

// editedReadings lists the edited settings that only reading a file can apply.
func editedReadings(b *Basis) (edited []string) {
	was := &b.Table.Previous
	is := &b.Table.Definition
	if !b.Stored.Exists() {
		return nil
	}
	if !catalog.SameCSV(was, is) {
		edited = append(edited, "[table.csv]")
	}
	if was.Sheet != is.Sheet {
		edited = append(edited, "sheet")
	}
	sourceNames := func(def *config.Definition) []string { return schema.NewRules(def, nil).Declared() }
	sameColumnChecks := slices.Equal(was.RequiredColumns(), is.RequiredColumns()) && slices.Equal(was.UniqueColumns(), is.UniqueColumns())
	if !sameColumnChecks || !slices.Equal(was.Expect.Rules, is.Expect.Rules) {
		edited = append(edited, "the checks")
	}
	if is.CSV.Header != nil && !*is.CSV.Header && isReordered(sourceNames(was), sourceNames(is)) {
		edited = append(edited, "the order of the columns")
	}
	formatOf := func(def *config.Definition, name string) string {
		i := slices.IndexFunc(def.Columns, func(c config.Column) bool { return column.Key(c.Name) == column.Key(name) })
		if i < 0 {
			return ""
		}
		return def.Columns[i].Format
	}
	for _, c := range b.Stored.Columns {
		// Provisional text is converted by the new format, so only values that have been decided are left behind.
		if !c.Provisional && formatOf(was, c.Name) != formatOf(is, b.Rules.Target(c.Name)) {
			edited = append(edited, fmt.Sprintf("the format of %q", c.Name))
		}
	}
	return edited
}

// isReordered reports whether a name that both lists have is in another place.
func isReordered(was, is []string) bool {
	for i, name := range was {
		if at := slices.Index(is, name); at >= 0 && at != i {
			return true
		}
	}
	return false
}

// warnOfTwins names a new part that has the text of another in its folder. It is more likely a duplicate under a new name.
func warnOfTwins(p *proposal) []string {
	type place struct {
		day          partition.Day
		folder, hash string
	}
	if !p.request.FoldersAreParts || len(p.reads) == 0 {
		return nil
	}
	names := map[place]string{}
	fates := p.fates()
	for _, f := range p.names.state.Files {
		for i, u := range f.Units {
			if fates.stays(f.ID, i) {
				names[place{u.Day, path.Dir(u.Name), u.Hash}] = u.Name
			}
		}
	}
	for _, file := range p.reads {
		u := file.delivery
		key := place{u.Day, path.Dir(u.Name), file.read.Finding.Hash}
		if twin := names[key]; twin != "" && file.read.Rows > 0 {
			return []string{fmt.Sprintf("%s has the same text as %s, and loads as another part: if it is a duplicate, `dayfold undo --day %s` takes it back",
				u.Name, twin, u.Day)}
		}
		names[key] = u.Name
	}
	return nil
}

// warnOfColumns remarks on a schema that is new or has changed.
func warnOfColumns(b *Basis, c *columns) (warnings []string) {
	const mostNamed = 10
	known := map[string]bool{}
	var empty, awkward []string
	for i, settled := range c.settled {
		key := column.Key(settled.Name)
		known[key] = true
		hasNoValues := settled.Provisional && settled.Seen&^column.Nulls == 0
		if i >= len(c.base) && hasNoValues && !b.Shape.Skips(key) {
			empty = append(empty, settled.Name)
		}
	}
	for _, f := range c.fields {
		known[column.Key(f.Name)] = true
		if b.Table.Definition.Format == "delta" && strings.ContainsAny(f.Name, " ,;{}()\n\t=") {
			awkward = append(awkward, f.Name)
		}
	}
	if len(empty) > 0 {
		warnings = append(warnings, fmt.Sprintf("no values yet in %s (%q): text until some arrive, unless type and format are set under [[table.column]]",
			count(len(empty), "column"), empty[:min(len(empty), mostNamed)]))
	}
	if len(awkward) > 0 {
		warnings = append(warnings, fmt.Sprintf("Spark refuses Delta columns with spaces or ,;{}()= in their names (%q): rename them with from under [[table.column]]",
			awkward[:min(len(awkward), mostNamed)]))
	}
	for _, name := range b.Rules.Declared() {
		if !known[column.Key(name)] {
			warnings = append(warnings, fmt.Sprintf("column %q is declared, but no file has it", name))
		}
	}
	return warnings
}
