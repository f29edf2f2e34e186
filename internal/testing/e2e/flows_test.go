//go:build emulator

package e2e

import (
	"fmt"
	"os"
	"path/filepath"
	"reflect"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/testing/pgtest"
	"github.com/slicelane/slicelane/internal/testing/services"
)

// setVariables gives every function some more.
func setVariables(variables map[string]string) func(*template) {
	return func(t *template) {
		for _, r := range t.ofType("AWS::Lambda::Function") {
			own := r.Properties["Environment"].(object)["Variables"].(object)
			for name, value := range variables {
				own[name] = value
			}
		}
	}
}

func (d *deployment) killWorkers() {
	for _, c := range d.functions["Worker"].containers() {
		c.kill()
	}
}

// wantOnlyFlowsAnnounced demands that no step has had an event.
func (d *deployment) wantOnlyFlowsAnnounced(job string) {
	for _, c := range d.events.all() {
		if c.Job != job {
			d.Errorf("%s was announced", c.Batch)
		}
	}
}

// testTickets deploys examples/tickets as a user would, and uploads two days' files.
func testTickets(t *testing.T) {
	t.Parallel()
	provider := services.NewProvider(t)
	code, err := os.ReadFile(filepath.Join(root, "examples", "tickets", "tickets.py"))
	check(t, err)
	p := &project{dir: t.TempDir(), source: &source{}}
	p.run(t, filepath.Join(shared.bin, "slicelane"), "init", ".", "--lang", "python")
	p.write(t, "tickets.py", strings.Replace(string(code), `"look_after": "60"`, `"look_after": "1"`, 1))
	p.write(t, "slicelane.toml", "[jobs.tickets]\nhandler = \"tickets.py\"\n")
	p.write(t, "runtime", runtimeBootstrap)
	p.build(t, shared.bin)
	d := deploy(t, options{project: p, drift: setVariables(map[string]string{"API_URL": provider.URL})})

	monday, tuesday := services.TicketDays(120)
	provider.KillAtALook(monday.Embedded, d.killWorkers)
	for n, day := range []services.Day{monday, tuesday} {
		c := d.ended(d.put(fmt.Sprintf("input/tickets/%d.csv", n), day.CSV))
		if c.State != "partial" || len(c.Steps) != 3 || d.get(c.Output) != day.Output || !provider.Misbehaved() {
			t.Fatalf("day %d ended as %+v", n, c)
		}
		if classified, embedded := provider.Paid(); classified != day.Classified || embedded != day.Embedded {
			t.Errorf("on day %d, %d tickets and %d pieces were paid for, want %d and %d", n, classified, embedded, day.Classified, day.Embedded)
		}
		d.slicelane("trace", c.Batch, "--line", "2").want(0, "In step classify", "In step embed", "embedding")
		if n == 1 {
			d.showsFlow(c.Batch)
		}
	}
	d.wantOnlyFlowsAnnounced("tickets")
}

// testSettle runs the flow of examples/payments against PostgreSQL.
func testSettle(t *testing.T) {
	t.Parallel()
	const accounts = 40
	mail := services.NewMail(t)
	db, address := pgtest.New(t)
	schema, err := os.ReadFile(filepath.Join(root, "examples", "payments", "schema.sql"))
	check(t, err)
	_, err = db.Exec(string(schema) + fmt.Sprintf("; INSERT INTO accounts (id) SELECT generate_series(1, %d)", accounts))
	check(t, err)
	d := deploy(t, options{testJobs: true, drift: setVariables(map[string]string{"DATABASE_URL": address.String(), "MAIL_URL": mail.URL})})

	monday, tuesday := services.BankDays(1200, accounts)
	mail.KillAfter(30, d.killWorkers)
	for n, day := range []services.BankDay{monday, tuesday} {
		c := d.ended(d.put(fmt.Sprintf("input/settle/%d.csv", n), day.CSV))
		if c.State != "partial" || c.Records.Rejected != 1 || d.get(c.Output) != day.Output || !mail.Misbehaved() {
			t.Fatalf("day %d ended as %+v", n, c)
		}
		if letters, repeats := mail.Sent(); !reflect.DeepEqual(letters, day.Letters) || int64(repeats) > c.Steps[1].Records.InDoubt {
			t.Errorf("on day %d, %d addressees had letters, want %d; %d were sent again", n, len(letters), len(day.Letters), repeats)
		}
		var ledger string
		check(t, db.QueryRow("SELECT concat_ws(' ', count(*), count(DISTINCT reference), sum(amount)) FROM ledger").Scan(&ledger))
		if ledger != day.Ledger {
			t.Errorf("on day %d, the ledger has %s, want %s", n, ledger, day.Ledger)
		}
	}
	d.wantOnlyFlowsAnnounced("settle")
}
