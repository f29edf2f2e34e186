package envelope_test

import (
	"strings"
	"testing"

	"github.com/google/go-cmp/cmp"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/envelope"
	"github.com/slicelane/slicelane/internal/format"
)

// pack packs three records, of which the second cannot be read.
func pack(t *testing.T, wrapped string) *envelope.Exchange {
	t.Helper()
	work := &batch.Work{Batch: "b", Settings: &batch.Settings{Params: map[string]string{"envelope": wrapped}}}
	for i, raw := range []string{`{"n": 9007199254740993}`, `{oops`, "[1,\n2]"} {
		work.Records = append(work.Records, format.Record{Raw: []byte(raw), Number: int64(i + 1), Line: int64(i + 11)})
	}
	exchange, err := envelope.Pack(work)
	if err != nil {
		t.Fatal(err)
	}
	return exchange
}

func TestInput(t *testing.T) {
	for wrapped, want := range map[string]string{
		"":     "{\"n\":9007199254740993}\n[1,2]\n",
		"true": `{"id":"b.1","line":11,"value":{"n":9007199254740993}}` + "\n" + `{"id":"b.3","line":13,"value":[1,2]}` + "\n",
	} {
		if got := string(pack(t, wrapped).Input); got != want {
			t.Errorf("envelope=%s: got %q, want %q", wrapped, got, want)
		}
	}
}

func TestOutputIsAlwaysJSONLines(t *testing.T) {
	result, err := pack(t, "").Unpack([]byte("{\"a\": 1.50}\r\nplain <text>\n\n007\n1 2\n{\"slicelane_reject\":\"b.1\"}\n{\"cut\":"))
	want := "{\"a\":1.50}\n\"plain <text>\"\n\"\"\n\"007\"\n\"1 2\"\n{\"slicelane_reject\":\"b.1\"}\n\"{\\\"cut\\\":\"\n"
	if err != nil || string(result.Output) != want || result.Handled != 3 || len(result.Rejects) != 1 {
		t.Errorf("got %q, %d handled, rejects %v and %v", result.Output, result.Handled, result.Rejects, err)
	}
}

func TestRejectsAreInOrderAndCountOnce(t *testing.T) {
	result, err := pack(t, "true").Unpack([]byte(`{"slicelane_reject": "b.3", "error": "first"}
{"note":"slicelane_reject"}
{"slicelane_reject": "b.3", "error": "second"}
{"slicelane_reject": "b.1"}
`))
	if err != nil || len(result.Rejects) != 3 {
		t.Fatalf("got %v and %v", result.Rejects, err)
	}
	got := []string{string(result.Output), result.Rejects[0].Error, result.Rejects[1].Raw, result.Rejects[2].Error}
	if diff := cmp.Diff([]string{`{"note":"slicelane_reject"}` + "\n", "rejected by the handler", "{oops", "first"}, got); diff != "" {
		t.Error(diff)
	}
}

func TestBadAnswersFailTheAttempt(t *testing.T) {
	for output, want := range map[string]string{
		`{"slicelane_reject": "b.9"}`: `rejects "b.9"`,
		`{"slicelane_reject": "b.2"}`: `rejects "b.2"`, // it was never sent
		`{"slicelane_reject": 1}`:     "rejects 1",
		`{'slicelane_reject': 'b.1'}`: "not JSON",
		"ok\ncaf\xe9":                 "line 2 of the handler's output is not UTF-8",
	} {
		if _, err := pack(t, "true").Unpack([]byte(output)); err == nil || !strings.Contains(err.Error(), want) {
			t.Errorf("%s: got %v, want %q", output, err, want)
		}
	}
}
