//go:build emulator

package e2e

import (
	"encoding/json"
	"slices"
	"strings"
	"testing"
	"time"

	"github.com/slicelane/slicelane/internal/engine/host"
)

// longestInvocation is Lambda's limit, in seconds.
const longestInvocation = 1800

// testParameters resolves the template with the choices that no scenario deploys.
func testParameters(t *testing.T) {
	t.Parallel()
	choices := shared.source.Parameters["MaxSliceTimeout"].AllowedValues
	last := resolveTemplate(t, object{"MaxSliceTimeout": choices[len(choices)-1]})
	if timeout := decode[functionProperties](t, last.resources["Worker"]).Timeout; timeout != longestInvocation {
		t.Errorf("the longest MaxSliceTimeout gives the worker %d s, and Lambda allows %d", timeout, longestInvocation)
	}
	for _, choice := range choices {
		longest, err := time.ParseDuration(choice.(string))
		check(t, err)
		tp := resolveTemplate(t, object{"MaxSliceTimeout": choice})
		timeout := decode[functionProperties](t, tp.resources["Worker"]).Timeout
		visibility := decode[struct{ VisibilityTimeout int }](t, tp.resources["WorkerQueue"]).VisibilityTimeout
		needs := int((host.Lambda(longest, 0).Turn + longest + host.Overhead).Seconds())
		if timeout <= needs || timeout > longestInvocation || visibility <= timeout {
			t.Errorf("MaxSliceTimeout %s: a lane needs %d s, the worker has %d s, and its message is hidden for %d s", choice, needs, timeout, visibility)
		}
	}

	for _, reserve := range []string{"true", "false"} {
		tp := resolveTemplate(t, object{"Lanes": 37, "ReserveLanes": reserve})
		reserved := decode[functionProperties](t, tp.resources["Worker"]).ReservedConcurrentExecutions
		polled := decode[mapping](t, tp.resources["WorkerMessages"]).ScalingConfig.MaximumConcurrency
		if polled != 37 || (reserved != nil && *reserved == 37) != (reserve == "true") {
			t.Errorf("ReserveLanes %s: the mapping allows %d, and %s is reserved", reserve, polled, marshal(reserved))
		}
	}

	tp := resolveTemplate(t, object{
		"InvokableFunctions": "arn:f,arn:g", "KmsKeyArn": "arn:key", "SubnetIds": "subnet-1,subnet-2", "SecurityGroupIds": "sg-1",
		"WorkerPolicies": "arn:p,arn:q", "AlarmTopicArn": "arn:topic", "FormerKmsKeyArns": "arn:old", "Tracing": "Active",
		"PermissionsBoundary": "arn:boundary", "DailyJob": "bill", "ScheduleExpression": "rate(1 day)", "ScheduleTimeZone": "Asia/Tokyo",
	})
	worker := decode[functionProperties](t, tp.resources["Worker"])
	for _, p := range []permission{
		{"lambda:InvokeFunction", "arn:g"}, {"kms:GenerateDataKey", "arn:key"},
		{"ec2:CreateNetworkInterface", "*"}, {"kms:Decrypt", "arn:old"}, {"xray:PutTraceSegments", "*"},
	} {
		if !slices.Contains(tp.permissions(worker.Role), p) {
			t.Errorf("the worker's role lacks %v", p)
		}
	}
	for id, want := range map[string]string{
		"Worker": `"SLICELANE_INVOKABLE":"arn:f,arn:g"`, "WorkerRole": `"arn:p","arn:q"`, "Slicer": `["subnet-1","subnet-2"]`,
		"Table": "arn:key", "Bucket": "arn:key", "WorkerQueue": "arn:key", "FailedAlarm": "arn:topic", "FinishAlarm": "arn:topic",
		"FinalizerErrorsAlarm": "s-Finalizer", "DailyJobAlarm": `"Value":"bill"`, "Finalizer": `"Mode":"Active"`, "Schedule": `"ScheduleExpressionTimezone":"Asia/Tokyo"`,
	} {
		if got := string(marshal(tp.resources[id])); !strings.Contains(got, want) {
			t.Errorf("%s lacks %s: %s", id, want, got)
		}
	}
	for id, role := range tp.ofType("AWS::IAM::Role") {
		if role.Properties["PermissionsBoundary"] != "arn:boundary" {
			t.Errorf("%s has no boundary", id)
		}
	}
	checkMetricNames(t, tp)

	leaving := resolveTemplate(t, object{"SecurityGroupIds": "sg-1"})
	if !slices.Contains(leaving.permissions(worker.Role), permission{"ec2:DeleteNetworkInterface", "*"}) || leaving.resources["Worker"].Properties["VpcConfig"] != nil {
		t.Error("a worker cannot leave its subnets and still remove its network interfaces")
	}
}

// checkMetricNames finds an alarm or a graph that would stay empty for ever.
func checkMetricNames(t *testing.T, tp *template) {
	t.Helper()
	var dashboard struct {
		Widgets []struct{ Properties struct{ Metrics [][]string } }
	}
	check(t, json.Unmarshal([]byte(tp.resources["Dashboard"].Properties["DashboardBody"].(string)), &dashboard))
	var metrics [][]string
	for _, widget := range dashboard.Widgets {
		metrics = append(metrics, widget.Properties.Metrics...)
	}
	for _, alarm := range tp.ofType("AWS::CloudWatch::Alarm") {
		metrics = append(metrics, []string{alarm.Properties["Namespace"].(string), alarm.Properties["MetricName"].(string)})
	}
	counted := []host.Metric{
		host.RecordsDone, host.RecordsRejected, host.SlicesDone, host.AttemptsFailed, host.Outages,
		host.DeadLetters, host.BatchesEnded, host.BatchesFailed, host.BatchesStalled,
		host.BatchesStarted, host.BatchesPartial, host.FinishesAbandoned,
	}
	for _, m := range metrics {
		if !strings.HasPrefix(m[0], "AWS/") && (m[0] != "slicelane" || !slices.Contains(counted, host.Metric(m[1]))) {
			t.Errorf("the template reads %v, which nothing counts", m)
		}
	}
}
