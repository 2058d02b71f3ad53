//go:build unix

package disk

import (
	"errors"
	"os"
	"syscall"
)

// openFile passes O_NONBLOCK, which means nothing to a regular file, and saves the four calls with which
// os.Open would switch it on and off again.
func openFile(path string) (*os.File, error) {
	return os.OpenFile(path, os.O_RDONLY|syscall.O_NONBLOCK, 0)
}

func syncFolder(path string) error {
	f, err := os.Open(path)
	if err != nil {
		return err
	}
	defer f.Close()
	if err := f.Sync(); !errors.Is(err, syscall.EINVAL) && !errors.Is(err, errors.ErrUnsupported) { // some shares cannot
		return err
	}
	return nil
}

func inUse(err error) bool { return errors.Is(err, syscall.EBUSY) }
