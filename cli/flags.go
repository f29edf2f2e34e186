package cli

import (
	"errors"
	"fmt"
	"math"
	"strconv"
	"strings"
	"time"

	"github.com/spf13/cobra"
	"github.com/spf13/pflag"

	"github.com/slicelane/slicelane/internal/batch"
)

// parsed is a flag that a function reads. It shows no default, because those are the job's.
type parsed func(text string) error

func (p parsed) Set(text string) error { return p(text) }
func (parsed) String() string          { return "" }
func (parsed) Type() string            { return "value" }

// A zero setting means the job's default, so a flag refuses zero instead of seeming to obey it.

func positive[N int | int64](n *N) parsed {
	return func(text string) error {
		value, err := strconv.ParseInt(text, 10, 0)
		if err != nil || value < 1 {
			return errors.New("give a whole number from 1")
		}
		*n = N(value)
		return nil
	}
}

func positiveRate(rate *float64) parsed {
	return func(text string) (err error) {
		if *rate, err = strconv.ParseFloat(text, 64); err != nil || !(*rate > 0) || math.IsInf(*rate, 0) {
			return errors.New("give a number of records a second above 0, such as 50 or 0.5")
		}
		return nil
	}
}

func positiveDuration(d *batch.Duration) parsed {
	return func(text string) error {
		if err := d.UnmarshalText([]byte(text)); err != nil || d.Std() < time.Millisecond {
			return errors.New("give a time above 0 with its unit, such as 500ms, 30s, 5m or 2h")
		}
		return nil
	}
}

func addControlFlags(flags *pflag.FlagSet, c *batch.Controls) {
	flags.SortFlags = false
	flags.Var(positive(&c.Lanes), "lanes", "run at most `N` of the job's slices at once, over all its batches")
	flags.Var(positiveRate(&c.Rate), "rate", "start at most `N` records a second, over all lanes")
	flags.Var(positive(&c.Concurrency), "concurrency", "handle `N` records at once within a lane")
	flags.Var(positive(&c.Attempts), "attempts", "try a slice `N` times; 1 never starts a slice twice")
	flags.Var(positiveDuration(&c.Backoff), "backoff", "wait this `time` before a slice's second attempt")
	flags.Var(positiveDuration(&c.SliceTimeout), "slice-timeout", "end an attempt after this `time`")
	flags.Var(parsed(func(text string) error {
		if c.MaxRejects = batch.RejectLimit(text); text == "" || c.MaxRejects.Validate() != nil {
			return errors.New("give a count such as 10, or a share such as 2.5%")
		}
		return nil
	}), "max-rejects", "fail past this `limit`: a count, or a share such as 2%")
	flags.Var(positiveDuration(&c.Deadline), "deadline", "fail if the batch has not ended after this `time`")
}

func addRequestFlags(flags *pflag.FlagSet, r *batch.Request) {
	flags.SortFlags = false
	flags.StringVar(&r.Output, "out", "", "write the output to this `file` (.jsonl, .csv or .tsv)")
	flags.StringVar(&r.Rejects, "rejects", "", "write the rejects to this `file` (.jsonl, .csv or .tsv)")
	flags.BoolVar(&r.RawCells, "raw-cells", false, "leave CSV cells that a spreadsheet would run as formulas unguarded")

	flags.Var(positive(&r.SliceSize), "slice-size", "put at most `N` records in a slice")
	flags.Var(parsed(func(text string) (err error) {
		if r.Lot, err = batch.ParseLot(text); err != nil {
			return errors.New("give all, or a number of slices from 1")
		}
		return nil
	}), "lot", "release slices `N` at a time, or all together")
	flags.StringVar(&r.GroupBy, "group-by", "", "keep records with the same value of this `column` in one slice")
	flags.BoolVar(&r.Regroup, "regroup", false, "gather groups that are scattered over the input")
	flags.Var(positive(&r.Limit), "limit", "take only the first `N` records, for a trial")

	addControlFlags(flags, &r.Controls)

	flags.Var(parsed(func(text string) error { return addParam(r, text) }), "param", "give the job a parameter, as `name=value`; repeatable")
	flags.StringVar(&r.Key, "key", "", "`name` this trigger, so that another key is another batch")
	flags.BoolVar(&r.Again, "again", false, "start a new batch although this line's batch has ended")

	flags.StringVar(&r.Format, "format", "", "read the input in this `format`, whatever its name says")
	flags.StringVar(&r.Delimiter, "delimiter", "", "split fields at this `character`")
	flags.StringVar(&r.Encoding, "encoding", "", "read text in this `encoding`, such as windows-1252")
	flags.Var(parsed(func(text string) error {
		n, err := strconv.Atoi(text)
		if r.SkipLines = &n; err != nil || n < 0 {
			return errors.New("give a whole number from 0")
		}
		return nil
	}), "skip-lines", "skip `N` lines above the header")
	flags.StringSliceVar(&r.Columns, "columns", nil, "the `names` of the columns, for an input with no header")
	flags.StringVar(&r.Dates, "dates", "", "read 03/04/2026 in this `order`: dmy or mdy")
	flags.StringVar(&r.Decimal, "decimal", "", "read numbers with this decimal `mark`: point or comma")
	flags.BoolVar(&r.Keys, "keys", false, "take the names of the input's files as the records")
}

func addParam(r *batch.Request, text string) error {
	name, value, ok := strings.Cut(text, "=")
	if !ok || name == "" {
		return errors.New("write it as name=value")
	}
	if _, twice := r.Params[name]; twice {
		return fmt.Errorf("%s is given twice", name)
	}
	if r.Params == nil {
		r.Params = map[string]string{}
	}
	r.Params[name] = value
	return nil
}

// checkFlags refuses what would otherwise be ignored, such as the empty value of an unset shell variable.
func checkFlags(cmd *cobra.Command) (err error) {
	flags := cmd.Flags()
	if flags.Changed("state") && flags.Changed("stack") {
		return errors.New("--state is for local batches and --stack for those on AWS: give one")
	}
	flags.Visit(func(f *pflag.Flag) {
		if kind, value := f.Value.Type(), f.Value.String(); kind == "string" && value == "" || kind == "stringSlice" && value == "[]" {
			err = fmt.Errorf("--%s is empty: give it a value or leave it out", f.Name)
		}
	})
	return err
}
