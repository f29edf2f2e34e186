//go:build languages && project

package libraries_test

import (
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"strings"
	"testing"
)

// TestInstallingFromGit downloads nothing. It leaves out the stack's functions, which the test of a new user builds.
func TestInstallingFromGit(t *testing.T) {
	t.Parallel()
	origin := &user{T: t, dir: repository}
	bare := filepath.Join(t.TempDir(), "slicelane.git")
	git := "git --git-dir " + bare + " --work-tree . -c user.name=test -c user.email=test@example.com -c commit.gpgsign=false "
	for _, line := range []string{"git init --quiet --bare " + bare, git + "add .", git + "commit --quiet --message Begin"} {
		origin.run(line)
	}
	// Go's cache goes by a checkout's path. This gives both clones the same one, so that only the first is compiled.
	shim := t.TempDir()
	program, err := exec.LookPath("go")
	origin.check(err)
	script := fmt.Sprintf("#!/bin/sh\nln -sfn \"$(pwd -P)\" %[1]q && cd %[1]q && exec %q \"$@\"\n", filepath.Join(shim, "clone"), program)
	origin.check(os.WriteFile(filepath.Join(shim, "go"), []byte(script), 0o700))
	files := project{
		"package.json": "{}",
		"main.py":      "import slicelane\n@slicelane.per_record\ndef job(r): return r.value * 2\nprint(*slicelane.run(job, [21]).outputs())",
		"main.mjs":     "import {perRecord, run} from 'slicelane';\nconst job = perRecord((r) => r.value * 2);\nconsole.log(...await (await run(job, [21])).outputs());",
	}
	for name, way := range map[string]struct{ install, script, command string }{
		"pip": {"python3 -m venv env && env/bin/pip install --no-index", "env/bin/python main.py", "env/bin/slicelane"},
		"npm": {"npm install --offline --no-audit --cache cache", "node main.mjs", "node_modules/.bin/slicelane"},
	} {
		t.Run(name, func(t *testing.T) {
			u := &user{T: t, dir: t.TempDir(), env: append(os.Environ(), "ARCHITECTURES=", "PYTHONPATH=", "PATH="+shim+":"+os.Getenv("PATH"))}
			u.write(files)
			u.run("sh -c '" + way.install + " git+file://" + bare + "'")
			u.want("the script", u.run(way.script), "42\n")
			if listed := u.run(way.command + " list"); !strings.Contains(listed, "succeeded") {
				t.Errorf("the command lists\n%s", listed)
			}
		})
	}
}
