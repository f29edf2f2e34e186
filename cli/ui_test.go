//go:build unix

package cli_test

import (
	"encoding/json"
	"fmt"
	"hash/crc32"
	"io"
	"net/http"
	"os"
	"regexp"
	"slices"
	"strings"
	"testing"
)

// page is slicelane ui, running.
type page struct {
	*process
	url string
}

func (d desk) page(variables ...string) page {
	p := d.spawn(slices.Concat([]string{"env"}, variables, []string{"slicelane", "ui", "--port", "0"})...)
	p.await("Showing the batches")
	return page{p, regexp.MustCompile(`http://127\.0\.0\.1:\d+/`).FindString(p.stderr.String())}
}

// press sends what a button does, and returns the answer.
func (p page) press(id, control string, code int) string {
	p.Helper()
	looked, err := http.Get(p.url + "api/batches/" + id)
	p.must(err)
	defer looked.Body.Close()
	var view struct{ Seen json.RawMessage }
	p.must(json.NewDecoder(looked.Body).Decode(&view))
	response, err := http.Post(p.url+"api/batches/"+id+"/"+control, "application/json", strings.NewReader(`{"seen": `+string(view.Seen)+`}`))
	p.must(err)
	defer response.Body.Close()
	body, err := io.ReadAll(response.Body)
	if p.must(err); response.StatusCode != code {
		p.Fatalf("%s: %d, want %d: %s", control, response.StatusCode, code, body)
	}
	return string(body)
}

// abandon leaves a batch whose process was killed in its first slice.
func (d desk) abandon() (id string) {
	run := d.start("run", "gated", "in.jsonl", "--out", "out.jsonl")
	run.await("began 0")
	d.must(run.cmd.Process.Kill())
	return regexp.MustCompile(`gated-\w+`).FindString(run.wait(killed))
}

func TestPageRunsTheBatchesThatItResumesAndRetries(t *testing.T) {
	d := newDesk(t)
	want := d.numbered(5)
	id := d.abandon()

	p := d.page()
	p.press(id, "resume", http.StatusOK)
	p.await("began 0")
	d.contains(d.run(2, "run", "gated", "in.jsonl", "--out", "out.jsonl"), "being run by another process")
	d.must(p.cmd.Process.Kill())
	p.wait(killed)

	p = d.page()
	p.press(id, "cancel", http.StatusOK)
	if state := d.status("gated").State; state != "cancelled" {
		t.Errorf("the batch is %s", state)
	}
	p.press(id, "retry", http.StatusOK)
	for range 5 {
		p.release()
	}
	p.await("has ended as succeeded")
	d.holds("out.jsonl", want)
	d.must(p.cmd.Process.Signal(os.Interrupt))
	p.wait(0)
}

func TestPageRefusesToResumeOnAChangedInput(t *testing.T) {
	d := newDesk(t)
	d.numbered(5)
	id := d.abandon()
	d.numbered(6)
	p := d.page()
	d.contains(p.press(id, "resume", http.StatusBadRequest), "its input has changed")
	d.contains(d.run(2, "ui", "--port", strings.Trim(strings.TrimPrefix(p.url, "http://127.0.0.1:"), "/")), "give another --port")
	d.must(p.cmd.Process.Signal(os.Interrupt))
	p.wait(0)
}

func TestCancellingAKilledBatchRemovesItsDraft(t *testing.T) {
	for name, cancel := range map[string]func(desk, string){
		"command": func(d desk, id string) { d.run(0, "cancel", id) },
		"page":    func(d desk, id string) { d.page().press(id, "cancel", http.StatusOK) },
	} {
		t.Run(name, func(t *testing.T) {
			d := newDesk(t)
			d.numbered(2)
			id := d.abandon()
			draft := d.path(fmt.Sprintf(".slicelane-draft-%08x-killed-1", crc32.ChecksumIEEE([]byte("out.jsonl"))))
			d.must(os.WriteFile(draft, nil, 0o600))
			cancel(d, id)
			if _, err := os.Stat(draft); err == nil || d.status(id).State != "cancelled" {
				t.Errorf("the batch is %s, and looking for its draft gave %v", d.status(id).State, err)
			}
		})
	}
}
