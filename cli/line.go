package cli

import (
	"context"
	"maps"
	"os"
	"regexp"
	"slices"
	"strconv"
	"strings"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/input"
	"github.com/slicelane/slicelane/internal/localbackend"
)

// line spells a command line that works on the same site as this one.
func (a *app) line(words ...string) string {
	return shellLine(slices.Concat([]string{program()}, words, a.siteFlags())...)
}

// program is what the user typed to start this one, unless that was go run.
func program() string {
	if strings.Contains(os.Args[0], "go-build") {
		return "slicelane"
	}
	return os.Args[0]
}

func (a *app) siteFlags() []string {
	switch {
	case a.stackName != "":
		return []string{"--stack", a.stackName}
	case a.stateDir != defaultStateDir:
		return []string{"--state", a.stateDir}
	}
	return nil
}

// nextLine says how to go on with a local batch that no process is running. Once
// its input has changed, its own line would start another batch instead.
func (a *app) nextLine(ctx context.Context, b *batch.Batch) (what, line string) {
	if now, err := input.Pin(ctx, localbackend.Objects{}, &b.Settings); !b.Decided() && (err != nil || now.Version != b.Input.Version) {
		return "its input has changed or is gone, so it cannot go on; this line ends it", a.line("cancel", b.ID)
	}
	return "this line resumes it", a.runLine(b)
}

// runLine spells a line that resumes a local batch: all that is part of its identity.
func (a *app) runLine(b *batch.Batch) string {
	s := b.Settings
	words := []string{"run", b.Job}
	value := func(flag, value string) {
		if value != "" && !slices.Contains(b.Defaulted, flag) {
			words = append(words, flag, value)
		}
	}
	toggle := func(flag string, on bool) {
		if on && !slices.Contains(b.Defaulted, flag) {
			words = append(words, flag)
		}
	}
	if s.Input != "" {
		words = append(words, near(s.Input))
	}
	toggle("--staged", s.Staged)
	value("--key", s.Key)
	value("--out", near(s.Output))
	value("--rejects", near(s.Rejects))
	toggle("--raw-cells", s.RawCells)
	toggle("--keys", s.Keys)
	value("--format", s.Format)
	value("--delimiter", s.Delimiter)
	value("--encoding", s.Encoding)
	if s.SkipLines != nil {
		value("--skip-lines", strconv.Itoa(*s.SkipLines))
	}
	for _, column := range s.Columns {
		if strings.ContainsAny(column, ",\"\n") {
			column = `"` + strings.ReplaceAll(column, `"`, `""`) + `"`
		}
		value("--columns", column)
	}
	value("--dates", s.Dates)
	value("--decimal", s.Decimal)
	value("--group-by", s.GroupBy)
	toggle("--regroup", s.Regroup)
	if s.Limit > 0 {
		value("--limit", strconv.FormatInt(s.Limit, 10))
	}
	for _, name := range slices.Sorted(maps.Keys(s.Params)) {
		if !slices.Contains(b.Defaulted, name) {
			value("--param", name+"="+s.Params[name])
		}
	}
	if len(s.Command) > 0 {
		return a.line(words...) + " -- " + shellLine(s.Command...)
	}
	return a.line(words...)
}

var quotedCommand = regexp.MustCompile("`[^`]+`")

// advice turns the subcommands that the engine quotes into lines that can be pasted.
func (a *app) advice(text string) string {
	return quotedCommand.ReplaceAllStringFunc(text, func(quoted string) string {
		return "`" + strings.TrimSpace(shellLine(program())+" "+strings.Trim(quoted, "`")+" "+shellLine(a.siteFlags()...)) + "`"
	})
}
