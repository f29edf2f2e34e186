package detect_test

import (
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/internal/codectest"
)

func TestARowOfTotalsIsKnownByItsLabelOrItsSums(t *testing.T) {
	const payouts = "ref,name,amount\nP1,North,120.50\nP2,South,79.50\nP3,East,\"1,300\"\n"
	const small = "id,name,n\n1,a,10\n2,b,20\n"
	for text, want := range map[string]int{
		payouts + "Total,,1500.00\n":                            1,
		payouts + "--,--,--\nTotal,,1500\n==,==,==\n":           2,
		"name,hours\nAnn,8:30\nBo,7:45\nTotal,16:15\n":          1,
		"name,fee\nAnn,USD 8\nBo,USD 7\nTotal,USD 15\n":         1,
		payouts + "Summe,,7\n":                                  1,
		payouts + ",,1500\r\n\r\n":                              1,
		payouts + "3 payouts,,\"$1,500.00\"":                    1,
		payouts + ",,1500\n,,\nSource: the bank,,\nPage 1\n":    3,
		payouts + "Subtotal,,1500\nVAT 20%,,300\nTotal,,1800\n": 3,
		payouts + "Total,,1500\nAverage,,500\n":                 2,
		payouts + "Total,,1500\nP4,West,1\nTotal,,1\n":          1,
		"ref,name,n\nP1,a,5\nTotal payout,,5\n":                 1,
		"ref,name,n\nP1,a,125\n,b,125\n":                        0,
		small + ",,30\n":                                        1,
		small + "3,In total,30\n":                               1,
		"land;t\nNord;1.200\nSüd;30,5\nOst;7\nYhteensä;1.237,5": 1,
		"a,b\nx,33.33\ny,33.33\nz,33.33\n,99.99\nnote,\n":       2,

		payouts:                                              0,
		payouts + "P4,,15.25\n":                              0,
		payouts + "P4,Total Energies,15.25\n":                0,
		payouts + ",,1500\nP4,West,1\n":                      0,
		small + "3,c,30\n":                                   0,
		small + "3,,x\n":                                     0,
		small + "3,c,30\n4,d,60\n":                           0,
		"word\nsum\ntotal\n":                                 0,
		"id,n\n1,101\n2,102\n3,103\n4,306\n":                 0,
		"slicelane_line,slicelane_error,a,b\n2,no,Total,1\n": 0,
	} {
		if got := detect.FindTotals([]byte(text), 0, codectest.Detect(t, "a.csv", text, none), none); got.Lines != want {
			t.Errorf("%q: got %+v, want %d lines", text, got, want)
		}
	}
}

const sales = "ref,item,amount\nP1,Soap,120.50\nP2,Brush,79.25\nP3,Comb,14\n"

func totalsIn(t *testing.T, text string) detect.Totals {
	t.Helper()
	return detect.FindTotals([]byte(text), 0, codectest.Detect(t, "a.csv", text, none), none)
}

func TestWhatFollowsARowOfTotalsDoesNotHideIt(t *testing.T) {
	for _, end := range []string{
		"Total due,,256.50\n",
		"Total,,213.75\nPrepared by,Ann,\nDate,2026-03-01,\n",
		"Subtotal,,213.75\nShipping,,5\nTotal,,218.75\n",
		"Total,,213.75\nPaid,,100\nBalance due,,113.75\n",
		"** TOTAL **,,9\n=====,=====,=====\n",
		",,213.75\n" + strings.Repeat("a note,,\n", 7),
		"P4,Total,213.75\n",
		"P4,Total payout,213.75\n",
	} {
		if got := totalsIn(t, sales+end); got.Lines != strings.Count(end, "\n") || got.Among != "" {
			t.Errorf("%q: got %+v", end, got)
		}
	}
}

func TestTotalsAmongTheRecordsAreNoTrailer(t *testing.T) {
	for text, want := range map[string]detect.Totals{
		sales + "North total,,213.75\nP4,Gel,3\nP5,Oil,4\nTotal,,220.75\n": {Among: "North total,,213.75", Row: "Total,,220.75", Lines: 1},
		sales + "Total,,213.75\nP4,,3\n":                                   {Among: "Total,,213.75"},
		sales + ",,213.75\nP4,Gel,3\n":                                     {Among: ",,213.75"},
		"item,amount\nSoap,5\nGel,7\nTotal,12\nOil,3\n":                    {Among: "Total,12"},
		"item,amount\nTotal,15\nSoap,5\nGel,7\nOil,3\n":                    {Among: "Total,15"},
	} {
		if got := totalsIn(t, text); got != want {
			t.Errorf("%q: got %+v, want %+v", text, got, want)
		}
	}
}

