package main

import (
	"context"
	"errors"
	"log/slog"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
)

type parcel struct {
	ID       string          `json:"id"`
	Customer string          `json:"customer"`
	Kilos    decimal.Decimal `json:"kilos"`
}

type quote struct {
	Parcel string `json:"parcel"`
	Price  string `json:"price"`
}

func price(ctx context.Context, r slicelane.Record[parcel]) (quote, error) {
	if !r.Value.Kilos.IsPositive() {
		return quote{}, slicelane.Reject(errors.New("the parcel has no weight"))
	}
	perKilo := decimal.RequireFromString(slicelane.AttemptOf(ctx).Params["per-kilo"])
	amount := r.Value.Kilos.Mul(perKilo).Round(2)
	slicelane.AddTotal(ctx, "quoted", amount)
	return quote{Parcel: r.Value.ID, Price: amount.StringFixed(2)}, nil
}

var quotes = slicelane.PerRecord("quotes", price, slicelane.Options{
	Description: "Price each parcel",
	Params:      []slicelane.Param{{Name: "per-kilo", Default: "1.50", Required: true, Check: isAmount}},
	Finish:      report,
})

func isAmount(text string) error {
	if amount, err := decimal.NewFromString(text); err != nil || !amount.IsPositive() {
		return errors.New("give an amount such as 1.50")
	}
	return nil
}

func report(ctx context.Context, s slicelane.Summary) error {
	slog.InfoContext(ctx, "quotes are ready", "state", s.State, "quoted", s.Totals["quoted"])
	return nil
}
