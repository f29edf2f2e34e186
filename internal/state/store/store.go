package store

import (
	"context"
	"errors"
	"fmt"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// Store reads and writes one table. It is safe for concurrent use.
type Store struct {
	table   backend.Table
	host    Host
	views   views
	wide    wideCache
	decoded decoded
}

// Host gives a store its clock and its random numbers.
type Host interface {
	Clock() clock.Time
	Rand() uint64
}

// New returns a store whose views of a batch may be as old as viewAge.
func New(table backend.Table, host Host, viewAge time.Duration) *Store {
	return &Store{table: table, host: host, views: views{age: viewAge}}
}

const (
	// raceTries bounds the writes lost to other writers in one update.
	raceTries   = 64
	first, last = backend.FirstSort, backend.LastSort
)

// kind describes how values of one type are stored.
type kind[T any] struct {
	key    func(*T) backend.Key
	stored func(*T) *state.Stored
	// clone copies a value deeply enough for a change function to edit it.
	clone func(*T) *T
	// encode and complete, if set, are for a value that may not fit in its own item.
	encode   func(context.Context, *Store, *T) (backend.Item, error)
	complete func(context.Context, *Store, *T) error
}

func (k kind[T]) decode(ctx context.Context, s *Store, item backend.Item) (*T, error) {
	value, err := decode[T](item)
	if err != nil {
		return nil, err
	}
	k.stored(value).Version = item.Version
	if k.complete != nil {
		err = k.complete(ctx, s, value)
	}
	return value, err
}

// readOrNew returns the value that is stored under a key, or else an empty one that update can create.
func (k kind[T]) readOrNew(ctx context.Context, s *Store, key backend.Key) (*T, error) {
	item, err := s.table.Get(ctx, key, backend.Consistent)
	if errors.Is(err, fault.ErrNotFound) {
		return new(T), nil
	} else if err != nil {
		return nil, fmt.Errorf("read %s: %w", name(key), err)
	}
	return k.decode(ctx, s, item)
}

// write encodes value as the successor of the version that it was read from.
func (k kind[T]) write(ctx context.Context, s *Store, value *T) (w backend.Write, err error) {
	if k.encode != nil {
		w.Item, err = k.encode(ctx, s, value)
	} else {
		w.Item, err = encode(s, k.key(value), value)
	}
	w.Expect = k.stored(value).Version
	return w, err
}

// update applies change to a copy of current and stores it. If another writer
// came first it starts again from what they stored, which may already include
// this very change, so change must be idempotent. It returns the latest value
// it saw, also with an error.
func (k kind[T]) update(ctx context.Context, s *Store, current *T, change func(*T) error) (*T, error) {
	for try := range raceTries {
		next := k.clone(current)
		if err := change(next); errors.Is(err, fault.ErrNoChange) {
			return current, nil
		} else if err != nil {
			return current, err
		}
		write, err := k.write(ctx, s, next)
		if err != nil {
			return current, err
		}
		stored, err := s.swap(ctx, write)
		if err != nil {
			return current, err
		}
		if stored[0].Version == write.Version {
			k.stored(next).Version = write.Version
			return next, nil
		}
		if stored[0].Version == 0 {
			return current, fmt.Errorf("%s: %w", name(write.Key), fault.ErrNotFound)
		}
		winner, err := k.decode(ctx, s, stored[0])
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
	writes := make([]backend.Write, len(values))
	for i, value := range values {
		var err error
		if writes[i], err = k.write(ctx, s, value); err != nil {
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
			k.stored(stored[i]).Version = item.Version
		case 0:
			return nil, fmt.Errorf("%s: %w", name(writes[i].Key), fault.ErrNotFound)
		default:
			if stored[i], err = k.decode(ctx, s, item); err != nil {
				return nil, err
			}
		}
	}
	return stored, nil
}

func (k kind[T]) query(ctx context.Context, s *Store, partition, from, to string, read backend.Read) ([]*T, error) {
	items, err := s.table.Query(ctx, partition, from, to, 0, read)
	if err != nil {
		return nil, fmt.Errorf("read %s: %w", partition, err)
	}
	values := make([]*T, len(items))
	for i, item := range items {
		if values[i], err = k.decode(ctx, s, item); err != nil {
			return nil, err
		}
	}
	return values, nil
}

// swap repeats writes that failed. That is safe, and tells whether the first
// try was applied, because a write that was made answers with its own version.
func (s *Store) swap(ctx context.Context, writes ...backend.Write) (stored []backend.Item, err error) {
	err = s.Retry(ctx, func() (err error) {
		stored, err = s.table.Swap(ctx, writes...)
		return err
	})
	if err != nil {
		return nil, fmt.Errorf("write %s: %w", name(writes[0].Key), err)
	}
	return stored, nil
}

// create stores value unless the key is taken, and returns the value that is stored.
func create[T any](ctx context.Context, s *Store, key backend.Key, value *T) (*T, error) {
	item, err := encode(s, key, value)
	if err != nil {
		return nil, err
	}
	stored, err := s.swap(ctx, backend.Write{Item: item})
	if err != nil {
		return nil, err
	}
	return decode[T](stored[0])
}

// list returns the values of items that are never updated.
func list[T any](ctx context.Context, s *Store, partition, from, to string) ([]*T, error) {
	var ignored state.Stored
	return kind[T]{stored: func(*T) *state.Stored { return &ignored }}.query(ctx, s, partition, from, to, backend.Consistent)
}

func name(key backend.Key) string { return "item " + key.Partition + "/" + key.Sort }

func number(n int) string { return backend.SortNumber(n) }
