package worker

import (
	"context"
	"fmt"
	"time"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/state"
)

// Under --once, no record is handed to the job until the attempt has reserved its ID.

// memory is why a record is not handed to the job. Zero says that it is.
type memory struct {
	// doneBy is the batch that has done it, and clash the reason to reject it.
	doneBy string
	clash  error
	busy   bool
	held   state.Held
	// repeats, if set, is the record in the same call whose outcome this one shares.
	repeats *int
}

// recaller asks the job's memory about an attempt's records.
type recaller struct {
	*session
	failures     failures
	transactions *transactions
}

// recall asks the job's memory about a portion: its own store if it has one, and else the table.
func (m *recaller) recall(ctx context.Context, portion []outcome.Range) (due []outcome.Range) {
	wanted := m.wanted(portion)
	var found []state.Recalled
	var err error
	if tx := m.transactions.tx; tx == nil {
		found, err = m.reserveIDs(wanted)
	} else {
		tx.reserved = true
		err = m.transactions.supervise(func() (err error) {
			found, err = tx.Reserve(m.calls, wanted)
			return err
		})
	}
	if err != nil {
		m.cannotRecall(ctx, err)
		return nil
	}
	inherited := false
	for i, r := range wanted {
		m.memories[r.Index] = m.memoryOf(r.Index, found[i], "was done by batch "+found[i].DoneBy)
		if found[i].DoubtedBy != "" && !found[i].Busy {
			m.inheritDoubt(r.Index, found[i].DoubtedBy)
			inherited = true
		}
	}
	m.holdUnfinished(ctx, wanted)
	if inherited && m.writer.flush() != nil { // the reservations no longer lead to the batch that knows
		m.gate.stop()
	}
	return m.withoutBusy(portion)
}

func (m *recaller) reserveIDs(wanted []*state.Reservation) ([]state.Recalled, error) {
	all, err := m.reserve(m.calls, wanted, m.work.Attempt == 1, func(mine, stored *state.Reservation, in *owner) state.Remembered {
		held, unanswered := m.heldIn(in, stored.Index)
		log := state.Remembered{Acted: in.Log.Acted(stored.Index), InDoubt: in.Log.InDoubt(stored.Index) || unanswered, Held: held}
		return m.weighError(log, in.Log.Trouble(stored.Index), !m.ids[mine.Index].Repeats(stored.Contents))
	})
	found := make([]state.Recalled, len(all))
	for i := range all {
		found[i] = all[i].Recalled
	}
	return found, err
}

// weighError adds that an earlier call which has failed may have acted, where a second would be no safe repeat of it.
// A downstream that knows the ID answers for the old contents, and a job with a single attempt has no such downstream.
func (m *recaller) weighError(log state.Remembered, t *outcome.Trouble, changed bool) state.Remembered {
	hasFailed := t != nil && t.LastError() != 0
	log.InDoubt = log.InDoubt || hasFailed && (changed || !state.Retryable(m.batch))
	log.Disputed = log.InDoubt && changed && m.batch.Settings.Summed() != nil && !m.batch.Again
	return log
}

// inheritDoubt names a record as in doubt in the batch that is about to call it again. With a single attempt, it has had that.
func (m *recaller) inheritDoubt(record int, batch string) {
	e := m.entry(outcome.Doubted, outcome.One(record))
	e.Result = state.Lost
	m.writer.add([]outcome.Entry{e}, false)
	if state.Retryable(m.batch) {
		return
	}
	e.Kind, e.Flags = outcome.Failed, outcome.Expected
	e.Text = m.explain(e.Range, fmt.Errorf("its call in batch %s may have acted, and --attempts 1 starts no record twice: "+
		"look it up downstream before you retry", batch))
	m.writer.add([]outcome.Entry{e}, false)
	m.lastFailure, m.memories[record].busy = &e, true
}

