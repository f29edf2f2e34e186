package cli

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"encoding/json"
	"fmt"
	"maps"
	"os"
	"os/exec"
	"regexp"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/state"
)

// environment is what a local job gets from the process that runs it, and not from its batch. A batch that
// goes on in another may give output of two kinds, so it is kept in its scratch folder and compared.
type environment struct {
	Folder string `json:"folder"`
	// Command is the file that an exec batch starts.
	Command string `json:"command,omitempty"`
	// Variables holds a digest of each environment variable. It is too short to give a secret away.
	Variables map[string]string `json:"variables"`
}

// ofTerminal matches the variables that differ between any two terminals, and that no job goes by.
var ofTerminal = regexp.MustCompile(`^(_|SHLVL|PS[0-4]|(OLD)?PWD|COLUMNS|LINES|DISPLAY|WINDOW.*|STY|TMUX.*|(COLOR|I)?TERM.*|.*_TTY|.*SESSION(_?ID)?|` +
	`(SSH|XDG|DBUS|GNOME|KONSOLE|KITTY|WEZTERM|ALACRITTY|VSCODE|WT|STARSHIP)_.*|INVOCATION_ID|JOURNAL_STREAM)$`)

func environmentHere(b *state.Batch) environment {
	here := environment{Variables: map[string]string{}}
	here.Folder, _ = os.Getwd() // one that is gone differs from any other
	if len(b.Settings.Command) > 0 {
		here.Command, _ = exec.LookPath(b.Settings.Command[0])
	}
	for _, variable := range os.Environ() {
		if name, _, _ := strings.Cut(variable, "="); !ofTerminal.MatchString(name) {
			digest := sha256.Sum256([]byte(b.Instance + variable))
			here.Variables[name] = hex.EncodeToString(digest[:2])
		}
	}
	return here
}

func environmentFile(s *workspace, b *state.Batch) string {
	return s.Files.ScratchOf(b.Instance) + "surroundings.json" // batches that are stored have this name
}

// handlesMore reports whether the job may be called again in this round or a later one.
func handlesMore(b *state.Batch) bool { return !b.Ending.Verdict.State.Complete() }

// noteEnvironment keeps the environment of this process, which is about to run the batch.
func noteEnvironment(ctx context.Context, s *workspace, b *state.Batch) error {
	if !handlesMore(b) {
		return nil
	}
	text, err := json.Marshal(environmentHere(b))
	if err != nil {
		return err
	}
	return s.Files.Objects.Put(ctx, environmentFile(s, b), text)
}

// changedEnvironment says how this process differs from the last one that ran a local batch.
func changedEnvironment(s *workspace, b *state.Batch) (changes []string) {
	var last environment
	text, err := os.ReadFile(backend.PathOf(environmentFile(s, b)))
	switch {
	case !handlesMore(b):
		return nil
	case err == nil && json.Unmarshal(text, &last) == nil:
	case len(b.Settings.Command) > 0 && b.Slicer.Epoch > 0:
		return []string{"it is not known in which folder and environment its command has run"}
	default:
		return nil
	}
	here := environmentHere(b)
	if here.Folder != last.Folder {
		changes = append(changes, fmt.Sprintf("the working folder is %s, and was %s", here.Folder, last.Folder))
	}
	if here.Command != last.Command && here.Command != "" {
		changes = append(changes, fmt.Sprintf("the command is %s, and was %s", here.Command, last.Command))
	}
	names := map[string][]string{} // by how they differ
	for name, digest := range last.Variables {
		if now, set := here.Variables[name]; !set {
			names["are no longer set"] = append(names["are no longer set"], name)
		} else if now != digest {
			names["have other values"] = append(names["have other values"], name)
		}
	}
	for name := range here.Variables {
		if _, was := last.Variables[name]; !was {
			names["are new"] = append(names["are new"], name)
		}
	}
	for _, how := range slices.Sorted(maps.Keys(names)) {
		slices.Sort(names[how])
		changes = append(changes, fmt.Sprintf("these variables %s: %s", how, strings.Join(names[how], ", ")))
	}
	return changes
}
