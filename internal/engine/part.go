package engine

import (
	"context"
	"crypto/sha256"
	"fmt"
	"io"
	"slices"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// part is the contents of a slice's scratch object. Output is JSON Lines until
// the slice is done, and then in the format of the batch's output.
type part struct {
	output, rejects []byte
	header          int
}

// partLocation belongs to one attempt, so a late writer cannot touch what was committed.
func (e *Engine) partLocation(b *batch.Batch, n, attempt int) string {
	return fmt.Sprintf("%sparts/%d-%d", e.scratch(b.Serial), n, attempt)
}

// outputOf is the format of a result file whose name has been checked, or JSON Lines for none.
func outputOf(b *batch.Batch, location string) format.Output {
	output, _ := format.OutputOf(location)
	output.RawCells = b.Settings.RawCells
	return output
}

// readPart returns what earlier attempts committed. The next part repeats it, so that a slice has one.
func (a *attempt) readPart(ctx context.Context) (part, error) {
	p := a.slice.Commit.Part
	data, err := a.readRange(ctx, a.partLocation(a.batch, a.slice.N, p.Attempt), 0, p.Output+p.Rejects)
	if err != nil {
		return part{}, err
	}
	return part{output: slices.Clip(data[:p.Output]), rejects: data[p.Output:]}, nil
}

func (a *attempt) extend(before part, result batch.Result, final bool) (after part, err error) {
	after = part{output: result.Output, rejects: format.AppendRejects(before.rejects, result.Rejects)}
	if len(before.output) > 0 {
		after.output = slices.Concat(before.output, result.Output)
	}
	if output := outputOf(a.batch, a.batch.Settings.Output); final && output.Delimiter != 0 && len(after.output) > 0 {
		if after.output, after.header, err = output.Table(after.output); err != nil {
			return after, fmt.Errorf("write the output as a table: %w", err)
		}
	}
	return after, nil
}

func (a *attempt) writePart(ctx context.Context, contents part) (batch.Part, error) {
	if len(contents.output)+len(contents.rejects) == 0 {
		return batch.Part{}, nil
	}
	p := batch.Part{
		Attempt: a.slice.Last().N, Header: int64(contents.header),
		Output: int64(len(contents.output)), Rejects: int64(len(contents.rejects)),
	}
	if p.Header > 0 {
		p.Shape = shape(contents.output[:p.Header])
	}
	location, data := a.partLocation(a.batch, a.slice.N, p.Attempt), contents.output
	data = append(data, contents.rejects...)
	// The handler's work is done, so the write is worth a few tries.
	for try := 1; ; try++ {
		err := a.config.Objects.Put(ctx, location, data)
		if err == nil {
			return p, nil
		}
		if try == 3 || batch.Permanent(err) || sleep(ctx, a.backoff(100*time.Millisecond, try)) != nil {
			return p, fmt.Errorf("store the output of slice %d: %w", a.slice.N, err)
		}
	}
}

func shape(header []byte) string {
	sum := sha256.Sum256(header)
	return alphabet.EncodeToString(sum[:10])
}

func (e *Engine) readRange(ctx context.Context, location string, from, to int64) ([]byte, error) {
	if from == to {
		return nil, nil
	}
	body, err := e.config.Objects.Read(ctx, batch.Object{Location: location}, from, to)
	if err != nil {
		return nil, err
	}
	defer body.Close()
	data := make([]byte, to-from)
	if _, err := io.ReadFull(body, data); err != nil {
		return nil, fmt.Errorf("read %s: %w", location, err)
	}
	return data, nil
}
