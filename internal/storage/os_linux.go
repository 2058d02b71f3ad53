package storage

import (
	"io/fs"
	"os"
	"syscall"

	"golang.org/x/sys/unix"
)

const canExchange = true

func exchange(a, b string) error {
	return unix.Renameat2(unix.AT_FDCWD, a, unix.AT_FDCWD, b, unix.RENAME_EXCHANGE)
}

func identity(info fs.FileInfo) (inode, changed int64) {
	if stat, ok := info.Sys().(*syscall.Stat_t); ok {
		return int64(stat.Ino), stat.Ctim.Nano()
	}
	return 0, 0
}

// openForWriting asks for a read lease, which the kernel refuses while anyone can write to the file.
// Network file systems refuse it for idle files too, so only local ones are believed.
func openForWriting(f *os.File) bool {
	_, err := unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_RDLCK)
	if err == nil {
		_, _ = unix.FcntlInt(f.Fd(), unix.F_SETLEASE, unix.F_UNLCK) // closing the file releases it too
		return false
	}
	var system unix.Statfs_t
	if err != unix.EAGAIN || unix.Fstatfs(int(f.Fd()), &system) != nil { //nolint:errorlint // a bare errno
		return false
	}
	const zfsMagic = 0x2FC12FC1
	switch uint32(system.Type) {
	case unix.EXT4_SUPER_MAGIC, unix.XFS_SUPER_MAGIC, unix.BTRFS_SUPER_MAGIC, unix.TMPFS_MAGIC,
		unix.OVERLAYFS_SUPER_MAGIC, unix.F2FS_SUPER_MAGIC, zfsMagic:
		return true
	}
	return false
}

func startWriteback(f *os.File, offset, length int64) {
	_ = unix.SyncFileRange(int(f.Fd()), offset, length, unix.SYNC_FILE_RANGE_WRITE) // a hint: Sync reports any fault
}
