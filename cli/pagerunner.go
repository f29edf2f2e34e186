package cli

import (
	"context"
	"errors"
	"fmt"
	"slices"
	"sync"

	localbackend "github.com/slicelane/slicelane/internal/backend/local"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

// pageRunner runs the local batches that the page asks for, until ctx ends.
// The page stays open while handlers are mended, so each thing that it does loads them afresh.
type pageRunner struct {
	*machine
	backend *workspace
	stop    context.CancelCauseFunc
	all     sync.WaitGroup
	// running holds a *pageRun by its batch's ID.
	running sync.Map
}

type pageRun struct {
	stop  context.CancelCauseFunc
	ended chan struct{}
}

var errLetGo = errors.New("the batch is about to be taken up again")

func (r *pageRunner) Check() error { return r.folder.CheckPresent() }

func (r *pageRunner) Changes(b *state.Batch) []string { return changedEnvironment(r.backend, b) }

// withJobs does something with the jobs as their files are now.
func (r *pageRunner) withJobs(do func(*machine) error) error {
	fresh, err := r.afresh(r.ctx)
	if err != nil {
		return err
	}
	err = do(&machine{app: fresh, ctx: r.ctx, folder: r.folder, finalizer: r.finalizer})
	return errors.Join(err, fresh.closeJobs())
}

func (r *pageRunner) CanRun(b *state.Batch) error {
	return r.withJobs(func(m *machine) error { return m.CanRun(b) })
}

func (r *pageRunner) LetGo(b *state.Batch) error {
	d, err := r.backend.Diagnose(r.ctx, b.ID)
	if err != nil || d.Unattended {
		return err
	}
	busy := len(d.Running) > 0 || slices.ContainsFunc(d.Steps, func(step control.Diagnosis) bool { return len(step.Running) > 0 })
	found, _ := r.running.Load(b.ID)
	own, isOwn := found.(*pageRun)
	if isOwn && !busy {
		own.stop(errLetGo)
		<-own.ended
		return nil
	}
	switch changed := r.changedJob(b); {
	case changed == "":
		return nil
	case isOwn:
		return fault.Usagef("job %s has changed, and a slice still runs the old code: resume once that has ended", changed)
	default:
		return fault.Usagef("job %s has changed, and the process that has batch %s would go on with the old code: stop that with Ctrl-C, and resume here", changed, b.ID)
	}
}

// changedJob names a job of the batch whose version is no longer the last that it has run.
// A job that this program cannot load is another program's, and counts as unchanged.
func (r *pageRunner) changedJob(b *state.Batch) (name string) {
	_ = r.withJobs(func(m *machine) error {
		jobs, err := m.jobsOf(r.ctx, b)
		if err != nil {
			return err
		}
		steps, err := r.backend.Store.Steps(r.ctx, b)
		for _, step := range steps {
			job, err := jobs.Named(step.Job)
			if err != nil || step.Closed() || len(step.Versions) == 0 {
				continue
			}
			version, err := job.VersionOf(&step.Settings)
			if err == nil && version.Name != "" && version.Name != step.Versions[len(step.Versions)-1] {
				name = step.Job
			}
		}
		return err
	})
	return name
}

// Run opens the folder anew, so that each run has an owner of its own, whose claims are free once it has stopped.
func (r *pageRunner) Run(b *state.Batch) error {
	fresh, err := r.afresh(r.ctx)
	if err != nil {
		return err
	}
	release, err := lockSoon(r.folder, b.ID)
	if errors.Is(err, localbackend.ErrLocked) {
		return nil
	} else if err != nil {
		return err
	}
	s, err := fresh.open(r.ctx)
	if err != nil {
		release()
		return err
	}
	r.notef("Running batch %s.", b.ID)
	ctx, stop := context.WithCancelCause(r.ctx)
	run := &pageRun{stop: stop, ended: make(chan struct{})}
	r.running.Store(b.ID, run)
	r.all.Go(func() {
		defer close(run.ended)
		defer stop(nil)
		b, err := fresh.runBatch(ctx, s, b, nil)
		r.noteUndone(fresh.undone)
		if errors.Is(err, fault.ErrStuck) {
			// The handler still runs, so its claim must last until the process has ended.
			r.stop(fmt.Errorf("batch %s: %w", b.ID, err))
			return
		}
		s.close()
		r.running.Delete(b.ID)
		release()
		r.report(b, err)
	})
	return nil
}

func (r *pageRunner) report(b *state.Batch, err error) {
	switch {
	case errors.Is(err, errLetGo):
		return
	case err == nil && b.AtLimit():
		r.notef("Batch %s has paused, with %s.", b.ID, recordCounts(b.Summary()))
		return
	case err == nil:
		r.notef("Batch %s has ended as %s, with %s.", b.ID, b.State, recordCounts(b.Summary()))
		return
	case !errors.Is(err, context.Canceled):
		r.notef("slicelane: %s", oneLine(err.Error()))
	}
	r.notef("Batch %s has stopped, with %s. To resume:\n  %s", b.ID, recordCounts(b.Summary()), r.command("resume", b.ID, "--wait"))
}
