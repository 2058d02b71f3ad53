//go:build !amd64 || purego

package snappy

var matchStrides = matchStridesPortable
