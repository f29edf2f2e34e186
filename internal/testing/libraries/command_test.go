//go:build languages

package libraries_test

import (
	"context"
	"encoding/json"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"sync"
	"testing"
	"time"
)

// built is the folder of the command, for the tests that use a library as its user does.
var built string

var buildCommand = sync.OnceValue(func() (err error) {
	built, err = os.MkdirTemp("", "slicelane-")
	if err != nil {
		return err
	}
	printed, err := exec.Command("go", "build", "-o", built, "../../../cmd/slicelane").CombinedOutput()
	if err != nil {
		return fmt.Errorf("%w: %s", err, printed)
	}
	return nil
})

func TestMain(m *testing.M) {
	m.Run()
	_ = os.RemoveAll(built)
}

// user is a folder in which the command is on the path, and both libraries are installed.
type user struct {
	*testing.T
	dir string
	env []string
}

func newUser(t *testing.T, files project) *user {
	t.Helper()
	u := &user{T: t, dir: t.TempDir()}
	u.check(buildCommand())
	libraries, err := filepath.Abs(sources)
	u.check(err)
	u.check(os.CopyFS(filepath.Join(u.dir, "node_modules", "slicelane"), os.DirFS(filepath.Join(libraries, "node"))))
	u.env = append(os.Environ(), "PATH="+built+":"+os.Getenv("PATH"), "PYTHONPATH="+filepath.Join(libraries, "python"),
		"PYTHONDONTWRITEBYTECODE=1", "XDG_STATE_HOME="+t.TempDir())
	u.write(files)
	return u
}

func (u *user) check(err error) {
	u.Helper()
	if err != nil {
		u.Fatal(err)
	}
}

func (u *user) write(files project) {
	u.Helper()
	for name, text := range files {
		path := filepath.Join(u.dir, name)
		u.check(os.MkdirAll(filepath.Dir(path), 0o700))
		u.check(os.WriteFile(path, []byte(text), 0o600))
	}
}

// read returns nothing for a file that is missing.
func (u *user) read(name string) string {
	text, _ := os.ReadFile(filepath.Join(u.dir, name))
	return string(text)
}

func (u *user) command(line string) *exec.Cmd {
	ctx, cancel := context.WithTimeout(u.Context(), 5*time.Minute)
	u.Cleanup(cancel)
	cmd := exec.CommandContext(ctx, "sh", "-c", "exec "+line)
	cmd.Dir, cmd.Env, cmd.WaitDelay = u.dir, u.env, time.Minute
	return cmd
}

// run returns the standard output of a shell's line, which must succeed.
func (u *user) run(line string) string {
	u.Helper()
	var said strings.Builder
	cmd := u.command(line)
	cmd.Stderr = &said
	printed, err := cmd.Output()
	if err != nil {
		u.Fatalf("%s: %v\n%s%s", line, err, printed, &said)
	}
	return string(printed)
}

func (u *user) want(what, got, want string) {
	u.Helper()
	if got != want {
		u.Errorf("%s: got\n%s\nwant\n%s", what, got, want)
	}
}

const repository = "../../.."

func TestTheRepositorysPackageIsTheLibrarys(t *testing.T) {
	u := &user{T: t, dir: repository}
	var root, library struct{ Name, Description, License, Engines, Exports json.RawMessage }
	u.check(json.Unmarshal([]byte(strings.ReplaceAll(u.read("package.json"), "./sdk/node/", "./")), &root))
	u.check(json.Unmarshal([]byte(u.read("sdk/node/package.json")), &library))
	(&rig{T: t}).want("package.json", root, library)
}
