package schema

import (
	"cmp"
	"fmt"
	"slices"
	"strings"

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
