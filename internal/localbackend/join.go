package localbackend

import (
	"context"
	"errors"
	"io"
	"io/fs"
	"os"
	"path/filepath"
	"time"

	"github.com/slicelane/slicelane/internal/batch"
)

const (
	// savePeriod is how often a join lets its caller check and renew its claim.
	savePeriod = time.Second
	// syncBytes is how much a join copies between two syncs, so that one that begins early has little left to sync.
	syncBytes = 16 << 20
)

// Join implements batch.Objects. It starts over every time, since a local copy
// is quick, and it syncs the result before that appears.
func (o Objects) Join(ctx context.Context, join batch.Join) (batch.Object, error) {
	if err := ctx.Err(); err != nil {
		return batch.Object{}, err
	}
	d, err := newResult(join.To)
	if err != nil {
		return batch.Object{}, err
	}
	defer d.discard()
	saved, unsynced := time.Now(), int64(0)
	for piece, err := range join.Pieces(0) {
		if err == nil {
			err = ctx.Err()
		}
		if err == nil {
			err = d.add(piece)
		}
		if unsynced += piece.To - piece.From; err == nil && unsynced > syncBytes {
			unsynced, err = 0, writeError(join.To, d.Sync())
		}
		if err == nil && time.Since(saved) > savePeriod {
			saved, err = time.Now(), join.Save(batch.JoinProgress{})
		}
		if err != nil {
			return batch.Object{}, err
		}
	}
	if err := d.Sync(); err != nil {
		return batch.Object{}, writeError(join.To, err)
	}
	if err := join.Save(batch.JoinProgress{}); err != nil {
		return batch.Object{}, err
	}
	if err := d.publish(); err != nil {
		return batch.Object{}, writeError(join.To, err)
	}
	if dir, err := os.Open(filepath.Dir(d.to)); err == nil {
		_ = dir.Sync() // not every system can sync a folder
		_ = dir.Close()
	}
	return o.Pin(context.WithoutCancel(ctx), join.To, "")
}

// CheckWritable reports why a result could not be written at location, and leaves nothing behind.
func CheckWritable(location string) error {
	dir := filepath.Dir(location)
	if info, err := os.Stat(dir); missing(err) || err == nil && !info.IsDir() {
		return batch.Usagef("cannot write %s: there is no folder %s; make it first", location, dir)
	}
	to, _, err := destination(location)
	if err != nil {
		return err
	}
	d, err := newDraft(to)
	if err != nil {
		return &batch.UsageError{Err: writeError(location, err)}
	}
	d.discard()
	return nil
}

// destination follows links, so that a result replaces the file and not the link. old is nil if there is no file.
func destination(location string) (to string, old fs.FileInfo, err error) {
	old, err = os.Stat(location)
	switch {
	case missing(err):
		return location, nil, nil
	case err != nil:
		return "", nil, writeError(location, err)
	case old.IsDir():
		return "", nil, batch.Usagef("cannot write %s: it is a folder; name a file", location)
	case !old.Mode().IsRegular():
		return "", nil, irregular(location)
	}
	to, err = filepath.EvalSymlinks(location)
	return to, old, writeError(location, err)
}

func newResult(location string) (*draft, error) {
	to, old, err := destination(location)
	if err != nil {
		return nil, err
	}
	RemoveStaleDrafts(to)
	d, err := newDraft(to)
	if err != nil {
		return nil, writeError(location, err)
	}
	if old != nil {
		_ = d.Chmod(old.Mode().Perm()) // a private file stays private, where the file system has modes
	}
	return d, nil
}

func (d *draft) add(piece batch.Piece) error {
	if piece.Location == "" {
		_, err := d.Write(piece.Data)
		return writeError(d.to, err)
	}
	part, _, err := openRange(batch.Object{Location: piece.Location}, piece.From, piece.To)
	if err != nil {
		return err
	}
	defer part.Close()
	if _, err := part.Seek(piece.From, io.SeekStart); err != nil {
		return readError(piece.Location, err)
	}
	// Between two files, CopyN copies inside the kernel.
	if _, err = io.CopyN(d.File, part, piece.To-piece.From); errors.Is(err, io.EOF) {
		return readError(piece.Location, io.ErrUnexpectedEOF)
	}
	return writeError(d.to, err)
}
