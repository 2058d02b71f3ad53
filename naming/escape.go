package naming

import (
	"fmt"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"unicode/utf8"
)

var escapeSequence = regexp.MustCompile(`\\x[0-9a-f]{2}`)

// Escape makes valid UTF-8 of a path, which a file system does not promise, by writing each invalid byte as \xHH.
// Every name that dayfold shows or stores is escaped, and the other functions of this package take such names.
//
// U+FFFD is escaped too, so a stored name that has one is known to have lost its bytes.
func Escape(path string) string {
	if !strings.ContainsRune(path, utf8.RuneError) && !strings.Contains(path, `\x`) {
		return path
	}
	// A backslash that only looks like an escape gets one of its own.
	path = escapeSequence.ReplaceAllStringFunc(path, func(sequence string) string {
		return `\x5c` + sequence[1:]
	})
	var name strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if r == utf8.RuneError {
			for _, b := range []byte(path[:size]) {
				fmt.Fprintf(&name, `\x%02x`, b)
			}
		} else {
			name.WriteString(path[:size])
		}
		path = path[size:]
	}
	return name.String()
}

// Unescape returns the path that [Escape] was given.
func Unescape(name string) string {
	if !strings.Contains(name, `\x`) {
		return name
	}
	return escapeSequence.ReplaceAllStringFunc(name, func(sequence string) string {
		b, _ := strconv.ParseUint(sequence[2:], 16, 8) // the expression matches only hex digits
		return string([]byte{byte(b)})
	})
}

// asLetters turns each escaped byte into a letter of its own. Names that differ only in such bytes
// then stay different, and the hex digits do not run into a date.
func asLetters(name string) string {
	path := Unescape(name)
	if path == name {
		return name
	}
	var letters strings.Builder
	for path != "" {
		r, size := utf8.DecodeRuneInString(path)
		if size == 1 {
			r = rune(path[0])
		}
		letters.WriteRune(r)
		path = path[size:]
	}
	return letters.String()
}

// SameStem reports whether two stems name one feed. The first release stored U+FFFD for each invalid byte, so that matches any letter.
func SameStem(a, b string) bool {
	if a == b || !strings.ContainsRune(a+b, utf8.RuneError) {
		return a == b
	}
	return slices.EqualFunc([]rune(a), []rune(b), func(x, y rune) bool {
		return x == y || max(x, y) == utf8.RuneError && min(x, y) >= utf8.RuneSelf
	})
}
