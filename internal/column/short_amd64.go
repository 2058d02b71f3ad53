//go:build !purego

package column

import (
	"golang.org/x/sys/cpu"

	"github.com/dayfold/dayfold/internal/scan"
)

//go:noescape
func shortNumbersAVX2(dst []int64, text []byte, cells []scan.Span, f *shortFormat) int

func shortNumbers(dst []int64, text []byte, cells []scan.Span, f *shortFormat) int {
	if !cpu.X86.HasAVX2 || len(cells) == 0 {
		return shortNumbersPortable(dst, text, cells, f)
	}
	return shortNumbersAVX2(dst[:len(cells)], text[:cells[len(cells)-1].Start+9], cells, f)
}
