//go:build unix

package cli_test

import (
	"context"
	"errors"
	"fmt"
	"os"
	"os/exec"
	"os/signal"
	"path/filepath"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"sync/atomic"
	"syscall"
	"testing"
	"time"

	"github.com/rogpeppe/go-internal/testscript"
	"github.com/shopspring/decimal"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/cli"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/jobs"
)

// TestMain puts the real command on the path, with some more jobs.
func TestMain(m *testing.M) {
	testscript.Main(m, map[string]func(){
		"slicelane": func() {
			if bytes, err := strconv.ParseInt(os.Getenv("BUNDLE_BYTES"), 10, 64); err == nil {
				host.BundleBytes = bytes
			}
			if bytes, err := strconv.ParseInt(os.Getenv("LARGE_BYTES"), 10, 64); err == nil {
				host.LargeBytes = bytes
			}
			if person := os.Getenv("PERSON"); person != "" {
				host.User = func() string { return person }
			}
			cli.Main(append(jobs.All(), guarded, typed, marks, mirrors, mortal, gated, chatty, patient, deaf, regroups, priced, pays, paysSlices, banked, paid, echoes, flaky, connects, numbered, settle, audited, costly, misfit, stamped, limited, bounded)...)
		},
	})
}

func TestScripts(t *testing.T) {
	testscript.Run(t, testscript.Params{
		Dir:   "testdata",
		Setup: ownHome,
		Cmds:  map[string]func(*testscript.TestScript, bool, []string){"exits": exits, "batch": noteBatch},
	})
}

// ownHome gives a script its own list of state folders, out of the way of its files.
func ownHome(env *testscript.Env) error {
	env.Setenv("XDG_STATE_HOME", filepath.Join(env.WorkDir, ".tmp", "state"))
	return nil
}

// exits runs slicelane and checks its exit code. Wrong usage must be one line on standard error, and a stop that names ways on at most three.
func exits(ts *testscript.TestScript, _ bool, args []string) {
	code := 0
	if exit, ok := errors.AsType[*exec.ExitError](ts.Exec("slicelane", args[1:]...)); ok {
		code = exit.ExitCode()
	}
	if strconv.Itoa(code) != args[0] {
		ts.Fatalf("exit code %d, want %s", code, args[0])
	}
	if code == 2 && (!refusal.MatchString(ts.ReadFile("stderr")) || ts.ReadFile("stdout") != "") {
		ts.Fatalf("wrong usage must print one line on standard error and nothing else")
	}
}

// noteBatch sets $BATCH to the batch whose summary the last command has printed.
func noteBatch(ts *testscript.TestScript, _ bool, _ []string) {
	ts.Setenv("BATCH", strings.Trim(strings.Fields(ts.ReadFile("stdout"))[1], ","))
}

// refusal may follow a batch's first line only if that has read its input, and then found a repeat.
// Whether it has shown its progress in between is a matter of timing.
var refusal = regexp.MustCompile(`^(.*\n|((Starting|Resuming) batch .*\n([\w-]+-\w{12}: .*\n)*)?slicelane: .*\n(  (To|If) .*\n){2})$`)

type rows = slicelane.Slice[slicelane.Row]

func passThrough(s *rows) (out []slicelane.Row) {
	for _, r := range s.Records {
		out = append(out, r.Value)
	}
	return out
}

// began tells the test which slice a handler has been given.
func began(ctx context.Context) { fmt.Fprintf(os.Stderr, "began %d\n", slicelane.AttemptOf(ctx).Slice) }

func killSelf() { _ = syscall.Kill(os.Getpid(), syscall.SIGKILL) }

var calls atomic.Int64

// mortal is convert, with a kill -9 that races the commit of its KILL_AT-th slice, or comes in its Finish hook.
var mortal = slicelane.PerSlice("mortal", func(ctx context.Context, s *rows) ([]slicelane.Row, error) {
	began(ctx)
	if at, err := strconv.ParseInt(os.Getenv("KILL_AT"), 10, 64); err == nil {
		if call := calls.Add(1); call == at {
			go killSelf()
		} else if call > at+2 {
			<-ctx.Done() // so that a late signal still finds work left
		}
	}
	return passThrough(s), nil
}, slicelane.Options{Finish: func(ctx context.Context, _ slicelane.Summary) error {
	if os.Getenv("KILL_AT") == "finish" {
		killSelf()
		<-ctx.Done()
	}
	return nil
}})

// gated is convert, but each slice waits for a byte on standard input, or for its end.
var gated = slicelane.PerSlice("gated", func(ctx context.Context, s *rows) ([]slicelane.Row, error) {
	began(ctx)
	_, _ = os.Stdin.Read(make([]byte, 1))
	return passThrough(s), nil
}, slicelane.Options{SliceSize: 1, Lanes: 1})

// chatty is gated, and first prints to standard output.
var chatty = slicelane.PerSlice("chatty", func(ctx context.Context, s *rows) ([]slicelane.Row, error) {
	began(ctx)
	fmt.Println("hello")
	_, _ = os.Stdin.Read(make([]byte, 1))
	return passThrough(s), nil
}, slicelane.Options{SliceSize: 1, Lanes: 1})

