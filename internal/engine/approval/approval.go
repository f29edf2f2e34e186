package approval

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"maps"

	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/sink"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// The folders. The template's policies name them.
const (
	given  = "given/"
	waived = "waived/"
)

// grant is an approval or a waiver.
type grant struct {
	Batch   string       `json:"batch"`
	Subject string       `json:"subject"`
	Due     state.Totals `json:"due"`
	// Approved is empty in a waiver.
	Approved state.Action `json:"approved,omitzero"`
}

// Limits returns the lower of the batch's own and its job's, which a deploy may have changed since the batch began.
func Limits(job *handler.Job, b *state.Batch) settings.Sums {
	limits := settings.Sums{}
	maps.Copy(limits, job.Defaults.ApproveOver)
	for column, amount := range b.Settings.ApproveOver {
		if own, has := limits[column]; !has || !settings.IsAbove(amount, own) {
			limits[column] = amount
		}
	}
	return limits
}

// Give stores a person's approval of a batch that waits for one.
func Give(ctx context.Context, files *sink.Files, b *state.Batch, approved state.Action) error {
	return put(ctx, files, b, given, grant{Due: b.Review.Due, Approved: approved})
}

// Waive stores that a batch, which has been cut to its end, has no more than these amounts to do.
func Waive(ctx context.Context, files *sink.Files, b *state.Batch, due state.Totals) error {
	return put(ctx, files, b, waived, grant{Due: due})
}

// Holds reports whether a batch with so many records may run under the limits.
func Holds(ctx context.Context, files *sink.Files, b *state.Batch, records int64, limits settings.Sums) (bool, error) {
	if len(limits) == 0 || records == 0 {
		return true, nil
	}
	g, err := get(ctx, files, b, waived, records)
	if err != nil || g != nil && state.Excess(g.Due, limits) == "" {
		return err == nil, err
	}
	g, err = get(ctx, files, b, given, records)
	return g != nil, err
}

// Take lets a batch that waits go on, if its approval has been given. It returns the batch as it then is.
func Take(ctx context.Context, files *sink.Files, b *state.Batch, now state.Now) (*state.Batch, error) {
	g, err := get(ctx, files, b, given, b.Slicer.Written.Records)
	if g == nil {
		return b, err
	}
	return files.Store.Act(ctx, b, g.Approved, func(b *state.Batch) error { return state.Approve(b, g.Approved, now) })
}

func locate(files *sink.Files, b *state.Batch, folder string) string {
	if files.Approvals == "" {
		return files.ScratchOf(b.Instance) + "approvals/" + folder + "grant.json"
	}
	return files.Approvals + folder + b.ID + "/" + b.Instance + ".json"
}

func put(ctx context.Context, files *sink.Files, b *state.Batch, folder string, g grant) error {
	g.Batch, g.Subject = b.ID, b.Subject(b.Slicer.Written.Records)
	text, _ := json.Marshal(g) // strings and numbers cannot fail
	return files.Objects.Put(ctx, locate(files, b, folder), text)
}

// get returns nil if there is none, or if it is for a batch that has since been made into another.
func get(ctx context.Context, files *sink.Files, b *state.Batch, folder string, records int64) (*grant, error) {
	text, err := read(ctx, files, locate(files, b, folder))
	var g grant
	switch {
	case errors.Is(err, fault.ErrNotFound):
		return nil, nil
	case errors.Is(err, fault.ErrChanged): // it is being written again, which must not pass for a changed input
		return nil, fmt.Errorf("read the approval of batch %s: %s", b.ID, err.Error())
	case err != nil:
		return nil, fmt.Errorf("read the approval of batch %s: %w", b.ID, err)
	case json.Unmarshal(text, &g) != nil || g.Subject != b.Subject(records):
		return nil, nil
	}
	return &g, nil
}

func read(ctx context.Context, files *sink.Files, location string) ([]byte, error) {
	object, err := files.Objects.Pin(ctx, location, "")
	if err != nil || object.Size == 0 {
		return nil, err
	}
	body, err := files.Objects.Read(ctx, object, 0, object.Size)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	return io.ReadAll(body)
}
