package cli

import (
	"context"
	"errors"
	"maps"
	"os"
	"path/filepath"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/project/catalog"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/transport/process"
)

// The jobs that this program does not carry: those of slicelane.toml, and handlers that a line names by their file.

// say shows a line that a handler has printed.
func (a *app) say(line string) { a.relay(line) }

// readCatalog adds the jobs of the slicelane.toml in the current folder, if there is one.
func (a *app) readCatalog(ctx context.Context) error {
	a.carried = a.jobs
	dir, err := os.Getwd()
	if err != nil {
		return nil //nolint:nilerr // a folder that is gone has no such file
	}
	if a.catalog, err = catalog.Read(dir); err != nil {
		return err
	}
	jobs, err := a.catalog.With(ctx, a.jobs, a.say)
	if err == nil {
		a.jobs = jobs
	}
	return err
}

// isHandler reports whether a line's JOB is a file or a Python module. No job's name has these characters.
func isHandler(job string) bool { return strings.ContainsAny(job, `./\:`) }

// takeHandler makes the job in a line's file the only one, so that it hides any other of its name.
func (a *app) takeHandler(ctx context.Context, req *state.Request) (err error) {
	if a.stackName != "" {
		return fault.Usagef("a stack runs the jobs that it was deployed with: name %s in %s, deploy that, and give the job's name", req.Job, catalog.File)
	}
	file, name := catalog.SplitHandler(req.Job)
	if req.Handler, err = filepath.Abs(process.FileOf(ctx, file)); err != nil {
		return err
	}
	if a.jobs, err = a.handlerJobs(ctx, req.Handler, name); err != nil {
		return err
	}
	req.Job = a.jobs[0].Name
	return a.checkNamedSafeguards(ctx, req)
}

// locateDepends makes a local line's files absolute, so that its batch can go on from any folder. A stack's start from its project.
func (a *app) locateDepends(req *state.Request) {
	for i, path := range req.Depends {
		if absolute, err := filepath.Abs(path); err == nil && a.stackName == "" {
			req.Depends[i] = absolute
		}
	}
}

// handlerJobs loads a file's job, once.
func (a *app) handlerJobs(ctx context.Context, file, name string) (handler.Jobs, error) {
	a.loading.Lock()
	defer a.loading.Unlock()
	jobs := a.handlers[[2]string{file, name}]
	if jobs == nil {
		var err error
		if jobs, err = catalog.LoadHandler(ctx, file, name, a.say); err != nil {
			return nil, err
		}
		a.handlers[[2]string{file, jobs[0].Name}] = jobs
	}
	return jobs, nil
}

// jobsOf returns the jobs among which a local batch's is.
func (a *app) jobsOf(ctx context.Context, b *state.Batch) (handler.Jobs, error) {
	if b.Settings.Handler == "" {
		return a.jobs, nil
	}
	return a.handlerJobs(ctx, b.Settings.Handler, b.Job)
}

// afresh returns an app that has loaded no handler yet, and so will run each as its file is by then.
func (a *app) afresh(ctx context.Context) (*app, error) {
	fresh := &app{console: a.console, handlers: map[[2]string]handler.Jobs{}, stateDir: a.stateDir, stateNamed: a.stateNamed, asJSON: a.asJSON}
	for _, job := range a.carried {
		fresh.jobs = append(fresh.jobs, new(*job)) // a job keeps the versions that it has given
	}
	return fresh, fresh.readCatalog(ctx)
}

// noteUndone keeps the error of a handler's end, for finish.
func (a *app) noteUndone(err error) {
	a.loading.Lock()
	defer a.loading.Unlock()
	a.undone = errors.Join(a.undone, err)
}

// closeJobs lets the handlers' processes finish their work and exit.
func (a *app) closeJobs() error {
	a.loading.Lock()
	jobs := slices.Concat(slices.AppendSeq([]handler.Jobs{a.jobs}, maps.Values(a.handlers))...)
	a.loading.Unlock()
	return jobs.Close()
}

// finish fails a command whose handlers have left work undone, whatever has become of its batch.
func (a *app) finish(code exitCode) exitCode {
	a.noteUndone(a.closeJobs())
	if a.undone == nil {
		return code
	}
	for line := range strings.Lines("slicelane: " + a.undone.Error()) {
		a.say(strings.TrimSuffix(line, "\n"))
	}
	if code == exitInterrupted {
		return code
	}
	return exitFailed
}

// jobWord is what a line in the current folder calls a batch's job.
func jobWord(b *state.Batch) string {
	file := near(b.Settings.Handler)
	if file != "" && !isHandler(file) {
		file = "./" + file
	}
	return control.JobWord(b, file)
}
