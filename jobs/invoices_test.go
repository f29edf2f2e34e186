package jobs_test

import (
	"testing"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/jobs"
	"github.com/slicelane/slicelane/slicelanetest"
)

func TestInvoicesBillEachAccountOnceAndAddUp(t *testing.T) {
	type invoice struct {
		Account       string
		Orders        int64
		Net, Tax, Due decimal.Decimal
	}
	result := slicelanetest.RunFile[invoice](t, jobs.Invoices, "testdata/orders.csv", slicelanetest.SliceSize(7), slicelanetest.Param("tax", "10"))

	billed := map[string]bool{}
	var orders int64
	var net decimal.Decimal
	for _, i := range result.Outputs {
		if billed[i.Account] || !i.Tax.Equal(i.Net.Shift(-1).Round(2)) || !i.Due.Equal(i.Net.Add(i.Tax)) {
			t.Errorf("wrong or repeated: %+v", i)
		}
		billed[i.Account], orders, net = true, orders+i.Orders, net.Add(i.Net)
	}
	if s := result.Summary; s.State != "partial" || orders != s.Records.Done || !net.Equal(s.Totals["net"]) || net.IsZero() {
		t.Errorf("%d orders for %s were billed, and the summary is %+v", orders, net, s)
	}
}