func TestTotalsMayBeForEachCurrency(t *testing.T) {
	const (
		header = "id;name;amount;currency\n"
		euros  = "R1;Ann;100,50;EUR\nR2;Bo;20,00;EUR\nR3;Cy;30,25;EUR\n"
		pounds = "R4;Di;5,00;GBP\nR5;Ed;6,00;GBP\n"
		mixed  = "R1;Ann;100,50;EUR\nR4;Di;5,00;GBP\nR2;Bo;20,00;EUR\nR5;Ed;6,00;GBP\nR3;Cy;30,25;EUR\n"
	)
	for end, lines := range map[string]int{
		"Total EUR;3 payments;150,75;EUR\nTotal GBP;2 payments;11,00;GBP\n": 2,
		"Total (GBP);-;11,00;GBP\nTotal (EUR);-;150,75;EUR\n":               2,
		"EUR Total;3;150,75;EUR\nGBP Total;2;11,00;GBP\n":                   2,
		";;150,75;EUR\n;;11,00;GBP\n":                                       2,
		"R6;Flo;11,00;GBP\n":                                                0,
		"R6;Total Care;12,00;GBP\n":                                         0,
	} {
		for _, records := range []string{euros + pounds, mixed} {
			if got := totalsIn(t, header+records+end); got.Lines != lines || got.Among != "" {
				t.Errorf("%q: got %+v, want %d lines", records+end, got, lines)
			}
		}
	}
	if got := totalsIn(t, header+euros+"EUR Total;3;150,75;EUR\n"+pounds+"GBP Total;2;11,00;GBP\n"); got.Among == "" || got.Lines != 1 {
		t.Errorf("under each currency: got %+v", got)
	}

	long := header + strings.Repeat(mixed, 100) + "Total EUR;all;15075,00;EUR\nTotal GBP;all;1100,00;GBP\n"
	half := len(long) / 2
	if got := detect.FindTotals([]byte(long[half:]), int64(half), codectest.Detect(t, "a.csv", long, none), none); got.Lines != 2 {
		t.Errorf("in the end of a long file: got %+v", got)
	}
}

func TestARecordThatOnlyResemblesTotalsPasses(t *testing.T) {
	for _, text := range []string{
		sales + "P4,Gel,213.75\n",
		"ref,item,amount\nP1,Soap,9.99\nP2,Total Care,9.99\n",
		"ref,item,amount\nP8,Soap,5\nP9,Gel,5\nP10,Total Care,10\n",
		"item,amount\nTotal Care,5\nTotal Care,5\nTotal Care,10\n",
		"item,amount\nSoap,5\nGel,5\nTotal Care,10\nOil,3\n",
		"item,amount\nShell,20\nTotal,20\nEsso,31\n",
		"id,refund,amount\n1,partial,5\n2,partial,9\n3,total,40\n4,partial,2\n",
		"id,item,amount\n1,Soap,5\n2,Gel,9\n3,Total Care,40\n",
		"ref,amount,note\nP1,10,\nP2,10,\nP3,10,\nP4,30,rush\n",
		"station,ref,amount\nShell,P1,10\nEsso,P2,20\nTotal,P3,17\n",
	} {
		if got := totalsIn(t, text); got != (detect.Totals{}) {
			t.Errorf("%q: got %+v", text, got)
		}
	}
}

func TestAStatisticNeedsNoTotalAboveIt(t *testing.T) {
	const scores = "name,score\nAnn,12\nBo,30\nCy,8\n"
	for text, want := range map[string]int{
		sales + "Average,,71.25\n":                 1,
		sales + "Average,,70\n":                    1,
		sales + ",Mean:,71.3\n":                    1,
		sales + "Count,3,\n":                       1,
		scores + "Average,16.67\n":                 1,
		scores + "Count,3\n":                       1,
		scores + "Median,12\n":                     1,
		scores + "Min,8\nMax,30\nAverage,17\n":     3,
		scores + "Max,31\n":                        0,
		sales + "Max,,5\n":                         0,
		"rating,n\nGood,40\nPoor,9\nAverage,31\n":  0,
		"rating,n\nAverage,4\nPoor,2\nAverage,3\n": 0,
	} {
		if got := totalsIn(t, text); got.Lines != want || got.Among != "" {
			t.Errorf("%q: got %+v, want %d lines", text, got, want)
		}
	}
}

func TestASecondTableIsKnownByItsHeader(t *testing.T) {
	const more = "\nR1,Gel,3\nR2,Oil,4\n"
	for between, want := range map[string]string{
		"\nRefunds,,\nref,item,amount": "ref,item,amount",
		"Refunds\nref,item,amount":     "ref,item,amount",
		"item,ref,amount":              "item,ref,amount",
		"Ref,Item,Amount":              "Ref,Item,Amount",
		",,\nrefund,reason,price":      "refund,reason,price",
		"\nRetouren,,\nNr,Grund,Wert":  "Nr,Grund,Wert",

		"ref,item,amount":   "",
		"\nref,item,amount": "",
		"\nnew,Gel,pending": "",
		"new,item,pending":  "",
		"\nref,item,n/a":    "",
	} {
		if got := totalsIn(t, sales+between+more); got != (detect.Totals{Header: want}) {
			t.Errorf("%q: got %+v", between, got)
		}
	}
}

func TestTheEndOfALargeFileShowsItsTotals(t *testing.T) {
	rows := "ref,note,amount\n" + strings.Repeat("P1,\"a\nb\",2.50\n", 100)
	for last, want := range map[string]int{",,250\n": 1, "Total,,x\n": 1, "Average,c,2.4\n": 1, "P2,c,250\n": 0, "P2,,3\n": 0} {
		text := rows + last
		for from := 500; from < 520; from++ { // some of which are inside quotes
			if got := detect.FindTotals([]byte(text[from:]), int64(from), codectest.Detect(t, "a.csv", text, none), none); got.Lines != want {
				t.Errorf("%q from %d: got %+v, want %d lines", last, from, got, want)
			}
		}
	}
}
