package slicelane

import "github.com/slicelane/slicelane/internal/format"

// Record is one business case: a row, a line or an object key.
type Record[T any] struct {
	// ID is the batch's ID, a dot and Number. It is the same on every attempt, so it can
	// serve as an idempotency key. A batch that has expired and is run again has its old IDs.
	ID string
	// Number is the record's place in the input, from 1.
	Number int64
	// Line is the line of its file on which the record starts, from 1.
	Line int64
	// File is set when the batch reads several files. A staged record has the name of its part.
	File  string
	Value T
}

// Row is an untyped record. It keeps the order of its columns and the digits of its numbers.
// It never changes, and has these methods, besides those that make it JSON:
//
//	Get(column string) string                     // "" if there is no such column
//	Lookup(column string) (value string, ok bool) // an exact name, or else one in any letter case
//	All() iter.Seq2[string, string]               // names and values, in order
//	With(column string, value any) Row            // a copy with one column set or added
//	String() string                               // the row as JSON
type Row = format.Row

// Slice is consecutive records that commit together. It never divides a group.
type Slice[T any] struct {
	// Records are in input order, without those that could not be decoded.
	Records []Record[T]

	reject func(number int64, reason error)
}

// Reject sets one of the slice's records aside. It counts only if the handler then succeeds.
func (s *Slice[T]) Reject(r Record[T], reason error) {
	s.reject(r.Number, orElse(reason, "rejected"))
}
