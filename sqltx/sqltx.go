package sqltx

import (
	"context"
	"database/sql"
	"fmt"
	"sync"
	"sync/atomic"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// Database says where a job's transactions run.
type Database struct {
	Dialect Dialect
	// Connect is called by a process's first attempt, and again only if it
	// fails. Otherwise only the slicer connects, to see what a batch that may need
	// an approval will skip. A lane uses one of the pool's connections at a time,
	// at the connection's default isolation level.
	Connect func(ctx context.Context) (*sql.DB, error)
}

// PerSlice is [slicelane.PerSlice] with a transaction for each slice.
//
// The transaction commits if handle returns nil, and handle must not end it.
// After a panic or any error, [slicelane.Reject] and [slicelane.RetryAfter]
// included, it is rolled back. [slicelane.Slice.Reject] undoes nothing, so
// reject a record before writing for it.
func PerSlice[In, Out any](
	name string, database Database,
	handle func(ctx context.Context, tx *sql.Tx, s *slicelane.Slice[In]) ([]Out, error),
	options slicelane.Options,
) slicelane.Job {
	return database.transact(slicelane.PerSlice(name, func(ctx context.Context, s *slicelane.Slice[In]) ([]Out, error) {
		return handle(ctx, ctx.Value(txKey{}).(*sql.Tx), s)
	}, options))
}

// PerRecord is [slicelane.PerRecord] in a transaction, with each record under a savepoint.
//
// Any error or panic undoes that record's writes alone. If a unique, foreign-key,
// check or exclusion constraint has refused them, the record is rejected. NOT NULL fails it like
// any other error, since the statement may have left a column out. A lane handles one record
// at a time, whatever the concurrency, and commits each second or after 60, also within a
// group. handle must not end the transaction.
func PerRecord[In, Out any](
	name string, database Database,
	handle func(ctx context.Context, tx *sql.Tx, r slicelane.Record[In]) (Out, error),
	options slicelane.Options,
) slicelane.Job {
	return database.transact(slicelane.PerRecord(name, func(ctx context.Context, r slicelane.Record[In]) (Out, error) {
		out, err := handle(ctx, ctx.Value(txKey{}).(*sql.Tx), r)
		return out, rejectIfViolation(err)
	}, options))
}

// transact puts a job's calls inside transactions.
func (d Database) transact(plain slicelane.Job) slicelane.Job {
	job := *handler.Unwrap(plain)[0]
	if _, known := schemas[d.Dialect]; !known || d.Connect == nil {
		panic(fmt.Sprintf("sqltx: job %s: give its Database a Dialect and a Connect function", job.Name))
	}
	pool := &pool{connect: d.Connect}
	job.Begin = func(ctx context.Context, w *transport.Work) (transport.Transaction, error) {
		db, err := pool.get(ctx)
		if err != nil {
			return nil, err
		}
		var ids *idsTable
		if w.Settings.Once {
			if ids, err = pool.idsTable(ctx, db, d.Dialect); err != nil {
				return nil, busyIfConflict(err)
			}
		}
		return begin(ctx, marker{db: db, dialect: d.Dialect, work: w, key: w.Batch}, ids, job.Transport.PerRecord(w.Settings))
	}
	job.Recall = func(ctx context.Context, ids []string) (map[string]state.Recalled, error) {
		return pool.recall(ctx, d.Dialect, ids)
	}
	job.EarlierBatch = func(ctx context.Context, b *state.Batch) (string, error) {
		return pool.earlierBatch(ctx, d.Dialect, b)
	}
	job.Repeatable = true // a slice that runs again is replayed from its marker
	return slicelane.Job(handler.Wrap(&job))
}

// pool connects on first use.
type pool struct {
	connect func(context.Context) (*sql.DB, error)

	mu sync.Mutex
	db *sql.DB

	ids atomic.Pointer[idsTable]
}

func (p *pool) get(ctx context.Context) (*sql.DB, error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.db == nil {
		db, err := p.connect(ctx)
		if err != nil {
			return nil, fmt.Errorf("connect to the database: %w", err)
		}
		p.db = db
	}
	return p.db, nil
}
