package disk

import (
	"errors"
	"os"

	"golang.org/x/sys/windows"

	"github.com/dayfold/dayfold/internal/storage"
)

func openFile(path string) (*os.File, error) {
	f, err := os.Open(path)
	if inUse(err) {
		return nil, storage.ErrBusy
	}
	return f, err
}

// syncFolder has nothing to do: Windows cannot sync a folder, and NTFS journals its entries.
func syncFolder(string) error { return nil }

func inUse(err error) bool { return errors.Is(err, windows.ERROR_SHARING_VIOLATION) }
