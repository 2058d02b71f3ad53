package csvread

import (
	"bytes"
	"slices"
	"strings"
)

// cutFooter returns the last rows of a file without its footer. Unasked, that is only
// rows with text in just their first field, below a blank row.
func (b *Blocks) cutFooter(rows []rawRow) []rawRow {
	layout, end := b.piece.Layout, len(rows)
	for end > 0 && rows[end-1].blank() {
		end--
	}
	if skip := layout.options.SkipFooter; skip != nil {
		for n := *skip; n > 0 && end > 0; end-- {
			if !rows[end-1].blank() {
				n--
			}
		}
		return rows[:end]
	}
	footer := len(rows)
	for i := end - 1; i >= 0 && len(layout.Names) > 1; i-- {
		if filled := rows[i].filled(); filled == 0 {
			footer = i
		} else if filled > 1 || len(rows[i].value(0)) == 0 || typedValues(rows[i]) > 0 {
			break
		}
	}
	if i := slices.IndexFunc(rows[footer:], func(r rawRow) bool { return !r.blank() }); i >= 0 {
		b.Footer = Excerpt(rows[footer+i].value(0))
	}
	return rows[:footer]
}

var totalLabels = []string{"total", "totals", "grand total", "sum", "summe", "gesamt", "gesamtsumme", "gesamtergebnis", "totale", "totaal", "合計", "合计", "итого"}

// checkTotal looks for a last row that sums up the others. Loading it would double every sum,
// but dropping it unasked would lose a row that is only called Total.
func (b *Blocks) checkTotal(last bool) error {
	options := b.piece.Layout.options
	if !last || len(b.rows) < 2 || options.TotalRow == "keep" || options.SkipFooter != nil && options.TotalRow == "" {
		return nil
	}
	final := len(b.rows) - 1
	at := totalLabel(b.row(final))
	if at < 0 || typedValues(b.row(final)) == 0 {
		return nil
	}
	for i := range final { // then it is a category
		if totalLabel(b.row(i)) == at {
			return nil
		}
	}
	if options.TotalRow == "skip" {
		b.rows = b.rows[:final]
		return nil
	}
	return faultf(b.Line(final), `the last row looks like a total of the others: %s. Under [table.csv], set total_row = "skip" to leave it out, or "keep" to load it`,
		Excerpt(b.row(final).whole()))
}

// totalLabel returns the row's first field with a value if that says "Total", or -1.
func totalLabel(row rawRow) int {
	for i := range row.width() {
		if value := bytes.TrimRight(row.value(i), ": "); len(value) > 0 {
			if slices.ContainsFunc(totalLabels, func(label string) bool { return len(label) == len(value) && strings.EqualFold(label, string(value)) }) {
				return i
			}
			break
		}
	}
	return -1
}
