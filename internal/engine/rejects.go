package engine

import (
	"bufio"
	"context"
	"errors"
	"fmt"
	"io"
	"iter"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// A batch's rejects are always joined as JSON Lines in its results folder.
// --rejects is a copy of those, so naming it late runs nothing again.

// rejectChunk is about how many bytes of rejects are held at once.
const rejectChunk = 1 << 20

func (e *Engine) rejectPieces(ctx context.Context, b *batch.Batch) pieces {
	return e.partPieces(ctx, b, nil, func(piece batch.Piece, p batch.Part) (batch.Piece, error) {
		piece.From, piece.To = p.Output, p.Output+p.Rejects
		return piece, nil
	})
}

// copyPieces renders the joined rejects in the format that to names. Piece 0
// is the header, and any other's number is one more than the offset it was read from.
func (e *Engine) copyPieces(ctx context.Context, b *batch.Batch, to string) pieces {
	output := outputOf(b, to)
	return func(from int) iter.Seq2[batch.Piece, error] {
		return func(yield func(batch.Piece, error) bool) {
			var files, begun bool
			header := func() bool {
				if begun || from > 0 || output.Delimiter == 0 {
					return true
				}
				begun = true
				return yield(batch.Piece{Data: output.RejectsHeader(b.Layout, files)}, nil)
			}
			for chunk, err := range e.joinedRejects(ctx, b) {
				if err != nil {
					yield(batch.Piece{}, err)
					return
				}
				if files = chunk.rejects[0].File != ""; !header() {
					return
				}
				piece := batch.Piece{N: chunk.offset + 1}
				if piece.N < from {
					continue
				}
				if output.Delimiter == 0 {
					piece.Data = format.AppendRejects(nil, chunk.rejects)
				} else {
					piece.Data = output.RejectRows(b.Layout, files, chunk.rejects)
				}
				if !yield(piece, nil) {
					return
				}
			}
			header()
		}
	}
}

type chunk struct {
	offset  int
	rejects []format.Reject
}

// joinedRejects reads the rejects in the results folder, in whole lines.
func (e *Engine) joinedRejects(ctx context.Context, b *batch.Batch) iter.Seq2[chunk, error] {
	return func(yield func(chunk, error) bool) {
		size, location := b.Ledger.Settled.RejectBytes, e.result(b, rejectsName)
		if size == 0 {
			return
		}
		body, err := e.config.Objects.Read(ctx, batch.Object{Location: location}, 0, size)
		if err != nil {
			yield(chunk{}, fmt.Errorf("read the rejects: %w", err))
			return
		}
		defer body.Close()
		lines := bufio.NewReader(body)
		for offset := 0; int64(offset) < size; {
			var text, line []byte
			for err == nil && len(text) < rejectChunk {
				line, err = lines.ReadBytes('\n')
				text = append(text, line...)
			}
			if err != nil && (!errors.Is(err, io.EOF) || int64(offset+len(text)) < size) {
				yield(chunk{}, fmt.Errorf("read %s: %w", location, err))
				return
			}
			rejects, err := format.ParseRejects(text)
			if !yield(chunk{offset, rejects}, err) || err != nil {
				return
			}
			offset += len(text)
		}
	}
}

// CopyRejects writes an ended batch's rejects to another file.
func (e *Engine) CopyRejects(ctx context.Context, id, location string) error {
	b, err := e.Batch(ctx, id)
	if err != nil {
		return err
	}
	if !b.State.Ended() {
		return batch.Usagef("batch %s is %s: its rejects can be written once it has ended", b.ID, b.State)
	}
	if err := checkResults(&batch.Settings{Input: b.Settings.Input, Output: b.Settings.Output, Rejects: location}); err != nil {
		return err
	}
	_, err = e.config.Objects.Join(ctx, batch.Join{
		To: location, Size: b.Ledger.Settled.RejectBytes, Pieces: e.copyPieces(ctx, b, location),
		Save: func(batch.JoinProgress) error { return nil },
	})
	return err
}

// Rejects returns the first limit rejects that have been committed, or all if limit is 0.
func (e *Engine) Rejects(ctx context.Context, id string, limit int) ([]format.Reject, error) {
	b, err := e.Batch(ctx, id)
	if err != nil || b.Ledger.Rejected() == 0 {
		return nil, err
	}
	if total := int(b.Ledger.Rejected()); limit <= 0 || limit > total {
		limit = total
	}
	var all []format.Reject
	if b.State.Complete() { // its parts are gone, or about to be
		for chunk, err := range e.joinedRejects(ctx, b) {
			if all = append(all, chunk.rejects...); err != nil || len(all) >= limit {
				return all[:min(len(all), limit)], err
			}
		}
		return all, nil
	}
	for piece, err := range e.rejectPieces(ctx, b)(0) {
		if err != nil {
			return all, err
		}
		text, err := e.readRange(ctx, piece.Location, piece.From, piece.To)
		if err != nil {
			return all, err
		}
		rejects, err := format.ParseRejects(text)
		if all = append(all, rejects...); err != nil || len(all) >= limit {
			return all[:min(len(all), limit)], err
		}
	}
	return all, nil
}
