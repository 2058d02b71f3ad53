//go:build outside && linux

package acceptance

import (
	"context"
	"os"
	"path/filepath"
	"strings"
	"testing"
	"time"

	"github.com/chromedp/chromedp"
)

func TestStatusPageInChromium(t *testing.T) {
	b := newBench(t)
	const hostile = "<img src=x onerror=document.title=1>"
	b.write("dayfold.toml", "output = 'lake'\n[[table]]\nname = 'sales'\nsource = 'in'\nkeep = '5 years'\nrefresh = '3 months'\ncommit_mode = 'partial'\n")
	for day := -1500; day < 350; day++ {
		if weekend := (day+1505)%7 >= 5; (day+1500)%211 != 13 && (day < -410 || day > -402) {
			b.write("in/"+dayName(day), rows(40+(day+1500)/30+day*day%17-map[bool]int{true: 25}[weekend], day))
		}
	}
	b.write("in/"+hostile+"/"+dayName(350), rows(60, 0))
	t.Setenv("DAYFOLD_TOKEN", "")
	asOf := []string{"--as-of", "2024-12-16"}
	b.refresh(asOf...)
	b.write("in/"+dayName(60), rows(7, 1))
	b.write("in/"+dayName(340), rows(9, 1)+"x,1,1\n")
	b.try(append([]string{"dayfold", "refresh"}, asOf...)...)
	server := b.start(append([]string{"dayfold", "serve", "--listen", "127.0.0.1:0"}, asOf...)...)
	link := strings.TrimPrefix(b.await(server, "listening"), "listening on ")

	options := append(chromedp.DefaultExecAllocatorOptions[:], chromedp.ExecPath(setting(t, "CHROMIUM")), chromedp.DisableGPU,
		chromedp.Flag("disable-quic", true), chromedp.Flag("disable-component-update", true), chromedp.Flag("no-sandbox", os.Geteuid() == 0))
	ctx, stop := context.WithTimeout(t.Context(), 2*time.Minute)
	defer stop()
	ctx, release := chromedp.NewExecAllocator(ctx, options...)
	defer release()
	ctx, closeBrowser := chromedp.NewContext(ctx)
	defer closeBrowser()
	evaluate := func(script string) any {
		t.Helper()
		result, err := chromedp.Run(ctx, chromedp.Evaluate[any](script))
		b.check(err)
		return result
	}
	until := func(script string) {
		t.Helper()
		b.until(script, func() bool { return evaluate("!!("+script+")") == true })
	}

	for name, width := range map[string]int64{"narrow": 390, "wide": 1200} {
		b.check(chromedp.Do(ctx, chromedp.EmulateViewport(width, 800), chromedp.Navigate(link)))
		until(`document.querySelector("td")`)
		b.equal(evaluate(`document.documentElement.scrollWidth <= innerWidth`), true)
		if folder := os.Getenv("CHECK_SCREENSHOTS"); folder != "" {
			picture, err := chromedp.Run(ctx, chromedp.FullScreenshot(100))
			b.check(err, os.WriteFile(filepath.Join(folder, name+".png"), picture, 0o666))
		}
	}
	b.equal(evaluate(`["button.held", "button.rejected", ".timeline > .refresh"].map((s) => document.querySelectorAll(s).length)`), "[1 1 3]")

	evaluate(`document.querySelector('button[title^="2024-12-16"]').click(), 0`)
	until(`document.querySelector("dialog li span")`)
	b.equal(evaluate(`[document.querySelector("dialog li").textContent, document.images.length, document.title]`),
		"["+hostile+"/s_20241216.csv (loaded, 60 rows) 0 dayfold]")

	evaluate(`document.querySelector("dialog").close(), document.querySelector("button.held").click(), document.getElementById("rebuild").click(), 0`)
	until(`document.querySelector('button.loaded[title="2024-03-01: loaded, 7 rows"]')`)
}
