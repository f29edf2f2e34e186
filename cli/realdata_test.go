//go:build unix && realdata

package cli_test

import (
	"encoding/json"
	"os"
	"path/filepath"
	"strconv"
	"strings"
	"testing"
)

func (d desk) realFile(name string) string {
	dir := os.Getenv("SLICELANE_REAL_DATA")
	if !filepath.IsAbs(dir) {
		d.Fatal("set SLICELANE_REAL_DATA to the absolute path of the folder with the real inputs")
	}
	return filepath.Join(dir, name)
}

// sentences converts the file with quoted newlines in one slice, and checks that against its known figures.
func (d desk) sentences() (path, want string) {
	path = d.realFile("wals-sentences.csv")
	d.run(0, "run", "convert", path, "--out", "whole.jsonl", "--slice-size", "10000")
	want = d.read("whole.jsonl")
	records, sum := 0, 0
	for line := range strings.Lines(want) {
		var row map[string]string
		d.must(json.Unmarshal([]byte(line), &row))
		pk, err := strconv.Atoi(row["pk"])
		d.must(err)
		records, sum = records+1, sum+pk
	}
	if records != 6792 || sum != 23069028 {
		d.Fatalf("%d records whose pk sums to %d, want 6792 and 23069028", records, sum)
	}
	return path, want
}

func TestRealFileInEveryMode(t *testing.T) {
	d := newDesk(t)
	d.checkEveryMode(d.sentences())
}

func TestRealFileKilledTenTimes(t *testing.T) {
	for name, flags := range killModes {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			input, want := d.sentences()
			d.checkKills(input, want, flags)
		})
	}
}

func TestRealGroupsAreNotDivided(t *testing.T) {
	d := newDesk(t)
	d.run(0, "run", "exec", d.realFile("gdp-by-country-year.csv"), "--group-by", "Country Code", "--slice-size", "100", "--out", "o.jsonl",
		"--", "sh", "-c", `sed "s/^{/{\"slice\":\"$SLICELANE_SLICE\",/"`)
	sliceOf, records := map[string]string{}, 0
	for line := range strings.Lines(d.read("o.jsonl")) {
		var row map[string]string
		d.must(json.Unmarshal([]byte(line), &row))
		if slice, seen := sliceOf[row["Country Code"]]; seen && slice != row["slice"] {
			t.Fatalf("%s is in slices %s and %s", row["Country Code"], slice, row["slice"])
		}
		sliceOf[row["Country Code"]] = row["slice"]
		records++
	}
	if slices := d.status("exec").Slices.Total; records != 13979 || len(sliceOf) != 262 || slices < 50 {
		t.Errorf("%d records in %d groups and %d slices, want 13979 in 262 and many slices", records, len(sliceOf), slices)
	}
}
