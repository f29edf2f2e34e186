//go:build languages

package libraries_test

import (
	"maps"
	"os"
	"path/filepath"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/backend/memory"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/project/build"
	"github.com/slicelane/slicelane/internal/project/catalog"
	"github.com/slicelane/slicelane/internal/state"
)

// project holds the text of each file.
type project map[string]string

var versioned = project{
	"job.py": `import os
import slicelane
import helper

PROMPT = "be brief"


@slicelane.per_record
def used(record):
    return "used job"


@slicelane.per_record(depends="prompt.txt", backoff=0.001)
def score(record):
    if "edit" in record.value:
        with open(os.path.join(os.path.dirname(__file__), record.value["edit"]), "a") as file:
            file.write("\nEDITED = 1\n")
    if "exit" in record.value:
        os._exit(1)
    if "late" in record.value:
        from parts import late
        return late.WORD
    return f"{PROMPT!r:>{9}} {helper.WORD} {used(record)}"


@slicelane.per_record(rate=5)
def other(record):
    import unused
    return "other job"
`,
	"helper.py":      `WORD = "helped"`,
	"parts/late.py":  "from . import deep\nWORD = 'later'",
	"parts/deep.py":  `WORD = "deepest"`,
	"unused.py":      `WORD = "idle"`,
	"computed.py":    "import importlib, slicelane\n@slicelane.per_record\ndef score(record): return importlib.import_module(record.value)",
	"parts/late.mjs": `export { word } from "./deep.mjs"; // later`,
	"parts/deep.mjs": `export const word = "deepest";`,
	"helper.cjs":     `exports.word = require("./words.json").word;`,
	"words.json":     `{"word": "helped"}`,
	"unused.mjs":     `export const word = "idle";`,
	"computed.mjs":   "import { perRecord } from 'slicelane';\nexport const score = perRecord((record) => import(`./${record.value}.mjs`));",
	"job.mjs": `import fs from "node:fs";
import { perRecord } from "slicelane";
import "installed";
import helper from "./helper.cjs";

export const score = perRecord(async ({ value }) => {
  if (value.edit) fs.appendFileSync(new URL(value.edit, import.meta.url), "\n// edited\n");
  if (value.exit) process.exit(1);
  return value.late ? (await import("./parts/late.mjs")).word : "be brief " + helper.word;
}, { depends: "prompt.txt", backoff: 0.001 });
`,
	"node_modules/installed/index.js": `// a package`,
	"prompt.txt":                      "Score this",
}

// edited returns the project with a text replaced wherever it is.
func (p project) edited(old, replacement string) project {
	changed := maps.Clone(p)
	for name, text := range p {
		changed[name] = strings.ReplaceAll(text, old, replacement)
	}
	return changed
}

// write puts the project in a new folder.
func (p project) write(t *testing.T) string {
	t.Helper()
	t.Setenv("PYTHONDONTWRITEBYTECODE", "1")
	dir := t.TempDir()
	for name, text := range p {
		path := filepath.Join(dir, name)
		if os.MkdirAll(filepath.Dir(path), 0o700) != nil || os.WriteFile(path, []byte(text), 0o600) != nil {
			t.Fatalf("cannot write %s", path)
		}
	}
	return dir
}

func (p project) rig(t *testing.T, file string) *rig {
	t.Helper()
	return &rig{T: t, file: filepath.Join(p.write(t), file), name: "score", objects: memory.NewObjects()}
}

func (r *rig) version(s state.Settings) handler.Version {
	r.Helper()
	r.load()
	version, err := r.job.VersionOf(&s)
	r.check(err)
	return version
}

