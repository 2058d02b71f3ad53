package naming

import "strings"

const separators = " _-.()[]/=,~+#"

func isDigit(c byte) bool { return '0' <= c && c <= '9' }

// isLetter takes every byte of a non-ASCII character for a letter.
func isLetter(c byte) bool { return 'a' <= c && c <= 'z' || c >= 0x80 }

// token is a run of digits or of letters at text[start:end].
type token struct {
	text       string
	start, end int
}

func (t token) numeric() bool { return isDigit(t.text[0]) }

func (t token) value() (n int) {
	for _, c := range []byte(t.text[:min(len(t.text), 9)]) {
		n = 10*n + int(c-'0')
	}
	return n
}

// tokenize appends the tokens of a lower-case text to tokens.
func tokenize(tokens []token, text string) []token {
	for i := 0; i < len(text); {
		end := i + 1
		switch {
		case isDigit(text[i]):
			for end < len(text) && isDigit(text[end]) {
				end++
			}
			tokens = append(tokens, token{text[i:end], i, end})
		case isLetter(text[i]):
			for end < len(text) && isLetter(text[end]) {
				end++
			}
			tokens = append(tokens, token{text[i:end], i, end})
		}
		i = end
	}
	return tokens
}

// split returns the runs of digits and of letters in a lower-case text.
func split(text string) (words []string) {
	for _, t := range tokenize(nil, text) {
		words = append(words, t.text)
	}
	return words
}

func trimZeros(digits string) string {
	return digits[min(len(digits)-len(strings.TrimLeft(digits, "0")), len(digits)-1):]
}

func set(words string) map[string]bool {
	s := map[string]bool{}
	for word := range strings.FieldsSeq(words) {
		s[word] = true
	}
	return s
}

var (
	versionWords = set("v ver version rev revision")
	partWords    = set("part pt")
	// remarkWords describe a delivery rather than name its feed.
	remarkWords = set("copy final prelim preliminary draft corrected correction fixed revised update updated new old resend backup")
	monthNames  = strings.Fields("january february march april may june july august september october november december")
)

// monthNumber reads an English month name or its abbreviation. It returns 0 for any other word.
func monthNumber(word string) int {
	for i, name := range monthNames {
		if word == name || word == name[:3] || word == "sept" && i == 8 {
			return i + 1
		}
	}
	return 0
}
