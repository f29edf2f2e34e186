// Package books holds a property test: over days of settlement files, and through kills, a batch's sums agree with
// the file's trailer and with the rows in PostgreSQL. make test-postgres runs it.
//
// It settles three days of overlapping, corrected and re-sent files in two currencies, through approvals and SIGKILLs.
// After each kill it compares the sums with the trailer and, unless records are in doubt, with the rows in PostgreSQL.
// At each end it compares them with both, and with a model of what every row must come to. The files come from a seed:
// the test's flags `-seeds` and `-rows` make more and larger ones.
package books
