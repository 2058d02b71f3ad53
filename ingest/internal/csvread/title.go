package csvread

import (
	"bytes"
	"slices"

	"github.com/dayfold/dayfold/internal/column"
)

// findHeader returns the index of the first row that is neither blank nor part of a title.
func findHeader(rows []rawRow, o *Options) int {
	first := slices.IndexFunc(rows, func(r rawRow) bool { return !r.blank() })
	if first < 0 {
		return len(rows)
	}
	top := rows[first]
	ownColumn := len(o.Known) == 1 && o.Known[column.Key(string(top.value(0)))]
	if o.SkipRows != nil || o.Header != nil && !*o.Header || ownColumn {
		return first
	}
	// A header is a row of names, as wide as most rows, with nothing but sparser rows above it.
	width := commonestWidth(rows[first:])
	for i := first; i < len(rows) && width > 1; i++ {
		row := rows[i]
		if row.blank() || isComment(row, width) {
			continue
		}
		filled := row.filled()
		if filled == 1 && len(row.value(0)) > 0 || 2*filled <= width || filled == 2 && width > 2 && followedByGap(rows[i:], width) {
			continue
		}
		hasData := i+1 < len(rows) || i > 0 && rows[i-1].blank() || o.Known[column.Key(string(row.value(0)))]
		if i == first || hasData && row.width() >= width-1 && row.width() <= width+1 && 2*typedValues(row) < filled {
			return i
		}
		break
	}
	return first
}

func commonestWidth(rows []rawRow) (width int) {
	most := 0
	for i, r := range rows {
		if i > 0 && r.width() == rows[i-1].width() || r.blank() {
			continue
		}
		count := 0
		for _, other := range rows {
			if other.width() == r.width() && !other.blank() {
				count++
			}
		}
		if count > most || count == most && r.width() > width {
			most, width = count, r.width()
		}
	}
	return width
}

// isComment tells "# Exported: today, noon" from a header whose first name starts with #.
func isComment(row rawRow, width int) bool {
	return bytes.HasPrefix(row.field(0), []byte("#")) && (row.width() != width || row.filled() < width)
}

// followedByGap reports whether rows starts with "label, value" lines that end in a blank row.
func followedByGap(rows []rawRow, width int) bool {
	for _, r := range rows {
		if filled := r.filled(); filled == 0 || filled > 2 || filled >= width {
			return filled == 0
		}
	}
	return false
}

func typedValues(row rawRow) (n int) {
	for i := range row.width() {
		if value := row.value(i); len(value) > 0 && (column.Spelling{}).Classify(value).Has(column.Numeric|column.Temporal|column.Truth) {
			n++
		}
	}
	return n
}

// looksLikeData reports whether a row cannot well be a header. Years and dates do head columns, but not the first.
func looksLikeData(row rawRow) bool {
	return (column.Spelling{}).Classify(row.value(0)).Has(column.Numeric | column.Temporal)
}
