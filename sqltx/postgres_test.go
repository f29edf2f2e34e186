//go:build postgres

package sqltx

import (
	"database/sql"
	"testing"

	"github.com/slicelane/slicelane/internal/pgtest"
)

const dialect = PostgreSQL

func emptyDatabase(t *testing.T) *sql.DB {
	t.Helper()
	db, _ := pgtest.New(t)
	return db
}
