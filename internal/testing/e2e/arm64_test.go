//go:build emulator && qemu

package e2e

import (
	"debug/buildinfo"
	"fmt"
	"os"
	"path/filepath"
	"strings"
	"testing"
)

// TestArm64 runs the very binaries that are deployed by default, on an emulated processor: make test-arm64.
func TestArm64(t *testing.T) {
	prepare(t)
	functions := t.TempDir()
	for id := range resolveTemplate(t, nil).ofType("AWS::Lambda::Function") {
		folder := filepath.Join(functions, id+"-arm64")
		check(t, os.Mkdir(folder, 0o755))
		run(t, "make", "build-"+id, "ARCHITECTURE=arm64", "ARTIFACTS_DIR="+folder)
		script := fmt.Appendf(nil, "#!/bin/sh\nexec %s %s/bootstrap\n", os.Getenv("SLICELANE_QEMU"), filepath.Base(folder))
		check(t, os.WriteFile(filepath.Join(functions, strings.ToLower(id)), script, 0o755))
	}
	d := deploy(t, options{functions: functions})
	csv, want := orders(500)
	d.wantOutput(d.ended(d.put("input/convert/in.csv", csv)), want)

	local := filepath.Join(t.TempDir(), "local.csv")
	line := []string{"invoices", "jobs/testdata/orders.csv", "--lanes", "2", "--slice-size", "20", "--json"}
	d.replyOf(d.asOperator(d.program, append([]string{"run", "--state", t.TempDir(), "--out", local}, line...)...)).want(3)
	c := d.slicelane(append([]string{"submit", "--wait", "--out", "s3://" + d.bucket + "/results/out.csv"}, line...)...).want(3).batch()
	if want, err := os.ReadFile(local); d.get(c.Output) != string(want) {
		t.Errorf("the invoices differ from those of a run on this processor (%v)", err)
	}
}

// TestArm64Binaries builds the functions as sam build does.
func TestArm64Binaries(t *testing.T) {
	prepare(t)
	for id := range resolveTemplate(t, nil).ofType("AWS::Lambda::Function") {
		folder := t.TempDir()
		run(t, "make", "build-"+id, "ARTIFACTS_DIR="+folder)
		bootstrap := filepath.Join(folder, "bootstrap")
		file, err := os.Stat(bootstrap)
		check(t, err)
		t.Logf("%s: %.1f MB", id, float64(file.Size())/1e6)
		if file.Size() >= 24e6 {
			t.Errorf("%s is not under 24 MB", id)
		}
		info, err := buildinfo.ReadFile(bootstrap)
		check(t, err)
		if linked := info.String(); !hasAll(linked, "GOARCH=arm64", "CGO_ENABLED=0") || strings.Contains(linked, "sqlite") || strings.Contains(linked, "cloudformation") {
			t.Errorf("%s is not a static arm64 binary without SQLite and the operator's side:\n%s", id, linked)
		}
	}
}
