//go:build outside

package storage

import (
	"bytes"
	"crypto/rand"
	"os"
	"testing"

	"github.com/dayfold/dayfold/internal/s3test"
)

func TestSeaweedFS(t *testing.T) {
	endpoint := os.Getenv("CHECK_S3")
	if endpoint == "" {
		t.Fatal("CHECK_S3 must be the address of a SeaweedFS server on loopback; .ci/run starts one")
	}
	s3test.Use(t, endpoint)
	s := open(t, "s3://bucket/"+rand.Text())
	conform(t, s)

	// gofakes3 cannot copy in parts, as a file over 5 GiB needs.
	defer func(was int64) { copyLimit = was }(copyLimit)
	copyLimit = 6 << 20
	must(t, s.Arrange(t.Context(), Change{Folder: "copies", Add: map[string]string{"large": "large"}}))
	if got, err := ReadAll(t.Context(), s, Object{Key: "copies/large"}); !bytes.Equal(got, noise(19<<20+12345)) {
		t.Errorf("the copy has %d bytes: %v", len(got), err)
	}
}
