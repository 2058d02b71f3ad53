package disk

import (
	"io/fs"
	"syscall"

	"golang.org/x/sys/unix"
)

const canExchange = true

func exchange(a, b string) error { return unix.RenamexNp(a, b, unix.RENAME_SWAP) }

func identity(info fs.FileInfo) (inode, changed int64) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int64(stat.Ino), stat.Ctimespec.Nano()
	}
	return 0, 0
}
