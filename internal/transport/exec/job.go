package execjob

import (
	"context"
	"errors"
	"os/exec"
	"strconv"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport"
	"github.com/slicelane/slicelane/internal/transport/envelope"
)

// Name is the job's name.
const Name = "exec"

// New returns the built-in job, which takes its command from the line.
func New() *handler.Job {
	return &handler.Job{
		Name:         Name,
		Description:  "Run COMMAND for each slice, with JSON Lines on its standard input and output",
		NeedsCommand: true,
		Code:         func(s *state.Settings) (handler.Code, error) { return CodeOf("", s.Command), nil },
		Params:       []handler.Param{envelope.Param},
		Transport: envelope.Transport{Send: func(ctx context.Context, w *transport.Work, input []byte) ([]byte, error) {
			return run(ctx, w.Settings.Command, w, input)
		}},
	}
}

// Fixed returns a job that always runs this command.
func Fixed(name string, command []string) *handler.Job {
	return &handler.Job{
		Name: name, Description: "Run " + command[0] + " for each slice", Params: []handler.Param{envelope.Param},
		Code: func(*state.Settings) (handler.Code, error) { return CodeOf("", command), nil },
		Transport: envelope.Transport{Send: func(ctx context.Context, w *transport.Work, input []byte) ([]byte, error) {
			return run(ctx, command, w, input)
		}},
	}
}

// Check returns a *fault.UsageError for a command that cannot be started.
func Check(command []string) error {
	if len(command) == 0 {
		return fault.Usagef("job %s needs a command: end the line with -- COMMAND", Name)
	}
	if _, err := exec.LookPath(command[0]); err != nil {
		return fault.Usagef("cannot run %q: %w (no shell is used; for one, write -- sh -c '...')", command[0], errors.Unwrap(err))
	}
	return nil
}

func run(ctx context.Context, command []string, work *transport.Work, input []byte) ([]byte, error) {
	if len(command) == 0 {
		return nil, &fault.FatalError{Err: Check(nil)}
	}
	return process{
		command: command, input: input, log: work.Log(), maxOutput: maxOutputBytes,
		env: []string{
			"SLICELANE_BATCH=" + work.Batch,
			"SLICELANE_SLICE=" + strconv.Itoa(work.Slice),
			"SLICELANE_ATTEMPT=" + strconv.Itoa(work.Attempt),
		},
	}.run(ctx)
}
