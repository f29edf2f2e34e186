//go:build deployed

package deployed

import (
	"context"
	"fmt"
	"path/filepath"
	"slices"
	"strings"
	"sync"
	"testing"

	"github.com/aws/aws-sdk-go-v2/aws"
	cftypes "github.com/aws/aws-sdk-go-v2/service/cloudformation/types"
	"github.com/aws/aws-sdk-go-v2/service/dynamodb"
	"github.com/aws/aws-sdk-go-v2/service/s3"
	"github.com/aws/aws-sdk-go-v2/service/secretsmanager"

	"github.com/slicelane/slicelane/internal/testing/emulator"
)

// newProject is one that init has written.
func newProject(t *testing.T, flags ...string) *stack {
	t.Helper()
	s := newStack(t, filepath.Join(t.TempDir(), "billing"))
	run(t, root, append([]string{program(), "init", s.dir}, flags...)...)
	wantText(t, s.make("sam-validate"), "is a valid SAM Template")
	return s
}

// wantRefunds runs the job that every project begins with.
func (s *stack) wantRefunds() {
	s.Helper()
	b := s.upload("refunds", read(s.T, root, "internal/project/scaffold/starter/jobs/testdata/returns.csv"))
	if b.State != "succeeded" || b.Totals["refunded"].StringFixed(2) != "700.00" {
		s.Fatalf("the batch ended as %+v", b)
	}
	wantText(s.T, s.get(b.Output), `"SO-1001"`, "39.98")
}

// secret returns the ARN of a new one.
func (s *stack) secret(text string) string {
	client := secretsmanager.NewFromConfig(s.aws)
	made, err := client.CreateSecret(s.Context(), &secretsmanager.CreateSecretInput{Name: new("slicelane-" + emulator.Name()), SecretString: &text})
	check(s.T, err)
	s.Cleanup(func() {
		_, err := client.DeleteSecret(context.Background(), &secretsmanager.DeleteSecretInput{SecretId: made.ARN, ForceDeleteWithoutRecovery: new(true)})
		check(s.T, err)
	})
	return *made.ARN
}

// A variable of a package is read before main, which is the earliest that a job can look.
const greeter = `package jobs

import (
	"context"
	"os"

	"github.com/slicelane/slicelane"
)

var greeting = os.Getenv("WORD") + " " + os.Getenv("KEY")

var greet = slicelane.PerRecord("greet", func(context.Context, slicelane.Record[slicelane.Row]) (string, error) { return greeting, nil }, slicelane.Options{})
`

// TestGoProject also has the parameters that a production account asks for.
func TestGoProject(t *testing.T) {
	s := newProject(t, "--from", ".")
	write(t, greeter, s.dir, "jobs/greet.go")
	write(t, strings.Replace(read(t, s.dir, "jobs/jobs.go"), "[]slicelane.Job{", "[]slicelane.Job{greet, ", 1), s.dir, "jobs/jobs.go")
	secret := s.secret(`{"KEY": "s3cret"}`)
	t.Cleanup(func() { // which only succeeds if they were kept
		_, err := dynamodb.NewFromConfig(s.aws).DeleteTable(context.Background(), &dynamodb.DeleteTableInput{TableName: new(s.outputs["Table"])})
		check(t, err)
		_, err = s.s3().DeleteBucket(context.Background(), &s3.DeleteBucketInput{Bucket: new(s.outputs["Bucket"])})
		check(t, err)
	})
	s.deploy("TAGS=team=billing", small+"Environment=WORD=hello,OTHER= Secrets="+secret+
		" KeepData=true Tracing=Active DailyJob=refunds PermissionsBoundary=arn:aws:iam::aws:policy/PowerUserAccess")
	s.wantRefunds()
	s.wantOutput(s.upload("greet", "id\n1\n"), `"hello s3cret"`+"\n")
	if tags := s.describe(s.name).Tags; !slices.ContainsFunc(tags, func(tag cftypes.Tag) bool { return aws.ToString(tag.Value) == "billing" }) {
		t.Errorf("the stack has the tags %+v", tags)
	}
}

