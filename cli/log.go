package cli

import (
	"bytes"
	"context"
	"log/slog"
	"slices"
)

func (c *console) logHandler() slog.Handler {
	notes := writerFunc(func(p []byte) (int, error) {
		c.notef("%s", bytes.TrimSuffix(p, []byte("\n")))
		return len(p), nil
	})
	return slog.NewTextHandler(notes, nil)
}

// quietEngine drops the engine's own routine lines, which the progress and the
// summary say better. The logger of an attempt, which handlers use, stays as it is.
type quietEngine struct{ slog.Handler }

func (q quietEngine) Enabled(_ context.Context, level slog.Level) bool {
	return level >= slog.LevelWarn
}

func (q quietEngine) WithAttrs(attrs []slog.Attr) slog.Handler {
	if slices.ContainsFunc(attrs, func(attr slog.Attr) bool { return attr.Key == "attempt" }) {
		return q.Handler.WithAttrs(attrs)
	}
	return quietEngine{q.Handler.WithAttrs(attrs)}
}
