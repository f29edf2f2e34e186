// Package envelope is how a handler outside Go gets its records and answers: JSON Lines both ways.
//
// With the parameter envelope=true, each input line is {"id", "line", "value"},
// and the output line {"slicelane_reject": ID, "error": TEXT} rejects a record.
package envelope

import (
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
	"github.com/slicelane/slicelane/internal/handler"
)

// Param is the parameter that a job declares to offer envelopes.
var Param = batch.Param{
	Name:        "envelope",
	Description: `true wraps each record as {"id","line","value"} and lets the handler reject it`,
	Check: func(value string) error {
		if _, err := strconv.ParseBool(value); err != nil {
			return errors.New("give true or false")
		}
		return nil
	},
}

const rejectKey = "slicelane_reject"

// Exchange is one attempt's records on their way to a handler, and its answer on the way back.
type Exchange struct {
	// Input is JSON Lines, one for each record that could be read.
	Input []byte

	records []format.Record
	// places finds a record by its ID. It is nil without envelopes.
	places  map[string]int
	reasons map[int]string
}

// Pack encodes an attempt's records. One that cannot be read is rejected, and not sent.
func Pack(work *batch.Work) (*Exchange, error) {
	decoder, err := format.NewDecoder[format.Row](work.Settings.Options)
	if err != nil {
		return nil, &batch.FatalError{Err: err}
	}
	x := &Exchange{records: work.Records, reasons: map[int]string{}}
	var ids []string
	if wrapped, _ := strconv.ParseBool(work.Settings.Params[Param.Name]); wrapped {
		ids, x.places = handler.IDs(work), make(map[string]int, len(work.Records))
	}
	encoder := format.NewEncoder[format.Row]()
	for i, record := range work.Records {
		row, err := decoder.Decode(record)
		line := x.Input
		if err == nil && x.places != nil {
			line = fmt.Appendf(line, `{"id":%q,"line":%d,"value":`, ids[i], record.Line) // an ID is plain ASCII
		}
		if err == nil {
			line, err = encoder.Append(line, row)
		}
		if err != nil {
			x.reasons[i] = err.Error()
			continue
		}
		if x.places != nil {
			x.places[ids[i]], line = i, append(line[:len(line)-1], "}\n"...)
		}
		if x.Input = line; i == 0 {
			x.Input = slices.Grow(line, min(len(line)*len(work.Records)*9/8, maxGuess))
		}
	}
	return x, nil
}

// maxGuess bounds the room that is made for the input on the evidence of its first line.
const maxGuess = 4 << 20

// Unpack turns a handler's lines into the attempt's result. A line that is not JSON becomes a JSON string.
func (x *Exchange) Unpack(output []byte) (batch.Result, error) {
	result := batch.Result{Handled: len(x.records), Output: make([]byte, 0, len(output)+1)}
	values, texts := format.NewEncoder[json.RawMessage](), format.NewEncoder[string]()
	number, allText := 0, utf8.Valid(output)
	for line := range bytes.Lines(output) {
		number++
		line = bytes.TrimSuffix(bytes.TrimSuffix(line, []byte("\n")), []byte("\r"))
		if !allText && !utf8.Valid(line) {
			return batch.Result{}, fmt.Errorf("line %d of the handler's output is not UTF-8: make it write UTF-8 text", number)
		}
		rejected, err := x.reject(line)
		if err == nil && !rejected {
			if result.Output, err = values.Append(result.Output, line); err != nil {
				result.Output, err = texts.Append(result.Output, string(line))
			}
		}
		if err != nil {
			return batch.Result{}, fmt.Errorf("line %d of the handler's output: %w", number, err)
		}
	}
	for _, i := range slices.Sorted(maps.Keys(x.reasons)) {
		result.Rejects = append(result.Rejects, x.records[i].Reject(x.reasons[i]))
	}
	return result, nil
}

// reject takes the line if it is a reject. A garbled one is an error, since its record would count as done.
func (x *Exchange) reject(line []byte) (bool, error) {
	if x.places == nil || !bytes.Contains(line, []byte(rejectKey)) {
		return false, nil
	}
	const form = `write it as {"` + rejectKey + `": "ID", "error": "TEXT"}`
	if !json.Valid(line) {
		return false, errors.New("the reject is not JSON: " + form)
	}
	var fields map[string]json.RawMessage
	if _ = json.Unmarshal(line, &fields); fields[rejectKey] == nil { // a value that is no object has no fields
		return false, nil
	}
	var id, reason string
	_ = json.Unmarshal(fields[rejectKey], &id) // anything but a string names no record
	i, known := x.places[id]
	if !known {
		return false, fmt.Errorf("it rejects %s, which is not the id of a record in this slice: %s", fields[rejectKey], form)
	}
	if json.Unmarshal(fields["error"], &reason) != nil {
		reason = string(fields["error"])
	}
	x.reasons[i] = cmp.Or(x.reasons[i], reason, "rejected by the handler")
	return true, nil
}
