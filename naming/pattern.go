package naming

import (
	"fmt"
	"path"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/dayfold/dayfold/partition"
)

// Pattern matches the end of a path, from a folder border on.
type Pattern struct {
	text   string
	re     *regexp.Regexp
	tokens []string // one for each group of re
}

var tokenExpressions = map[string]string{
	"{yyyy}":    `\d{4}`,
	"{yy}":      `\d\d`,
	"{mm}":      `\d\d`,
	"{mon}":     `[a-z]{3,9}?`,
	"{dd}":      `\d\d`,
	"{ddd}":     `\d{3}`,
	"{version}": `[^/]*?`,
	"{part}":    `[^/]*?`,
	"*":         `[^/]*?`,
}

// A part and a version that touch are matched as one text, and told apart afterwards.
const partVersion, versionPart = "{part}{version}", "{version}{part}"

// Compile checks a pattern such as "sales_{YYYY}{MM}{DD}{version}.csv".
func Compile(text string) (*Pattern, error) {
	p := &Pattern{text: text, tokens: []string{"*"}}
	expression := `(?s)^(.*/)?`
	for rest := strings.TrimPrefix(fold(text), "/"); rest != ""; {
		n := strings.IndexAny(rest+"*", "{*")
		if n > 0 {
			expression, rest = expression+regexp.QuoteMeta(rest[:n]), rest[n:]
			continue
		}
		token := "*"
		if rest[0] == '{' {
			token = rest[:strings.IndexByte(rest, '}')+1]
		}
		group, known := tokenExpressions[token]
		if !known {
			return nil, fmt.Errorf("pattern %q has an unknown token at %q: use {YYYY} {YY} {MM} {MON} {DD} {DDD} {version} {part} or *", text, rest)
		}
		rest = rest[len(token):]
		if (token == "{mm}" || token == "{dd}") && standsAlone(expression, rest) {
			group = `\d\d?`
		}
		if last := len(p.tokens) - 1; strings.HasSuffix(expression, ")") && (p.tokens[last]+token == partVersion || p.tokens[last]+token == versionPart) {
			p.tokens[last] += token
		} else {
			expression, p.tokens = expression+"("+group+")", append(p.tokens, token)
		}
	}
	if p.has("{mm}", "{mon}", "{dd}", "{ddd}") && !p.Dated() || p.has("{dd}") && !p.has("{mm}", "{mon}") {
		return nil, fmt.Errorf("pattern %q has only part of a date: a day needs its month, and a month its year", text)
	}
	var err error
	p.re, err = regexp.Compile(expression + "$")
	return p, err
}

// standsAlone reports whether a month or day is set off from other digits, so that one digit is enough for it.
func standsAlone(before, after string) bool {
	return !strings.ContainsAny(before[len(before)-1:], ")0123456789") && !startsWithDate.MatchString(after)
}

var startsWithDate = regexp.MustCompile(`^(\d|\{(yy|mm|dd))`)

func (p *Pattern) has(tokens ...string) bool {
	return slices.ContainsFunc(p.tokens, func(token string) bool { return slices.Contains(tokens, token) })
}

// Dated reports whether the pattern reads a day. Names that match an undated pattern have the zero Day.
func (p *Pattern) Dated() bool { return p.has("{yyyy}", "{yy}") }

// Stem returns the literal text that names the pattern's feed, or "".
func (p *Pattern) Stem() string {
	base := path.Base(fold(p.text))
	base = strings.TrimSuffix(base, path.Ext(base))
	for token := range tokenExpressions {
		base = strings.ReplaceAll(base, token, "\x00")
	}
	for literal := range strings.SplitSeq(base, "\x00") {
		if stem := strings.Trim(literal, separators); stem != "" && !versionWords[stem] && !partWords[stem] {
			return stem
		}
	}
	return ""
}

