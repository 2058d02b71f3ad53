package ingest

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"regexp"
	"slices"
	"strings"

	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/ingest/internal/catalog"
	"github.com/dayfold/dayfold/ingest/internal/database"
	"github.com/dayfold/dayfold/internal/column"
	"github.com/dayfold/dayfold/naming"
	"github.com/dayfold/dayfold/partition"
)

// suggestQueries proposes a table for each of a database's that has a date column. If none has, it proposes to load them whole.
func (j *Job) suggestQueries(ctx context.Context) ([]Suggestion, error) {
	const mostProposed = 20
	given, err := j.config.SourceTable()
	if err := cmp.Or(j.config.Validate(), err); err != nil {
		return nil, err
	}
	relations, err := database.Relations(ctx, j.config.Source, given.Query, j.localNow().Location())
	if err != nil {
		return nil, err
	}
	var dated, undated []Suggestion
	var failure error
	isTaken := map[string]bool{}
	for i := range relations {
		if relations[i].Err != nil {
			failure = relations[i].Err
			continue
		}
		s := suggestQuery(&relations[i], &given.Definition)
		for name, n := s.Table, 2; isTaken[strings.ToLower(s.Table)]; n++ {
			s.Table = fmt.Sprintf("%s_%d", name, n)
		}
		isTaken[strings.ToLower(s.Table)] = true
		if s.Definition.DateColumn != "" {
			dated = append(dated, s)
		} else {
			undated = append(undated, s)
		}
	}
	all := slices.Concat(dated, undated)
	if len(all) == 0 {
		return nil, cmp.Or(failure, errors.New("the database has no table that this user may read"))
	}
	proposed := head(all, min(cmp.Or(len(dated), len(undated)), mostProposed))
	var others []string
	for _, s := range all[len(proposed):] {
		others = append(others, s.Table)
	}
	if len(others) > 0 {
		const advice = `not proposed: %s. A small table without a date column takes a query and load = "latest"`
		proposed[0].Doubts = append(proposed[0].Doubts, fmt.Sprintf(advice, describeValues(others)))
	}
	return proposed, nil
}

// suggestQuery keeps what the user has given.
func suggestQuery(relation *database.Relation, given *config.Definition) Suggestion {
	s := Suggestion{Table: cmp.Or(naming.TableName(relation.Name), catalog.NameOfQuery(relation.Query)), Doubts: []string{}}
	for _, c := range relation.Columns {
		s.Columns = append(s.Columns, Column{Name: c.Field.Name, Type: c.Field.Type.String()})
	}
	dates := dateCandidates(relation.Columns)
	def := &s.Definition
	def.Query = relation.Query
	isGiven := func(c database.Column) bool { return column.Key(c.Field.Name) == column.Key(given.DateColumn) }
	switch {
	case given.Load == "latest":
	case slices.ContainsFunc(relation.Columns, isGiven):
		def.DateColumn = given.DateColumn
	case len(dates) > 0 && given.DateColumn == "":
		def.DateColumn = dates[0]
		if len(dates) > 1 {
			s.Doubts = append(s.Doubts, fmt.Sprintf("date_column could also be %s. Choose one that is never null, and does not change", describeValues(dates[1:])))
		}
	}
	s.Query = def.Query
	s.DateColumn = def.DateColumn
	if def.DateColumn == "" {
		def.Load = "latest"
		return s
	}
	def.Refresh = partition.Periods{Count: 10, Grain: partition.Days}
	isMark := func(name string) bool { return name != def.DateColumn && rankAsDate(name) == changeDate }
	if at := slices.IndexFunc(dates, isMark); at >= 0 && given.DetectChanges == "" {
		s.Doubts = append(s.Doubts, fmt.Sprintf(`if every change of a row raises %s, detect_changes = "max:%[1]s" spares fetching the window on each run`, dates[at]))
	}
	return s
}

// dateRank is how well a column's name suits the day that a row belongs to.
type dateRank int

const (
	otherDate   dateRank = iota // of a birth, an end or a deletion
	changeDate                  // it moves with each edit
	unnamedDate                 // the name says nothing
	someDate
	ownDate // of the row's making, or of the event that it records
)

func rankAsDate(name string) dateRank {
	has := func(pattern string) bool { return regexp.MustCompile("(?i)" + pattern).MatchString(name) }
	switch {
	case has(`updat|modif|chang|edit`):
		return changeDate
	case has(`birth|dob|delet|expir|cancel|due|until|(^|_)end|ship|deliver|last`):
		return otherDate
	case has(`creat|insert|order|sale|sold|event|transact|occur|^(date|day|ts|time|timestamp)(_?key)?$`):
		return ownDate
	case has(`date|day|time|_at$|_on$`):
		return someDate
	}
	return unnamedDate
}

// dateCandidates returns the names of the columns that could give a row its day, the likeliest first.
func dateCandidates(columns []database.Column) (names []string) {
	namesADay := regexp.MustCompile(`(?i)(date|day)(_?(key|id|sk))?$`)
	namesATime := regexp.MustCompile(`(?i)date|day|time|^ts$|(_at|_on|ed)$`)
	for _, c := range columns {
		isLikely := c.Clock != database.NoClock
		switch {
		case c.Clock == database.Key:
			isLikely = namesADay.MatchString(c.Field.Name)
		case c.Field.Type.Kind == column.String:
			isLikely = isLikely && namesATime.MatchString(c.Field.Name)
		}
		if isLikely {
			names = append(names, c.Field.Name)
		}
	}
	slices.SortStableFunc(names, func(a, b string) int { return cmp.Compare(rankAsDate(b), rankAsDate(a)) })
	return names
}
