//go:build !amd64 || purego

package snappy

var matchStrides, matchWords = matchStridesPortable, matchWordsPortable
