package localbackend

import (
	"context"
	"io/fs"
	"iter"
	"os"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/batch"
)

// List implements batch.Objects. It follows links, and yields only regular files.
func (Objects) List(ctx context.Context, folder, after string) iter.Seq2[batch.Object, error] {
	return func(yield func(batch.Object, error) bool) {
		l := listing{after: after, yield: yield}
		if err := l.walk(ctx, folder, nil); err != nil {
			yield(batch.Object{}, err)
		}
	}
}

type listing struct {
	after   string
	yield   func(batch.Object, error) bool
	stopped bool
}

func (l *listing) walk(ctx context.Context, folder string, above []fs.FileInfo) error {
	if err := ctx.Err(); err != nil {
		return err
	}
	self, err := os.Stat(folder)
	if err != nil {
		return readError(folder, err)
	}
	if slices.ContainsFunc(above, func(info fs.FileInfo) bool { return os.SameFile(info, self) }) {
		return nil // a link back to a folder that is being listed
	}
	locations, err := children(folder)
	if err != nil {
		return readError(folder, err)
	}
	for _, location := range locations {
		switch {
		case strings.HasSuffix(location, "/"):
			if location > l.after || strings.HasPrefix(l.after, location) {
				err = l.walk(ctx, location, append(above, self))
			}
		case location > l.after:
			err = l.visit(location)
		}
		if err != nil || l.stopped {
			return err
		}
	}
	return nil
}

func (l *listing) visit(location string) error {
	info, err := os.Stat(location)
	if err == nil && info.Mode().IsRegular() {
		l.stopped = !l.yield(pinned(location, info), nil)
	}
	if err != nil && !missing(err) {
		return readError(location, err)
	}
	return nil
}

// children ends a folder's name with "/" before sorting, so that a walk is in the byte order of whole locations.
func children(folder string) ([]string, error) {
	entries, err := os.ReadDir(folder)
	if err != nil {
		return nil, err
	}
	locations := make([]string, 0, len(entries))
	for _, entry := range entries {
		if isDraft(entry.Name()) {
			continue
		}
		location, isDir := folder+entry.Name(), entry.IsDir()
		if entry.Type()&fs.ModeSymlink != 0 {
			info, err := os.Stat(location)
			isDir = err == nil && info.IsDir()
		}
		if isDir {
			location += "/"
		}
		locations = append(locations, location)
	}
	slices.Sort(locations)
	return locations, nil
}
