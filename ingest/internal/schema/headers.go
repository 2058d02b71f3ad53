package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

	"github.com/agnivade/levenshtein"

	"github.com/dayfold/dayfold/internal/column"
)

// maxColumns bounds a table's columns over all its files.
const maxColumns = 16384

// headerGroup is the files that have one header.
type headerGroup struct {
	keys  []string
	files []int
}

func (s *settler) groupByHeader() (groups []*headerGroup) {
	byText := map[string]*headerGroup{}
	var group *headerGroup
	for file, survey := range s.surveys {
		if len(survey.Names) == 0 {
			continue
		}
		if group == nil || !slices.Equal(survey.Names, s.surveys[group.files[0]].Names) {
			text := strings.Join(survey.Names, "\x00")
			if group = byText[text]; group == nil {
				group = &headerGroup{}
				for _, name := range survey.Names {
					group.keys = append(group.keys, column.Key(name))
				}
				byText[text], groups = group, append(groups, group)
			}
		}
		group.files = append(group.files, file)
	}
	return groups
}

// checkHeaders faults files that have nothing in common with the table, or that add to a frozen one.
// A new table starts from its commonest header, so that one odd file cannot put all the others in the wrong.
func (s *settler) checkHeaders() {
	groups, known := s.groupByHeader(), map[string]bool{}
	admit := func(keys ...string) {
		for _, key := range keys {
			known[key] = true
		}
	}
	for key := range s.base.index {
		admit(key)
	}
	if len(known) == 0 && len(groups) > 0 {
		first := groups[0]
		if !s.frozen {
			first = slices.MaxFunc(groups, func(a, b *headerGroup) int { return cmp.Compare(len(a.files), len(b.files)) })
		}
		admit(first.keys...)
	}
	for _, name := range s.names {
		admit(column.Key(name))
	}
	for grew := !s.frozen; grew; {
		before := len(groups)
		groups = slices.DeleteFunc(groups, func(g *headerGroup) bool {
			related := slices.ContainsFunc(g.keys, func(key string) bool { return known[key] })
			if related && len(known)+len(g.keys) > maxColumns {
				related = len(known)+len(slices.DeleteFunc(slices.Clone(g.keys), func(key string) bool { return known[key] })) <= maxColumns
			}
			if related {
				admit(g.keys...)
			}
			return related
		})
		grew = len(groups) < before
	}
	for _, g := range groups {
		for _, file := range g.files {
			if text := s.objection(s.surveys[file], g.keys, known); text != "" {
				s.Faults = append(s.Faults, Issue{File: file, Text: text})
			}
		}
	}
}

func (s *settler) objection(survey *Survey, keys []string, known map[string]bool) string {
	switch {
	case !slices.ContainsFunc(keys, func(key string) bool { return known[key] }):
		return strangerText(survey.Names)
	case !s.frozen:
		return fmt.Sprintf("its new columns would take the table past the limit of %d", maxColumns)
	}
	for i, key := range keys {
		if !known[key] && !survey.Columns[i].Absent {
			return fmt.Sprintf(`it has the new column %q, and new_columns = "error". To allow it, add [[table.column]] name = %[1]q`, survey.Names[i])
		}
	}
	return ""
}

// warnOfRenames looks at each file that brings new columns. If others have gone since the file before, they may be the same.
func (s *settler) warnOfRenames(header, names []string, sightings [][]sighting) {
	arrivals := map[int][]string{}
	var files []int
	for i := len(s.base.Columns); i < len(names); i++ {
		file := sightings[i][0].file
		if arrivals[file] = append(arrivals[file], names[i]); len(arrivals[file]) == 1 {
			files = append(files, file)
		}
	}
	for _, file := range files {
		before := header
		for i := file - 1; i >= 0; i-- {
			if len(s.surveys[i].Names) > 0 {
				before = s.surveys[i].Present()
				break
			}
		}
		present := map[string]bool{}
		for _, name := range s.surveys[file].Names {
			present[column.Key(name)] = true
		}
		gone := slices.DeleteFunc(slices.Clone(before), func(name string) bool { return present[column.Key(s.Target(name))] })
		switch {
		case len(gone) > 0:
			s.Warnings = append(s.Warnings, Issue{File: file, Text: fmt.Sprintf("columns %s have gone and %s have come. If they were renamed, add:%s",
				quoteAll(gone), quoteAll(arrivals[file]), fromBlocks(gone, arrivals[file]))})
		case len(s.base.Columns) > 0:
			s.Warnings = append(s.Warnings, Issue{File: file, Text: fmt.Sprintf("it adds the columns %s, which are null on other days", quoteAll(arrivals[file]))})
		}
	}
}

// Present returns the names of the columns that the file really has.
func (s *Survey) Present() (names []string) {
	for i, name := range s.Names {
		if !s.Columns[i].Absent {
			names = append(names, name)
		}
	}
	return names
}

const mostNamed = 20

func quoteAll(names []string) string {
	text := strings.Trim(fmt.Sprintf("%q", names[:min(len(names), mostNamed)]), "[]")
	if len(names) > mostNamed {
		text += fmt.Sprintf(" and %d more", len(names)-mostNamed)
	}
	return strings.ReplaceAll(text, `" "`, `", "`)
}

// fromBlocks pairs each name that has gone with the most alike of those that have come.
func fromBlocks(gone, come []string) string {
	var blocks strings.Builder
	come = slices.Clone(come[:min(len(come), 10*mostNamed)])
	for _, old := range gone[:min(len(gone), len(come), mostNamed)] {
		unlikeness := func(name string) int {
			a, b := fmt.Sprintf("%.100s", column.Key(old)), fmt.Sprintf("%.100s", column.Key(name))
			shared := 0
			for shared < min(len(a), len(b)) && a[shared] == b[shared] {
				shared++
			}
			return 100*levenshtein.ComputeDistance(a, b)/max(len(a), len(b)) - 10*shared
		}
		nearest := slices.MinFunc(come, func(a, b string) int { return unlikeness(a) - unlikeness(b) })
		come = slices.DeleteFunc(come, func(name string) bool { return name == nearest })
		fmt.Fprintf(&blocks, "\n[[table.column]]\nname = %q\nfrom = [%q, %q]", nearest, old, nearest)
	}
	return blocks.String()
}
