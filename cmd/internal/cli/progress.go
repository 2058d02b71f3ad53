package cli

import (
	"io"
	"os"
	"sync"

	"github.com/vbauerster/mpb/v8"
	"github.com/vbauerster/mpb/v8/decor"
	"golang.org/x/term"

	"github.com/dayfold/dayfold/ingest"
)

// progress shows what a run is waiting for, and on a terminal a bar while it builds.
type progress struct {
	out  io.Writer
	mu   sync.Mutex
	bars *mpb.Progress
	bar  *mpb.Bar
}

func newProgress(out io.Writer) *progress { return &progress{out: out} }

func (p *progress) observer() ingest.Observer {
	observer := ingest.Observer{Waiting: func(message string) {
		p.stop()
		say(p.out, "%s", message)
	}}
	if f, ok := p.out.(*os.File); ok && term.IsTerminal(int(f.Fd())) {
		observer.Building, observer.Built = p.start, p.add
	}
	return observer
}

func (p *progress) start(table string, bytes int64) {
	p.stop()
	p.mu.Lock()
	defer p.mu.Unlock()
	p.bars = mpb.New(mpb.WithOutput(p.out), mpb.WithWidth(40))
	p.bar = p.bars.AddBar(bytes, mpb.BarRemoveOnComplete(),
		mpb.PrependDecorators(decor.Name(printable(table)+" ")), mpb.AppendDecorators(decor.CountersKibiByte("% .0f / % .0f")))
}

func (p *progress) add(bytes int64) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.bar.IncrInt64(bytes)
	}
}

// stop takes the bar off the screen.
func (p *progress) stop() {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.bar != nil {
		p.bar.Abort(true)
		p.bars.Wait()
		p.bar = nil
	}
}
