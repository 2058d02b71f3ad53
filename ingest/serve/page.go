package serve

import (
	"crypto/sha256"
	_ "embed" // for the page
	"encoding/base64"
	"fmt"
	"io"
	"net/http"
	"strings"
	"sync"
)

var (
	//go:embed page/index.html
	pageHTML string
	//go:embed page/style.css
	pageStyle string
	//go:embed page/script.js
	pageScript string
)

// assemble puts the style and script into the page, so that it takes no request without the token.
// The policy lets only those two run.
var assemble = sync.OnceValues(func() (html, policy string) {
	lineEnds := strings.NewReplacer("\r\n", "\n") // browsers hash the text with LF, however it was checked out
	style, script := lineEnds.Replace(pageStyle), lineEnds.Replace(pageScript)
	hash := func(text string) string {
		sum := sha256.Sum256([]byte(text))
		return base64.StdEncoding.EncodeToString(sum[:])
	}
	html = strings.NewReplacer("<style></style>", "<style>"+style+"</style>", "<script></script>", "<script>"+script+"</script>").Replace(pageHTML)
	return html, fmt.Sprintf("default-src 'none'; style-src 'sha256-%s'; script-src 'sha256-%s'; connect-src 'self'; img-src data:; frame-ancestors 'none'", hash(style), hash(script))
})

func page(w http.ResponseWriter, _ *http.Request) {
	html, policy := assemble()
	w.Header().Set("Content-Type", "text/html; charset=utf-8")
	w.Header().Set("Content-Security-Policy", policy)
	w.Header().Set("Referrer-Policy", "no-referrer")
	_, _ = io.WriteString(w, html) // the client has gone
}
