package store

import (
	"context"
	"fmt"
	"slices"

	"github.com/slicelane/slicelane/internal/batch"
)

const batchPartition = "batch"

var batches = kind[batch.Batch]{
	key:     func(b *batch.Batch) batch.Key { return batch.Key{Partition: batchPartition, Sort: b.ID} },
	version: func(b *batch.Batch) *int64 { return &b.Version },
	clone: func(b *batch.Batch) *batch.Batch {
		clone := *b
		clone.Ending.Warnings = slices.Clone(b.Ending.Warnings)
		return &clone
	},
	expires: (*batch.Batch).Expires,
}

// Batch returns a batch, or ErrNotFound.
func (s *Store) Batch(ctx context.Context, id string, read batch.Read) (*batch.Batch, error) {
	item, err := s.table.Get(ctx, batch.Key{Partition: batchPartition, Sort: id}, read)
	if err != nil {
		return nil, fmt.Errorf("read batch %s: %w", id, err)
	}
	return batches.decode(item)
}

// Batches returns the batches whose ID starts with prefix.
func (s *Store) Batches(ctx context.Context, prefix string) ([]*batch.Batch, error) {
	return batches.query(ctx, s, batchPartition, max(prefix, first), prefix+last, batch.Consistent)
}

// PutBatch stores b in place of the version it carries, and returns the batch that is stored.
func (s *Store) PutBatch(ctx context.Context, b *batch.Batch) (*batch.Batch, error) {
	stored, err := batches.replace(ctx, s, []*batch.Batch{b})
	if err != nil {
		return nil, err
	}
	return stored[0], nil
}

// UpdateBatch applies an idempotent change. It may replace the ledger's spans and totals, but not edit them.
func (s *Store) UpdateBatch(ctx context.Context, b *batch.Batch, change func(*batch.Batch) error) (*batch.Batch, error) {
	return batches.update(ctx, s, b, nil, change)
}
