package cli

import (
	"context"
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"sync/atomic"
	"syscall"

	"github.com/spf13/cobra"

	"github.com/slicelane/slicelane"
	_ "github.com/slicelane/slicelane/internal/codec/parquet" // lets the slicer read Parquet
	workbook "github.com/slicelane/slicelane/internal/codec/xlsx"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/project/catalog"
	"github.com/slicelane/slicelane/internal/sink/parquet"
	execjob "github.com/slicelane/slicelane/internal/transport/exec"
)

// Main runs the command line with the given jobs and the built-in exec, and exits.
func Main(jobs ...slicelane.Job) {
	parquet.Use()
	workbook.Use()
	a := &app{jobs: handler.Unwrap(jobs...).WithSteps(), console: newConsole(os.Stdout, os.Stderr), handlers: map[[2]string]handler.Jobs{}}
	if a.jobs.Find(execjob.Name) == nil {
		a.jobs = append(a.jobs, execjob.New())
	}
	code := a.execute(a.untilStopped())
	os.Exit(int(a.finish(code)))
}

// app is what all subcommands share.
type app struct {
	*console
	// carried are the jobs of this program, and jobs those along with the catalog's.
	carried, jobs handler.Jobs
	catalog       *catalog.Catalog
	// handlers holds the jobs that have been loaded from a file, by its path and their name.
	handlers map[[2]string]handler.Jobs
	loading  sync.Mutex
	// undone is the work that handlers have left undone as they ended.
	undone error
	// makesCalls says that the subcommand may run a batch in this process, so a stop has calls to wait for.
	makesCalls atomic.Bool

	// lineIsShown says that the command line could be pasted as it is, and gives no secret away.
	lineIsShown bool

	// The global flags.
	stateDir  string
	stackName string
	asJSON    bool
	// stateNamed says that the user has chosen the state folder.
	stateNamed bool
}

type builder = func(*app) *cobra.Command

var subcommands []builder

// subcommand adds one. Each has a file of its own, which begins: var _ = subcommand(...).
func subcommand(build builder) builder { //nolint:unparam // the result lets a var declaration make the call
	subcommands = append(subcommands, build)
	return build
}

// The headings under which help lists the subcommands.
const (
	groupStart = "start"
	groupLook  = "look"
	groupSteer = "steer"
)

type exitCode int

const (
	exitOK          exitCode = 0
	exitFailed      exitCode = 1
	exitUsage       exitCode = 2
	exitPartial     exitCode = 3
	exitPaused      exitCode = 4
	exitInterrupted exitCode = 130
	exitBrokenPipe  exitCode = 141 // what a shell reports for a program that SIGPIPE has ended
)

// exitError ends a subcommand that has already said why.
type exitError struct{ code exitCode }

func (e exitError) Error() string { return fmt.Sprintf("exit code %d", e.code) }

const defaultStateDir = ".slicelane"

func (a *app) root() *cobra.Command {
	root := &cobra.Command{
		Use:   "slicelane",
		Short: "Run a job over every record of a file, and account for each one",
		Long: `slicelane runs a job over every record of an input, at a pace that the system
behind it can take. No call that has returned is made again, and each record
ends up done or rejected. Batches run here, or on AWS with --stack.`,
		Example: `  slicelane run convert orders.csv --out orders.jsonl
  slicelane run bill.py orders.csv --rate 50 --out bills.csv
  slicelane submit invoices orders.csv --stack billing --wait`,
		Version:       host.Version(),
		SilenceErrors: true,
		SilenceUsage:  true,
	}
	flags := root.PersistentFlags()
	flags.StringVar(&a.stateDir, "state", impliedStateDir(), "`folder` that holds local batches; also $"+stateVariable)
	flags.StringVar(&a.stackName, "stack", "", "work on the AWS stack with this `name`")
	flags.BoolVar(&a.asJSON, "json", false, "print JSON on standard output")
	root.AddGroup(
		&cobra.Group{ID: groupStart, Title: "Start a batch:"},
		&cobra.Group{ID: groupLook, Title: "Look:"},
		&cobra.Group{ID: groupSteer, Title: "Steer a batch:"},
	)
	for _, build := range subcommands {
		root.AddCommand(build(a))
	}
	addHelp(root)
	rename(root, strings.TrimSuffix(filepath.Base(program()), ".exe"))
	return root
}

// rename makes help and shell completion speak of the program that was started, which may be a project's own.
func rename(root *cobra.Command, name string) {
	if phrase.ShellLine(name) != name {
		return
	}
	for _, cmd := range append([]*cobra.Command{root}, root.Commands()...) {
		cmd.Example = strings.ReplaceAll(cmd.Example, " "+root.Use+" ", " "+name+" ")
	}
	root.Use = name
}

func (a *app) execute(ctx context.Context) exitCode {
	root := a.root()
	root.SetOut(a.stdout) // or cobra complains on standard error when it cannot print the version
	// Whatever goes wrong before a subcommand begins is a mistake in the line.
	begun := false
	root.PersistentPreRunE = func(cmd *cobra.Command, _ []string) error {
		if err := checkFlags(cmd); err != nil {
			return err
		}
		begun = true
		a.makesCalls.Store(a.stackName == "" && slices.Contains([]string{"run", "retry", "resume", "approve", "ui"}, cmd.Name()))
		err := a.readCatalog(cmd.Context())
		needsJobs := cmd.GroupID == groupStart || slices.Contains([]string{"jobs", "retry", "ui", "build"}, cmd.Name()) || cmd.Flags().Changed("wait")
		if !needsJobs {
			return nil // a mistake in that file must not keep an operator from looking at a batch, or from stopping it
		}
		return err
	}
	cmd, err := root.ExecuteContextC(ctx)
	a.clearProgress()
	if exit, ok := errors.AsType[exitError](err); ok {
		return exit.code
	}
	switch {
	case a.readerLeft(err):
		return exitBrokenPipe
	case err == nil:
		return a.flushed()
	case !begun:
		a.notef("slicelane: %s (see %s --help)", strings.Join(strings.Fields(err.Error()), " "), cmd.CommandPath())
		return exitUsage
	case ctx.Err() != nil && errors.Is(err, context.Canceled):
		a.notef("Interrupted.")
		return exitInterrupted
	}
	a.refuse(err)
	if fault.Is[*fault.UsageError](err) {
		return exitUsage
	}
	return exitFailed
}

// readerLeft reports whether a command has ended only because its output is no longer read, as in list | head.
func (a *app) readerLeft(err error) bool {
	broken := errors.Is(err, syscall.EPIPE) || errors.Is(a.lost, syscall.EPIPE) && (err == nil || errors.Is(err, context.Canceled))
	return broken && outputClosed()
}