func TestAVersionFollowsWhatTheJobMayRun(t *testing.T) {
	type edit struct{ old, replacement string }
	for file, edits := range map[string]map[edit]bool{
		"job.py": {
			{"be brief", "be long"}: true, {"helped", "hindered"}: true, {"'later'", "'sooner'"}: true, {"deepest", "deeper"}: true,
			{"used job", "needed job"}: true, {"Score this", "Score that"}: true, {"!r:>", "!s:>"}: true,
			{"other job", "another job"}: false, {"rate=5", "rate=6"}: false, {"idle", "lazy"}: false,
			{"backoff=0.001", "backoff=0.002, rate=50"}: false, {"backoff=0.001", "backoff=0.001, slice_size=7"}: true,
			{"per_record\ndef used", "per_record(lanes=2)\ndef used"}:                 false,
			{`PROMPT = "be brief"`, "# What it asks.\nPROMPT = (\n    'be brief'\n)"}: false,
		},
		"job.mjs": {
			{"be brief", "be long"}: true, {"helped", "hindered"}: true, {"deepest", "deeper"}: true, {"Score this", "Score that"}: true,
			{"idle", "lazy"}: false, {"a package", "a newer package"}: false,
		},
		"computed.py":  {{"idle", "lazy"}: true, {"deepest", "deeper"}: true},
		"computed.mjs": {{"idle", "lazy"}: true, {"a package", "a newer package"}: false},
	} {
		was := versioned.rig(t, file).version(defaults).Name
		for e, changes := range edits {
			if now := versioned.edited(e.old, e.replacement).rig(t, file).version(defaults).Name; (now != was) != changes {
				t.Errorf("%s, with %q for %q: the version was %s, and is %s", file, e.replacement, e.old, was, now)
			}
		}
	}
}

func TestAVersionSaysWhatItCovers(t *testing.T) {
	for file, want := range map[string]string{
		"job.py":  "job.py helper.py parts/deep.py parts/late.py prompt.txt",
		"job.mjs": "job.mjs helper.cjs parts/deep.mjs parts/late.mjs words.json prompt.txt",
	} {
		r := versioned.rig(t, file)
		r.want(file, strings.ReplaceAll(strings.Join(r.version(defaults).Covers, " "), filepath.Dir(r.file)+"/", ""), want)
	}
}

// A release that changes this has every stored result paid for again. It is the same under every Python.
func TestAPythonVersionIsStable(t *testing.T) {
	r := versioned.rig(t, "job.py")
	r.want("version", r.version(defaults).Name, "job.py sha256:12354d0c6745")
}

func TestCodeThatChangesDuringARunGivesNoResults(t *testing.T) {
	for _, c := range []struct{ file, first, want string }{
		{"job.py", `{"edit":"helper.py","exit":1}`, "job.py or a file that it loads has changed during the run"},
		{"job.mjs", `{"edit":"helper.cjs","exit":1}`, "job.mjs or a file that it loads has changed during the run"},
		{"job.py", `{"edit":"prompt.txt"}`, "prompt.txt has changed during the run"},
		{"job.mjs", `{"edit":"parts/deep.mjs"}`, "deep.mjs has changed during the run"},
	} {
		r := versioned.rig(t, c.file)
		got := r.run(state.Settings{SliceSize: 1, Controls: state.Controls{Lanes: 1}}, c.first, `{"late":1}`)
		r.wantText(got.State+" "+got.Error, "failed", c.want)
		r.want("done", got.Records.Done, 1-strings.Count(c.first, "exit"))

		was, _ := r.job.VersionOf(&defaults)
		r.check(handler.Jobs{r.job}.Close())
		if now, err := r.job.VersionOf(&defaults); err != nil || now.Name == was.Name {
			t.Errorf("%s: the next run has the version %s, %v", c.first, now.Name, err)
		}
	}
}

func TestPythonImportsLateWhatItHasDigested(t *testing.T) {
	r := versioned.edited("EDITED", "WORD").rig(t, "job.py")
	r.want("output", r.run(controls(state.Controls{Lanes: 1}), `{"edit":"parts/late.py","late":1}`).output, lines(`"later"`))
}

