//go:build !linux && !darwin

package disk

import (
	"errors"
	"io/fs"
)

const canExchange = false

func exchange(string, string) error { return errors.ErrUnsupported }

func identity(fs.FileInfo) (inode, changed int64) { return 0, 0 }
