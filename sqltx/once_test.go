package sqltx

import (
	"context"
	"database/sql"
	"errors"
	"fmt"
	"strings"
	"testing"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/codec/xlsx"
	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
	"github.com/slicelane/slicelane/internal/state"
)

func onceRig(t *testing.T) *rig {
	t.Helper()
	r := newRig(t)
	r.exec(dialect.OnceSchema())
	return r
}

// once runs an input from a new state, and tells its rejects, all that has ever been posted, and how many IDs are stored.
func (r *rig) once(input string, sliceSize int) string {
	r.Helper()
	r.put(input)
	r.loseState()
	o := r.run(state.Settings{Once: true, ID: []string{"name"}, SliceSize: sliceSize})
	var ids int
	r.must(r.db.QueryRow("SELECT COUNT(*) FROM slicelane_ids").Scan(&ids))
	return fmt.Sprintf("%s %q, %d rows, %d cents, %d IDs", o.State, o.Rejects, o.Rows, o.Cents, ids)
}

func TestOnceHoldsWithoutTheState(t *testing.T) {
	for _, perRecord := range []bool{false, true} {
		for name, c := range map[string]struct{ between, input, want string }{
			"sent again":         {"", sample, `partial ["b,-1" "d,lots"], 4 rows, 403 cents, 4 IDs`},
			"overlapping":        {"", "cents,name\n2,f\n7,g\n250,c\n7,g\n", `succeeded [], 5 rows, 410 cents, 5 IDs`},
			"other contents":     {"", "name,cents\nc,251\n", `partial ["c,251"], 4 rows, 403 cents, 4 IDs`},
			"rejects, corrected": {"", "name,cents\nb,10\nd,20\n", `succeeded [], 6 rows, 433 cents, 6 IDs`},
			"forgotten":          {"UPDATE slicelane_ids SET expires = 1", "name,cents\nc,251\n", `succeeded [], 5 rows, 654 cents, 4 IDs`},
		} {
			t.Run(fmt.Sprint(name, ", per record: ", perRecord), func(t *testing.T) {
				r := onceRig(t)
				if perRecord {
					r.perRecord(nothing)
				}
				if r.once(sample, 3); c.between != "" {
					r.exec(c.between)
				}
				if got := r.once(c.input, 2); got != c.want {
					t.Errorf("got %s, want %s", got, c.want)
				}
			})
		}
	}
}

func TestOnceForgetsARecordThatWasNotDone(t *testing.T) {
	for state, answer := range map[string]error{"failed": errors.New("no"), "succeeded": slicelane.Skip()} {
		const input = "name,cents\na,1\nb,2\nc,4\n"
		r := onceRig(t)
		r.perRecord(func(_ context.Context, _ *sql.Tx, e entry) error {
			if e.Name == "b" {
				return answer
			}
			return nil
		})
		first := r.once(input, 3)
		answer = nil
		if second := r.once(input, 2); first != state+" [], 2 rows, 5 cents, 2 IDs" || second != "succeeded [], 3 rows, 7 cents, 3 IDs" {
			t.Errorf("got %s, and then %s", first, second)
		}
	}
}

func TestOnceTakesMoreIDsThanOneStatementHas(t *testing.T) {
	const n = 2*idsAtOnce + 1
	r := onceRig(t)
	for _, from := range []int{0, n / 2} {
		input := []byte("name,cents\n")
		for i := range n {
			input = fmt.Appendf(input, "p%d,1\n", from+i)
		}
		if got, want := r.once(string(input), n), fmt.Sprintf("succeeded [], %d rows, %[1]d cents, %[1]d IDs", from+n); got != want {
			t.Errorf("got %s, want %s", got, want)
		}
	}
}

func TestOncePostsNothingWithoutItsTable(t *testing.T) {
	r := newRig(t)
	r.wantFailure(r.run(state.Settings{Once: true, Controls: state.Controls{Outage: 1e6}}), 0, "Dialect.OnceSchema")
}

