package database

import (
	"regexp"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// query writes the statements that are put around a user's.
type query struct {
	dialect *Dialect
	text    string
	bounds  []bound
	// date is nil until the columns are known, and for a table without one.
	date *Column
	// grain is that of the window's partitions.
	grain    partition.Grain
	calendar func() calendar
}

// bound is a place where the user's query wants an end of the range.
type bound struct {
	// The name stands in the text from start to end.
	start, end int
	isStart    bool
	isKey      bool
}

const standardVerbatim = `'(?:[^']|'')*'|"(?:[^"]|"")*"|--[^\n]*|/\*(?s:.*?)\*/`

func newQuery(dialect *Dialect, text string, calendar func() calendar) *query {
	q := &query{dialect: dialect, calendar: calendar}
	tokens := regexp.MustCompile(dialect.Verbatim + `|` + standardVerbatim + `|;|(?i)@(?:RangeStart|RangeEnd|StartKey|EndKey)\b`)
	onlyComments := regexp.MustCompile(`^(\s|;|--[^\n]*|/\*(?s:.*?)\*/)*$`)
	for _, token := range tokens.FindAllStringIndex(text, -1) {
		start, end := token[0], token[1]
		word := strings.ToLower(text[start:end])
		if word == ";" && onlyComments.MatchString(text[end:]) {
			text = text[:start]
			break
		}
		if strings.HasPrefix(word, "@") {
			q.bounds = append(q.bounds, bound{
				start:   start,
				end:     end,
				isStart: strings.Contains(word, "start"),
				isKey:   strings.HasSuffix(word, "key"),
			})
		}
	}
	q.text = text
	return q
}

// isPlain reports whether a part of the query's rows costs the server no more than that part.
func (q *query) isPlain() bool {
	return len(q.bounds) == 0 && !regexp.MustCompile(`(?i)\b(group|distinct|join|over|union|limit|fetch)\b`).MatchString(q.text)
}

// statementBuilder numbers the parameters as they are written.
type statementBuilder struct {
	query     *query
	text      strings.Builder
	arguments []any
}

func (b *statementBuilder) write(texts ...string) {
	for _, text := range texts {
		b.text.WriteString(text)
	}
}

// writeStartOf writes a parameter for the start of a day.
func (b *statementBuilder) writeStartOf(day partition.Day, clock Clock) {
	dialect := b.query.dialect
	var value any
	switch clock {
	case Key:
		value = int64(day.Key())
	case Instant:
		value = b.query.calendar().startOf(day).Format(dialect.Layouts[Instant])
	default:
		value = day.Time().Format(dialect.Layouts[Wall])
	}
	b.arguments = append(b.arguments, value)
	b.write(dialect.Parameter(len(b.arguments), clock))
}

func (b *statementBuilder) statement() Statement {
	return Statement{Text: b.text.String(), Arguments: b.arguments}
}

// writeSource writes the user's query as a table that has all the rows of some days, and perhaps others.
//
// Its own bounds get whole partitions, as in Power BI, so that it can add up a month. They also get a day more on either side:
// a bound may be exclusive, or on a time in another zone than the days'.
func (b *statementBuilder) writeSource(days partition.Range) {
	q := b.query
	b.write("(")
	done := 0
	for _, bound := range q.bounds {
		b.write(q.text[done:bound.start])
		done = bound.end
		day := min(q.grain.Holding(days.End-1).End(), everyDay.End) + 1
		if bound.isStart {
			day = max(q.grain.Holding(days.Start).Start, everyDay.Start) - 1
		}
		switch {
		case bound.isKey:
			b.writeStartOf(day, Key)
		case q.date != nil && q.date.Clock == Instant:
			b.writeStartOf(day, Instant)
		default:
			b.writeStartOf(day, Wall)
		}
	}
	b.write(q.text[done:], "\n) AS q") // the text may end in a comment
}

var everyDay = partition.Range{Start: partition.EarliestAsked, End: partition.LatestAsked}

// source returns what to put after FROM to learn the columns.
func (q *query) source() Statement {
	b := statementBuilder{query: q}
	b.writeSource(everyDay)
	return b.statement()
}

func (q *query) nameOf(c *Column) string { return "q." + q.dialect.Quote(c.Field.Name) }

// datesByText reports whether the database compares the dates as text, so that one with an offset may pass for a neighbouring day's.
func (q *query) datesByText() bool {
	return q.date != nil && q.date.Clock != Key && q.dialect.DateOf == nil
}

// over returns a statement about the rows of some days.
func (q *query) over(days partition.Range, selectList, tail string) Statement {
	if q.date == nil {
		days = everyDay
	}
	if q.datesByText() {
		days = partition.Range{Start: days.Start - 1, End: days.End + 1}
	}
	b := statementBuilder{query: q}
	b.write("SELECT ", selectList, " FROM ")
	b.writeSource(days)
	if q.date != nil {
		b.write(" WHERE ", q.nameOf(q.date), " >= ")
		b.writeStartOf(days.Start, q.date.Clock)
		b.write(" AND ", q.nameOf(q.date), " < ")
		b.writeStartOf(days.End, q.date.Clock)
	}
	b.write(tail)
	return b.statement()
}

// selectList writes some columns as the dialect has to have them.
func (q *query) selectList(columns []Column) string {
	list := make([]string, len(columns))
	for i := range columns {
		list[i] = q.nameOf(&columns[i])
		if q.dialect.Selected != nil {
			list[i] = q.dialect.Selected(list[i])
		}
	}
	return strings.Join(list, ", ")
}

// rows selects all the columns. A star also takes two that have one name.
func (q *query) rows(days partition.Range, columns []Column) Statement {
	if q.dialect.Selected == nil {
		return q.over(days, "*", "")
	}
	return q.over(days, q.selectList(columns), "")
}

// counts selects each day with its number of rows, and the greatest mark if there is one. Without a date column, the day is null.
func (q *query) counts(days partition.Range, mark *Column) Statement {
	totals := "COUNT(*), NULL"
	if mark != nil {
		totals = "COUNT(*), MAX(" + q.nameOf(mark) + ")"
	}
	if q.date == nil {
		return q.over(days, "NULL, "+totals, "")
	}
	day := q.nameOf(q.date)
	switch q.date.Clock {
	case Wall:
		day = q.dialect.DateOf(day)
	case Instant:
		around := partition.Range{Start: days.Start - 1, End: days.End + 1}
		day = q.dialect.ShiftedDateOf(day, q.calendar().offsetSQL(day, around, q.dialect.Layouts[Instant]))
	default:
	}
	return q.over(days, day+", "+totals, " GROUP BY "+day)
}

// extremes selects the least and the greatest date of some days.
func (q *query) extremes(days partition.Range) Statement {
	return q.over(days, "MIN("+q.nameOf(q.date)+"), MAX("+q.nameOf(q.date)+")", "")
}

// dates selects that of every row, whatever it is.
func (q *query) dates() Statement {
	statement := q.source()
	statement.Text = "SELECT " + q.selectList([]Column{*q.date}) + " FROM " + statement.Text
	return statement
}

// dayless counts the rows whose date is null, and with believed those whose date lies outside that too. The days are for the query's own bounds.
func (q *query) dayless(days partition.Range, believed *partition.Range) Statement {
	b := statementBuilder{query: q}
	b.write("SELECT COUNT(*) FROM ")
	b.writeSource(days)
	b.write(" WHERE ", q.nameOf(q.date), " IS NULL")
	if believed != nil {
		b.write(" OR ", q.nameOf(q.date), " < ")
		b.writeStartOf(believed.Start, q.date.Clock)
		b.write(" OR ", q.nameOf(q.date), " >= ")
		b.writeStartOf(believed.End, q.date.Clock)
	}
	return b.statement()
}