func TestNodeProject(t *testing.T) {
	s := newProject(t, "--lang", "node")
	s.deploy(small)
	s.wantRefunds()
}

// poison adds to a total on each call that returns. It fails on one record, and ends its process on another.
const poison = `import os, slicelane

@slicelane.per_record(slice_size=5, attempts=2, backoff=1)
def poison(record):
    if record.value["id"] == "7":
        raise ValueError("the ledger is locked")
    if record.value["id"] == "13":
        os._exit(1)
    slicelane.add_total("calls", 1)
    return record.value
`

// typed needs a package with compiled code, and reads a variable of its pool as it is loaded.
const typed = `import os, pydantic, slicelane

UNIT = os.environ["UNIT"]

class Row(pydantic.BaseModel):
    id: int

@slicelane.per_record
def typed(record):
    return {UNIT: Row(**record.value).id}
`

const pydantic = "pydantic==2.12.5"

// userPython is that of a virtual environment in which the job runs, and which no function can see. Like uv's, it has no pip.
var userPython = sync.OnceValues(func() (string, error) {
	folder := filepath.Join(dist, "venv")
	if err := prepare("python3", "-m", "venv", "--without-pip", folder); err != nil {
		return "", err
	}
	return filepath.Join(folder, "bin/python"), prepare("python3", "-m", "pip", "--python", folder, "install", "--quiet", "--no-compile", pydantic)
})

// addTyped gives a project in Python that job, and returns the variable with which build can load it.
// Its pool is the last table of the slicelane.toml that init writes.
func (s *stack) addTyped(runtime string) (variable string) {
	s.Helper()
	write(s.T, typed, s.dir, "jobs/typed.py")
	write(s.T, fmt.Sprintf("[project]\nname = \"billing\"\nversion = \"1\"\ndependencies = [%q, \"slicelane\"]\n", pydantic), s.dir, "pyproject.toml")
	more := fmt.Sprintf("runtime = %q\nenvironment = { UNIT = \"cents\" }\n[jobs.typed]\nhandler = \"jobs/typed.py\"\n", runtime)
	write(s.T, read(s.T, s.dir, "slicelane.toml")+more, s.dir, "slicelane.toml")
	python, err := userPython()
	check(s.T, err)
	return "SLICELANE_PYTHON=" + python
}

func (s *stack) wantTyped() {
	s.Helper()
	s.wantOutput(s.upload("typed", "id\n07\n"), `{"cents":7}`+"\n")
}

// ownRuntime returns the one of Lambda's that python3 is here.
func ownRuntime(t *testing.T) string {
	t.Helper()
	return run(t, root, "python3", "-c", "import sys; print('python%d.%d' % sys.version_info[:2], end='')")
}

// TestPythonProject names another runtime than this machine's Python, on which the emulator runs the handlers all the same.
func TestPythonProject(t *testing.T) {
	s := newProject(t, "--lang", "python")
	runtime := "python3.13"
	if ownRuntime(t) == runtime {
		runtime = "python3.12"
	}
	python := s.addTyped(runtime)
	write(t, poison, s.dir, "jobs/poison.py")
	write(t, read(t, s.dir, "slicelane.toml")+"\n[jobs.poison]\nhandler = \"jobs/poison.py\"\n", s.dir, "slicelane.toml")
	tutorial := s.addTutorial()
	s.deploy(small+tutorial.params, python)
	s.wantRefunds()
	s.wantTyped()
	tutorial.finish()

	csv, _ := rows(1, 20)
	b := s.upload("poison", csv)
	if b.State != "failed" || b.Records.Done != 18 {
		t.Fatalf("the batch ended as %+v", b)
	}
	wantText(t, s.slicelane(0, "errors", b.Batch), "the ledger is locked", "line 8", "line 14")
	b = s.batch(3, "retry", b.Batch, "--reject-failed", "--wait")
	if got := fmt.Sprint(b.Records.Done, b.Records.Rejected, b.Totals["calls"]); got != "18 2 18" {
		t.Errorf("the retry ended as %+v", b)
	}
}