func TestRejectsWithIDsAreRefusedWithoutOnce(t *testing.T) {
	r := onceRig(t)
	r.put("slicelane_line,slicelane_error,slicelane_id,name,cents\n3,negative,post.abc,b,10\n")
	r.wantFailure(r.run(state.Settings{}), 0, "add the --id and --once of their batch")
}

func TestOnceSaysWhatHasChangedUnlessItsTableIsAnEarlierReleases(t *testing.T) {
	earlier := strings.Replace(dialect.OnceSchema(), ",\n    excerpt  VARCHAR(255)", "", 1)
	for schema, want := range map[string]string{dialect.OnceSchema(): `contents (cents was "2", and is "3"), and`, earlier: "other contents, and"} {
		r := newRig(t)
		r.exec(schema)
		r.once("seq,name,cents\n1,a,1\n2,b,2\n", 3)
		if got := r.once("seq,name,cents\n3,a,1\n4,b,3\n", 3); got != `partial ["4,b,3"], 2 rows, 3 cents, 2 IDs` {
			t.Errorf("got %s", got)
		}
		if rejects, _ := r.runner.Rejects(r.Context(), "post", 1); !strings.Contains(fmt.Sprint(rejects), want) {
			t.Errorf("got %v, want %s", rejects, want)
		}
	}
}

func TestAnApproverIsShownWhatTheDatabaseRemembers(t *testing.T) {
	for name, c := range map[string]struct{ between, due, trouble string }{
		"remembered": {"", "7", ""},
		"forgotten":  {"UPDATE slicelane_ids SET expires = 1", "107", ""},
		"not known":  {"DROP TABLE slicelane_ids", "107", "slicelane_ids"},
	} {
		r := onceRig(t)
		r.once("name,cents\na,100\n", 3)
		if c.between != "" {
			r.exec(c.between)
		}
		r.put("name,cents\na,100\nb,7\n")
		r.loseState()
		id := r.run(state.Settings{Once: true, ID: []string{"name"}, ApproveOver: map[string]string{"cents": "5"}}).id
		b, err := r.runner.Batch(r.Context(), id)
		r.must(err)
		if got := b.Review; !b.AwaitsApproval() || got.Due["cents"].String() != c.due || !strings.Contains(got.Unknown, c.trouble) {
			t.Errorf("%s: the batch is %s, with %+v", name, b.State, got)
		}
	}
}

func TestOnceAsksAboutAnIDThatFormat2MayHaveSpelledOtherwise(t *testing.T) {
	xlsx.Use()
	const ofFormat2 = "UPDATE slicelane_ids SET token = 'ABCDEFGHIJKLMNOPQRSTUVWXYZ'"
	for between, asks := range map[string]bool{
		ofFormat2:                   true,
		ofFormat2 + ", expires = 1": false,
		ofFormat2 + ", id = 'other.AAAAAAAAAAAAAAAAAAAAAAAAAA'": false,
		"UPDATE slicelane_ids SET token = token":                false,
	} {
		t.Run(between, func(t *testing.T) {
			r := onceRig(t)
			r.once("name,cents\n21.11.2026,5\n", 3)
			r.exec(between)
			r.exec("UPDATE slicelane_ids SET batch = 'post-earlier'") // the rig's batches all have one ID
			got := r.once(xlsxtest.New(xlsxtest.Rows("name,cents\n46347,5")).Formats("dd.mm.yyyy").Styled("46347", 1).Zip(), 3)
			if strings.HasPrefix(got, "paused [], 1 rows") != asks || strings.HasPrefix(got, "succeeded [], 2 rows") == asks {
				t.Errorf("got %s", got)
			}
		})
	}
}

func TestAnUnderscoreInAJobsNameMatchesNoOtherJobsIDs(t *testing.T) {
	r := onceRig(t)
	r.exec("INSERT INTO slicelane_ids (id, contents, batch, token, expires) VALUES ('pay-out.A', '', 'earlier', 'A', 99999999999)")
	for job, want := range map[string]string{"pay-out": "earlier", "pay_out": ""} {
		got, err := r.job.EarlierBatch(t.Context(), &state.Batch{ID: "later", Job: job})
		if got != want || err != nil {
			t.Errorf("job %s: got %q and %v, want %q", job, got, err, want)
		}
	}
}
