package store

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"strconv"

	"github.com/slicelane/slicelane/internal/batch"
)

// placePartition holds a block of places, since a thousand lanes are woken within one second.
func placePartition(job string, n int) string { return "lanes#" + job + "#" + strconv.Itoa(n/Block) }

func placesOf(job string) kind[batch.Place] {
	return kind[batch.Place]{
		key: func(p *batch.Place) batch.Key {
			return batch.Key{Partition: placePartition(job, p.N), Sort: number(p.N)}
		},
		version: func(p *batch.Place) *int64 { return &p.Version },
		clone: func(p *batch.Place) *batch.Place {
			clone := *p
			clone.Line = slices.Clone(p.Line)
			return &clone
		},
	}
}

// Place returns one of a job's places. One that was never used is empty.
func (s *Store) Place(ctx context.Context, job string, n int) (*batch.Place, error) {
	places, empty := placesOf(job), &batch.Place{N: n}
	item, err := s.table.Get(ctx, places.key(empty), batch.Consistent)
	if errors.Is(err, batch.ErrNotFound) {
		return empty, nil
	} else if err != nil {
		return nil, fmt.Errorf("read lane %d: %w", n+1, err)
	}
	return places.decode(item)
}

// Places returns a job's first count places.
func (s *Store) Places(ctx context.Context, job string, count int) ([]*batch.Place, error) {
	all := make([]*batch.Place, count)
	for n := range all {
		all[n] = &batch.Place{N: n}
	}
	for from := 0; from < count; from += Block {
		used, err := placesOf(job).query(ctx, s, placePartition(job, from), number(from), number(count-1), batch.Consistent)
		if err != nil {
			return nil, err
		}
		for _, place := range used {
			all[place.N] = place
		}
	}
	return all, nil
}

// PutPlaces stores each place in place of the version it carries, unless another writer came first.
func (s *Store) PutPlaces(ctx context.Context, job string, places []*batch.Place) error {
	_, err := placesOf(job).replace(ctx, s, places)
	return err
}

// UpdatePlace applies an idempotent change.
func (s *Store) UpdatePlace(ctx context.Context, job string, place *batch.Place, change func(*batch.Place) error) (*batch.Place, error) {
	return placesOf(job).update(ctx, s, place, nil, change)
}
