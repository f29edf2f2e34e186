package process

import (
	"bufio"
	"bytes"
	"cmp"
	"encoding/json"
	"errors"
	"fmt"
	"maps"
	"slices"
	"strconv"
	"time"
	"unicode/utf8"

	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane/internal/codec/bind"
	"github.com/slicelane/slicelane/internal/codec/schema"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/transport"
)

// The messages of the protocol, which doc.go describes. Each is a line of JSON.

const (
	version = 1
	// maxLine bounds one message from the process.
	maxLine = 256 << 20
)

// hello is the first message from the process.
type hello struct {
	Protocol int           `json:"protocol"`
	Jobs     []Description `json:"jobs"`
	Error    string        `json:"error"`
}

// Description is a job as its file defines it.
type Description struct {
	Name string `json:"name"`
	// Steps names the file's jobs that a flow is made of. Any other job has Per, which is "record" or "slice".
	Steps   []string        `json:"steps,omitempty"`
	Per     string          `json:"per"`
	Options json.RawMessage `json:"options,omitempty"`
	// Blocking says that its calls share a process only if a concurrency is asked for.
	Blocking bool `json:"blocking,omitempty"`
	// Fields, if set, are those that it reads of a record. Output holds the columns that it declares.
	Fields []schema.Field `json:"fields,omitempty"`
	Output []schema.Field `json:"output,omitempty"`
	// Code is left out by a program that is all in its one file.
	Code *loadedCode `json:"code,omitempty"`
}

// loadedCode is what a process has loaded for a job. Files is for people.
type loadedCode struct {
	Digest string   `json:"digest"`
	Files  []string `json:"files"`
	// Late has the absolute paths of those that it has yet to read.
	Late []string `json:"late"`
	// Read has those of the files other than code that it has read while it was loaded.
	Read []string `json:"read"`
}

// header begins a request. A line follows for each record.
type header struct {
	Call     int               `json:"call"`
	Job      string            `json:"job"`
	Setup    bool              `json:"setup,omitempty"`
	Batch    string            `json:"batch,omitempty"`
	Slice    int               `json:"slice"`
	Attempt  int               `json:"attempt"`
	Params   map[string]string `json:"params,omitempty"`
	Records  int               `json:"records"`
	Until    float64           `json:"until"`
	Parallel bool              `json:"parallel,omitempty"`
	Token    string            `json:"token,omitempty"`
	// Types has the schema of each file, by its name, that has one. NaN says that an output may have that, or an infinity.
	Types map[string][]schema.Field `json:"types,omitempty"`
	NaN   bool                      `json:"nan,omitempty"`
}

// answer is what one call has given.
type answer struct {
	Call    int                       `json:"call"`
	Outcome string                    `json:"outcome"`
	Acted   bool                      `json:"acted"`
	Output  json.RawMessage           `json:"output"`
	Outputs []json.RawMessage         `json:"outputs"`
	Emitted map[int][]json.RawMessage `json:"emitted"`
	Totals  [][2]string               `json:"totals"`
	Rejects map[int]string            `json:"rejects"`
	Types   []schema.Field            `json:"types"`
	Skips   []int                     `json:"skips"`
	Error   string                    `json:"error"`
	Seconds float64                   `json:"seconds"`
	Token   string                    `json:"token"`
	// Failed answers no call. It is the error of work that one has left behind.
	Failed string `json:"failed"`

	// lines holds the outputs as JSON Lines, linesOf those that name their record, and amounts the totals.
	lines   []byte
	linesOf map[int][]byte
	amounts []transport.Amount
}

// err returns the answer as the worker takes it.
func (a *answer) err() (err error, known bool) { //nolint:revive // the error is the result
	switch a.Outcome {
	case "":
		return nil, true
	case "reject":
		if a.Acted {
			return &transport.UnfitError{Err: errors.New(cmp.Or(a.Error, "the result cannot be written"))}, true
		}
		return &transport.RejectError{Err: errors.New(cmp.Or(a.Error, "rejected"))}, true
	case "skip":
		return transport.ErrSkip, true
	case "wait":
		return transport.WaitFor(a.Seconds, a.Error), true
	case "later":
		return transport.HandedFor(a.Token, a.Seconds), true
	case "stop":
		return fault.Fatalf("%s", cmp.Or(a.Error, "stopped by the job")), true
	case "error":
		return errors.New(cmp.Or(a.Error, "the handler failed")), true
	case "unstarted":
		return transport.ErrUnstarted, true
	}
	return nil, false
}

// places returns those of the records that the answer says something of.
func (a *answer) places() []int {
	if a.Skips == nil && a.Rejects == nil && a.Emitted == nil {
		return nil
	}
	return slices.Concat(a.Skips, slices.Collect(maps.Keys(a.Rejects)), slices.Collect(maps.Keys(a.Emitted)))
}

