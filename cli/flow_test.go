//go:build unix

package cli_test

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"os"
	"strconv"
	"time"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
)

func noteCall(format string, args ...any) {
	if log, err := os.OpenFile("calls.log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600); err == nil {
		fmt.Fprintf(log, format+"\n", args...)
		log.Close()
	}
}

type posting struct {
	Ref     string          `json:"ref"`
	Account string          `json:"account"`
	Amount  decimal.Decimal `json:"amount"`
}

func postOne(ctx context.Context, r slicelane.Record[posting]) (posting, error) {
	noteCall("post %s", r.Value.Ref)
	slicelane.AddTotal(ctx, "usd", decimal.NewFromInt(1))
	return r.Value, nil
}

var posts = slicelane.PerRecord("posts", postOne, slicelane.Options{ID: []string{"ref"}, Once: true, Serial: "batches", Lanes: 2})

// states gives each account a statement. With LATER it first hands its slice over for that long, and it stops with DOWN.
var states = slicelane.PerSlice("states", func(ctx context.Context, s *slicelane.Slice[posting]) ([]posting, error) {
	if wait, err := time.ParseDuration(os.Getenv("LATER")); err == nil && slicelane.AttemptOf(ctx).Token == "" {
		noteCall("hand over")
		return nil, slicelane.Later("run-17", wait)
	}
	if os.Getenv("DOWN") != "" {
		return nil, slicelane.Fatal(errors.New("no paper"))
	}
	sum := posting{Account: s.Records[0].Value.Account, Ref: slicelane.AttemptOf(ctx).Token}
	for _, r := range s.Records {
		sum.Amount = sum.Amount.Add(r.Value.Amount)
	}
	noteCall("state %s", sum.Account)
	slicelane.AddTotal(ctx, "usd", decimal.NewFromInt(10))
	return []posting{sum}, nil
}, slicelane.Options{GroupBy: "account", Regroup: true, SliceSize: 1, Lanes: 1, Recurring: true, Finish: func(_ context.Context, s slicelane.Summary) error {
	noteCall("finish %s %s", s.Job, s.State)
	return nil
}})

var settle = slicelane.Flow("settle", posts, states)

// audited needs an approval for its second step.
var audited = slicelane.Flow("audited",
	slicelane.PerRecord("doubles", func(_ context.Context, r slicelane.Record[posting]) (posting, error) {
		r.Value.Amount = r.Value.Amount.Add(r.Value.Amount)
		return r.Value, nil
	}, slicelane.Options{Repeatable: true}),
	slicelane.PerRecord("wires", postOne, slicelane.Options{ApproveOver: map[string]string{"amount": "10"}}))

var costly = slicelane.Flow("costly", slicelane.PerRecord("spends", postOne, slicelane.Options{Recurring: true}), states)

// limited takes its limits from BUDGET, RATE and ATTEMPTS, as if its code were edited.
var limited = slicelane.PerRecord("limited", postOne, slicelane.Options{
	SliceSize: 1, Lanes: 1, Keep: 90 * 24 * time.Hour, Attempts: int(numberIn("ATTEMPTS")), Rate: cmp.Or(numberIn("RATE"), 10),
	Budget: map[string]float64{"usd": cmp.Or(numberIn("BUDGET"), 1)},
})

var bounded = slicelane.Flow("bounded", limited, states)

func numberIn(variable string) float64 {
	n, _ := strconv.ParseFloat(os.Getenv(variable), 64)
	return n
}

var misfit = slicelane.Flow("misfit", posts, regroupsByRegion)

var regroupsByRegion = slicelane.PerSlice("regions", func(_ context.Context, s *rows) ([]slicelane.Row, error) {
	return passThrough(s), nil
}, slicelane.Options{GroupBy: "region", Regroup: true})

// stamped pays for records that its first step makes different each time. VERSION is that of its last step.
var stamped = slicelane.Flow("stamped",
	slicelane.PerRecord("stamps", func(_ context.Context, r slicelane.Record[posting]) (posting, error) {
		r.Value.Ref = r.ID
		return r.Value, nil
	}, slicelane.Options{Repeatable: true}),
	slicelane.PerRecord("bills", postOne, slicelane.Options{}),
	slicelane.PerRecord("shows", func(_ context.Context, r slicelane.Record[posting]) (posting, error) {
		return r.Value, nil
	}, slicelane.Options{Repeatable: true, Version: "v" + os.Getenv("VERSION")}))