func TestAGivenVersionLetsTheCodeChange(t *testing.T) {
	r := versioned.edited(`depends="prompt.txt"`, `version="v3"`).rig(t, "job.py")
	got := r.run(state.Settings{SliceSize: 1, Controls: state.Controls{Lanes: 1, Attempts: 1}}, `{"edit":"helper.py","exit":1}`, "{}")
	r.want("done and version", []any{got.Records.Done, r.version(defaults).Name}, []any{1, "v3"})
}

func TestEveryFunctionOfAStackHasTheLocalVersion(t *testing.T) {
	template, err := os.ReadFile("../../../template.yaml")
	p := maps.Clone(versioned)
	maps.Copy(p, project{
		"template.yaml": string(template), "built/slicer/bootstrap": "", "built/worker/bootstrap": "", "built/finalizer/bootstrap": "",
		"tools/total.jq": ".total",
		catalog.File: `jobs.score = {handler = "job.py:score"}
			jobs.total = {command = ["jq", "-f", "tools/total.jq"], pool = "tools", depends = "prompt.txt"}
			pools.tools = {code = "tools"}`,
	})
	r := p.rig(t, "")
	r.check(err)
	t.Chdir(r.file)
	local, err := catalog.Read(r.file)
	r.check(err)
	_, err = build.Build(t.Context(), build.Options{Catalog: local, Architecture: "arm64", Functions: "built", Say: func(string) {}})
	r.check(err)
	slicer, err := catalog.ReadManifest(filepath.Join(r.file, build.Folder, "slicer"))
	r.check(err)
	versionOf := func(c *catalog.Catalog, name string, depends ...string) (string, error) {
		jobs, err := c.With(t.Context(), nil, func(string) {})
		r.check(err)
		defer jobs.Close()
		job, err := jobs.Named(name)
		r.check(err)
		version, err := job.VersionOf(&state.Settings{Depends: depends})
		return version.Name, err
	}
	want := map[string]string{}
	for _, name := range []string{"score", "total"} {
		want[name], err = versionOf(local, name, "unused.py")
		r.check(err)
		_, err = os.Stat(filepath.Join(build.Folder, "pools", local.Jobs[name].Pool, "prompt.txt"))
		r.check(err)
	}
	t.Chdir(slicer.Dir)
	t.Setenv("PATH", "")
	for name := range want {
		got, err := versionOf(slicer, name, "unused.py")
		r.check(err)
		r.want(name, got, want[name])
	}
	if _, err := versionOf(slicer, "score", "words.json"); !fault.Is[*fault.UsageError](err) || !strings.Contains(err.Error(), "is not deployed") {
		t.Errorf("a file that is not deployed gave %v", err)
	}
}

func TestUnderReuseAVersionCoversWhatIsReadOnLoading(t *testing.T) {
	reading := project{
		"reads.py": "import pathlib, slicelane\nhere = pathlib.Path(__file__).parent\nopen(here / 'calls.txt', 'a')\n" +
			"TEXTS = [(here / name).read_text() for name in ('prompt.txt', 'api_key.txt', 'calls.txt')]\n@slicelane.per_record\ndef score(record): return TEXTS",
		"reads.mjs": "import { readFileSync } from 'node:fs';\nimport { perRecord } from 'slicelane';\n" +
			"const texts = ['prompt.txt', 'api_key.txt'].map((name) => readFileSync(new URL(name, import.meta.url), 'utf8'));\nexport const score = perRecord(() => texts);",
		"prompt.txt": "Score this", "api_key.txt": "first key", "calls.txt": "one call",
	}
	for _, file := range []string{"reads.py", "reads.mjs"} {
		for _, reuse := range []bool{true, false} {
			was := reading.rig(t, file).version(state.Settings{Reuse: reuse})
			for text, changes := range map[string]bool{"Score this": reuse, "first key": false, "one call": false} {
				if now := reading.edited(text, "edited").rig(t, file).version(state.Settings{Reuse: reuse}); (now.Name != was.Name) != changes {
					t.Errorf("%s, with reuse %t and without %q: the version was %v, and is %v", file, reuse, text, was, now)
				}
			}
		}
	}
}
