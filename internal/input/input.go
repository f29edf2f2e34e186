// Package input turns a batch's input into cuts for the slicer, and a cut back into records.
package input

import (
	"context"
	"encoding/json"
	"errors"
	"iter"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

var ErrBusy = errors.New("no slice is ready yet")

type Source struct {
	Objects batch.Objects
	Job     *batch.Job
	Batch   *batch.Batch
	Scratch string
	Staged  func(ctx context.Context, from int) iter.Seq2[Addition, error]
}

type Addition struct {
	Part    string `json:"part"`
	Spool   string `json:"spool"`
	Size    int64  `json:"size"`
	Records int64  `json:"records"`
}

type Cutter struct{}

var errUnwritten = errors.ErrUnsupported

func Pin(context.Context, batch.Objects, *batch.Settings) (batch.Object, error) {
	return batch.Object{}, errUnwritten
}
func Inspect(context.Context, batch.Objects, *batch.Job, *batch.Settings, batch.Object) error {
	return errUnwritten
}
func Open(context.Context, Source) (*Cutter, error)             { return nil, errUnwritten }
func (c *Cutter) Next(context.Context) (batch.Cut, error)       { return batch.Cut{}, errUnwritten }
func (c *Cutter) Save(context.Context) (json.RawMessage, error) { return nil, errUnwritten }
func (c *Cutter) Layout() *format.Layout                        { return nil }
func (c *Cutter) Close()                                        {}
func Load(context.Context, batch.Objects, *batch.Batch, string, batch.Cut) ([]format.Record, error) {
	return nil, errUnwritten
}
func Stage(context.Context, batch.Objects, string, string, iter.Seq2[format.Record, error]) (Addition, error) {
	return Addition{}, errUnwritten
}
func Records(context.Context, batch.Objects, *batch.Settings) iter.Seq2[format.Record, error] {
	return func(yield func(format.Record, error) bool) { yield(format.Record{}, errUnwritten) }
}
