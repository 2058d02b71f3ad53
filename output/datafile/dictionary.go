package datafile

import (
	"bytes"
	"encoding/binary"
	"math/bits"
	"slices"

	"github.com/zeebo/xxh3"

	"github.com/dayfold/dayfold/internal/column"
)

// dictionary numbers the distinct values of one column chunk, in an open-addressed table.
type dictionary struct {
	slots   []int32 // an index plus one, or 0
	shift   uint
	lastLen int

	words []int64
	texts []textEntry
	plain []byte // the texts, each after its length
}

// textEntry identifies a text of up to 16 bytes outright. A longer one has its hash in head.
type textEntry struct {
	head, tail   uint64
	offset, size uint32
}

const (
	spread = 0x9E3779B97F4A7C15
	// step is how many values are indexed between two looks at whether the dictionary pays.
	step = 1024
)

func (d *dictionary) len() int { return len(d.words) + len(d.texts) }

// memory estimates the bytes that the entries and their slots take.
func (d *dictionary) memory() int { return 24*len(d.words) + 40*len(d.texts) + len(d.plain) }

// reset keeps the size that the last chunk's entries needed, which saves growing to it again.
func (d *dictionary) reset() {
	d.lastLen = d.len()
	d.words = d.words[:0]
	d.texts = d.texts[:0]
	d.plain = d.plain[:0]
	d.slots = d.slots[:0]
}

// discard forgets the entries, and lets go of their memory if that is more than a first look needs.
func (d *dictionary) discard() {
	if d.len() > 2*firstLook {
		*d = dictionary{}
	}
	d.reset()
}

// index writes the index of each of up to step values to dst.
func (d *dictionary) index(dst []int32, v *column.Vector) {
	if v.Type.InBytes() {
		d.indexTexts(dst, v.Bytes)
	} else {
		d.indexWords(dst, v.Words)
	}
}

// reserve makes room for n more entries. A table that is mostly empty spares the look-ups unpredictable branches.
func (d *dictionary) reserve(n int) {
	const slotsPerEntry = 2
	if (d.len()+n)*slotsPerEntry <= len(d.slots) {
		return
	}
	width := bits.Len(uint(max(d.len()+n, d.lastLen) * slotsPerEntry))
	d.slots, d.shift = slices.Grow(d.slots[:0], 1<<width)[:1<<width], uint(64-width)
	clear(d.slots)
	for i := range d.len() {
		var slot int
		if len(d.words) > 0 {
			slot = wordSlot(d.words[i], d.shift)
		} else {
			slot = d.textSlot(d.texts[i].head, d.texts[i].tail)
		}
		for d.slots[slot] != 0 {
			slot = (slot + 1) & (len(d.slots) - 1)
		}
		d.slots[slot] = int32(i + 1)
	}
}

func wordSlot(word int64, shift uint) int {
	return int(uint64(word) * spread >> (shift & 63))
}

func (d *dictionary) textSlot(head, tail uint64) int {
	mixed := head*spread + tail*0xC2B2AE3D27D4EB4F
	return int((mixed ^ mixed>>32) * spread >> (d.shift & 63))
}

// indexWords writes the index of each of up to step words to dst. New words come at random,
// so a first pass takes those that are found at once, without a branch, and leaves the others to a second.
func (d *dictionary) indexWords(dst []int32, words []int64) {
	d.reserve(len(words))
	var missed [step]uint16
	slots, known, misses := d.slots, d.words, len(words)
	if dst = dst[:len(words)]; len(known) > 0 {
		misses = findWords(dst, words, slots, known, d.shift, &missed)
	} else {
		for i := range words {
			missed[i] = uint16(i)
		}
	}
	for _, i := range missed[:misses] {
		slot := wordSlot(words[i], d.shift)
		for slots[slot] != 0 && known[slots[slot]-1] != words[i] {
			slot = (slot + 1) & (len(slots) - 1)
		}
		if slots[slot] == 0 {
			known = append(known, words[i])
			slots[slot] = int32(len(known))
		}
		dst[i] = slots[slot] - 1
	}
	d.words = known
}

// findWords takes an empty slot for entry 0. If that is the word after all, 0 is its index.
func findWords(dst []int32, words []int64, slots []int32, known []int64, shift uint, missed *[step]uint16) (misses int) {
	// The loads miss the cache. They overlap only in a loop in which nothing else waits for them.
	var differs [step]uint8
	for i, word := range words[:len(dst)] {
		index := slots[wordSlot(word, shift)] - 1
		index &^= index >> 31
		other := known[index] ^ word
		dst[i] = index
		differs[i&(step-1)] = uint8(uint64(other|-other) >> 63)
	}
	for i, isMiss := range differs[:len(dst)] {
		missed[misses&(step-1)] = uint16(i)
		misses += int(isMiss)
	}
	return misses
}

// indexTexts writes the index of each text to dst.
func (d *dictionary) indexTexts(dst []int32, texts [][]byte) {
	d.reserve(len(texts))
	slots := d.slots
	dst = dst[:len(texts)]
	for i, text := range texts {
		var head, tail uint64
		size := uint32(len(text))
		switch {
		case size > 16:
			head = xxh3.Hash(text)
		case cap(text) >= 16:
			mask := &lengthMasks[size]
			head, tail = binary.LittleEndian.Uint64(text[:8])&mask[0], binary.LittleEndian.Uint64(text[8:16])&mask[1]
		default:
			var padded [16]byte
			copy(padded[:], text)
			head, tail = binary.LittleEndian.Uint64(padded[:]), binary.LittleEndian.Uint64(padded[8:])
		}
		slot := d.textSlot(head, tail)
		index := slots[slot]
		for index != 0 {
			if e := &d.texts[index-1]; e.head == head && e.tail == tail && e.size == size && (size <= 16 || bytes.Equal(d.text(index-1), text)) {
				break
			}
			slot = (slot + 1) & (len(slots) - 1)
			index = slots[slot]
		}
		if index == 0 {
			d.plain = binary.LittleEndian.AppendUint32(d.plain, size)
			d.texts = append(d.texts, textEntry{head, tail, uint32(len(d.plain)), size})
			d.plain = append(d.plain, text...)
			index = int32(len(d.texts))
			slots[slot] = index
		}
		dst[i] = index - 1
	}
}

// lengthMasks keeps the first n of 16 bytes.
var lengthMasks = func() (masks [17][2]uint64) {
	for n := range masks {
		masks[n] = [2]uint64{1<<(8*n) - 1, 1<<(8*max(n-8, 0)) - 1}
	}
	return masks
}()

func (d *dictionary) text(index int32) []byte {
	e := &d.texts[index]
	return d.plain[e.offset : e.offset+e.size]
}

// appendPlain appends the PLAIN form of the values with the given indexes.
func (d *dictionary) appendPlain(dst []byte, indexes []int32, t column.Type) []byte {
	if t.InBytes() {
		for _, index := range indexes {
			dst = appendText(dst, d.text(index), t)
		}
		return dst
	}
	var words [step]int64
	for some := range slices.Chunk(indexes, len(words)) {
		dst = appendWords(dst, lookUp(words[:0], d.words, some), t)
	}
	return dst
}
