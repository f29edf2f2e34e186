package main

import (
	"context"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
)

type load struct {
	Customer string          `json:"customer"`
	Kilos    decimal.Decimal `json:"kilos"`
}

var loads = slicelane.PerSlice("loads", weigh, slicelane.Options{
	Description: "Add up each customer's parcels",
	GroupBy:     "customer",
	Regroup:     true,
})

func weigh(_ context.Context, s *slicelane.Slice[parcel]) (all []load, _ error) {
	for _, r := range s.Records {
		if len(all) == 0 || all[len(all)-1].Customer != r.Value.Customer {
			all = append(all, load{Customer: r.Value.Customer})
		}
		last := &all[len(all)-1]
		last.Kilos = last.Kilos.Add(r.Value.Kilos)
	}
	return all, nil
}
