// Package store lays batches, slices and lanes out in a table: their keys,
// their encoding, and the loop that turns a conditional put into an update.
// It decides nothing; the engine passes each rule in as a function.
package store

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

// Store reads and writes one table.
type Store struct {
	table batch.Table
	rand  func() uint64
}

// New returns a store. rand must be safe for concurrent use.
func New(table batch.Table, rand func() uint64) *Store { return &Store{table, rand} }

// ErrNoChange is how a change function ends its update without a write or an error.
var ErrNoChange = errors.New("no change")

const (
	// swapTries bounds the repeats of a write whose fate is unknown.
	swapTries = 4
	// raceTries bounds the writes lost to other writers in one update.
	raceTries = 64
	// The bounds of a whole partition: sort keys are printable ASCII.
	first, last = "!", "~"
)

// kind describes how values of one type are stored.
type kind[T any] struct {
	key     func(*T) batch.Key
	version func(*T) *int64
	// clone copies a value deeply enough for a change function to edit it.
	clone   func(*T) *T
	expires func(*T) batch.Time
}

func (k kind[T]) decode(item batch.Item) (*T, error) {
	value, err := decode[T](item)
	if err == nil {
		*k.version(value) = item.Version
	}
	return value, err
}

// write encodes value as the successor of the version that it was read from.
func (k kind[T]) write(s *Store, value *T) (batch.Write, error) {
	item, err := encode(s, k.key(value), value)
	if k.expires != nil {
		item.Expires = k.expires(value)
	}
	return batch.Write{Item: item, Expect: *k.version(value)}, err
}

// update applies change to a copy of current and stores it. If another writer
// came first it starts again from what they stored, which may already include
// this very change, so change must be idempotent. It returns the latest value
// it saw, also with an error.
func (k kind[T]) update(ctx context.Context, s *Store, current *T, with []batch.Effect, change func(*T) error) (*T, error) {
	for try := range raceTries {
		next := k.clone(current)
		if err := change(next); errors.Is(err, ErrNoChange) {
			return current, nil
		} else if err != nil {
			return current, err
		}
		write, err := k.write(s, next)
		if err != nil {
			return current, err
		}
		write.With = with
		stored, err := s.swap(ctx, write)
		if err != nil {
			return current, err
		}
		if stored[0].Version == write.Version {
			*k.version(next) = write.Version
			return next, nil
		}
		if stored[0].Version == 0 {
			return current, fmt.Errorf("%s: %w", name(write.Key), batch.ErrNotFound)
		}
		winner, err := k.decode(stored[0])
		if err != nil {
			return current, err
		}
		current = winner
		if try > 2 {
			s.wait(ctx, time.Duration(try)*time.Millisecond)
		}
	}
	return current, fmt.Errorf("%s: other writers came first %d times", name(k.key(current)), raceTries)
}

// replace stores each value unless another writer came first, and returns what is stored now.
func (k kind[T]) replace(ctx context.Context, s *Store, values []*T) ([]*T, error) {
	if len(values) == 0 {
		return nil, nil
	}
	writes := make([]batch.Write, len(values))
	for i, value := range values {
		var err error
		if writes[i], err = k.write(s, value); err != nil {
			return nil, err
		}
	}
	items, err := s.swap(ctx, writes...)
	if err != nil {
		return nil, err
	}
	stored := make([]*T, len(values))
	for i, item := range items {
		switch item.Version {
		case writes[i].Version:
			stored[i] = values[i]
			*k.version(stored[i]) = item.Version
		case 0:
			return nil, fmt.Errorf("%s: %w", name(writes[i].Key), batch.ErrNotFound)
		default:
			if stored[i], err = k.decode(item); err != nil {
				return nil, err
			}
		}
	}
	return stored, nil
}

func (k kind[T]) query(ctx context.Context, s *Store, partition, from, to string, read batch.Read) ([]*T, error) {
	items, err := s.table.Query(ctx, partition, from, to, 0, read)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", partition, err)
	}
	values := make([]*T, len(items))
	for i, item := range items {
		if values[i], err = k.decode(item); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// swap repeats writes that failed. That is safe, and tells whether the first
// try was applied, because a write that was made answers with its own version.
func (s *Store) swap(ctx context.Context, writes ...batch.Write) ([]batch.Item, error) {
	for try := 1; ; try++ {
		stored, err := s.table.Swap(ctx, writes...)
		if err == nil {
			return stored, nil
		}
		if try == swapTries || ctx.Err() != nil || batch.Permanent(err) || batch.Is[*batch.RefusedError](err) {
			return nil, fmt.Errorf("write %s: %w", name(writes[0].Key), err)
		}
		s.wait(ctx, 50*time.Millisecond<<try)
	}
}

// wait sleeps for up to limit, so that rivals fall out of step.
func (s *Store) wait(ctx context.Context, limit time.Duration) {
	select {
	case <-time.After(time.Duration(s.rand() % uint64(limit))):
	case <-ctx.Done():
	}
}

// create stores value unless the key is taken, and returns the value that is stored.
func create[T any](ctx context.Context, s *Store, key batch.Key, value *T) (*T, error) {
	item, err := encode(s, key, value)
	if err != nil {
		return nil, err
	}
	stored, err := s.swap(ctx, batch.Write{Item: item})
	if err != nil {
		return nil, err
	}
	return decode[T](stored[0])
}

// list returns the values of items that are never updated.
func list[T any](ctx context.Context, s *Store, partition, from, to string) ([]*T, error) {
	var ignored int64
	return kind[T]{version: func(*T) *int64 { return &ignored }}.query(ctx, s, partition, from, to, batch.Consistent)
}

func encode[T any](s *Store, key batch.Key, value *T) (batch.Item, error) {
	body, err := json.Marshal(value)
	if err != nil {
		return batch.Item{}, fmt.Errorf("encode %s: %w", name(key), err)
	}
	// Random versions let a writer recognise its own write, and never come back.
	version := int64(s.rand()>>1 | 1)
	return batch.Item{Key: key, Version: version, Format: batch.FormatVersion, Body: body}, nil
}

func decode[T any](item batch.Item) (*T, error) {
	if item.Format > batch.FormatVersion {
		return nil, fmt.Errorf("%s has format %d: %w", name(item.Key), item.Format, batch.ErrNewerFormat)
	}
	value := new(T)
	if err := json.Unmarshal(item.Body, value); err != nil {
		return nil, fmt.Errorf("%s is damaged: %w", name(item.Key), err)
	}
	return value, nil
}

func name(key batch.Key) string { return "item " + key.Partition + "/" + key.Sort }

// number spells n so that byte order is numeric order.
func number(n int) string { return fmt.Sprintf("%010d", n) }
