//go:build emulator

package e2e

import (
	"encoding/json"
	"errors"
	"os"
	"os/exec"
	"path/filepath"
	"sync"
	"testing"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sts"

	"github.com/slicelane/slicelane/internal/testing/emulator"
	_ "github.com/slicelane/slicelane/internal/testing/nohome"
	"github.com/slicelane/slicelane/serverless"
)

const (
	root = "../../.."
	// patience bounds each wait. All stacks share one emulator, which serves a request at a time, so a wait can last most of the run.
	patience = 6 * time.Minute
)

// shared is what the scenarios have in common.
var shared struct {
	endpoint, account string
	source            source
	// bin holds the repository's functions and command, and self is the bootstrap for the test jobs.
	bin, self, rie, python string
	deployments            sync.Map // by stack name
}

func TestMain(m *testing.M) {
	shrink()
	switch os.Getenv("AWS_LAMBDA_FUNCTION_NAME") {
	case "Slicer":
		serverless.Slicer(testJobs...)
	case "Worker":
		serverless.Worker(testJobs...)
	case "Finalizer":
		serverless.Finalizer(testJobs...)
	case "Probe":
		lambda.Start(serveProbe)
	}
	m.Run()
}

func TestStack(t *testing.T) {
	prepare(t)
	// These two measure, so they run before the others begin.
	t.Run("start-up and memory", testFootprint)
	t.Run("requests a slice", testRequestCounts)
	t.Run("scenarios", func(t *testing.T) {
		t.Run("python project", testProject("python"))
		t.Run("node project", testProject("node"))
		t.Run("a flow in python", testTickets)
		t.Run("a flow in go", testSettle)
		t.Run("restrictions", testRestrictions)
		t.Run("freeze", testFreeze)
		t.Run("many joins", testManyJoins)
		t.Run("many calls", testManyCalls)
		t.Run("upload", testUpload)
		t.Run("bad uploads", testBadUploads)
		t.Run("bank file", testBankFile)
		t.Run("second person", testApproval)
		t.Run("reuse and repeats", testReuseAndRepeats)
		t.Run("approval and order", testApprovalAndOrder)
		t.Run("an output is kept", testOutputIsKept)
		t.Run("own bucket", testOwnBucket)
		t.Run("schedule", testSchedule)
		t.Run("sample events", testSampleEvents)
		t.Run("same bytes", testSameBytes)
		t.Run("side by side", testSideBySide)
		t.Run("folders and keys", testFoldersAndKeys)
		t.Run("source and staging", testSourceAndStaging)
		t.Run("submit", testSubmit)
		t.Run("standard input and stage", testStdinAndStage)
		t.Run("controls", testControls)
		t.Run("reader", testReader)
		t.Run("input bucket is read", testInputBucketIsRead)
		t.Run("task tokens", testTaskTokens)
		t.Run("secrets", testSecrets)
		t.Run("web page", testPage)
		t.Run("web page decides", testPageDecides)
		t.Run("doctor", testDoctor)
		t.Run("proof", testProof)
		t.Run("killed worker", testKilledWorker)
		t.Run("stuck handler", testStuckHandler)
		t.Run("slicer out of time", testSlicerOutOfTime)
		t.Run("failing slice", testFailingSlice)
		t.Run("reject failed", testRejectFailed)
		t.Run("interrupted join", testInterruptedJoin)
		t.Run("damaged parts", testDamagedParts)
		t.Run("wide input", testWideInput)
		t.Run("defaults turned off", testDefaultsTurnedOff)
		t.Run("vanished input", testVanishedInput)
		t.Run("malformed message", testMalformedMessage)
		t.Run("parameters", testParameters)
		t.Run("limits", testLimits)
	})
	t.Run("nothing unused is allowed", testNothingUnusedIsAllowed)
}

func prepare(t *testing.T) {
	t.Helper()
	shared.endpoint = emulator.Endpoint(t)
	tools := os.Getenv("SLICELANE_TOOLS")
	if tools == "" {
		t.Fatal("SLICELANE_TOOLS is not set: run make test-aws")
	}
	shared.rie, shared.bin = filepath.Join(tools, "bin", "aws-lambda-rie"), t.TempDir()
	var err error
	shared.self, err = os.Executable()
	check(t, err)
	run(t, "go", "build", "-tags", "lambda.norpc", "-ldflags", "-s -w", "-o", shared.bin, "./functions/...", "./cmd/slicelane", "./internal/testing/sandbox/confine")
	shared.python = filepath.Join(tools, "emulator", "bin", "python")
	check(t, json.Unmarshal(run(t, shared.python, "infra/translate.py", "template.yaml"), &shared.source))

	identity, err := sts.NewFromConfig(emulator.Config(shared.endpoint, "test")).GetCallerIdentity(t.Context(), nil)
	check(t, err)
	shared.account = *identity.Account

	// The operator's side finds AWS by the environment, as it does for users.
	front := emulator.NewProxy(t)
	front.Use(playLambda)
	for name, value := range map[string]string{
		"AWS_ENDPOINT_URL_LAMBDA": front.URL, "AWS_CONFIG_FILE": os.DevNull, "AWS_SHARED_CREDENTIALS_FILE": os.DevNull,
	} {
		t.Setenv(name, value)
	}
}

// run returns the output of a command that is run in the repository's root.
func run(t *testing.T, name string, args ...string) []byte {
	t.Helper()
	command := exec.CommandContext(t.Context(), name, args...)
	command.Dir = root
	output, err := command.Output()
	if exit, ok := errors.AsType[*exec.ExitError](err); ok {
		t.Fatalf("%s: %v\n%s%s", command, err, output, exit.Stderr)
	}
	check(t, err)
	return output
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}

func marshal(value any) []byte {
	text, err := json.Marshal(value)
	if err != nil {
		panic(err)
	}
	return text
}
