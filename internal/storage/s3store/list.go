package s3store

import (
	"context"
	"slices"
	"strings"
	"sync"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/s3/types"
	"golang.org/x/sync/errgroup"

	"github.com/dayfold/dayfold/internal/storage"
)

// List implements [storage.Store]. What does not fit the first reply is divided at folders into ranges of keys, and those are listed side by side.
func (s *Store) List(ctx context.Context, prefix string, visit func([]storage.Object)) error {
	first, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: s.key(prefix)})
	if err != nil {
		return s.failed("listing", prefix, err)
	}
	visit(s.describe(first.Contents))
	if !aws.ToBool(first.IsTruncated) {
		return nil
	}

	group, ctx := errgroup.WithContext(ctx)
	// The borders are looked for while the second reply is on its way, so that a prefix without folders loses no time.
	var borders []string
	var search sync.WaitGroup
	search.Go(func() {
		borders, _ = s.findBorders(ctx, prefix, first.Contents) // without any, the first range takes all
		for i := range borders {
			group.Go(func() error {
				from := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: s.key(prefix), StartAfter: &borders[i]}
				return s.listRange(ctx, from, func() []string { return borders[i+1:] }, visit)
			})
		}
	})
	from := &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: s.key(prefix), ContinuationToken: first.NextContinuationToken}
	allBorders := func() []string {
		search.Wait()
		return borders
	}
	group.Go(func() error { return s.listRange(ctx, from, allBorders, visit) })
	search.Wait()
	if err := group.Wait(); err != nil {
		return s.failed("listing", prefix, err)
	}
	return nil
}

// listRange lists up to and including the first of the borders, or without any to the end.
func (s *Store) listRange(ctx context.Context, from *s3.ListObjectsV2Input, borders func() []string, visit func([]storage.Object)) error {
	for pages := s3.NewListObjectsV2Paginator(s.client, from); pages.HasMorePages(); {
		page, err := pages.NextPage(ctx)
		if err != nil {
			return err
		}
		ahead := borders()
		isPast := func(o types.Object) bool { return len(ahead) > 0 && aws.ToString(o.Key) > ahead[0] }
		if end := slices.IndexFunc(page.Contents, isPast); end >= 0 {
			visit(s.describe(page.Contents[:end]))
			return nil
		}
		visit(s.describe(page.Contents))
	}
	return nil
}

// findBorders returns some folders that come after the listed keys, in order. It returns none on a store that lists in no order.
func (s *Store) findBorders(ctx context.Context, prefix string, listed []types.Object) ([]string, error) {
	const mostBorders, mostLevels = 16, 3
	byKey := func(a, b types.Object) int { return strings.Compare(aws.ToString(a.Key), aws.ToString(b.Key)) }
	if len(listed) == 0 || !slices.IsSortedFunc(listed, byKey) {
		return nil, nil
	}
	last := aws.ToString(listed[len(listed)-1].Key)
	above := *s.key(prefix)
	var folders []string
	for range mostLevels {
		reply, err := s.client.ListObjectsV2(ctx, &s3.ListObjectsV2Input{Bucket: &s.bucket, Prefix: &above, Delimiter: new("/")})
		if err != nil {
			return nil, err
		}
		for _, folder := range reply.CommonPrefixes {
			if name := aws.ToString(folder.Prefix); name > last {
				folders = append(folders, name)
			}
		}
		if len(reply.CommonPrefixes) != 1 {
			break
		}
		above = aws.ToString(reply.CommonPrefixes[0].Prefix)
	}
	slices.Sort(folders)
	var borders []string
	for group := range slices.Chunk(folders, len(folders)/mostBorders+1) {
		borders = append(borders, group[0])
	}
	return borders, nil
}

func (s *Store) describe(listed []types.Object) []storage.Object {
	objects := make([]storage.Object, 0, len(listed))
	for _, o := range listed {
		key, ok := strings.CutPrefix(aws.ToString(o.Key), s.prefix)
		if ok && key != "" && !strings.HasSuffix(key, "/") {
			objects = append(objects, storage.Object{
				Key:     key,
				Size:    aws.ToInt64(o.Size),
				ModTime: aws.ToTime(o.LastModified),
				Version: version(o.ETag),
			})
		}
	}
	return objects
}
