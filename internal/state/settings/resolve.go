package settings

import (
	"cmp"
	"errors"
	"fmt"
	"math"
	"reflect"
	"slices"
	"time"
)

// Workers is what a backend's workers can do.
type Workers struct {
	// MaxSliceTimeout is the longest slice timeout that one can honour, or 0 for any.
	MaxSliceTimeout time.Duration
	// Pool is the most that run at once, or 0 if every lane gets one.
	Pool int
}

// InPool returns the workers of a job whose own pool has this size. With 0, it has none.
func (w Workers) InPool(size int) Workers {
	w.Pool = cmp.Or(size, w.Pool)
	return w
}

// Over returns s with the settings that it leaves out taken from base. Parameters, quotas and budgets are taken one by one.
func (s Settings) Over(base Settings, off Off) Settings {
	for _, e := range All {
		switch value := e.in(&s); {
		case off.Has(e):
			value.SetZero()
		case !e.isSet(&s):
			value.Set(e.in(&base))
		case value.Kind() == reflect.Map:
			merged := reflect.MakeMap(value.Type())
			for _, source := range []reflect.Value{e.in(&base), value} {
				for name, each := range source.Seq2() {
					merged.SetMapIndex(name, each)
				}
			}
			value.Set(merged)
		}
	}
	return s
}

// OutageLimit is Outage, or its default for a batch that format 1 has written.
func (c Controls) OutageLimit() time.Duration { return cmp.Or(c.Outage, defaults.Outage).Std() }

// defaults holds the table's column of that name.
var defaults = column("default")

// column reads one tag of every entry as if it were the flag's argument.
func column(tag string) (s Settings) {
	for _, e := range All {
		if text := e.field.Tag.Get(tag); text != "" {
			if err := e.parse(text, &s); err != nil {
				panic(fmt.Sprintf("settings: the %s of %s: %v", tag, e.Name, err))
			}
		}
	}
	return s
}

// Resolve fills in the defaults and checks the result. perRecord says that the job takes one record in each call.
func (s Settings) Resolve(perRecord bool, workers Workers) (Settings, error) {
	fallback := defaults
	if limit := Duration(workers.MaxSliceTimeout); limit > 0 {
		fallback.SliceTimeout = min(fallback.SliceTimeout, limit)
	}
	if s.Ordered() {
		s.Lanes, s.Concurrency = 1, 1
	}
	if s.Expects() || s.Summed() != nil || s.MaxRejects.AllowsNone() {
		s.Lot = LotAll
	}
	if s.Paced() {
		s.Lanes = cmp.Or(s.Lanes, s.lanesForRate())
		if workers.Pool > 0 {
			s.Lanes = min(s.Lanes, workers.Pool) // a lane with no worker would leave its share unused
		}
	}
	if s.Rate > 0 {
		fallback.SliceSize = min(fallback.SliceSize, s.sliceSizeForRate(perRecord))
	}
	s = s.Over(fallback, nil)
	for _, e := range All {
		if err := e.check(&s); err != nil {
			return s, err
		}
	}
	return s, cmp.Or(s.checkSums(), s.checkTogether(perRecord, workers))
}

// lanesForRate is enough for calls of 100 ms, one at a time. A quota alone says nothing of the calls, and gets one lane.
func (s *Settings) lanesForRate() int {
	if s.Rate == 0 {
		return 1
	}
	return int(min(max(math.Ceil(s.Rate/10), 2), 16))
}

// sliceSizeForRate keeps a slice to a few seconds of its lane's rate, so that all
// lanes have work; to one second where the records go downstream together.
func (s *Settings) sliceSizeForRate(perRecord bool) int {
	size := s.Rate / float64(max(s.Lanes, 1))
	if perRecord {
		size *= 2
	}
	return int(min(max(size, 1), math.MaxInt32))
}

var lowest, highest = column("min"), column("max")

// check reports a value that is out of the entry's bounds.
func (e Entry) check(s *Settings) error {
	if !e.isSet(s) {
		return nil
	}
	value, low, high := reflect.Indirect(e.in(s)), reflect.Indirect(e.in(&lowest)), e.in(&highest)
	if own, ok := value.Interface().(interface{ validate() error }); ok {
		if err := own.validate(); err != nil {
			return fmt.Errorf("--%s is %q: %w", e.Flag, value, err)
		}
		return nil
	}
	switch {
	case value.CanFloat() && (!(value.Float() > 0) || math.IsInf(value.Float(), 0)):
		return fmt.Errorf("--%s is %v: give a number above 0", e.Flag, value)
	case !value.CanInt() || value.Int() >= low.Int() && (!e.isSet(&highest) || value.Int() <= high.Int()):
		return nil
	}
	from := cmp.Or(e.field.Tag.Get("min"), "1")
	if value.Type() == reflect.TypeFor[Duration]() {
		from = cmp.Or(e.field.Tag.Get("min"), "1ms")
	}
	if e.isSet(&highest) {
		return fmt.Errorf("--%s is %v: give %s to %v", e.Flag, value, from, high)
	}
	return fmt.Errorf("--%s is %v: give at least %s", e.Flag, value, from)
}

// checkTogether reports settings that are each within bounds, and do not fit each other or the workers.
func (s *Settings) checkTogether(perRecord bool, workers Workers) error {
	recordsInCall := s.SliceSize
	if perRecord {
		recordsInCall = 1
	}
	switch limit := workers.MaxSliceTimeout; {
	case s.Regroup && s.GroupBy == "":
		return errors.New("--regroup needs --group-by, to know what to gather")
	case s.Reuse && s.Once:
		return errors.New("--reuse is for calls without effects, and --once for calls with them: give only one")
	case s.Limit > 0 && s.Expects():
		return errors.New("--expect-count and --expect-sum are for the whole input, and --limit reads part of it: for a trial, give --pause-after")
	case limit > 0 && s.SliceTimeout.Std() > limit:
		return fmt.Errorf("--slice-timeout is %s and the workers allow %s: lower it, and --slice-size with it, or on a stack raise MaxSliceTimeout",
			s.SliceTimeout, limit)
	}
	return s.CheckWait(recordsInCall)
}

// CheckWait makes sure that a slice does not time out while a call with this many records waits for the rate.
func (s Settings) CheckWait(records int) error {
	if s.Rate == 0 {
		return nil
	}
	if wait := float64(records*s.Lanes) / s.Rate; wait > s.SliceTimeout.Std().Seconds()/2 {
		return fmt.Errorf("at --rate %v and --lanes %d, a lane waits %.0fs for each call, over half of --slice-timeout %s: use fewer lanes, smaller slices or a longer timeout",
			s.Rate, s.Lanes, wait, s.SliceTimeout)
	}
	return nil
}

// Equal reports whether every setting is the same in s and other.
func (s Settings) Equal(other Settings) bool {
	return !slices.ContainsFunc(All, func(e Entry) bool {
		return (e.isSet(&s) || e.isSet(&other)) && !reflect.DeepEqual(e.in(&s).Interface(), e.in(&other).Interface())
	})
}

// Equal reports whether every control is the same in c and other.
func (c Controls) Equal(other Controls) bool {
	return Settings{Controls: c}.Equal(Settings{Controls: other})
}
