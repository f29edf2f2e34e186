package engine

import (
	"cmp"
	"context"
	"iter"
	"slices"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// The files in a batch's results folder.
const (
	outputName  = "output.jsonl"
	rejectsName = "rejects.jsonl"
	summaryName = "summary.json"
)

// pieces yields the pieces of a result, from the one numbered from on.
type pieces = func(from int) iter.Seq2[batch.Piece, error]

// join writes a result, saving its progress in the batch.
func (f *finisher) join(ctx context.Context, to string, size int64, all pieces) (batch.Object, error) {
	return f.config.Objects.Join(ctx, batch.Join{
		To: to, Size: size, Resume: f.batch.Ending.Join, Pieces: all,
		Save: func(progress batch.JoinProgress) error {
			advanced := progress.Next > f.batch.Ending.Furthest
			err := f.save(ctx, func(b *batch.Batch) {
				if b.Ending.Join = progress; advanced {
					b.Ending.Furthest, b.Ending.Tries = progress.Next, 1
				}
			})
			if err == nil && advanced && f.spent() {
				return errOutOfTime
			}
			return err
		},
	})
}

func onePiece(data []byte) pieces {
	return func(from int) iter.Seq2[batch.Piece, error] {
		return func(yield func(batch.Piece, error) bool) {
			if from == 0 && len(data) > 0 {
				yield(batch.Piece{Data: data}, nil)
			}
		}
	}
}

// partPieces yields head as piece 0, and then what pick makes of each slice's part.
func (e *Engine) partPieces(ctx context.Context, b *batch.Batch, head []byte, pick func(batch.Piece, batch.Part) (batch.Piece, error)) pieces {
	return func(from int) iter.Seq2[batch.Piece, error] {
		return func(yield func(batch.Piece, error) bool) {
			if from == 0 && len(head) > 0 && !yield(batch.Piece{Data: head}, nil) {
				return
			}
			for s, err := range e.Slices(ctx, b, max(from-1, 0), b.Slicer.Released.Slices) {
				var piece batch.Piece
				if err == nil {
					piece, err = pick(batch.Piece{N: s.N + 1, Location: e.partLocation(b, s.N, s.Commit.Part.Attempt)}, s.Commit.Part)
				}
				if err == nil && piece.From == piece.To && len(piece.Data) == 0 {
					continue
				}
				if !yield(piece, err) || err != nil {
					return
				}
			}
		}
	}
}

func (e *Engine) outputLocation(b *batch.Batch) string {
	return cmp.Or(b.Settings.Output, e.result(b, outputName))
}

// OutputSoFar returns how the output will begin if the batch completes: the
// parts of the leading slices that are done. It is not ok for a table, whose header is not known yet.
func (e *Engine) OutputSoFar(ctx context.Context, b *batch.Batch) (join batch.Join, ok bool) {
	to, lead := e.outputLocation(b), *b
	if lead.Slicer.Released.Slices = b.Ledger.Seen; len(b.Ledger.Open) > 0 {
		lead.Slicer.Released.Slices = b.Ledger.Open[0].From
	}
	pieces := e.partPieces(ctx, &lead, nil, func(piece batch.Piece, p batch.Part) (batch.Piece, error) {
		piece.To = p.Output
		return piece, nil
	})
	allDone := b.Ledger.Settled.SlicesFailed == 0 && b.Active()
	return batch.Join{To: to, Size: b.Ledger.Settled.OutputBytes, Pieces: pieces}, allDone && outputOf(b, to).Delimiter == 0
}

func (f *finisher) joinOutput(ctx context.Context) (batch.Object, error) {
	b := f.batch
	to, size := f.outputLocation(b), b.Ledger.Settled.OutputBytes
	if size == 0 {
		return f.join(ctx, to, 0, onePiece(nil))
	}
	output := outputOf(b, to)
	var columns []string
	var header []byte
	if output.Delimiter != 0 {
		var err error
		if columns, err = f.columns(ctx, output); err != nil {
			return batch.Object{}, err
		}
		header = output.Header(columns)
	}
	common := shape(header)
	return f.join(ctx, to, size, f.partPieces(ctx, b, header, func(piece batch.Piece, p batch.Part) (batch.Piece, error) {
		if p.Shape == "" || p.Shape == common {
			piece.From, piece.To = p.Header, p.Output
			return piece, nil
		}
		table, err := f.readRange(ctx, piece.Location, 0, p.Output)
		if err != nil {
			return piece, err
		}
		rows, err := output.Widen(table, columns)
		return batch.Piece{N: piece.N, Data: rows}, err
	}))
}

// maxColumns bounds a table whose records keep bringing new keys.
const maxColumns = 16384

// columns returns the columns of all the parts, first seen first, so that no
// value is dropped and the result does not depend on where the slices fall.
func (f *finisher) columns(ctx context.Context, output format.Output) ([]string, error) {
	var columns []string
	shapes, known := map[string]bool{"": true}, map[string]bool{}
	for s, err := range f.Slices(ctx, f.batch, 0, f.batch.Slicer.Released.Slices) {
		if err != nil {
			return nil, err
		}
		p := s.Commit.Part
		if shapes[p.Shape] {
			continue
		}
		shapes[p.Shape] = true
		header, err := f.readRange(ctx, f.partLocation(f.batch, s.N, p.Attempt), 0, p.Header)
		if err != nil {
			return nil, err
		}
		names, err := output.Columns(header)
		if err != nil {
			return nil, err
		}
		for _, name := range slices.DeleteFunc(names, func(name string) bool { return known[name] }) {
			columns, known[name] = append(columns, name), true
		}
		if len(columns) > maxColumns {
			return nil, batch.Fatalf("the output has more than %d different keys: write it as .jsonl", maxColumns)
		}
	}
	return columns, nil
}