// give passes the answer on. What a call has spent counts whatever its outcome.
func (a *answer) give(to *transport.Answer) error {
	for _, amount := range a.amounts {
		to.AddTotal(amount.Total, amount.Value)
	}
	if err, _ := a.err(); err != nil {
		return err
	}
	to.Output = append(to.Output, a.lines...)
	to.AddTypes(a.Types)
	for place, lines := range a.linesOf {
		to.Emit(place, lines)
	}
	for place, reason := range a.Rejects {
		to.Reject(place, reason)
	}
	for _, place := range a.Skips {
		to.Skip(place)
	}
	return nil
}

// endsRequest reports whether the process makes none of the request's further calls.
func (a *answer) endsRequest() bool {
	return a.Outcome != "" && a.Outcome != "reject" && a.Outcome != "skip"
}

// reader reads what a process sends.
type reader struct {
	lines   *bufio.Scanner
	encoder *bind.Encoder[json.RawMessage]
}

func (r *reader) next() ([]byte, error) {
	switch {
	case r.lines.Scan() && utf8.Valid(r.lines.Bytes()):
		return r.lines.Bytes(), nil
	case errors.Is(r.lines.Err(), bufio.ErrTooLong):
		return nil, fmt.Errorf("it gave over %d MiB for one call: lower --slice-size", maxLine>>20)
	case len(r.lines.Bytes()) > 0:
		return nil, fault.Fatalf("it sent a line that is not UTF-8")
	}
	return nil, errEnded
}

var errEnded = errors.New("it sends no more")

// wholeLines drops a last line that has no end, which is from a process that died as it wrote.
func wholeLines(data []byte, _ bool) (advance int, line []byte, _ error) {
	if end := bytes.IndexByte(data, '\n'); end >= 0 {
		return end + 1, data[:end], nil
	}
	return 0, nil, nil
}

func (r *reader) hello() (h hello, _ error) {
	line, err := r.next()
	switch {
	case err != nil:
		return h, err
	case !bytes.Contains(line, []byte(`"protocol"`)) || !json.Valid(line):
		return h, fault.Fatalf("it began with %.100q, which is not slicelane's protocol", line)
	}
	err = json.Unmarshal(line, &h)
	for _, job := range h.Jobs {
		err = cmp.Or(err, checkTypes(job.Fields), checkTypes(job.Output))
	}
	switch {
	case h.Protocol != version && err == nil:
		return h, fault.Fatalf("it speaks version %d of the protocol, and this engine %d: install the slicelane library that came with the command", h.Protocol, version)
	case err != nil:
		return h, fault.Fatalf("its list of jobs is wrong: %w", err)
	}
	return h, nil
}

func checkTypes(fields []schema.Field) (err error) {
	for i := range fields {
		err = cmp.Or(err, fields[i].Check())
	}
	return err
}

func (r *reader) answer() (*answer, error) {
	line, err := r.next()
	if err != nil {
		return nil, err
	}
	a := &answer{}
	if r.plain(line, a) {
		return a, nil
	}
	err = cmp.Or(json.Unmarshal(line, a), checkTypes(a.Types))
	if _, known := a.err(); !known {
		err = errors.New("its outcome is not known")
	}
	if err == nil {
		a.lines, err = r.encode(append(a.Outputs, a.Output))
	}
	a.linesOf = map[int][]byte{}
	for place, outputs := range a.Emitted {
		if err == nil {
			a.linesOf[place], err = r.encode(outputs)
		}
	}
	for _, total := range a.Totals {
		amount, notAmount := decimal.NewFromString(total[1])
		a.amounts, err = append(a.amounts, transport.Amount{Total: total[0], Value: amount}), cmp.Or(err, notAmount)
	}
	if err != nil {
		return nil, fault.Fatalf("it sent %.100q, which is no answer: %w", line, err)
	}
	return a, nil
}

// encode returns outputs as JSON Lines. A null is no output.
func (r *reader) encode(outputs []json.RawMessage) (lines []byte, err error) {
	for _, output := range outputs {
		if err == nil && len(output) > 0 && string(output) != "null" {
			lines, err = r.encoder.Append(lines, output)
		}
	}
	return lines, err
}

// plain takes an answer that has only an output, as most do, at a tenth of the cost.
func (r *reader) plain(line []byte, a *answer) bool {
	rest, isAnswer := bytes.CutPrefix(line, []byte(`{"call":`))
	number, output, hasOutput := bytes.Cut(rest, []byte(`,"output":`))
	output, ends := bytes.CutSuffix(output, []byte("}"))
	if !isAnswer || !hasOutput || !ends || bytes.HasSuffix(output, []byte(`"]]`)) {
		return false
	}
	call, err := strconv.Atoi(string(number))
	if err == nil && string(output) != "null" {
		a.lines, err = r.encoder.Append(slices.Grow(a.lines, len(output)+1), output)
	}
	a.Call = call
	return err == nil
}

// line returns the header of a request whose calls may start for so long. size is that of its records.
func (h header) line(within time.Duration, size int) []byte {
	if h.Parallel { // only then can it come too late for its first call, so it gets the time to arrive
		within = max(within, 250*time.Millisecond+time.Duration(size)*time.Second/(8<<20))
	}
	h.Until = float64(time.Now().Add(within).UnixMicro()) / 1e6
	text, _ := json.Marshal(h) // strings and numbers cannot fail
	return append(text, '\n')
}
