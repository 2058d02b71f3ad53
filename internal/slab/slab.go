// Package slab lends out memory in blocks of one size. A build keeps both its text and its encoded pages in them,
// so that the room that one frees is taken by the other. The package imports no other dayfold package.
package slab

import "sync"

// Bytes is the size of a slab.
const Bytes = 1 << 20

// Slab is a block of memory.
type Slab [Bytes]byte

var idle = sync.Pool{New: func() any { return new(Slab) }}

// Get returns a slab with any content.
func Get() *Slab {
	s, _ := idle.Get().(*Slab)
	return s
}

// Release gives the slab back. Nothing may refer to its memory afterwards.
func (s *Slab) Release() { idle.Put(s) }
