package sqltx

import (
	"cmp"
	"context"
	"database/sql"
	"errors"
	"slices"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/state"
)

// idsTable is slicelane_ids, as one database has it.
type idsTable struct {
	dialect Dialect
	// hasExcerpt is false for a table that an earlier release's OnceSchema has made.
	hasExcerpt bool
}

type rowsQuerier interface {
	QueryContext(ctx context.Context, query string, args ...any) (*sql.Rows, error)
}

// idsTable asks the database once in a process's life.
func (p *pool) idsTable(ctx context.Context, db *sql.DB, d Dialect) (*idsTable, error) {
	if known := p.ids.Load(); known != nil {
		return known, nil
	}
	rows, err := db.QueryContext(ctx, "SELECT * FROM slicelane_ids WHERE 1 = 0")
	if err != nil {
		return nil, explainTable("read slicelane_ids", "OnceSchema", err)
	}
	defer rows.Close()
	columns, err := rows.Columns()
	if err = cmp.Or(err, rows.Err()); err != nil {
		return nil, err
	}
	table := &idsTable{dialect: d, hasExcerpt: slices.Contains(columns, "excerpt")}
	p.ids.Store(table)
	return table, nil
}

// idRow is one of the table's. token tells the transaction that has inserted it.
type idRow struct {
	state.Recalled
	id, token string
	expires   int64
}

// read returns the rows that there are for some IDs. ending is put after the query.
func (t *idsTable) read(ctx context.Context, from rowsQuerier, ids []any, ending string) (all []idRow, _ error) {
	excerpt := "''"
	if t.hasExcerpt {
		excerpt = "COALESCE(excerpt, '')"
	}
	query := "SELECT id, contents, batch, token, expires, " + excerpt + " FROM slicelane_ids WHERE " + among(ids) + ending
	rows, err := from.QueryContext(ctx, t.dialect.bind(query), ids...)
	if err != nil {
		return nil, err
	}
	defer rows.Close()
	for rows.Next() {
		var r idRow
		if err := rows.Scan(&r.id, &r.Contents.Digest, &r.DoneBy, &r.token, &r.expires, &r.Contents.Excerpt); err != nil {
			return nil, err
		}
		all = append(all, r)
	}
	return all, rows.Err()
}

// recall returns those of some IDs that are done, for the review before an approval. It takes no lock.
func (p *pool) recall(ctx context.Context, d Dialect, ids []string) (map[string]state.Recalled, error) {
	db, err := p.get(ctx)
	if err != nil {
		return nil, err
	}
	table, err := p.idsTable(ctx, db, d)
	if err != nil {
		return nil, err
	}
	done := map[string]state.Recalled{}
	for some := range slices.Chunk(ids, idsAtOnce) {
		args := make([]any, len(some))
		for i, id := range some {
			args[i] = id
		}
		rows, err := table.read(ctx, db, args, "")
		if err != nil {
			return nil, err
		}
		for _, r := range rows {
			if r.expires >= time.Now().Unix() {
				done[r.id] = r.Recalled
			}
		}
	}
	return done, nil
}

// earlierBatch returns another batch of the job whose IDs format 2 has stored, or "".
func (p *pool) earlierBatch(ctx context.Context, d Dialect, b *state.Batch) (id string, _ error) {
	db, err := p.get(ctx)
	if err != nil {
		return "", err
	}
	query := d.bind("SELECT batch FROM slicelane_ids WHERE id LIKE ? ESCAPE '!' AND token NOT LIKE ? AND batch <> ? AND expires >= ? LIMIT 1")
	ofJob := strings.ReplaceAll(b.Job, "_", "!_") + ".%"
	err = db.QueryRowContext(ctx, query, ofJob, tokenMark+"%", b.ID, time.Now().Unix()).Scan(&id)
	switch {
	case errors.Is(err, sql.ErrNoRows):
		return "", nil
	case err != nil:
		return "", explainTable("read slicelane_ids", "OnceSchema", err)
	}
	return id, nil
}
