package slicelanetest_test

import (
	"context"
	"errors"
	"os"
	"path/filepath"
	"strings"
	"sync/atomic"
	"testing"
	"testing/synctest"
	"time"

	"github.com/google/go-cmp/cmp"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/slicelanetest"
)

type order struct {
	Total int `json:"total"`
}

type invoice struct {
	Due      int    `json:"due"`
	Currency string `json:"currency"`
}

// invoices rejects a negative total, and fails twice on 13.
var invoices = slicelane.PerRecord("invoices", func(ctx context.Context, r slicelane.Record[order]) (invoice, error) {
	attempt := slicelane.AttemptOf(ctx)
	switch {
	case r.Value.Total < 0:
		return invoice{}, slicelane.Reject(errors.New("negative total"))
	case r.Value.Total == 13 && attempt.Number < 3:
		return invoice{}, errors.New("unlucky")
	}
	return invoice{r.Value.Total, attempt.Params["currency"]}, nil
}, slicelane.Options{Backoff: 10 * time.Minute, Params: []slicelane.Param{{Name: "currency", Default: "EUR"}}})

func equal[T any](t *testing.T, got, want T) {
	t.Helper()
	if diff := cmp.Diff(want, got); diff != "" {
		t.Errorf("-want +got:\n%s", diff)
	}
}

func TestOutputsRejectsAndErrors(t *testing.T) {
	result := slicelanetest.Run[invoice](t, invoices, []order{{1}, {-2}, {13}},
		slicelanetest.Param("currency", "NOK"), slicelanetest.SliceSize(2), slicelanetest.Lanes(2))
	equal(t, result.Summary.State, "partial")
	equal(t, result.Outputs, []invoice{{1, "NOK"}, {13, "NOK"}})
	equal(t, result.Rejects, []slicelanetest.Reject{{Line: 2, Record: 2, Raw: `{"total":-2}`, Error: "negative total"}})
	if e := result.Errors; len(e) != 2 || e[1].Slice != 1 || e[1].Attempt != 2 || !strings.Contains(e[1].Error, "unlucky") {
		t.Errorf("errors: %+v", e)
	}
}

func TestFailedBatchIsAResult(t *testing.T) {
	result := slicelanetest.Run[invoice](t, invoices, []order{{1}, {13}}, slicelanetest.Attempts(2))
	if result.Summary.State != "failed" || result.Outputs != nil || len(result.Errors) != 2 {
		t.Errorf("got %+v", result)
	}
}

func TestNoRecords(t *testing.T) {
	equal(t, slicelanetest.Run[invoice](t, invoices, []order{}).Summary.State, "succeeded")
}

func TestFile(t *testing.T) {
	path := filepath.Join(t.TempDir(), "orders.csv")
	if err := os.WriteFile(path, []byte("id;Total\r\na;5\r\nb;7\r\n"), 0o600); err != nil {
		t.Fatal(err)
	}
	equal(t, slicelanetest.RunFile[invoice](t, invoices, path).Outputs, []invoice{{5, "EUR"}, {7, "EUR"}})
}

func TestWaitsTakeVirtualTime(t *testing.T) {
	synctest.Test(t, func(t *testing.T) {
		var calls atomic.Int64
		job := slicelane.PerRecord("busy", func(_ context.Context, r slicelane.Record[string]) (string, error) {
			if calls.Add(1) == 1 {
				return "", slicelane.RetryAfter(errors.New("busy"), time.Minute)
			}
			return strings.ToUpper(r.Value), nil
		}, slicelane.Options{})
		began := time.Now()
		equal(t, slicelanetest.Run[string](t, job, []string{"a", "b"}).Outputs, []string{"A", "B"})
		if took := time.Since(began); took < time.Minute {
			t.Errorf("it took %s, less than the handler asked for", took)
		}
	})
}
