package jobs

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/envelope"
	"github.com/slicelane/slicelane/internal/format"
	"github.com/slicelane/slicelane/internal/handler"
)

// Invoke calls an existing Lambda function with each record, or with each
// slice as an array. What the function returns is the output.
var Invoke = newInvoke()

func newInvoke() slicelane.Job {
	var i invoker
	return slicelane.Job(batch.Wrap(&batch.Job{
		Name:        "invoke",
		Description: "Call a Lambda function with each record or slice",
		Params: []batch.Param{
			{Name: "function", Description: "its name or ARN, with :ALIAS or :VERSION if you like", Required: true},
			{Name: "per", Description: "record, or slice to send an array of records", Default: "record", Check: func(value string) error {
				if value != "record" && value != "slice" {
					return errors.New("give record or slice")
				}
				return nil
			}},
			envelope.Param,
		},
		PerRecord: true,
		Run: func(ctx context.Context, w *batch.Work) (batch.Result, error) {
			if w.Settings.Params["per"] == "slice" {
				return i.perSlice(ctx, w)
			}
			return i.perRecord(ctx, w)
		},
	}))
}

func (i *invoker) perRecord(ctx context.Context, w *batch.Work) (batch.Result, error) {
	records := make(map[int64][]format.Record, len(w.Records))
	for n, record := range w.Records {
		records[record.Number] = w.Records[n : n+1]
	}
	return handler.PerRecord(func(ctx context.Context, r handler.Record[format.Row]) (*json.RawMessage, error) {
		one := *w
		one.Records = records[r.Number]
		result, err := i.exchange(ctx, &one, false)
		switch {
		case errors.Is(err, errTooLarge):
			return nil, slicelane.Reject(err)
		case len(result.Rejects) > 0:
			return nil, slicelane.Reject(errors.New(result.Rejects[0].Error))
		case len(result.Output) > 0:
			return new(json.RawMessage(result.Output)), nil
		}
		return nil, err
	}, false)(ctx, w)
}

func (i *invoker) perSlice(ctx context.Context, w *batch.Work) (batch.Result, error) {
	// The engine leaves the pace to a job that can work per record.
	if err := w.Pace(ctx, len(w.Records)); err != nil {
		return batch.Result{}, err
	}
	result, err := i.exchange(ctx, w, true)
	if busy, ok := errors.AsType[*handler.BusyError](err); ok {
		return batch.Result{Wait: busy.After, Cause: err}, nil
	} else if errors.Is(err, errTooLarge) {
		err = fmt.Errorf("%w: lower --slice-size, or use --param per=record", err)
	}
	return result, err
}

// exchange makes one call for all of w's records. With array they go as an
// array, and each element of an array that comes back is an output.
func (i *invoker) exchange(ctx context.Context, w *batch.Work, array bool) (batch.Result, error) {
	x, err := envelope.Pack(w)
	if err != nil {
		return batch.Result{}, err
	}
	if len(x.Input) == 0 { // no record could be read
		return x.Unpack(nil)
	}
	payload := bytes.TrimSuffix(x.Input, []byte("\n"))
	if array {
		payload = fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(payload, []byte("\n"), []byte(",")))
	}
	answer, err := i.call(ctx, w.Settings.Params["function"], payload)
	if err != nil {
		return batch.Result{}, err
	}
	return x.Unpack(lines(answer, array))
}

// lines turns an answer into JSON Lines. A null is no output.
func lines(answer []byte, array bool) []byte {
	var values []json.RawMessage
	if !array || json.Unmarshal(answer, &values) != nil {
		values = []json.RawMessage{answer}
	}
	var all bytes.Buffer
	for _, value := range values {
		if value = bytes.TrimSpace(value); len(value) == 0 || string(value) == "null" {
			continue
		}
		if json.Compact(&all, value) != nil {
			text, _ := json.Marshal(string(value)) // a string cannot fail
			all.Write(text)
		}
		all.WriteByte('\n')
	}
	return all.Bytes()
}
