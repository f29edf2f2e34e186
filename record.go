package slicelane

import "github.com/slicelane/slicelane/internal/format"

// Record is one business case: a row, a line or an object key.
type Record[T any] struct {
	// ID is the same on every attempt and differs between records and between
	// batches, so it can serve as an idempotency key.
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