// wanted returns a reservation for each record that is still to be called. One that repeats the ID of an earlier
// one among those waits to see what becomes of that or, if they are in the same call, shares its outcome.
func (m *recaller) wanted(portion []outcome.Range) (wanted []*state.Reservation) {
	first := map[string]int{}
	for _, some := range portion {
		for i := some.From; i < some.To; i++ {
			is := m.ids[i]
			switch earlier, repeats := first[is.ID]; {
			case is.Err != nil || m.isConcluded(i):
			case repeats && (m.perRecord || earlier < some.From):
				m.memories[i].busy = true
			case repeats:
				done := state.Recalled{DoneBy: m.batch.ID, Contents: m.ids[earlier].Contents}
				m.memories[i] = m.memoryOf(i, done, "is that of "+fault.LineOf(&m.work.Records[earlier]))
				m.memories[i].repeats = new(earlier)
			default:
				first[is.ID] = i
				r := m.reservation(is.ID, i, m.batch.Settings.Memory())
				r.Contents = is.Contents
				wanted = append(wanted, r)
			}
		}
	}
	return wanted
}

func (m *recaller) memoryOf(record int, found state.Recalled, history string) memory {
	if found.DisputedBy == "" && (found.DoneBy == "" || m.ids[record].Repeats(found.Contents)) {
		return memory{doneBy: found.DoneBy, busy: found.Busy, held: found.Held}
	}
	changes := ids.Changes(m.work.Settings, &m.work.Records[record], found.Contents)
	if changes != "" {
		changes = " (" + changes + ")"
	}
	if found.DisputedBy != "" {
		return memory{clash: fmt.Errorf("its ID may have been done by batch %s, with other contents%s; "+
			"look it up downstream and, if it was not, send it with --again", found.DisputedBy, changes)}
	}
	return memory{clash: fmt.Errorf("its ID %s, with other contents%s, and is not done again; "+
		"what was done stands, so send any difference as a record of its own", history, changes)}
}

func (m *recaller) cannotRecall(ctx context.Context, err error) {
	switch {
	case m.transactions.tx != nil:
		if !m.stuck {
			m.transactions.tx.Rollback()
		}
		m.transactions.tx = nil
		m.failures.unreachable(ctx, err)
	case fault.Permanent(err):
		m.stopBatchFor(err)
	default:
		m.gate.stopFor(m.storageBackoff())
		m.note = err.Error()
	}
}

// withoutBusy leaves the groups with an ID that is busy to a later attempt.
func (m *recaller) withoutBusy(portion []outcome.Range) (due []outcome.Range) {
	for _, some := range portion {
		m.waitForOthers(some)
		for i := some.From; i < some.To; i++ {
			if !m.memories[i].busy {
				continue
			}
			// The wait is random, so that two batches that want each other's IDs fall out of step.
			m.gate.comeBack = max(m.gate.comeBack, m.host.Tick+time.Duration(m.host.Rand()%uint64(m.host.Tick)))
			if !m.perRecord && m.tokenOf(some.From) != nil { // records that were handed over together come back together
				m.announcer.withdraw(some)
				some.From = some.To
				break
			}
			before := outcome.Range{From: some.From, To: i}
			if !m.perRecord { // no call divides a group
				before.To = m.groups.start(i, some.From)
			}
			if before.Len() > 0 {
				due = append(due, before)
			}
			if m.batch.Settings.Ordered() {
				return due
			}
			some.From = min(m.groups.end(i), some.To)
			m.announcer.withdraw(outcome.Range{From: before.To, To: some.From})
			i = some.From - 1
		}
		if some.Len() > 0 {
			due = append(due, some)
		}
	}
	return due
}

// follow gives each record that was skipped for repeating another in its call the outcome of that, unless it is done.
func (t *task) follow() {
	exceptions := t.result.exceptions
	byRecord := make(map[int]exception, len(exceptions))
	for _, x := range exceptions {
		byRecord[x.record] = x
	}
	for i, x := range exceptions {
		repeats := t.memories[x.record].repeats
		if x.kind != outcome.Skipped || repeats == nil {
			continue
		}
		switch first := byRecord[*repeats]; {
		case first.kind == outcome.Rejected && !first.acted:
			exceptions[i].kind = outcome.Rejected
			exceptions[i].text = fmt.Sprintf("it repeats %s: %s", fault.LineOf(&t.work.Records[*repeats]), first.text)
		case first.kind == outcome.Skipped:
			exceptions[i].text = first.text
		}
	}
}
