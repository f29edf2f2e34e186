//go:build emulator

package e2e

import (
	"slices"
	"strings"
	"testing"

	"github.com/aws/aws-sdk-go-v2/service/sqs"
	"github.com/google/go-cmp/cmp"

	"github.com/slicelane/slicelane/internal/awsbackend/stack"
	"github.com/slicelane/slicelane/internal/batch"
)

func testControls(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{params: object{"Lanes": 2}})
	ctx, e := t.Context(), d.operator.Engine()
	csv, want := orders(20)
	settings := batch.Settings{Input: d.put("in.csv", csv), SliceSize: 1, Key: "paused", Controls: batch.Controls{Lanes: 1, Rate: 1}}

	// At one record a second there is time to steer.
	id := d.submit("convert", settings)
	d.awaitBatch(id, "under way", func(b *batch.Batch) bool { return b.Ledger.Done() > 0 })
	_, err := e.Pause(ctx, id)
	check(t, err)
	d.awaitBatch(id, "at rest", func(b *batch.Batch) bool { return b.Watch.Token == "" })
	diagnosis, err := e.Diagnose(ctx, id)
	if diagnosis.State != "paused" || diagnosis.Records.Unprocessed == 0 || !strings.Contains(diagnosis.Next, "resume") {
		t.Errorf("the paused batch is diagnosed as %+v (%v)", diagnosis, err)
	}
	_, err = e.Set(ctx, id, batch.Controls{Lanes: 2, Rate: 1000})
	check(t, err)
	_, err = e.Resume(ctx, id)
	check(t, err)
	d.wantOutput(d.ended(id), want)
	if b, err := e.Batch(ctx, id); err != nil || b.Settings.Lanes != 2 {
		t.Errorf("after set, the batch is %+v (%v)", b, err)
	}

	settings.Key = "cancelled"
	id = d.submit("convert", settings)
	d.awaitBatch(id, "under way", func(b *batch.Batch) bool { return b.Ledger.Done() > 0 })
	_, err = e.Cancel(ctx, id)
	check(t, err)
	if c := d.ended(id); c.State != "cancelled" || c.Records.Unprocessed == 0 || c.Records.Done+c.Records.Unprocessed != 20 {
		t.Errorf("the batch ended as %+v", c)
	}
	_, err = e.Retry(ctx, id, false, batch.Controls{Rate: 1000})
	check(t, err)
	d.wantOutput(d.endedRound(id, 2), want)
}

func testDoctor(t *testing.T) {
	t.Parallel()
	faults := func(d *deployment) (checks []string) {
		findings, err := d.operator.Doctor(t.Context())
		check(t, err)
		for _, f := range findings {
			if f.OK == (f.Fix != "") || f.Detail == "" {
				t.Errorf("a finding lacks its detail or its fix: %+v", f)
			} else if !f.OK {
				checks = append(checks, f.Check)
			}
		}
		slices.Sort(checks)
		return checks
	}
	if got := faults(deploy(t, options{})); got != nil {
		t.Errorf("a new stack fails %q", got)
	}

	d := deploy(t, options{drift: func(tp *template) {
		tp.resources["FinalizerDeadLetters"].Properties["Enabled"] = false
		delete(tp.resources, "SlicerMessages")
		delete(tp.resources["WorkerMessages"].Properties, "FunctionResponseTypes")
		delete(tp.resources["Finalizer"].Properties, "RecursiveLoop")
		tp.resources["Worker"].Properties["Timeout"] = 300
		tp.resources["Worker"].Properties["ReservedConcurrentExecutions"] = 4
		tp.resources["Slicer"].Properties["Timeout"] = 900
		tp.resources["FinalizerSweep"].Properties["State"] = "DISABLED"
	}})
	for _, queue := range []string{"DeadLetterQueue", "FailureQueue"} {
		_, err := d.sqs.SendMessage(t.Context(), &sqs.SendMessageInput{QueueUrl: new(d.outputs[queue]), MessageBody: new("waiting")})
		check(t, err)
	}
	want := []string{
		"dead letters", "dead-letter mapping", "failure queue", "finalizer loop detection", "slicer mapping",
		"slicer visibility", "sweep", "worker concurrency", "worker mapping", "worker timeout",
	}
	if diff := cmp.Diff(want, faults(d)); diff != "" {
		t.Errorf("the failed checks of a stack that has drifted (-want +got):\n%s", diff)
	}

	if _, err := stack.Open(t.Context(), "absent"); !batch.Is[*batch.UsageError](err) || !strings.Contains(err.Error(), "there is no stack") {
		t.Errorf("opening a stack that is not there gave %v", err)
	}
}
