package sink

import (
	"cmp"
	"context"
	"errors"
	"fmt"
	"io"
	"regexp"
	"slices"
	"strings"
	"sync"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/outcome"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/store"
)

// Files is where a backend keeps scratch data and results.
type Files struct {
	Objects backend.Objects
	// Store says which parts count, and Logs has the results of the slices that are not done.
	Store *store.Store
	Logs  *outcome.Logs
	// Scratch and Results are folders, ending in "/".
	Scratch, Results string
	// Approvals is the folder for those, on a stack. Otherwise it is empty, and each batch has its own among its scratch data.
	Approvals string

	// placer is that of the hurried batch that this process runs.
	placing sync.Mutex
	placer  *placer
}

// ScratchOf returns the scratch folder of the batch with that instance.
func (f *Files) ScratchOf(instance string) string { return f.Scratch + instance + "/" }

// FolderOf returns the folder of the batch's results that were given no other place. That of a step is within its flow's.
func (f *Files) FolderOf(b *state.Batch) string {
	if b.InFlow() {
		return f.rootFolderOf(b) + "steps/" + b.Job + "/"
	}
	return f.rootFolderOf(b)
}

func (f *Files) rootFolderOf(b *state.Batch) string {
	job := b.Job
	if b.InFlow() {
		job = state.JobOf(b.Step.Flow)
	}
	return f.Results + job + "/" + b.Root() + "/"
}

func (f *Files) result(b *state.Batch, name string) string { return f.FolderOf(b) + name }

// OutputOf returns where the batch's output goes.
func (f *Files) OutputOf(b *state.Batch) string {
	return cmp.Or(b.Settings.Output, f.rootFolderOf(b)+"output.jsonl")
}

// RejectsOf returns where the batch's rejects are joined, whether or not --rejects asks for a copy.
func (f *Files) RejectsOf(b *state.Batch) string { return f.result(b, "rejects.jsonl") }

// SummaryOf returns where the batch's summary goes.
func (f *Files) SummaryOf(b *state.Batch) string { return f.result(b, "summary.json") }

// JournalOf returns where the journal of a complete batch goes.
func (f *Files) JournalOf(b *state.Batch) string { return f.result(b, "journal.jsonl") }

// A name for a job's own file has no folder, and is not hidden.
var ownName = regexp.MustCompile(`^[\pL\pN][\pL\pN ._-]{0,199}$`)

// Write stores a file of the job's own beside the batch's summary, whole or not at all.
func (f *Files) Write(ctx context.Context, b *state.Batch, name string, write func(io.Writer) error) (location string, _ error) {
	location = f.result(b, name)
	taken := []string{f.OutputOf(b), f.RejectsOf(b), f.SummaryOf(b), f.JournalOf(b)}
	if !ownName.MatchString(name) || slices.ContainsFunc(taken, func(other string) bool { return strings.EqualFold(other, location) }) {
		return "", fmt.Errorf("%q cannot name a result: use letters, digits, spaces, dots, hyphens and underscores, and no name of the batch's own files", name)
	}
	return location, Save(ctx, f.Objects, location, Numbered(written(write)))
}

// Save joins pieces in one go.
func Save(ctx context.Context, objects backend.Objects, location string, pieces Pieces) error {
	_, err := objects.Join(ctx, backend.Join{To: location, Pieces: pieces, Save: func(backend.JoinProgress) error { return nil }})
	return err
}

// formatOf is the format of a result file whose name has been checked, or JSON Lines for none.
func formatOf(b *state.Batch, location string) outfile.Format {
	output, _ := outfile.FormatOf(location)
	output.RawCells, output.IDs, output.Steps = b.Settings.RawCells, b.RejectsHaveIDs(), b.IsFlow() || b.InFlow()
	return output
}

// Clean removes the scratch data that a complete batch has no more use for.
func (f *Files) Clean(ctx context.Context, b *state.Batch) error {
	if !KeepsParts(b) {
		return f.Objects.Remove(ctx, f.ScratchOf(b.Instance))
	}
	err := f.Objects.Remove(ctx, f.Logs.SegmentsOf(b.Instance))
	for _, folder := range []string{"spool/", "staged/", "bundles/"} {
		err = errors.Join(err, f.Objects.Remove(ctx, f.ScratchOf(b.Instance)+folder))
	}
	return err
}

// Erase removes all that a batch has outside its results, but for the slices and outcomes that --once must remember.
func (f *Files) Erase(ctx context.Context, r *store.Reminder) error {
	keepActs := r.SlicesUntil != 0
	err := f.Logs.EraseSegments(ctx, r.Instance, r.Erased, r.Slices, keepActs)
	if err == nil && !keepActs {
		err = f.Logs.EraseCompacted(ctx, r.Instance)
	}
	if err != nil {
		return err
	}
	if err := f.Objects.Remove(ctx, f.ScratchOf(r.Instance)); err != nil {
		return err
	}
	return f.Store.Erase(ctx, r)
}
