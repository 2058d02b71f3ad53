//go:build !linux

package storage

import "os"

func openForWriting(*os.File) bool { return false }

func startWriteback(*os.File, int64, int64) {}
