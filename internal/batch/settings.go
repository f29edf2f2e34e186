package batch

import (
	"cmp"
	"fmt"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/format"
)

// Request asks for a batch. A zero setting means the job's default.
type Request struct {
	Job string `json:"job"`
	// Again starts a new batch although one with this identity has ended.
	Again bool `json:"again,omitempty"`
	Settings
}

// Settings are a batch's choices. They are stored with it, so a deploy cannot change them.
type Settings struct {
	// Input is a file, folder or glob, by absolute path or s3:// URL. It is
	// empty when the records are staged or come from the job's source.
	Input string `json:"input,omitempty"`
	// InputVersion pins the version of Input that a trigger named.
	InputVersion string `json:"input_version,omitempty"`
	// Keys makes the names of Input's files the records, instead of their contents.
	Keys   bool `json:"keys,omitempty"`
	Staged bool `json:"staged,omitempty"`
	format.Options

	Output  string `json:"out,omitempty"`
	Rejects string `json:"rejects,omitempty"`
	// RawCells leaves CSV cells that a spreadsheet would run as formulas unguarded.
	RawCells bool `json:"raw_cells,omitempty"`

	Key     string            `json:"key,omitempty"`
	Params  map[string]string `json:"params,omitempty"`
	Command []string          `json:"command,omitempty"`

	SliceSize int    `json:"slice_size,omitempty"`
	Lot       Lot    `json:"lot,omitempty"`
	GroupBy   string `json:"group_by,omitempty"`
	Regroup   bool   `json:"regroup,omitempty"`
	Limit     int64  `json:"limit,omitempty"`

	Controls
}

// Controls are the settings that can be changed while a batch runs.
type Controls struct {
	Lanes        int         `json:"lanes,omitempty"`
	Rate         float64     `json:"rate,omitempty"`
	Concurrency  int         `json:"concurrency,omitempty"`
	Attempts     int         `json:"attempts,omitempty"`
	Backoff      Duration    `json:"backoff,omitempty"`
	SliceTimeout Duration    `json:"slice_timeout,omitempty"`
	MaxRejects   RejectLimit `json:"max_rejects,omitempty"`
	// Deadline counts from the start of the round.
	Deadline Duration `json:"deadline,omitempty"`
}

// Or returns c with its zero fields taken from fallback.
func (c Controls) Or(fallback Controls) Controls {
	return Controls{
		Lanes:        cmp.Or(c.Lanes, fallback.Lanes),
		Rate:         cmp.Or(c.Rate, fallback.Rate),
		Concurrency:  cmp.Or(c.Concurrency, fallback.Concurrency),
		Attempts:     cmp.Or(c.Attempts, fallback.Attempts),
		Backoff:      cmp.Or(c.Backoff, fallback.Backoff),
		SliceTimeout: cmp.Or(c.SliceTimeout, fallback.SliceTimeout),
		MaxRejects:   cmp.Or(c.MaxRejects, fallback.MaxRejects),
		Deadline:     cmp.Or(c.Deadline, fallback.Deadline),
	}
}

// Lot is the number of slices released together, or LotAll.
type Lot int

// LotAll releases nothing until the whole input is sliced.
const LotAll Lot = -1

// ParseLot reads "all" or a count.
func ParseLot(text string) (Lot, error) {
	if strings.EqualFold(text, "all") {
		return LotAll, nil
	}
	n, err := strconv.Atoi(text)
	if err != nil || n < 1 {
		return 0, Usagef("--lot is %q: give all, or a number of slices from 1", text)
	}
	return Lot(n), nil
}

func (l Lot) String() string {
	if l == LotAll {
		return "all"
	}
	return strconv.Itoa(int(l))
}

// MarshalJSON writes the lot as the flag spells it.
func (l Lot) MarshalJSON() ([]byte, error) { return fmt.Appendf(nil, "%q", l), nil }

// UnmarshalJSON takes a string or a number.
func (l *Lot) UnmarshalJSON(data []byte) (err error) {
	*l, err = ParseLot(strings.Trim(string(data), `"`))
	return err
}

// RejectLimit is a count ("10"), a share of the input ("2.5%"), or empty for no limit.
type RejectLimit string

// UnmarshalJSON takes a string or a number.
func (r *RejectLimit) UnmarshalJSON(data []byte) error {
	*r = RejectLimit(strings.Trim(string(data), `"`))
	return r.Validate()
}

// Validate reports a limit that cannot be read.
func (r RejectLimit) Validate() error {
	if _, _, ok := r.parse(); !ok && r != "" {
		return Usagef("--max-rejects is %q: give a count such as 10, or a share such as 2.5%%", string(r))
	}
	return nil
}

// Exceeded reports whether rejected is too many. A share waits for the sealed total.
func (r RejectLimit) Exceeded(rejected, read int64, sealed bool) bool {
	limit, percent, ok := r.parse()
	if percent {
		return ok && sealed && float64(rejected)*100 > limit*float64(read)
	}
	return ok && float64(rejected) > limit
}

func (r RejectLimit) parse() (limit float64, percent, ok bool) {
	number, percent := strings.CutSuffix(string(r), "%")
	if percent {
		limit, err := strconv.ParseFloat(number, 64)
		return limit, true, err == nil && limit >= 0 && limit <= 100
	}
	count, err := strconv.ParseUint(number, 10, 63)
	return float64(count), false, err == nil
}
