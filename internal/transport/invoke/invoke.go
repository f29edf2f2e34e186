package invoke

import (
	"bytes"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
	"github.com/slicelane/slicelane/internal/transport/envelope"
)

// New returns the built-in job, which takes its function from a parameter. On a stack it
// calls only those that the stack lists, and own, which comes from its code and from no event.
func New(own string) *handler.Job {
	i := invoker{own: own}
	return &handler.Job{
		Name:        "invoke",
		Description: "Call a Lambda function with each record or slice",
		Params: []handler.Param{
			{Name: "function", Description: "its name or ARN, with :ALIAS or :VERSION if you like", Required: true},
			{Name: "per", Description: "record, or slice to send an array of records", Default: "record", Check: func(value string) error {
				if value != "record" && value != "slice" {
					return errors.New("give record or slice")
				}
				return nil
			}},
			envelope.Param,
		},
		Transport: envelope.Transport{Single: perRecord, Send: i.send},
	}
}

func perRecord(s *state.Settings) bool { return s.Params["per"] != "slice" }

// send makes one call. A slice goes as an array, and each element of an array that comes back is an output.
func (i *invoker) send(ctx context.Context, w *transport.Work, input []byte) ([]byte, error) {
	array, payload := !perRecord(w.Settings), bytes.TrimSuffix(input, []byte("\n"))
	if array {
		payload = fmt.Appendf(nil, "[%s]", bytes.ReplaceAll(payload, []byte("\n"), []byte(",")))
	}
	answer, err := i.call(ctx, w.Settings.Params["function"], payload)
	switch {
	case errors.Is(err, errTooLarge) && array:
		return nil, fmt.Errorf("%w: lower --slice-size, or use --param per=record", err)
	case errors.Is(err, errTooLarge):
		return nil, &transport.RejectError{Err: err}
	}
	return lines(answer, array), err
}

// lines turns an answer into JSON Lines. A null is no output.
func lines(answer []byte, array bool) []byte {
	var values []json.RawMessage
	if !array || json.Unmarshal(answer, &values) != nil {
		values = []json.RawMessage{answer}
	}
	var all bytes.Buffer
	for _, value := range values {
		value = bytes.TrimSpace(value)
		if len(value) == 0 || string(value) == "null" {
			continue
		}
		if !utf8.Valid(value) {
			all.Write(value) // the envelope refuses it, where Marshal would replace its bytes in silence
		} else if json.Compact(&all, value) != nil {
			text, _ := json.Marshal(string(value)) // a string cannot fail
			all.Write(text)
		}
		all.WriteByte('\n')
	}
	return all.Bytes()
}
