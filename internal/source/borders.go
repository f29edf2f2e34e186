package source

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"io"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/scan"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/source/spool"
	"github.com/slicelane/slicelane/internal/state"
)

// A large input is divided into partitions at borders: offsets in a plain file, row groups of a Parquet
// file, or entries in the listing of a folder, a manifest or a job's source. Borders depend on the input alone.
//
// A partition ends with the first record that ends beyond its border, or with that record's group, and a slice
// ends there too. So whoever begins at or before the border, and reads that far, knows where the next one starts.

const (
	// mostPartitions makes those of a huge input larger, since each takes the batch's own slicer some requests.
	mostPartitions = 2000
	// filesInPartition is the most that one has, however small they are.
	filesInPartition = 2048
)

// Divisible reports whether a batch's input may be divided into partitions.
func Divisible(job *handler.Job, s *state.Settings) bool {
	switch {
	case s.Staged || s.Regroup || s.Limit > 0 || s.Keys:
		return false
	case s.Input == "":
		return job.Partitions != nil
	}
	// The first two read each file whole in any case. A database's markers name the slices that format 1 cut.
	return !s.KnownByPlace() && job.Verify == nil && job.Begin == nil
}

// beyond reports whether a record that ends at p has crossed a border.
func (p position) beyond(border *position) bool {
	if border == nil {
		return false
	}
	order := cmp.Or(cmp.Compare(p.Run.Block, border.Run.Block), cmp.Compare(p.Run.Entry, border.Run.Entry))
	if order != 0 {
		return order > 0
	}
	return p.Offset > border.Offset || border.Offset == 0 && p.Line > border.Line
}

// divider returns the border after another, or nil if there is none. The zero position is the input's start.
type divider func(ctx context.Context, after position) (*position, error)

func undivided(context.Context, position) (*position, error) { return nil, nil }

// newDivider returns ErrBusy until a listing is whole.
func (c *Cutter) newDivider(ctx context.Context) (divider, error) {
	input := c.config.Batch.Input
	size := max(c.config.Batch.Partition, input.Size/mostPartitions)
	if input.Location == "" || pin.IsListing(input) {
		return c.divideListing(size), c.list(ctx)
	} else if input.Size < 2*size {
		return undivided, nil
	}
	in, err := c.openFile(ctx, input, c.reader(ctx, input), position{}, c.first)
	if err != nil {
		return nil, err
	}
	defer in.close()
	switch in := in.(type) {
	case *parquetStream:
		return divideRowGroups(in.rows.Groups(), size), nil
	case *textStream:
		if plain(in.layout) && !in.layout.SharesLines() {
			return func(_ context.Context, after position) (*position, error) {
				if next := max(after.Offset, in.layout.Start.Offset) + size; next+size/2 < input.Size {
					return &position{Offset: next}, nil
				}
				return nil, nil
			}, nil
		}
	}
	return undivided, nil
}

func divideRowGroups(groups []codec.RowGroup, size int64) divider {
	return func(_ context.Context, after position) (*position, error) {
		var rows, bytes int64
		for _, group := range groups {
			if bytes >= size && group.Rows > 0 {
				return &position{Line: rows}, nil
			}
			rows += group.Rows
			if rows > after.Line {
				bytes += group.Bytes
			}
		}
		return nil, nil
	}
}

// divideListing makes a partition of each that a source has named, or of as many files as fill one.
func (c *Cutter) divideListing(size int64) divider {
	var entries spool.RunReader // it stays where it was, which saves reading a block for each border
	return func(ctx context.Context, after position) (*position, error) {
		if entries.Scratch == nil || entries.At != after.Run {
			entries = spool.RunReader{Scratch: c.listings(), Run: c.cursor.Listing.Run, At: after.Run}
		}
		for bytes := int64(0); bytes < size; {
			e, err := entries.Next(ctx)
			if errors.Is(err, io.EOF) {
				return nil, nil
			} else if err != nil {
				return nil, err
			}
			bytes += max(listedFile(e).Size, size/filesInPartition, 1)
			if c.config.Batch.Input.Location == "" {
				break
			}
		}
		if entries.Run.Name(entries.At.Block) == "" {
			return nil, nil
		}
		return &position{Run: entries.At}, nil
	}
}

// guessTries bounds the lines that are tried as the start of a record.
const guessTries = 64

// guessStart returns what seems to be a boundary between two records, shortly before an offset in a plain file.
//
// A line may begin inside a quoted field. A scan from there either meets a quote that makes no sense, and the
// next line is tried, or falls into step at the end of that field. Only the batch's own slicer can tell if it has not.
func (c *Cutter) guessStart(ctx context.Context, before int64) (position, error) {
	from := max(before-c.sizes.read, c.first.Start.Offset)
	text, err := c.tracker.Fetch(ctx, c.config.Batch.Input, from, before, nil)
	if err != nil {
		return position{}, err
	}
	text, start := text[:bytes.LastIndexByte(text, c.first.Newline())+1], 0
	for try := 0; try < guessTries && start < len(text); try++ {
		start += bytes.IndexByte(text[start:], c.first.Newline()) + 1
		at := codec.Position{Offset: from + int64(start)}
		scanner := scan.NewScanner(bytes.NewReader(text[start:]), c.first, at, len(text)+1)
		for middle := from + int64(start+len(text))/2; scanner.Scan(); {
			if scanner.End().Offset >= middle {
				return position{Offset: scanner.End().Offset, Line: 1}, nil
			}
		}
	}
	if len(text) == 0 {
		return position{}, fault.Fatalf("no line ends shortly before byte %d", before)
	}
	return position{Offset: from + int64(len(text)), Line: 1}, nil
}
