//go:build !linux

package disk

import "os"

func openForWriting(*os.File) bool { return false }

func setDirect(*os.File, bool) {}

func aligned(buffer []byte) []byte { return buffer }
