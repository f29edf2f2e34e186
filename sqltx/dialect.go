package sqltx

import (
	"fmt"
	"strings"
)

// Dialect is a kind of database.
type Dialect string

// The dialects. They differ in little but placeholders and column types.
const (
	PostgreSQL Dialect = "postgresql"
	MySQL      Dialect = "mysql" // with InnoDB tables
	SQLite     Dialect = "sqlite"
)

const schema = `CREATE TABLE IF NOT EXISTS slicelane_markers (
    batch      VARCHAR(100) NOT NULL,
    slice      BIGINT NOT NULL,
    slice_size BIGINT NOT NULL,
    origin     VARCHAR(64) NOT NULL,
    result     %s,
    created    %s NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (batch, slice)
)`

var schemas = map[Dialect]string{
	PostgreSQL: fmt.Sprintf(schema, "TEXT", "TIMESTAMPTZ"),
	MySQL:      fmt.Sprintf(schema, "LONGTEXT", "DATETIME") + " ENGINE=InnoDB CHARACTER SET utf8mb4 COLLATE utf8mb4_bin",
	SQLite:     fmt.Sprintf(schema, "TEXT", "TEXT"),
}

// Schema returns the statement that creates the markers' table if it is not
// there. Run it with your other migrations. One table serves every job.
func (d Dialect) Schema() string { return schemas[d] }

// bind spells a statement's question marks as the dialect does.
func (d Dialect) bind(statement string) string {
	for n := 1; d == PostgreSQL && strings.Contains(statement, "?"); n++ {
		statement = strings.Replace(statement, "?", fmt.Sprintf("$%d", n), 1)
	}
	return statement
}

// quietly ends an insert that may well meet its key, which PostgreSQL would log as an error.
func (d Dialect) quietly() string {
	if d == PostgreSQL {
		return " ON CONFLICT DO NOTHING"
	}
	return ""
}
