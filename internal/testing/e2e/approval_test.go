//go:build emulator

package e2e

import (
	"fmt"
	"net/http"
	"slices"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/emulator"
)

// testApproval takes a file from upload to payment, with each call held to the policy of whoever makes it.
func testApproval(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{testJobs: true})
	d.checkWhoMayApprove()
	d.proxy.Use(func(call *emulator.Call, _ func() *emulator.Reply) *emulator.Reply {
		if call.Service != "sts" {
			return nil
		}
		const answer = "<GetCallerIdentityResponse><GetCallerIdentityResult><Arn>arn:aws:iam::123456789012:user/%s</Arn></GetCallerIdentityResult></GetCallerIdentityResponse>"
		return &emulator.Reply{Status: http.StatusOK, Header: http.Header{}, Body: fmt.Appendf(nil, answer, roleOf(call))}
	})
	const monday, tuesday = "ref,amount,currency\na,60.00,EUR\n", "ref,amount,currency\na,60.00,EUR\nb,200.50,EUR\nc,-5,USD\n"
	if within := d.ended(d.put("input/guarded/monday.csv", monday)); within.State != "succeeded" || within.Sums[0].Done != "60.00" {
		t.Fatalf("a file within the limit has ended as %+v", within)
	}

	input := d.put("tuesday.csv", tuesday)
	d.slicelane("submit", "guarded", input, "--once=false").want(2, "the safeguard --once")
	d.slicelane("submit", "guarded", input, "--approve-over", "amount=999").want(2, "the safeguard --approve-over")
	id := d.slicelane("submit", "guarded", input, "--wait", "--json", "--why", "month end").want(4, `"amount": "205.50"`).batch().Batch
	d.slicelane("resume", id).want(2, "resume does not give")
	d.slicelane("approve", id).want(2, "submitted by you")
	tab := d.page(id)
	tab.Shows("#decision", "amount EUR 260.50 200.50 60.00", "To be skipped 1 record")
	tab.Click("[data-choice=approve]")
	tab.Click("#ask-approve [value=yes]")
	tab.Shows("#ask-approve .refusal", "submitted by you")
	d.slicelaneAs(approver, "status", id).want(0, "200.50 to be done, 60.00 to be skipped")
	d.slicelaneAs(approver, "approve", id, "--why", "as advised", "--wait").
		want(0, "260.50 read = 200.50 done + 60.00 skipped", "user/Operator: month end", "approve, by arn:aws:iam::123456789012:user/Approver: as advised")
	d.awaitBatch(id, "closed", (*state.Batch).Closed)
	if event := d.ended(input); len(event.Sums) != 2 || event.Sums[1].Done != "-5" {
		t.Errorf("the event has %+v", event.Sums)
	}
}

// checkWhoMayApprove asks every policy and role of the template.
func (d *deployment) checkWhoMayApprove() {
	allowed := map[string][]permission{}
	for _, id := range []string{operator, reader, approver} {
		allowed[id] = d.allowedBy(decode[policy](d.T, d.resources[id+"Policy"]))
	}
	for id, f := range d.functions {
		allowed[id] = d.permissions(f.Role)
	}
	for folder, only := range map[string]string{"given": approver, "waived": "Slicer"} {
		need := permission{"s3:PutObject", "arn:aws:s3:::" + d.bucket + "/approvals/" + folder + "/batch/instance.json"}
		for id, permissions := range allowed {
			if may := slices.ContainsFunc(permissions, func(p permission) bool { return p.covers(need) }); may != (id == only) {
				d.Errorf("that %s may write to approvals/%s/ is %t", id, folder, may)
			}
		}
	}
	if slices.ContainsFunc(allowed[approver], func(p permission) bool {
		return strings.HasPrefix(p.action, "dynamodb:") || strings.HasPrefix(p.action, "lambda:")
	}) {
		d.Errorf("an approver may start or steer a batch: %v", allowed[approver])
	}
}
