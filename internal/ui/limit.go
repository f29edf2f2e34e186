package ui

import (
	"fmt"
	"maps"
	"math"
	"slices"
	"strconv"

	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/state"
)

// nearly is the share of a limit from which a batch is taken to be held by it.
const nearly = 0.85

// callsInLane is how many calls at once each lane makes, in a batch that finds that for itself. Naming the lanes ends that,
// so the page names this number along with them. It is 0 for any other batch.
func callsInLane(b *state.Batch, rate float64) int {
	if !b.Throttle.Auto || !b.PerRecord {
		return 0
	}
	const most = 1000
	call := b.Throttle.Success.Ended.Sub(b.Throttle.Success.Began)
	return int(min(max(math.Ceil(max(b.Settings.Rate, rate)*call.Seconds()/float64(max(b.Settings.Lanes, 1))), 1), most))
}

// limitOf says what keeps a batch that does rate records a second from going faster.
func limitOf(b *state.Batch, rate float64) string {
	s, records := &b.Settings, b.Summary().Records
	switch {
	case b.Active() && b.Throttle.Outage.Lasts():
		return "the outage"
	case b.Active() && b.TurnedAway():
		return "the downstream, which is too busy"
	case rate == 0:
		return ""
	}
	totals := b.Ledger.Spent()
	for _, name := range slices.Sorted(maps.Keys(s.Quota)) {
		if each := totals[name].InexactFloat64() / float64(max(records.Done+records.Rejected, 1)); each*rate >= nearly*s.Quota[name].PerSecond() {
			return fmt.Sprintf("its quota of %s %s %s", strconv.FormatFloat(s.Quota[name].Amount, 'f', -1, 64), name, s.Quota[name].Period())
		}
	}
	left := b.Slicer.Written.Slices - b.Ledger.Settled.SlicesDone - b.Ledger.Settled.SlicesFailed
	switch {
	case s.Rate > 0 && rate >= nearly*s.Rate && !b.Throttle.BelowRate:
		return fmt.Sprintf("its rate of %v a second", s.Rate)
	case b.Throttle.TableHeld:
		return "the capacity of the table"
	case s.Ordered():
		return "--serial records, which runs one at a time"
	case hasSpareLanes(b, left):
		return "having only " + phrase.Plural(left, "slice") + " left, as a lane takes a whole one"
	case b.Throttle.BelowRate && b.Throttle.Auto:
		return fmt.Sprintf("its processes, too few for its rate of %v", s.Rate)
	case b.Throttle.BelowRate:
		return fmt.Sprintf("its lanes and concurrency, too few for its rate of %v", s.Rate)
	case s.Rate > 0 || b.Throttle.Auto:
		return "waits, errors or the job's other batches, not its own limit"
	case s.Dedicated() && s.Concurrency > 1:
		return fmt.Sprintf("its %s of %d calls each", phrase.Plural(s.Lanes, "lane"), s.Concurrency)
	case s.Dedicated():
		return "its " + phrase.Plural(s.Lanes, "lane")
	}
	return "the shared lanes"
}

// hasSpareLanes reports a batch that could use more lanes, if it had more slices than are left.
func hasSpareLanes(b *state.Batch, left int) bool {
	if b.IsFlow() || !b.Slicer.Sealed || left == 0 {
		return false
	}
	if b.Settings.Dedicated() {
		return left < b.Settings.Lanes
	}
	return left <= b.Ledger.Unsettled.SlicesRunning
}