// Match reads a path. It fails with [ErrNoMatch] or [ErrImpossibleDate].
func (p *Pattern) Match(name string) (Name, error) {
	folded := fold(name)
	bounds := p.re.FindStringSubmatchIndex(folded)
	if bounds == nil {
		return Name{}, ErrNoMatch
	}
	base := strings.LastIndexByte(folded, '/')
	n := Name{Path: name}
	var date dateFields
	for i, token := range p.tokens {
		start, end := bounds[2*i+2], bounds[2*i+3]
		if start < 0 {
			continue
		}
		text := folded[start:end]
		if end <= base && (strings.Contains(token, "{part}") || token == "{version}") {
			n.inFolders += "/" + text
		}
		switch token {
		case "{version}":
			n.addVersion(text, !p.has("{part}", partVersion, versionPart))
		case "{part}":
			n.part += " " + text
		case partVersion, versionPart:
			n.divide(text, token == partVersion)
		case "*":
			n.rest += " " + text
		default:
			if !date.set(token, text) {
				return Name{}, ErrNoMatch
			}
		}
	}
	n.rest = strings.Join(split(n.rest), " ")
	if !p.Dated() {
		return n, nil
	}
	var ok bool
	if n.Day, ok = date.day(); !ok {
		return Name{}, ErrImpossibleDate
	}
	return n, nil
}

// addVersion takes the text of {version}. If the pattern has no place for a part, a mark such as "part2" in it is one.
func (n *Name) addVersion(text string, mayHavePart bool) {
	var marks Name
	rest := marks.cutMarks(text)
	if !mayHavePart || marks.part == "" {
		n.version += " " + text
		return
	}
	n.part += marks.part
	n.version += " " + rest + marks.version
}

// divide takes the marks that discovery knows for what they say. If no part is among them, the part is the word at its end.
func (n *Name) divide(text string, partFirst bool) {
	words := strings.FieldsFunc(n.cutMarks(text), func(r rune) bool { return strings.ContainsRune(separators, r) })
	if at := len(words) - 1; n.part == "" && at >= 0 {
		if partFirst {
			at = 0
		}
		n.part, words[at] = words[at], ""
	}
	n.version = strings.Join(words, " ") + n.version
}

// dateFields collects a date from tokens. Each field holds its value plus one, so that zero means "not given".
type dateFields struct{ year, month, dayOfMonth, dayOfYear int }

// set reports false if the text is no month name, or contradicts an earlier token.
func (f *dateFields) set(token, text string) bool {
	value, _ := strconv.Atoi(text)
	field := &f.year
	switch token {
	case "{yy}":
		value = fullYear(value)
	case "{mm}":
		field = &f.month
	case "{mon}":
		if field, value = &f.month, monthNumber(text); value == 0 {
			return false
		}
	case "{dd}":
		field = &f.dayOfMonth
	case "{ddd}":
		field = &f.dayOfYear
	}
	agrees := *field == 0 || *field == value+1
	*field = value + 1
	return agrees
}

func (f *dateFields) day() (partition.Day, bool) {
	orFirst := func(field int) int {
		if field == 0 {
			return 1
		}
		return field - 1
	}
	year := f.year - 1
	if f.dayOfYear != 0 {
		day := partition.Date(year, 1, f.dayOfYear-1)
		return day, year > 0 && day.Time().Year() == year
	}
	day, ok := partition.ValidDate(year, orFirst(f.month), orFirst(f.dayOfMonth))
	return day, ok && year > 0
}

// fullYear expands a two-digit year as POSIX does: 69 is 1969, and 68 is 2068.
func fullYear(year int) int {
	if year < 69 {
		return 2000 + year
	}
	return 1900 + year
}

// Patterns is a table's list of patterns.
type Patterns []*Pattern

// Match reads a path by the first pattern that fits. Files that fit different patterns are variants of their day.
func (list Patterns) Match(name string) (Name, error) {
	failure := ErrNoMatch
	for i, p := range list {
		n, err := p.Match(name)
		if err == nil {
			if i > 0 {
				n.rest = strings.TrimSpace(fmt.Sprintf("%s %d", n.rest, i))
			}
			return n, nil
		}
		if err == ErrImpossibleDate { //nolint:errorlint // Match returns it unwrapped
			failure = err
		}
	}
	return Name{}, failure
}

// Fit reports whether any of the patterns reads the path.
func (list Patterns) Fit(name string) bool {
	_, err := list.Match(name)
	return err == nil
}
