package handler

import (
	"context"
	"sync"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/batch"
)

// scope collects what a handler adds through its context. What a call added is
// dropped unless the call succeeds.
type scope struct {
	work *batch.Work

	mu      sync.Mutex
	amounts []amount
	effects []batch.Effect
}

type amount struct {
	name  string
	value decimal.Decimal
}

// added is how much a scope holds.
type added struct{ amounts, effects int }

type scopeKey struct{}

func newScope(ctx context.Context, w *batch.Work) (context.Context, *scope) {
	s := &scope{work: w}
	return context.WithValue(ctx, scopeKey{}, s), s
}

func (s *scope) mark() added {
	s.mu.Lock()
	defer s.mu.Unlock()
	return added{len(s.amounts), len(s.effects)}
}

func (s *scope) rollBack(to added) {
	s.mu.Lock()
	defer s.mu.Unlock()
	s.amounts, s.effects = s.amounts[:to.amounts], s.effects[:to.effects]
}

// collect moves what was added between two marks into result.
func (s *scope) collect(from, to added, result *batch.Result) {
	s.mu.Lock()
	defer s.mu.Unlock()
	for _, a := range s.amounts[from.amounts:to.amounts] {
		if result.Totals == nil {
			result.Totals = batch.Totals{}
		}
		result.Totals[a.name] = result.Totals[a.name].Add(a.value)
	}
	result.Effects = append(result.Effects, s.effects[from.effects:to.effects]...)
}

// WorkOf returns the attempt that ctx belongs to, or nil outside a handler.
func WorkOf(ctx context.Context) *batch.Work {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		return s.work
	}
	return nil
}

// AddTotal adds to a control total. Outside a handler it does nothing, so that a unit test can call one directly.
func AddTotal(ctx context.Context, name string, value decimal.Decimal) {
	if s, ok := ctx.Value(scopeKey{}).(*scope); ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.amounts = append(s.amounts, amount{name, value})
	}
}

// AddEffect adds a write to the slice's commit, and reports whether ctx is a handler's.
func AddEffect(ctx context.Context, effect batch.Effect) bool {
	s, ok := ctx.Value(scopeKey{}).(*scope)
	if ok {
		s.mu.Lock()
		defer s.mu.Unlock()
		s.effects = append(s.effects, effect)
	}
	return ok
}
