package draft

import (
	"github.com/dayfold/dayfold/ingest/internal/build"
	"github.com/dayfold/dayfold/ingest/internal/schema"
)

// issue is a schema's fault or warning, with the delivery that it is about.
type issue struct {
	schema schema.Issue
	file   readFile
}

func attach(reads []readFile, found []schema.Issue) []issue {
	issues := make([]issue, len(found))
	for i, one := range found {
		issues[i] = issue{schema: one, file: reads[one.File]}
	}
	return issues
}

// search returns how to find the value that the issue points to, if it does.
func (i *issue) search() (build.Search, bool) {
	if i.schema.Find == 0 {
		return build.Search{}, false
	}
	return build.Search{
		Delivery: *i.file.delivery,
		Column:   i.schema.Column,
		Name:     i.file.read.Survey.Names[i.schema.Column],
		Traits:   i.schema.Find,
	}, true
}

// unanswered returns the searches that it still takes to describe some issues.
func unanswered(l *Ledger, issues []issue) (searches []build.Search) {
	for i := range issues {
		if search, ok := issues[i].search(); ok && l.Places[l.searchKey(&search)] == "" {
			searches = append(searches, search)
		}
	}
	return searches
}

func (i *issue) describe(l *Ledger) string {
	if search, ok := i.search(); ok {
		return l.Places[l.searchKey(&search)] + " " + i.schema.Text
	}
	return i.schema.Text
}
