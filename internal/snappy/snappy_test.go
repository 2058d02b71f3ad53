package snappy

import (
	"bytes"
	"encoding/binary"
	"math"
	"math/rand/v2"
	"testing"

	"github.com/klauspost/compress/snappy"
)

func numbers(value func(i int) uint64) (page []byte) {
	page = []byte("level")
	for i := range 30000 {
		page = binary.LittleEndian.AppendUint64(page, value(i))
	}
	return page
}

func pages() map[string][]byte {
	random := rand.New(rand.NewPCG(5, 6))
	return map[string][]byte{
		"sequence": numbers(func(i int) uint64 { return 182620000000 + uint64(i) }),
		"integers": numbers(func(int) uint64 { return random.Uint64N(1e6) }),
		"times":    numbers(func(int) uint64 { return 17e14 + random.Uint64N(86400)*1e6 }),
		"prices":   numbers(func(int) uint64 { return math.Float64bits(float64(random.IntN(50000)) / 100) }),
		"measures": numbers(func(int) uint64 { return math.Float64bits(float64(random.IntN(1e7)) / 1000) }),
	}
}

func TestTypicalPagesTakeAQuickMethod(t *testing.T) {
	e := new(Encoder)
	for name, p := range pages() {
		var choice Choice
		encoded := e.Encode(nil, p, &choice)
		checkTwins(t, p)
		if decoded, err := snappy.DecodeStrict(nil, encoded); err != nil || !bytes.Equal(decoded, p) {
			t.Errorf("%s does not decode: %v", name, err)
		}
		general := len(e.Encode(nil, p, nil))
		if choice.method == nil || len(encoded) > general*11/10 {
			t.Errorf("%s: %d bytes against s2's %d; quick method: %v", name, len(encoded), general, choice.method != nil)
		}
	}
}

// checkEveryMethod forces each method on any bytes, with whatever the encoder was left holding.
func checkEveryMethod(t *testing.T, e *Encoder, data []byte) {
	t.Helper()
	checkTwins(t, data)
	for i, m := range methods {
		decoded, err := snappy.DecodeStrict(nil, e.Encode(nil, data, &Choice{method: m, left: 1}))
		if err != nil || !bytes.Equal(decoded, data) {
			t.Fatalf("method %d, %d bytes: %v", i, len(data), err)
		}
	}
}

func checkTwins(t *testing.T, data []byte) {
	t.Helper()
	var a, b table
	if !bytes.Equal(matchStrides(nil, data, &a, 11, 16), matchStridesPortable(nil, data, &b, 11, 16)) {
		t.Fatalf("the native and portable kernels differ on %d bytes", len(data))
	}
}

func TestRandomPages(t *testing.T) {
	random, e := rand.New(rand.NewPCG(7, 8)), new(Encoder)
	for i := range 300 {
		data := make([]byte, 2048+random.IntN([]int{200, 70000, 200000}[i%3]))
		alphabet := []string{"\x00", "\x00\x00\x00\x01", "ab ", "abcdefghijklmnopqrstuvwxyz\xff ", " a"}[i%5]
		for j := range data {
			if data[j] = alphabet[random.IntN(len(alphabet))]; j > 999 && random.IntN(8) > i%8 {
				data[j] = data[j-1-i*3]
			}
		}
		checkEveryMethod(t, e, data)
	}
}

func FuzzEncode(f *testing.F) {
	f.Add([]byte("some words, and some more words "), uint16(3000))
	f.Add([]byte("a "), uint16(3000))
	e := new(Encoder)
	f.Fuzz(func(t *testing.T, seed []byte, times uint16) {
		checkEveryMethod(t, e, bytes.Repeat(seed, 1+min(int(times), 200000/(len(seed)+1))))
	})
}

func BenchmarkEncode(b *testing.B) {
	e := new(Encoder)
	for name, p := range pages() {
		for method, choice := range map[string]*Choice{"s2": nil, "quick": {}} {
			b.Run(name+"/"+method, func(b *testing.B) {
				var dst []byte
				b.SetBytes(int64(len(p)))
				for b.Loop() {
					dst = e.Encode(dst, p, choice)
				}
				b.ReportMetric(float64(len(dst))/float64(len(p)), "ratio")
			})
		}
	}
}
