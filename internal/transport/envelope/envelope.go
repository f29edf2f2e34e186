package envelope

import (
	"bytes"
	"cmp"
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/bind"
	"github.com/slicelane/slicelane/internal/codec/rawjson"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
)

// Param is the parameter that a job declares to offer envelopes.
var Param = handler.Param{
	Name:        "envelope",
	Description: `true wraps each record as {"id","line","value"} and lets the handler reject it, wait, stop and add totals`,
	Check: func(value string) error {
		if _, err := strconv.ParseBool(value); err != nil {
			return errors.New("give true or false")
		}
		return nil
	},
}

// Transport is a transport.Transport for a handler that takes lines and gives lines.
type Transport struct {
	// Single, if set, reports whether the handler takes one record at a time.
	Single func(*state.Settings) bool
	// Send makes one call. With an error, it returns what the handler has given until then.
	Send func(ctx context.Context, w *transport.Work, input []byte) (output []byte, err error)
}

// PerRecord implements transport.Transport.
func (t Transport) PerRecord(s *state.Settings) bool { return t.Single != nil && t.Single(s) }

// Check implements transport.Checker.
func (t Transport) Check(s *state.Settings) error {
	if s.Reuse && !t.PerRecord(s) && !wraps(s) {
		return fault.Usagef(`--reuse must know which record each output is for: add --param envelope=true, and give each as {"slicelane_output": ID, "output": VALUE}`)
	}
	return nil
}

func wraps(s *state.Settings) bool {
	wraps, _ := strconv.ParseBool(s.Params[Param.Name]) // it has been checked, or is empty
	return wraps
}

// Caller implements transport.Transport.
func (t Transport) Caller(w *transport.Work) (transport.Caller, error) {
	decoder, err := bind.NewDecoder[bind.Row](w.Settings.Reading)
	if err != nil {
		return nil, &fault.FatalError{Err: err}
	}
	c := &caller{Transport: t, work: w, decoder: decoder, encoder: bind.NewEncoder[bind.Row]()}
	if wraps(w.Settings) {
		c.places = map[string][]place{}
	}
	return c, nil
}

type caller struct {
	Transport
	work    *transport.Work
	decoder *bind.Decoder[bind.Row]
	encoder *bind.Encoder[bind.Row]

	input []byte
	// places finds the call's records by their ID, which with --id several may have. It is nil without envelopes.
	places map[string][]place
	added  int
}

// place is a record's index in the call, and its line in the input.
type place struct {
	index int
	line  int64
}

// maxGuess bounds the room that is made for a slice's input on the evidence of its first line.
const maxGuess = 4 << 20

// Clear does not reuse the input, which a command that was killed may still be being fed.
func (c *caller) Clear() {
	c.input, c.added = nil, 0
	clear(c.places)
}

func (c *caller) Add(record *codec.Record, id string) error {
	row, err := c.decoder.Decode(*record)
	if err != nil {
		return err
	}
	lines := c.input
	if c.places != nil {
		lines = fmt.Appendf(lines, `{"id":%q,"line":%d,"value":`, id, record.Line) // an ID is plain ASCII
	}
	lines, err = c.encoder.Append(lines, row)
	if err != nil {
		return err
	}
	if c.places != nil {
		c.places[id] = append(c.places[id], place{c.added, record.Line})
		lines = append(lines[:len(lines)-1], "}\n"...)
	}
	if c.input == nil && !c.PerRecord(c.work.Settings) {
		lines = slices.Grow(lines, min(len(lines)*len(c.work.Records)*9/8, maxGuess))
	}
	c.input, c.added = lines, c.added+1
	return nil
}

// Call turns each line that the handler gives into an output or a reject. A line that is not JSON becomes a JSON string.
func (c *caller) Call(ctx context.Context, answer *transport.Answer) error {
	output, err := c.Send(ctx, c.work, withToken(c.input, answer.Token))
	c.addTotals(output, answer)
	if err != nil {
		return err
	}
	answer.Output = slices.Grow(answer.Output, len(output)+1)
	values, texts := bind.NewEncoder[json.RawMessage](), bind.NewEncoder[string]()
	number, allText := 0, utf8.Valid(output)
	var unfit error
	for line := range bytes.Lines(output) {
		number++
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if !allText && !utf8.Valid(line) {
			if unfit == nil {
				unfit = &transport.UnfitError{Err: fmt.Errorf("line %d of the handler's output is not UTF-8: make it write UTF-8 text", number)}
			}
			continue // a later line may say that the handler did not act
		}
		line, err := c.aboutCall(line)
		taken := line == nil
		if err == nil && !taken {
			taken, err = c.aboutRecord(line, answer)
		}
		if err == nil && !taken {
			answer.Output, err = values.Append(answer.Output, line)
			if err != nil {
				answer.Output, err = texts.Append(answer.Output, string(line))
			}
		}
		switch {
		case fault.Is[*transport.UnfitError](err):
			unfit = cmp.Or(unfit, err)
		case fault.Is[*transport.BusyError](err), fault.Is[*transport.HandedError](err), fault.Is[*fault.FatalError](err):
			return err
		case err != nil:
			return fmt.Errorf("line %d of the handler's output: %w", number, err)
		}
	}
	return unfit
}

// withToken adds the token, if there is one, to each envelope of a call's input.
func withToken(input []byte, token string) (lines []byte) {
	if token == "" {
		return input
	}
	for line := range bytes.Lines(input) {
		lines = rawjson.AppendString(append(lines, `{"token":`...), token)
		lines = append(append(lines, ','), line[1:]...)
	}
	return lines
}
