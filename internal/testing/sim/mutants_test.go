//go:build mutants

package sim_test

import (
	"cmp"
	"encoding/json"
	"os"
	"os/exec"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

// mutant is one rule, broken.
type mutant struct {
	name, file, rule, broken string
	// report matches the complaint that must be made, by TestSeeds unless test names a script.
	report, test string
}

var mutants = []mutant{
	// Slicing, claims and the ending.
	{
		name: "a release without the token", file: "state/attempt.go", report: "promise [1257]",
		rule: "case !s.Claim.Is(claim):", broken: "case s.State != SliceRunning:", test: "TestAWorkerThatWakesUpLate",
	},
	{
		name: "acknowledging a locked slice", file: "engine/dispatch/shared.go", report: "promise 6",
		rule: "case s.State == state.SliceDone ||", broken: "case s.State == state.SliceDone || s.State == state.SliceRunning ||",
	},
	{
		name: "a slicer that overwrites", file: "state/slicing.go", report: "promise [12]",
		rule: "if stored.Epoch > mine.Epoch {\n\t\treturn false, fault.ErrSuperseded", broken: "if stored.Epoch > mine.Epoch {\n\t\tmine.Version = stored.Version\n\t\treturn true, nil",
	},
	{
		name: "a slicer without its claim", file: "engine/slicer/fingerprint.go", report: "promise 2", test: "TestASlicerThatWakesUpLate",
		rule:   "return r.update(ctx, func(b *state.Batch) error { return state.NoteSHA256(b, sum) })",
		broken: "r.batch, err = r.Store.UpdateBatch(ctx, b, func(b *state.Batch) error { return state.NoteSHA256(b, sum) })\n\treturn err",
	},
	{
		name: "a call after a probe has failed", file: "engine/worker/outage.go", report: "promise 9", test: "TestRareCases",
		rule: "f.probe.Error = cause\n\tf.gate.stop()", broken: "f.probe.Error = cause",
	},
	{
		name: "completion before the totals are sealed", file: "state/verdict.go", report: "promise [13]",
		rule: "settled && sliced.Sealed", broken: "settled",
	},
	{
		name: "a lane without its claim", file: "engine/dispatch/dedicated.go", report: "promise 5",
		rule: "if !item.Claim.Is(lease.Claim) {", broken: "if item.Claim = lease.Claim; false {",
	},
	{
		name: "a verdict without the check of the sum", file: "state/verdict.go", report: "promise 1", test: "TestSlicesThatDoNotAddUp",
		rule: "if t.Done+t.Rejected+t.Unprocessed == released.Records &&", broken: "if true ||",
	},
	{
		name: "a claim from an earlier round", file: "state/attempt.go", report: "promise 6", test: "TestAWorkerFromAnEarlierRound",
		rule: "if s.ClaimedBy(c.Claim) || s.Round > b.Round {", broken: "if s.ClaimedBy(c.Claim) {",
	},
	{
		name: "freeing the claim of a stuck handler", file: "state/attempt.go", report: "promise 5",
		rule: "case r.Stuck:", broken: "case false:",
	},

	// Flows, and calls that answer later.
	{
		name: "dropping a record between steps", file: "source/step.go", report: "promise 13", test: "TestFlowSeeds",
		rule: "s.skip = s.at.Line", broken: "s.skip = s.at.Line + int64(s.at.Addition%2)",
	},
	{
		name: "doubling a record between steps", file: "source/step.go", report: "promise 13", test: "TestFlowSeeds",
		rule: "s.skip = s.at.Line", broken: "s.skip = 0",
	},
	{
		name: "an event for each step", file: "state/flow.go", report: "promise 13", test: "TestFlowSeeds",
		rule: "case ChoreHook, ChoreAnnounce:", broken: "case ChoreHook:",
	},
	{
		name: "an output that is put down to another line", file: "outcome/yields.go", report: "promise 13", test: "TestFlowSeeds",
		rule: "of = One(y.From + n/y.Outputs)", broken: "of = One(y.From + 0*n)",
	},
	{
		name: "forgetting a token", file: "engine/worker/task.go", report: "promise 8", test: "TestFlowSeeds",
		rule: "t.answer.Token = t.callToken()", broken: "t.answer.Token = \"\"",
	},

	// The log.
	{
		name: "a call before its announcement is stored", file: "engine/worker/announce.go", report: "promise 8",
		rule: " && a.tickets[to] <= stored {", broken: " {",
	},
	{
		name: "outcomes that wait for the end of the attempt", file: "engine/worker/writer.go", report: "promise 8",
		rule: "w.arm(w.delay)", broken: "w.arm(time.Hour)",
	},
	{
		name: "calls while the log lags", file: "engine/worker/gate.go", report: "promise 8", test: "TestNoCallStartsWhileTheLogLags",
		rule: "left := 2 * g.logDelay()", broken: "left := time.Hour",
	},
	{
		name: "a slow call's place used before its outcome is stored", file: "engine/worker/receive.go", report: "promise 8", test: "TestNoCallStartsWhileTheLogLags",
		rule: "l.unlogged = append(l.unlogged, t.ticket)", broken: "_ = l.unlogged",
	},
	{
		name: "taking a slice over without a fence", file: "state/attempt.go", report: "promise [128]",
		rule: "s.Log.Unfenced = s.Last().N", broken: "_ = s.Log",
	},
	{
		name: "closing a slice before its fence", file: "state/slice.go", report: "promise [18]", test: "TestACancelWaitsFor",
		rule: " || s.Log.Unfenced != 0 || !b.Stopping()", broken: " || !b.Stopping()",
	},
	{
		name: "forgetting what the claim has announced", file: "outcome/logs.go", report: "promise 8",
		rule: "n := s.Log.Announced; n > 0", broken: "n := s.Log.Announced; false",
	},
	{
		name: "a crash that leaves nothing in doubt", file: "outcome/fold.go", report: "promise [18]",
		rule: "if e.Result == state.Lost && !r.inDoubt {", broken: "if false {",
	},
	{
		name: "a compacted log without its crashes", file: "outcome/log.go", report: "promise 8",
		rule: "case Failed, Crashed:", broken: "case Failed:",
	},
	{
		name: "results in the order of their calls", file: "outcome/log.go", report: "promise 3",
		rule: "return cmp.Compare(a.From, b.From)", broken: "return 0",
	},
	{
		name: "writes that commit apart from their segment", file: "engine/worker/writer.go", report: "promise 2",
		rule: "next, err := w.store(at, s, effects)", broken: "next, err := w.store(at, s, nil)",
	},

	// Leases.
	{
		name: "a lease that is not renewed", file: "state/attempt.go", report: "promise 5", test: "TestASlowSliceKeepsItsLease",
		rule: "s.Claim.Expires = max(s.Claim.Expires, renewed.Expires)", broken: "_ = renewed",
	},
	{
		name: "calls that outlast their lease", file: "engine/host/lease.go", report: "promise 5", test: "TestAWorkerThatIsCutOffEndsItsCalls",
		rule: "lapse    = leaseLength - 5*time.Second", broken: "lapse    = time.Hour",
	},
	{
		name: "a lease as long as the timeout", file: "engine/host/lease.go", report: "promise 6", test: "TestADeadWorkersSliceIsFreeWithinAMinute",
		rule: "Add(leaseLength + skew)", broken: "Add(l.host.MaxSliceTimeout + Overhead)",
	},

	// Failures and outages.
	{
		name: "charging a failure that is free", file: "outcome/trouble.go", report: "(?:promise 8|no right to fail)",
		rule: "case !f.free:", broken: "case true:",
	},
	{
		name: "charging a failure in an outage", file: "outcome/trouble.go", report: "(?:promise 8|no right to fail)",
		rule: "case inOutage && !f.crashed:", broken: "case inOutage && false:",
	},
	{
		name: "a third crash that blames all calls in flight", file: "engine/worker/schedule.go", report: "(?:promise 8|no right to fail)", test: "TestThreeCrashesFind",
		rule: "p.alone = chosen == isSuspect\n\tp.killsWorker = p.killsWorker && p.alone", broken: "",
	},
	{
		name: "rejecting the rest of a group", file: "engine/worker/giveup.go", report: "promise 8",
		rule: "s.job.HoldGroup && ", broken: "",
	},
	{
		name: "rejecting a whole slice for one record", file: "engine/worker/schedule.go", report: "promise 8",
		rule: "return !p.perRecord && p.batch.Rejecting() &&", broken: "return false &&",
	},
	{
		name: "an outage that each worker must see for itself", file: "state/signs.go", report: "(?:promise [89]|no right to fail)", test: "TestAnOutageIsWaitedOut",
		rule: "case noSuccess && enough", broken: "case noSuccess && enough && false",
	},
	{
		name: "giving a record up before the batch has looked", file: "engine/worker/schedule.go", report: "(?:promise [89]|no right to fail)", test: "TestAnOutageIsWaitedOut",
		rule: "case !t.GivenUp && t.LastError() > p.cleared", broken: "case false && t.LastError() > p.cleared",
	},
	{
		name: "taking a record that has failed before for an outage", file: "engine/worker/failure.go", report: "(?:promise 9|retries without faults)",
		rule: "if !known && s != nil &&", broken: "if s != nil &&",
	},
	{
		name: "calls beside the probe", file: "engine/worker/worker.go", report: "promise 9",
		rule: "return a.runAsProbe(ctx, seen)", broken: "a.probe = &state.Probe{}",
	},

	// Controls, order and memory.
	{
		name: "calls after a pause", file: "engine/worker/gate.go", report: "promise 11",
		rule: "case !b.Active(), b.Throttle", broken: "case b.Throttle",
	},
	{
		name: "fewer lanes that start at once", file: "state/throttle.go", report: "promise 11", test: "TestFewerLanesWaitForTheSlicesThatRun",
		rule: "n := b.Throttle.Narrowing; n.Active {", broken: "n := b.Throttle.Narrowing; false {",
	},
	{
		name: "taking an ID from a record that is being called", file: "state/once.go", report: "promise 10",
		rule: "return Recalled{Busy: true}", broken: "return Recalled{}",
	},
	{
		name: "remembering a record that was rejected", file: "state/once.go", report: "promise 10",
		rule: "case log.Acted:", broken: "case log.Acted || s.State == SliceDone:",
	},
	{
		name: "a result from another version", file: "source/ids/keys.go", report: "promise 12", test: "TestReuseSeeds",
		rule: "job.Name, version, params", broken: `job.Name, "", params`,
	},
	{
		name: "trusting the index over the log's key", file: "engine/worker/reuse.go", report: "promise 12", test: "TestReuseSeeds",
		rule: "return result.Key != r.keys[group.From]", broken: "return result.Key == outcome.Key{}",
	},
	{
		name: "paying for a record that is being called", file: "engine/worker/reuse.go", report: "promise 12", test: "TestReuseSeeds",
		rule: "if is.Busy {", broken: "if false {",
	},
	{
		name: "a call for each of two equal records", file: "engine/worker/equals.go", report: "promise 12", test: "TestReuseSeeds",
		rule: "case r.mayShare(first, group):", broken: "case r.mayShare(first, group):\n\t\tcase false:",
	},
	{
		name: "releasing a batch that repeats another", file: "engine/slicer/stretch.go", report: "promise 4",
		rule: "err != nil || found == nil {", broken: "err != nil || found == nil || found.Records > 0 {",
	},
	{
		name: "passing a batch that has failed", file: "engine/finalizer/order.go", report: "--serial",
		rule: "&& other.Blocks()", broken: "&& !other.Closed()",
	},
	{
		name: "a task that comes as its batch ends", file: "engine/control/waiters.go", report: "promise 6",
		rule: "err != nil || !b.State.Ended()", broken: "true",
	},
	{
		name: "a rate for each batch", file: "state/lane.go", report: "promise 5", test: "TestBatchesWithUnlikeLanesShareOneRate",
		rule: "left -= other.Share", broken: "left -= 0",
	},
}

// TestMutants builds the engine with one rule broken at a time, and demands that the simulation notices.
func TestMutants(t *testing.T) {
	for _, m := range mutants {
		t.Run(m.name, func(t *testing.T) {
			t.Parallel()
			said, _ := exec.CommandContext(t.Context(), "go", "test", "-vet=off", "-overlay", overlay(t, m.file, m.rule, m.broken),
				"-run", cmp.Or(m.test, "TestSeeds$"), ".", "-seeds", "2000").CombinedOutput()
			caught := regexp.MustCompile(`(` + m.report + `:.{0,80})(?s:.*?-seed (\d+))?`).FindSubmatch(said)
			if caught == nil {
				t.Fatalf("no report of %s in:\n%s", m.report, said)
			}
			t.Logf("caught by %s: %s", cmp.Or(m.test, "seed "+string(caught[2])), caught[1])
		})
	}
}

// overlay returns a file that makes the go command see one of the engine's files changed.
func overlay(t *testing.T, file, rule, broken string) string {
	t.Helper()
	original, err := filepath.Abs(filepath.Join("..", "..", file))
	if err != nil {
		t.Fatal(err)
	}
	source, err := os.ReadFile(original)
	if n := strings.Count(string(source), rule); err != nil || n != 1 {
		t.Fatalf("%s has the rule %q %d times: %v", file, rule, n, err)
	}
	changed, list := filepath.Join(t.TempDir(), filepath.Base(file)), filepath.Join(t.TempDir(), "overlay.json")
	replace, _ := json.Marshal(map[string]map[string]string{"Replace": {original: changed}})
	for name, data := range map[string][]byte{changed: []byte(strings.Replace(string(source), rule, broken, 1)), list: replace} {
		if err := os.WriteFile(name, data, 0o600); err != nil {
			t.Fatal(err)
		}
	}
	return list
}
