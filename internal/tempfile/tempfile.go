// Package tempfile makes files for bytes that do not fit in memory. It imports no other dayfold package.
package tempfile

import "os"

// File is in the system's temporary folder. Where the system allows that, it has no name, so that not even a crash leaves it behind.
type File struct {
	file *os.File
}

// Create returns an empty file that only its user can read. The caller removes it.
func Create() (*File, error) {
	file, err := os.CreateTemp("", "dayfold-*")
	if err != nil {
		return nil, err
	}
	os.Remove(file.Name()) // Windows refuses that while it is open
	return &File{file: file}, nil
}

// Write appends, unless WriteAt has been used.
func (f *File) Write(p []byte) (int, error) { return f.file.Write(p) }

// WriteAt implements [io.WriterAt].
func (f *File) WriteAt(p []byte, offset int64) (int, error) { return f.file.WriteAt(p, offset) }

// ReadAt implements [io.ReaderAt].
func (f *File) ReadAt(p []byte, offset int64) (int, error) { return f.file.ReadAt(p, offset) }

// Remove closes the file, and frees its space.
func (f *File) Remove() {
	f.file.Close()
	os.Remove(f.file.Name())
}
