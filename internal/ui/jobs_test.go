package ui

import (
	"context"
	"fmt"
	"strings"
	"testing"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/engine/runner"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/jobtest"
	"github.com/slicelane/slicelane/internal/transport"
)

// Jobs and inputs that several tests share.

type recordFunc = func(context.Context, codec.Record, *transport.Answer) error

func recordJob(name string, call recordFunc) *handler.Job {
	return jobtest.PerRecord(name, func(ctx context.Context, records []codec.Record, answer *transport.Answer) error {
		return call(ctx, records[0], answer)
	})
}

// perRecord gives the rig another job, which takes one record in each call.
func (r *rig) perRecord(call recordFunc) *rig {
	*r.config.Jobs[0] = *recordJob("job", call)
	return r
}

// complete runs a batch until it ends or pauses itself.
func (r *rig) complete(input string, settings state.Settings) string {
	r.Helper()
	b := r.create(input, settings)
	r.must(r.Run(b))
	r.runs.Wait()
	return b.ID
}

func costsAThousand(_ context.Context, _ *transport.Work, answer *transport.Answer) error {
	time.Sleep(20 * time.Millisecond)
	answer.AddTotal("cents", decimal.NewFromInt(1000))
	return nil
}

func tickets(from, to int) string {
	var table strings.Builder
	table.WriteString("id,text\n")
	for n := from; n <= to; n++ {
		fmt.Fprintf(&table, "%d,Ticket %[1]d\n", n)
	}
	return table.String()
}

// label goes by the last digit of a ticket's ID. It rejects 0, skips 5, and gives no output for 7, two for 3 and 8, and otherwise one.
func label(_ context.Context, record codec.Record, answer *transport.Answer) error {
	id, _, _ := strings.Cut(string(record.Raw), ",")
	outputs := 1
	switch id[len(id)-1] {
	case '0':
		return &transport.RejectError{Err: fmt.Errorf("ticket %s is empty", id)}
	case '5':
		return transport.ErrSkip
	case '7':
		outputs = 0
	case '3', '8':
		outputs = 2
	}
	for range outputs {
		answer.Output = fmt.Appendf(answer.Output, `{"label":"for-%s","score":12345678901234567.890}`+"\n", id)
	}
	return nil
}

// withFlow runs 20 tickets through three steps, of which the second is the slowest.
func withFlow(t *testing.T) (*rig, string) {
	t.Helper()
	r := newRig(t, nil).perRecord(label)
	embed := recordJob("embed", func(_ context.Context, record codec.Record, answer *transport.Answer) error {
		time.Sleep(40 * time.Millisecond)
		if record.Number == 18 {
			return &transport.RejectError{Err: fmt.Errorf("too long to embed")}
		}
		answer.Output = fmt.Appendf(answer.Output, `{"vector":[%d,%d]}`+"\n", record.Line, record.Number)
		return nil
	})
	flow := &handler.Job{Name: "flow", Steps: []string{"job", "embed", "index"}}
	r.config.Jobs = append(r.config.Jobs, embed, jobtest.PerSlice("index", jobtest.Copy), flow)
	r.must(r.config.Objects.Put(r.Context(), "/tickets.csv", []byte(tickets(1, 20))))
	b, _, err := runner.New(r.config).Start(r.Context(), state.Request{Job: "flow", Settings: state.Settings{Input: "/tickets.csv"}})
	r.must(err)
	r.must(r.Run(b))
	r.runs.Wait()
	return r, b.ID
}
