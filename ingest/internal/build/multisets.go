package build

import (
	"encoding/binary"
	"fmt"
	"slices"

	"github.com/dayfold/dayfold/internal/tempfile"
)

// multisets compares the row hashes of two sides. It divides them into buckets by their top bits, moves full chunks of each
// to a temporary file, and in the end compares one bucket at a time. The zero value is empty.
type multisets struct {
	buckets [2][bucketCount]bucket
	spill   *tempfile.File
	spilled int64
}

const (
	bucketBits  = 8
	bucketCount = 1 << bucketBits
	chunkBytes  = 8 << 10
	// mostRemembered is how many differing hashes are worth looking for among the rows.
	mostRemembered = 10_000
)

type bucket struct {
	pending []byte
	chunks  []int64 // their offsets in the file
}

// surplus is the hashes that one side has more often than the other.
type surplus struct {
	count int64
	// some has how much more often, for some of them.
	some map[uint64]int
}

func (m *multisets) add(side int, hashes []uint64) error {
	for _, hash := range hashes {
		b := &m.buckets[side][hash>>(64-bucketBits)]
		b.pending = binary.LittleEndian.AppendUint64(b.pending, hash)
		if len(b.pending) < chunkBytes {
			continue
		}
		if err := m.spillChunk(b); err != nil {
			return fmt.Errorf("comparing many rows takes 8 bytes a row in the temporary folder: %w", err)
		}
	}
	return nil
}

func (m *multisets) spillChunk(b *bucket) (err error) {
	if m.spill == nil {
		m.spill, err = tempfile.Create()
		if err != nil {
			return err
		}
	}
	_, err = m.spill.Write(b.pending)
	b.chunks = append(b.chunks, m.spilled)
	b.pending = b.pending[:0]
	m.spilled += chunkBytes
	return err
}

func (m *multisets) close() {
	if m.spill != nil {
		m.spill.Remove()
	}
}

// sorted appends the hashes of a bucket to an empty list.
func (m *multisets) sorted(hashes []uint64, b *bucket) ([]uint64, error) {
	decode := func(data []byte) {
		for word := range slices.Chunk(data, 8) {
			hashes = append(hashes, binary.LittleEndian.Uint64(word))
		}
	}
	decode(b.pending)
	chunk := make([]byte, chunkBytes)
	for _, offset := range b.chunks {
		if _, err := m.spill.ReadAt(chunk, offset); err != nil {
			return nil, err
		}
		decode(chunk)
	}
	slices.Sort(hashes)
	return hashes, nil
}

// eachBucket calls visit with the sorted hashes that each side has in each bucket.
func (m *multisets) eachBucket(visit func(first, second []uint64)) (err error) {
	var buffers [2][]uint64
	for i := range bucketCount {
		for side := range buffers {
			buffers[side], err = m.sorted(buffers[side][:0], &m.buckets[side][i])
			if err != nil {
				return err
			}
		}
		visit(buffers[0], buffers[1])
	}
	return nil
}

func (m *multisets) surplus() (found [2]surplus, err error) {
	for side := range found {
		found[side].some = map[uint64]int{}
	}
	err = m.eachBucket(func(before, after []uint64) {
		for len(before)+len(after) > 0 {
			switch {
			case len(after) == 0 || len(before) > 0 && before[0] < after[0]:
				found[0].add(before[0])
				before = before[1:]
			case len(before) == 0 || after[0] < before[0]:
				found[1].add(after[0])
				after = after[1:]
			default:
				before = before[1:]
				after = after[1:]
			}
		}
	})
	return found, err
}

// repeatedBySecond returns some of the hashes that the second side has twice, or that the first has too.
func (m *multisets) repeatedBySecond() (map[uint64]bool, error) {
	repeated := map[uint64]bool{}
	err := m.eachBucket(func(first, second []uint64) {
		for i, hash := range second {
			_, isInFirst := slices.BinarySearch(first, hash)
			if (isInFirst || i > 0 && second[i-1] == hash) && len(repeated) < mostRemembered {
				repeated[hash] = true
			}
		}
	})
	return repeated, err
}

func (s *surplus) add(hash uint64) {
	s.count++
	if s.count <= mostRemembered {
		s.some[hash]++
	}
}
