//go:build !amd64 || purego

package column

var shortNumbers = shortNumbersPortable
