package csvread

import "sync"

var walkBuffers = sync.Pool{New: func() any { return new([4 * MinBuffer]byte) }}

// Walk reads a whole text on one goroutine, and calls visit for each block. A file without rows may have none.
// allowed is how many bad rows each block may have.
func Walk(text *Text, options *Options, allowed int, visit func(*Layout, *Blocks) error) error {
	buffer, _ := walkBuffers.Get().(*[4 * MinBuffer]byte)
	defer walkBuffers.Put(buffer)
	file, blocks := NewFile(text, options), new(Blocks)
	for {
		piece, _, err := file.Next(buffer[:])
		if err != nil {
			return err
		}
		for blocks.Reset(piece, allowed); ; blocks.Bad = blocks.Bad[:0] {
			more, err := blocks.Next()
			if more && err == nil {
				err = visit(piece.Layout, blocks)
			}
			if err != nil {
				return err
			}
			if !more {
				break
			}
		}
		if piece.Last {
			return nil
		}
	}
}
