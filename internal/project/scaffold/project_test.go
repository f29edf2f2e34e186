//go:build project

package scaffold

import (
	"crypto/sha256"
	"debug/buildinfo"
	"fmt"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"runtime"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/testing/manual"
)

// TestNewUser does what a new user does, outside the checkout, with each way of getting the command.
func TestNewUser(t *testing.T) {
	if os.Getenv("CFN_LINT") == "" {
		t.Fatal("CFN_LINT is not set: run make test-project")
	}
	home := t.TempDir()
	url, clone := publish(t), filepath.Join(home, "slicelane")
	run(t, home, "git", "clone", "--quiet", url)

	t.Run("the README and the page on money", func(t *testing.T) {
		wantText(t, run(t, clone, "make", "demo"), "The first invoices")
		shell := manual.NewShell(t, clone)
		for _, page := range []string{"README.md", "docs/money.md"} {
			for _, step := range manual.Steps(t, filepath.Join(clone, page)) {
				shell.Run(step)
			}
		}
		wantText(t, read(t, clone, "gross.csv"), "A-1,23.99")
		wantText(t, read(t, home, "billing", "paid-tuesday.csv"), "currency\nTX-1005,")

		run(t, clone, "sh", "-c", "! go run ./examples/vat run vat examples/vat/sales.csv --state bin/vat --out bin/gross.csv") // it is partial
		wantText(t, read(t, clone, "bin/gross.csv"), "A-1,23.99")
	})

	t.Run("installed from a clone", func(t *testing.T) {
		t.Setenv("GOBIN", filepath.Join(home, "bin"))
		run(t, clone, "go", "install", "./cmd/slicelane")
		command, work := filepath.Join(home, "bin", "slicelane"), t.TempDir()
		runBatch(t, command)
		wantText(t, run(t, work, command, "init", "billing"), "from the checkout", filepath.Base(clone))
		wantText(t, run(t, filepath.Join(work, "billing"), "make", "test", "demo"), "ok ", "12 done")
	})

	t.Run("from make dist", func(t *testing.T) {
		command, work := dist(t, clone), t.TempDir()
		wantText(t, run(t, work, command, "--version"), "version v0.0.1-test")
		runBatch(t, command)
		for _, language := range []string{"python", "node"} {
			t.Run(language, func(t *testing.T) { tryPackage(t, filepath.Join(clone, "dist"), language) })
		}
		wantText(t, run(t, work, command, "init", "billing", "--from", url), copyDir, url)

		// What the user commits must be enough, without the clone.
		commit(t, filepath.Join(work, "billing"))
		run(t, work, "git", "clone", "--quiet", "billing", "elsewhere")
		check(t, os.RemoveAll(clone))
		for want, from := range map[string][]string{"add --from": nil, "clone " + url + "-absent": {"--from", url + "-absent"}} {
			refused := exec.CommandContext(t.Context(), command, append([]string{"init", "refused"}, from...)...)
			refused.Dir = work
			if output, err := refused.CombinedOutput(); err == nil || !strings.Contains(string(output), want) || exists(work, "refused") {
				t.Errorf("%s: %v: %s", refused, err, output)
			}
		}
		tryProject(t, filepath.Join(work, "elsewhere"))
	})
}

// publish returns the URL of a repository that holds the work tree as it is now.
func publish(t *testing.T) (url string) {
	t.Helper()
	repository := filepath.Join(t.TempDir(), "slicelane.git")
	run(t, root, "git", "init", "--quiet", "--bare", repository)
	snapshot(t, root, "--git-dir", repository, "--work-tree", ".")
	return "file://" + filepath.ToSlash(repository)
}

func commit(t *testing.T, dir string) {
	t.Helper()
	run(t, dir, "git", "init", "--quiet")
	snapshot(t, dir)
}

func snapshot(t *testing.T, dir string, flags ...string) {
	t.Helper()
	flags = append(flags, "-c", "user.name=test", "-c", "user.email=test@example.com", "-c", "commit.gpgsign=false")
	run(t, dir, "git", append(flags, "add", ".")...)
	run(t, dir, "git", append(flags, "commit", "--quiet", "--message", "Begin")...)
}

// dist makes the release for this platform, and returns a copy of its command that is far from the checkout.
func dist(t *testing.T, checkout string) (command string) {
	t.Helper()
	platform := runtime.GOOS + "-" + runtime.GOARCH
	run(t, checkout, "make", "dist", "PLATFORMS="+platform, "VERSION=v0.0.1-test")
	zip := map[string]string{"arm64": ".zip", "amd64": "-x86_64.zip"}[runtime.GOARCH]
	if zips, _ := filepath.Glob(filepath.Join(checkout, "dist", "*.zip")); len(zips) != 3 {
		t.Errorf("it has built the functions of another platform: %q", zips)
	}
	for _, name := range []string{"slicelane-" + platform, "slicer" + zip, "worker" + zip, "finalizer" + zip} {
		wantText(t, read(t, checkout, "dist", "SHA256SUMS"), fmt.Sprintf("%x  %s\n", sha256.Sum256([]byte(read(t, checkout, "dist", name))), name))
	}
	command = filepath.Join(t.TempDir(), "slicelane")
	check(t, os.Rename(filepath.Join(checkout, "dist", "slicelane-"+platform), command))
	return command
}

func runBatch(t *testing.T, command string) {
	t.Helper()
	dir := t.TempDir()
	check(t, os.WriteFile(filepath.Join(dir, "in.csv"), []byte("id\n1\n"), 0o644))
	run(t, dir, command, "run", "convert", "in.csv", "--out", "out.jsonl")
	wantText(t, read(t, dir, "out.jsonl"), `{"id":"1"}`)
}

var commands = regexp.MustCompile("(?s)```sh\n(.*?)```")

func tryProject(t *testing.T, dir string) {
	t.Helper()
	wantText(t, run(t, dir, "sh", "-ec", commands.FindStringSubmatch(read(t, dir, "README.md"))[1]), "ok ", "12 done")
	wantText(t, read(t, dir, "refunds.csv"), "order,amount", "SO-1001,39.98")
	wantText(t, run(t, dir, "bin/billing", "run", "--help"), "billing run convert")
	wantText(t, run(t, dir, "bin/billing", "completion", "bash"), "__start_billing billing")

	run(t, dir, "make", "functions", "lint-template")
	for _, function := range []string{"slicer", "worker", "finalizer"} {
		info, err := buildinfo.ReadFile(filepath.Join(dir, ".aws-sam", "functions", function, "bootstrap"))
		check(t, err)
		wantText(t, info.String(), "example.com/billing/functions/"+function, "GOARCH=arm64")
	}
	if changed := run(t, dir, "git", "status", "--porcelain"); changed != "?? refunds.csv" {
		t.Errorf("building the project changed it:\n%s", changed)
	}
}

func wantText(t *testing.T, got string, want ...string) {
	t.Helper()
	for _, text := range want {
		if !strings.Contains(got, text) {
			t.Errorf("there is no %q in:\n%s", text, got)
		}
	}
}
