// Package handler turns a user's typed function into the attempt that the
// engine runs: it decodes records, calls the function, reads the outcome from
// the error it returns, and encodes what it produced.
package handler

import (
	"errors"
	"fmt"
	"reflect"
	"strconv"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// Record has the fields of the public slicelane.Record, where they are documented.
type Record[T any] struct {
	ID     string
	Number int64
	Line   int64
	File   string
	Value  T
}

// RejectError sets a record aside.
type RejectError struct{ Err error }

func (e *RejectError) Error() string { return e.Err.Error() }
func (e *RejectError) Unwrap() error { return e.Err }

// BusyError asks for the same call again after a wait.
type BusyError struct {
	Err   error
	After time.Duration
}

func (e *BusyError) Error() string { return fmt.Sprintf("retry after %s: %v", e.After, e.Err) }
func (e *BusyError) Unwrap() error { return e.Err }

// minWait keeps a zero RetryAfter from spinning.
const minWait = 10 * time.Millisecond

// outcome reads a handler's error. Fatal outranks the others, however they are wrapped.
func outcome(err error) (rejected bool, wait time.Duration) {
	if err == nil || batch.Is[*batch.FatalError](err) {
		return false, 0
	}
	if busy, ok := errors.AsType[*BusyError](err); ok {
		return false, max(busy.After, minWait)
	}
	return batch.Is[*RejectError](err), 0
}

// Check returns a job's check of a file's layout against its record type.
func Check[In any](options format.Options) (func(*format.Layout) error, error) {
	_, err := format.NewDecoder[In](options)
	return func(layout *format.Layout) error {
		decoder, err := format.NewDecoder[In](options)
		if err != nil {
			return err
		}
		return decoder.Check(layout)
	}, err
}

// IDs returns the ID of each record. They share one string, which saves an allocation a record.
func IDs(w *batch.Work) []string {
	text, ends := make([]byte, 0, len(w.Records)*(len(w.Batch)+10)), make([]int, len(w.Records))
	for i := range w.Records {
		text = strconv.AppendInt(append(append(text, w.Batch...), '.'), w.Records[i].Number, 10)
		ends[i] = len(text)
	}
	all, each, start := string(text), make([]string, len(ends)), 0
	for i, end := range ends {
		each[i], start = all[start:end], end
	}
	return each
}

// encoder writes outputs as JSON Lines, and nothing for struct{} or a nil pointer.
type encoder[Out any] struct {
	*format.Encoder[Out]
	never, pointer bool
}

func newEncoder[Out any]() encoder[Out] {
	t := reflect.TypeFor[Out]()
	return encoder[Out]{format.NewEncoder[Out](), t == reflect.TypeFor[struct{}](), t.Kind() == reflect.Pointer}
}

func (e encoder[Out]) append(dst []byte, out Out) ([]byte, error) {
	if e.never || e.pointer && isNil(out) {
		return dst, nil
	}
	extended, err := e.Append(dst, out)
	if err != nil {
		return dst, fmt.Errorf("encode the output as JSON: %w", err)
	}
	return extended, nil
}

func isNil[T any](pointer T) bool { return reflect.ValueOf(pointer).IsNil() }

// place names a record for an error.
func place(r *format.Record) string {
	if r.File != "" {
		return fmt.Sprintf("%s, line %d", r.File, r.Line)
	}
	return fmt.Sprintf("line %d", r.Line)
}
