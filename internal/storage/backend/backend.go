// Package backend chooses the back end of storage for an address.
package backend

import (
	"context"

	"github.com/dayfold/dayfold/internal/storage"
	"github.com/dayfold/dayfold/internal/storage/disk"
	"github.com/dayfold/dayfold/internal/storage/s3store"
)

// Open returns the store at a local path or an s3://bucket/prefix address.
func Open(ctx context.Context, location string) (storage.Store, error) {
	if storage.IsS3(location) {
		return s3store.Open(ctx, location)
	}
	return &disk.Store{Root: location}, nil
}
