// Package order is the typed record and the handler that both sides of the typed contest share.
package order

import (
	"time"

	"github.com/shopspring/decimal"
)

// Order is one row of the generated table.
type Order struct {
	ID       int64           `json:"id"`
	Customer string          `json:"customer"`
	Email    string          `json:"email"`
	City     string          `json:"city"`
	Note     string          `json:"note"`
	Total    decimal.Decimal `json:"total"`
	Day      time.Time       `json:"day"`
	Paid     bool            `json:"paid"`
}

// Signed is an order with the result of the work done on it.
type Signed struct {
	ID        int64           `json:"id"`
	Customer  string          `json:"customer"`
	Total     decimal.Decimal `json:"total"`
	Signature uint64          `json:"signature"`
}

// Sign burns processor time in proportion to rounds.
func Sign(o Order, rounds int) Signed {
	sum := uint64(o.ID)
	for range rounds {
		sum = (sum ^ sum>>29) * 0x9e3779b97f4a7c15
	}
	return Signed{o.ID, o.Customer, o.Total, sum}
}