// patient is convert, but each slice waits until the process has written to a closed pipe.
var patient = slicelane.PerSlice("patient", func(ctx context.Context, s *rows) ([]slicelane.Row, error) {
	broken := make(chan os.Signal, 1)
	signal.Notify(broken, syscall.SIGPIPE)
	defer signal.Stop(broken)
	began(ctx)
	select {
	case <-broken:
	case <-ctx.Done():
	}
	return passThrough(s), nil
}, slicelane.Options{SliceSize: 1, Lanes: 1})

type sale struct {
	Amount decimal.Decimal `json:"amount"`
	At     time.Time       `json:"at"`
	Share  float64         `json:"share"`
	Note   *string         `json:"note"`
}

// typed is convert with an output type.
var typed = slicelane.PerRecord("typed", func(_ context.Context, r slicelane.Record[sale]) (sale, error) { return r.Value, nil }, slicelane.Options{})

// deaf ignores its context.
var deaf = slicelane.PerSlice("deaf", func(ctx context.Context, _ *rows) ([]slicelane.Row, error) {
	began(ctx)
	select {}
}, slicelane.Options{})

// regroups has defaults that a line may turn off.
var regroups = slicelane.PerSlice("regroups", func(_ context.Context, s *rows) ([]slicelane.Row, error) {
	return passThrough(s), nil
}, slicelane.Options{GroupBy: "account", Regroup: true, Rate: 1000, Deadline: time.Hour})

// priced costs three tokens a record. It fails on the record FAIL_AT, and exits on EXIT_AT.
var priced = slicelane.PerRecord("priced", func(ctx context.Context, r slicelane.Record[slicelane.Row]) (slicelane.Row, error) {
	switch strconv.FormatInt(r.Number, 10) {
	case os.Getenv("FAIL_AT"):
		return r.Value, errors.New("no")
	case os.Getenv("EXIT_AT"):
		os.Exit(42)
	}
	slicelane.AddTotal(ctx, "tokens", decimal.NewFromInt(3))
	return r.Value, nil
}, slicelane.Options{Backoff: time.Millisecond})

// flaky fails once on each even record, and always on the fourth.
var flaky = slicelane.PerRecord("flaky", func(ctx context.Context, r slicelane.Record[slicelane.Row]) (slicelane.Row, error) {
	if r.Number == 4 || r.Number%2 == 0 && slicelane.AttemptOf(ctx).Number == 1 {
		return r.Value, errors.New("HTTP 500")
	}
	return r.Value, nil
}, slicelane.Options{Backoff: time.Millisecond})

// pay notes each call in the file calls.log. It rejects an amount below zero, or all with REFUSE, skips one of zero, and fails on the reference FAIL_AT.
func pay(ctx context.Context, r slicelane.Record[payment]) error {
	log, err := os.OpenFile("calls.log", os.O_APPEND|os.O_CREATE|os.O_WRONLY, 0o600)
	if err != nil {
		return err
	}
	defer log.Close()
	switch _, err := fmt.Fprintln(log, r.Value.Ref, r.ID); {
	case err != nil:
		return err
	case r.Value.Ref == os.Getenv("FAIL_AT"):
		return errors.New("the bank said no")
	case r.Value.Amount.IsNegative() || os.Getenv("REFUSE") != "":
		return slicelane.Reject(errors.New("negative"))
	case r.Value.Amount.IsZero():
		return slicelane.Skip()
	}
	slicelane.AddTotal(ctx, "paid", r.Value.Amount)
	return nil
}

type payment struct {
	Ref    string          `json:"ref"`
	Amount decimal.Decimal `json:"amount"`
}

func payOne(ctx context.Context, r slicelane.Record[payment]) (payment, error) {
	return r.Value, pay(ctx, r)
}

var pays = slicelane.PerRecord("pays", payOne, slicelane.Options{Backoff: time.Millisecond, SliceSize: 2, Params: []slicelane.Param{{Name: "month"}}})

var paysSlices = slicelane.PerSlice("slices", func(ctx context.Context, s *slicelane.Slice[payment]) (done []payment, _ error) {
	for _, r := range s.Records {
		if err := pay(ctx, r); errors.Is(err, slicelane.Skip()) {
			s.Skip(r)
		} else if err != nil {
			s.Reject(r, err)
		} else {
			done = append(done, r.Value)
		}
	}
	return done, nil
}, slicelane.Options{})

var guarded = slicelane.PerRecord("guarded", payOne, slicelane.Options{
	ID: []string{"ref"}, Once: true, Serial: "batches", Sum: []string{"amount:currency"}, ApproveOver: map[string]string{"amount": "100"},
})

// numbered cannot read an account that is no number.
var numbered = slicelane.PerRecord("numbered", func(ctx context.Context, r slicelane.Record[struct{ Account int }]) (payment, error) {
	return payOne(ctx, slicelane.Record[payment]{ID: r.ID})
}, slicelane.Options{ApproveOver: map[string]string{"amount": "100"}})

// banked has the flags of its input among its options, and waits for resume.
var banked = slicelane.PerRecord("banked", payOne, slicelane.Options{
	Delimiter: "|", SkipLines: new(1), Columns: []string{"ref", "amount"}, Trailer: 1, PauseAfter: new(0),
	Verify: func(_ context.Context, f *slicelane.File) error {
		fmt.Fprintf(os.Stderr, "verifying %q %q %q\n", f.Name, f.Above, f.Trailer)
		if slices.Contains(f.Trailer, "T|wrong") {
			return errors.New("wrong trailer")
		}
		return nil
	},
})
