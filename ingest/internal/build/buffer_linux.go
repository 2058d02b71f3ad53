package build

import "golang.org/x/sys/unix"

// newBuffer asks for huge pages: touching a span's memory 4 KiB at a time is a tenth of a small load.
func newBuffer(size int) []byte {
	buffer := make([]byte, size)
	_ = unix.Madvise(buffer, unix.MADV_HUGEPAGE) // only a hint
	return buffer
}
