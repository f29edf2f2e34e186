package sqltx

import (
	"context"
	"crypto/rand"
	"fmt"
	"maps"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// Under Once, a transaction inserts its records' IDs before the first call, and deletes again those that the job
// has not done before it commits. So a row is a record that is done, and the primary key makes a rival wait.

// idsAtOnce keeps a statement within every database's limit on parameters.
const idsAtOnce = 500

// tokenMark begins no token that format 2 has stored.
const tokenMark = "3-"

func (t *transaction) Reserve(ctx context.Context, wanted []*state.Reservation) ([]state.Recalled, error) {
	t.savepoints = true // beginning anew would let go of the IDs
	t.reserved = make(map[int]string, len(wanted))
	token, done := tokenMark+rand.Text(), map[string]state.Recalled{}
	// All transactions insert in one order, so that they cannot deadlock over IDs.
	sorted := slices.SortedFunc(slices.Values(wanted), func(a, b *state.Reservation) int { return strings.Compare(a.ID, b.ID) })
	for some := range slices.Chunk(sorted, idsAtOnce) {
		if err := t.insertIDs(ctx, some, token, done); err != nil {
			return nil, busyIfConflict(explainTable("write slicelane_ids", "OnceSchema", err))
		}
	}
	found := make([]state.Recalled, len(wanted))
	for i, h := range wanted {
		found[i] = done[h.ID]
		if found[i].DoneBy == "" {
			t.reserved[h.Index] = h.ID
		}
	}
	return found, nil
}

// insertIDs adds to done those that are there already. token tells this transaction's rows from theirs.
func (t *transaction) insertIDs(ctx context.Context, some []*state.Reservation, token string, done map[string]state.Recalled) error {
	columns, row := "id, contents, batch, token, expires", "(?, ?, ?, ?, ?)"
	if t.ids.hasExcerpt {
		columns, row = columns+", excerpt", "(?, ?, ?, ?, ?, ?)"
	}
	var rows, ids []any
	for _, h := range some {
		rows, ids = append(rows, h.ID, h.Digest, h.Batch, token, h.Expires.UTC().Unix()), append(ids, h.ID)
		if t.ids.hasExcerpt {
			rows = append(rows, h.Excerpt)
		}
	}
	insert := t.dialect.insertQuietly("INTO slicelane_ids (" + columns + ") VALUES " + repeat(row, len(some)))
	if n, err := t.change(ctx, insert, rows...); err != nil || n == len(some) {
		return err
	}
	forgotten, err := t.change(ctx, "DELETE FROM slicelane_ids WHERE "+among(ids)+" AND expires < ?", append(slices.Clip(ids), time.Now().Unix())...)
	if err == nil && forgotten > 0 {
		_, err = t.change(ctx, insert, rows...)
	}
	if err != nil {
		return err
	}
	stored, err := t.ids.read(ctx, t.tx, ids, t.dialect.latest())
	for _, r := range stored {
		if r.token != token {
			done[r.id] = r.Recalled
		}
	}
	missing := len(some) - len(stored)
	if err != nil || missing == 0 {
		return err
	}
	return &transport.BusyError{Err: fmt.Errorf("%s went away meanwhile", phrase.Plural(missing, "row"))}
}

// letGo deletes the IDs that were reserved for records that the job has not done.
func (t *transaction) letGo(ctx context.Context, outcomes []outcome.Entry) error {
	for _, e := range outcomes {
		for i := e.From; i < e.To && e.Kind == outcome.Done; i++ {
			delete(t.reserved, i)
		}
	}
	var ids []any
	for _, id := range slices.Sorted(maps.Values(t.reserved)) {
		ids = append(ids, id)
	}
	for some := range slices.Chunk(ids, idsAtOnce) {
		if _, err := t.change(ctx, "DELETE FROM slicelane_ids WHERE "+among(some), some...); err != nil {
			return err
		}
	}
	return nil
}

func (t *transaction) change(ctx context.Context, statement string, args ...any) (rows int, _ error) {
	result, err := t.tx.ExecContext(ctx, t.dialect.bind(statement), args...)
	if err != nil {
		return 0, err
	}
	n, err := result.RowsAffected()
	return int(n), err
}

func among(ids []any) string { return "id IN (" + repeat("?", len(ids)) + ")" }

func repeat(text string, n int) string { return strings.Repeat(text+", ", n-1) + text }
