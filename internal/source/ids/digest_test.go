package ids_test

import (
	"testing"

	"github.com/slicelane/slicelane/internal/source/ids"
)

func (s sample) digests(t *testing.T, takes func(string) bool) ids.Digests {
	t.Helper()
	records := s.records(t)
	return ids.NewDigester(s.batch(), takes).Digest(&records[len(records)-1])
}

func TestADigestSurvivesASpreadsheet(t *testing.T) {
	seen := map[ids.Digests]string{}
	for _, spellings := range [][]string{
		{"true", "TRUE"},
		{"false", "FALSE"},
		{"+4930123456", "4930123456"},
		{"007", "7", "7,00", "+7.0"},
		{"-7"},
		{"2026-03-04", "3/4/26", "04/03/26", "04.03.26", "4-Mar-26", "4.3.2026", "2026-03-04 00:00:00"},
		{"2026-03-14", "3/14/26", "14/03/2026"},
		{"2025-03-04"},
		{"2026-03-04 10:15:30", "3/4/2026 10:15", "2026-03-04T10:15:30Z", "3/4/26 10:15 AM"},
		{"2026-03-04 10:16:30"},
		{"1.2.3"},
		{"1.3.2"},
	} {
		first := sample{text: "ref;value\np1;" + spellings[0] + "\n"}.digests(t, nil)
		if other, taken := seen[first]; taken {
			t.Errorf("%s is taken for %s", spellings[0], other)
		}
		seen[first] = spellings[0]
		for _, spelling := range spellings[1:] {
			if (sample{text: "ref;value\np1;" + spelling + "\n"}).digests(t, nil) != first {
				t.Errorf("%s is not known again as %s", spellings[0], spelling)
			}
		}
	}
}

func TestOneDigestLeavesOutTheColumnsThatAJobDoesNotRead(t *testing.T) {
	takes := func(column string) bool { return column == "amount" }
	plain := sample{id: "ref", text: payment}.digests(t, takes)
	wider := sample{id: "ref", text: "ref,amount,exported\np1,10.50,today\n"}.digests(t, takes)
	other := sample{id: "ref", text: "ref,amount\np2,10.50\n"}.digests(t, takes)
	if wider.Taken != plain.All || wider.All == plain.All || other.Taken == plain.Taken {
		t.Errorf("got %v, with a further column %v, and with another ID %v", plain, wider, other)
	}
}
