package naming

import (
	"strings"
	"testing"
	"unicode/utf8"

	"pgregory.net/rapid"
)

func TestEscapeGivesValidTextAndLosesNothing(t *testing.T) {
	for path, want := range map[string]string{"München/a.csv": "München/a.csv", "M\xfcnchen": `M\xfcnchen`, `a\xfc`: `a\x5cxfc`, `a\b`: `a\b`} {
		if got := Escape(path); got != want {
			t.Errorf("Escape(%q) = %s, want %s", path, got, want)
		}
	}
	pieces := rapid.SampledFrom([]string{`\`, "x", "5c", "fc", "\xfc", "\xc3", "\xa9", "é", "\uFFFD", "/"})
	rapid.Check(t, func(t *rapid.T) {
		path := strings.Join(rapid.SliceOf(pieces).Draw(t, "pieces"), "")
		name := Escape(path)
		if strings.ContainsRune(name, utf8.RuneError) || Unescape(name) != path {
			t.Fatalf("%q becomes %q, and comes back as %q", path, name, Unescape(name))
		}
	})
}
