//go:build emulator

package e2e

import (
	"bufio"
	"io"
	"net/http"
	"os"
	"regexp"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/batch"
)

// testPage asks what the web page asks, with the operator's rights.
func testPage(t *testing.T) {
	t.Parallel()
	d := deploy(t, options{testJobs: true})
	id := d.start("poison", d.put("in.csv", "id\n1\n2,spare\n3\n4\n"), "--slice-size", "1", "--attempts", "1", "--param", "heals=2")
	d.awaitBatch(id, "closed", (*batch.Batch).Closed)

	command := d.command("ui", "--port", "0")
	stderr, err := command.StderrPipe()
	check(t, err)
	check(t, command.Start())
	defer func() {
		check(t, command.Process.Signal(os.Interrupt))
		check(t, command.Wait())
	}()
	greeting, err := bufio.NewReader(stderr).ReadString('\n')
	check(t, err)
	ask := func(method, path string, wants ...string) {
		t.Helper()
		url := regexp.MustCompile(`http://\S+`).FindString(greeting) + "api/batches" + path
		request, err := http.NewRequestWithContext(t.Context(), method, url, strings.NewReader("{}"))
		check(t, err)
		response, err := http.DefaultClient.Do(request)
		check(t, err)
		defer response.Body.Close()
		body, err := io.ReadAll(response.Body)
		if check(t, err); response.StatusCode != http.StatusOK || !hasAll(string(body), wants...) {
			t.Errorf("%s %s: want %q in %d %s", method, path, wants, response.StatusCode, body)
		}
	}

	ask(http.MethodGet, "", id, "stack "+d.stack)
	ask(http.MethodGet, "/"+id, `"state":"failed"`, `"kind":"failed"`, "the ledger is locked", `"raw":"2,spare`)
	ask(http.MethodPost, "/"+id+"/retry")
	d.endedRound(id, 2)
	ask(http.MethodGet, "/"+id, `"state":"partial"`, `"attempt":2`, `"raw":"2,spare`)
}
