//go:build unix

package snappy

import (
	"bytes"
	"errors"
	"os"
	"testing"

	"golang.org/x/sys/unix"
)

// fenced returns memory that cannot be read or written past its end.
func fenced(t *testing.T, size int) []byte {
	t.Helper()
	page := os.Getpagesize()
	usable := (size/page + 1) * page
	memory, err := unix.Mmap(-1, 0, usable+page, unix.PROT_READ|unix.PROT_WRITE, unix.MAP_ANON|unix.MAP_PRIVATE)
	if err != nil {
		t.Fatal(err)
	}
	if err := unix.Mprotect(memory[usable:], unix.PROT_NONE); err != nil {
		t.Fatal(errors.Join(err, unix.Munmap(memory)))
	}
	t.Cleanup(func() { _ = unix.Munmap(memory) })
	return memory[usable-size : usable : usable]
}

func TestMethodsStayInsideTheirBuffers(t *testing.T) {
	e := new(Encoder)
	for _, pattern := range []string{"a ", " abcdefghijklmnopqrstuvwxyz", "\x00\x00\x00\x01ab"} {
		for size := 4096; size < 4096+16; size++ {
			src := fenced(t, size)
			copy(src, bytes.Repeat([]byte(pattern), size))
			for _, m := range methods {
				if encoded := m(fenced(t, room(src))[:0], src, &e.table); len(encoded) == 0 {
					t.Fatalf("%d bytes of %q gave nothing", size, pattern)
				}
			}
		}
	}
}
