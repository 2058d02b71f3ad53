//go:build !linux

package storage

import (
	"io"
	"os"
)

func openForWriting(*os.File) bool { return false }

func setDirect(*os.File, bool) {}

func uncached(f *os.File) io.ReaderAt { return f }

func aligned(buffer []byte) []byte { return buffer }
