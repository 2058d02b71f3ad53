//go:build !linux

package build

func newBuffer(size int) []byte { return make([]byte, size) }
