package control

import (
	"cmp"
	"context"
	"fmt"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec/outfile"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/phrase"
	"github.com/slicelane/slicelane/internal/source"
	"github.com/slicelane/slicelane/internal/source/ids"
	"github.com/slicelane/slicelane/internal/source/pin"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// Advice quotes subcommands in backticks, whole, so that they can be run as they stand.
// It names only those that can work: no retry for a batch that would fail again at once.

// DoubtNote is what an operator must know before a batch goes on whose process died in some calls. It is empty for any other.
func DoubtNote(b *state.Batch) string {
	n := b.Ledger.Unsettled.InDoubt
	if n == 0 || b.Transacts || !state.Retryable(b) {
		return ""
	}
	return fmt.Sprintf("a crash has left %s in doubt, which `errors %s` lists; any that has no outcome is called again, under the same ID",
		phrase.Plural(n, "record"), b.ID)
}

// advise fills in a diagnosis's phase, and what to do next.
func (c *Control) advise(ctx context.Context, b *state.Batch, d *Diagnosis) (err error) {
	switch {
	case b.InFlow() && (d.Unattended || !b.Active() && !b.Waiting()):
		d.Phase, d.Blocked = d.Shown(), true
		if b.Stop.Obstacle == fault.HeldUp {
			d.Phase = "held up"
		}
		d.Next = fmt.Sprintf("it is a step, and `status %s` shows its flow", b.Step.Flow)
	case b.Closed():
		d.Phase = "ended"
		d.Next, d.Blocked = c.adviseEnded(ctx, b)
		if !d.Blocked && !b.State.Complete() && !b.Transacts {
			d.Next += warnOfRetry(b)
		}
		if n := b.Ledger.Waiting(); n > 0 && !d.Blocked {
			d.Next += fmt.Sprintf(". A retry looks for the answers to %s, and does not hand those over again", phrase.Plural(n, "record"))
		}
		if b.Blocks() {
			d.Next += fmt.Sprintf("; the job's later batches wait for this one, unless `cancel %s` gives it up", b.ID)
		}
	case d.Unattended && !b.Decided() && !b.Stopping() && c.InputLost(ctx, b):
		d.Phase, d.Blocked = "stopped, as no process is running it", true
		d.Next = fmt.Sprintf("its input has changed or is gone, so it cannot go on unless the original is put back; `cancel %s` ends it", b.ID)
	case d.Shown() == state.Stopped || d.Unattended && (b.Decided() || b.Stopping()):
		d.Phase, d.Next = "stopped, as no process is running it", fmt.Sprintf("`resume %s --wait` goes on with it here", b.ID)
		if note := DoubtNote(b); note != "" {
			d.Next = note + "; " + d.Next
		}
	case b.Decided():
		d.Phase = b.Ending.Chore.Describe()
	case b.Stopping():
		d.Phase = "stopping once its running slices have ended"
	case b.AwaitsApproval():
		d.Phase = "checked, and waiting for approval"
		d.Next = fmt.Sprintf("someone other than its submitter runs `approve %s`, and `cancel %[1]s` refuses it", b.ID)
	case b.State == state.Paused:
		step, err := c.Limiting(ctx, b)
		if err != nil {
			return err
		}
		d.Phase, d.Next = explainPaused(step, d.Unattended || c.Machine != nil && b.Limited())
		if b.Pausing() && !b.Limited() {
			d.Phase = "paused, with " + b.Notice()
		}
	case b.IsFlow():
		d.Phase, d.Next = explainFlow(d)
	case b.State == state.Staging:
		d.Phase, d.Next = "open for additions", "`"+phrase.ShellLine("stage", JobWord(b, b.Settings.Handler), "--key", b.Settings.Key, "--seal")+"` closes it"
		if d.Unattended {
			d.Next += fmt.Sprintf(", and `resume %s --wait` then runs it", b.ID)
		}
	case b.Waiting():
		d.Phase, d.Next = c.explainWaiting(ctx, b)
	default:
		d.Phase, d.Next, err = c.explainActive(ctx, b, d)
	}
	return err
}

// warnOfRetry names the calls that a retry may repeat although they have acted.
func warnOfRetry(b *state.Batch) string {
	if b.Ledger.Failures() > 0 && (b.Flow.TriesOnce || !state.Retryable(b)) {
		return ". But a call that has failed may have acted, and a retry makes it again: first look those records up downstream"
	}
	if n := b.Ledger.InDoubt(); n > 0 {
		return fmt.Sprintf(". It has %s in doubt, and a retry calls any of those again that has no outcome", phrase.Plural(n, "record"))
	}
	if b.Ledger.Failures() > 0 && b.Settings.Summed() != nil {
		return ". A call that has failed may have acted, although its amount counts as unprocessed"
	}
	return ""
}

// JobWord is what a command line calls a batch's job. file is the path of its handler, if it has one.
func JobWord(b *state.Batch, file string) string {
	if file == "" {
		return b.Job
	}
	return file + ":" + b.Job
}

// InputLost reports a batch that has yet to read some of its input, which has changed or is gone.
// In doubt, it has not. That goes for a stack too, whose operator may have no right to read the input.
func (c *Control) InputLost(ctx context.Context, b *state.Batch) bool {
	b, err := c.firstStep(ctx, b)
	if err != nil {
		return false
	}
	sliced := b.ReadWhole()
	if c.Machine == nil || b.Input.Location == "" || sliced && b.Summary().Records.Unprocessed == 0 {
		return false
	}
	if !sliced {
		now, err := pin.Input(ctx, c.Files.Objects, &b.Settings)
		return isOtherInput(b, now, err)
	}
	// Slices that were spooled need the input no more.
	first, err := c.Store.Slice(ctx, b.Instance, 0, backend.Consistent)
	if err != nil || first.Spool != "" {
		return false
	}
	_, err = source.Load(ctx, c.Files.Objects, b, c.Files.ScratchOf(b.Instance), first.Cut)
	return isLost(err)
}

// isOtherInput takes what pin.Input has returned, and reports that the batch's own input is no longer there.
func isOtherInput(b *state.Batch, now backend.Object, err error) bool {
	return isLost(err) || fault.Is[*fault.UsageError](err) || err == nil && now.Version != b.Input.Version
}

func (c *Control) adviseEnded(ctx context.Context, b *state.Batch) (next string, blocked bool) {
	say := func(text string) string { return fmt.Sprintf(text, b.ID) }
	settled := &b.Ledger.Settled
	if !b.State.Complete() {
		if later := cmp.Or(b.OvertakenBy, c.replacedBy(ctx, b)); later != "" {
			return fmt.Sprintf("batch %s has taken its place, so a retry would handle records twice; `status %[1]s` shows that one", later), true
		}
	}
	switch obstacle := b.Ending.Verdict.Obstacle; {
	case b.State.Complete() && state.HookFailed(b):
		return say("mend the cause, and `retry %s` calls the Finish hook again; it runs no record"), false
	case b.State == state.Succeeded:
		return "", true
	case b.State == state.Partial:
		return AdviseOnRejects(b, b.Ending.Rejects), true
	case obstacle == fault.BadInput && b.Settings.Key != "":
		return "correct the input or the flags, and run it under another --key" + repeats(b), true
	case obstacle == fault.BadInput, obstacle == fault.TooManyRejects && awaitsJobsCheck(b):
		return "correct the input or the flags, and run it again" + repeats(b), true
	case obstacle == fault.BadOutput:
		return say("every record has been handled, but the output does not fit its file: `export %s --out %[1]s.jsonl` writes it as JSON Lines"), true
	case obstacle == fault.BadLedger:
		return "this batch cannot go on: mend the cause, and run it with --again" + repeats(b), true
	case c.InputLost(ctx, b):
		return "its input has changed or is gone, so it can be retried only once the original is put back; otherwise, run the input as it is now" + repeats(b), true
	case c.Machine == nil && obstacle == fault.ChangedInput:
		return say("`retry %s` works only once the original input is put back; otherwise, run the input as it is now") + repeats(b), false
	case obstacle == fault.TooManyRejects:
		return say("`errors %s` shows the rejects; if they are acceptable, `retry %[1]s --max-rejects none` goes on with the rest"), false
	case obstacle == fault.PastDeadline:
		return say("`retry %s --deadline none` goes on with the rest, however long that takes"), false
	case b.State == state.Cancelled && (b.Settings.PauseAfter != nil || len(b.Settings.Budget) > 0):
		return say("`retry %s` takes it up again, and pauses once more at its --pause-after or --budget"), false
	case b.State == state.Cancelled:
		return say("`retry %s` goes on with the records that are left"), false
	case settled.SlicesDamaged > 0:
		return say("`retry %s` runs the damaged slices a second time; if the job must not repeat them, `retry %[1]s --reject-failed` sets their records aside"), false
	case settled.SlicesFailed > 0 && (!b.Stopping() || b.Settings.Ordered()):
		return say("`errors %s` shows the cause; mend it and `retry %[1]s`, or set those records aside with `retry %[1]s --reject-failed`"), false
	case settled.SlicesFailed > 0 || b.Throttle.Outage.Lasts():
		return say("`errors %s` shows the cause; mend it and `retry %[1]s`"), false
	}
	return say("mend the cause, and `retry %s` goes on with what is left"), false
}

// repeats warns of what a new batch would do a second time.
func repeats(b *state.Batch) string {
	const unknown = "records of an attempt that failed or was cut off may have been acted on"
	switch done := b.Ledger.Acted(); {
	case !b.HasReleased():
		return "; no record has been done"
	case done == 0:
		return "; no record has committed, but " + unknown
	case b.Settings.Reuse:
		return "; --reuse then takes over the results of the records that have not changed"
	case b.Settings.Once && !b.Settings.KnownByPlace():
		return "; --once then skips the " + phrase.Plural(done, "record") + " done so far, but other " + unknown
	default:
		return fmt.Sprintf("; that is a new batch, so first take out the %s done so far; other %s too", phrase.Plural(done, "record"), unknown)
	}
}

// replacedBy returns the batch that --again has started in the place of one, if a retry would repeat what that has done.
func (c *Control) replacedBy(ctx context.Context, b *state.Batch) string {
	latest, _, err := c.latest(ctx, state.IdentityOf(b.ID))
	if err != nil || latest == nil || latest.Created <= b.Created || ids.ShareMemory(&b.Settings, &latest.Settings) {
		return ""
	}
	return latest.ID
}

// AdviseOnRejects says what to do with the rejects of a partial batch, which are at location if they are anywhere. Only a table can be run again.
func AdviseOnRejects(b *state.Batch, location string) string {
	advice := fmt.Sprintf("correct the records in %s and run them as a new batch", location)
	if steps := stepsWithRejects(b); len(steps) > 1 {
		advice = fmt.Sprintf("`export %s --step %s --rejects %[2]s-rejects.csv` writes that step's rejects as a table that you can correct and run, and likewise for %s",
			b.ID, steps[0], strings.Join(steps[1:], " and "))
	} else if output, _ := outfile.FormatOf(location); output.Delimiter == 0 {
		advice = fmt.Sprintf("`export %s --rejects %[1]s-rejects.csv` writes the rejects as a table that you can correct and run", b.ID)
	} else if b.Settings.Identified() && !b.IsFlow() {
		advice += ", with the same --id and --once"
	}
	if b.Transacts {
		advice += fmt.Sprintf("; if the fault was the job's or the database's, mend it, and `retry %s --rejected` takes them as they are", b.ID)
	}
	if b.Rejecting() && !b.Transacts {
		advice += "; those that ran out of attempts may have been acted on, so first look them up downstream"
	}
	return advice
}

// BudgetSpent reports a batch that is paused at a budget which resuming it would remove.
func BudgetSpent(b *state.Batch) bool {
	return b.Throttle.Budget != "" && (len(state.ReachedBudgets(b)) > 0 || b.Flow.Limiting > 0)
}

// explainPaused takes alone to mean that no process would go on with the batch once it is resumed.
func explainPaused(b *state.Batch, alone bool) (phase, next string) {
	resume := "`resume " + b.Root() + "`"
	if alone {
		resume = "`resume " + b.Root() + " --wait`"
	}
	switch t := &b.Throttle; {
	case t.Question.BeforeUpgrade != "":
		return "paused, as it may repeat a batch from before the upgrade",
			fmt.Sprintf("if none of its input was run then, %s goes on; otherwise `cancel %s`, and run a file without those records", resume, b.Root())
	case t.Question.Repeat != nil:
		return "paused, as it would repeat another batch", fmt.Sprintf("%s does those records again, and `cancel %s` gives this batch up", resume, b.Root())
	case t.Question.Outside():
		return "paused, as some of its records were done outside it", fmt.Sprintf("%s goes on without those, and `cancel %s` gives this batch up", resume, b.Root())
	case t.Question.Unfinished != "":
		return "paused, as an earlier flow is unfinished",
			fmt.Sprintf("see that one through with `retry %s`, or with `resume %[1]s` if it has not ended; %s then goes on, and skips those records in any case", t.Question.Unfinished, resume)
	case slices.ContainsFunc(b.Settings.Summed(), func(sum settings.Summed) bool { return sum.Column == t.Question.Total }):
		return "paused, as its limit on " + t.Question.Total + " holds nothing back",
			"a budget or a quota counts only what the job adds to a total, and not a column's sum, which --approve-over limits; " +
				resume + " goes on with no such limit, and `cancel " + b.Root() + "` stops here"
	case t.Question.Total != "":
		return "paused, as a budget or a quota may be mistyped", "run its line with the right name; if the name is right, " + resume + " goes on, and keeps the limit"
	case t.Budget != "" && !BudgetSpent(b):
		return "paused at a budget that has since been raised", resume + " goes on, and keeps the budget as it is now"
	case t.Budget != "":
		double := strconv.FormatFloat(2*max(b.Settings.Budget[t.Budget], b.Ledger.Spent()[t.Budget].InexactFloat64()), 'f', -1, 64)
		raise := []string{"set", b.Root(), "--budget", t.Budget + "=" + double}
		if b.InFlow() { // the flow's would count what the other steps have spent
			raise = append(raise, "--step", b.Job)
		}
		return "paused, as the total " + t.Budget + " has reached its budget",
			resume + " goes on without that budget; to keep one, first raise it, as with `" + phrase.ShellLine(raise...) + "`"
	case t.After != nil && *t.After == 0:
		return "sliced and checked, and waiting for resume", fmt.Sprintf("%s starts it, and `cancel %s` refuses it", resume, b.Root())
	case t.After != nil:
		return "paused after its first " + phrase.Plural(*t.After, "record"),
			fmt.Sprintf("`export %s --out %[1]s-trial.csv` writes their output, and %[2]s goes on with the rest", b.Root(), resume)
	}
	return "paused", resume + " lets it go on"
}

func (c *Control) explainWaiting(ctx context.Context, b *state.Batch) (phase, next string) {
	first, err := c.Store.Batch(ctx, cmp.Or(b.Order.WaitsFor, b.ID))
	if err != nil || first.ID == b.ID {
		return "waiting for the job's earlier batches", ""
	}
	if slices.Contains([]state.State{state.Failed, state.Paused}, first.State) || c.Unattended(first) {
		next = fmt.Sprintf("`status %s` says how to go on with that one, and `cancel %[1]s` gives it up", first.Root())
	}
	return fmt.Sprintf("waiting for batch %s (%s)", first.Root(), first.State), next
}

func (c *Control) explainActive(ctx context.Context, b *state.Batch, d *Diagnosis) (phase, next string, err error) {
	quiet := c.Host.Clock().Sub(b.Looks.Progress)
	switch {
	case d.Outage != nil:
		return "waiting out an outage", fmt.Sprintf("mend the cause; it probes by itself, using no attempts, and fails once it has waited for %s", b.Settings.OutageLimit()), nil
	case b.Throttle.BusyUntil > c.Host.Clock():
		return fmt.Sprintf("running, but the downstream has asked for a wait that lasts another %s", b.Throttle.BusyUntil.Sub(c.Host.Clock()).Round(time.Second)), "", nil
	case b.TurnedAway():
		return "running, but the downstream is too busy for its calls, and none succeeds",
			fmt.Sprintf("it waits as it is asked to, using no attempts; look at the downstream's quota, or send less with `set %s --rate N`", b.Root()), nil
	case b.Throttle.Narrowing.Active && len(d.Running) > 0:
		return "running, and starting fewer slices until those that began before the change of lanes have ended", "", nil
	case d.TableHeld && len(d.Running) > 0:
		return "running as fast as the table takes its writes", "nothing is lost or repeated; the stack's WarmWrites raises that limit, and fewer lanes would do as much for less", nil
	case d.RateHeld && d.AutoPace && len(d.Running) > 0:
		return "running below its rate, as each call of a plain def takes a process, and it may have no more", adviseOnProcesses(b), nil
	case d.RateHeld && len(d.Running) > 0:
		return "running below its rate, as its lanes and concurrency are too few for calls this slow", adviseOnPace(b), nil
	case len(d.Running) > 0 && len(d.BackingOff) > 0:
		return "running, and retrying what failed", fmt.Sprintf("`errors %s` shows why they fail", b.Root()), nil
	case len(d.Running) > 0:
		return "running", "", nil
	case len(d.BackingOff) > 0:
		return "backing off", fmt.Sprintf("`errors %s` shows why; `pause %[1]s` saves the remaining attempts while you mend it", b.Root()), nil
	case b.Ledger.Unsettled.Waiting > 0 && b.Ledger.Open.Waiting() == 0:
		return "waiting for the answers to " + phrase.Plural(b.Ledger.Unsettled.Waiting, "record"), "", nil
	case b.Ledger.Unsettled.SlicesAsleep > 0 && b.Ledger.Open.Waiting() == 0:
		return "waiting for the answers to calls that hold its records or its budget", "", nil
	case b.Unfed():
		return "waiting for step " + state.JobOf(b.Step.Before), "", nil
	case b.Trouble != "":
		return "slicing, which keeps failing", "mend the cause; the slicer tries again by itself", nil
	case c.Host.Now().Live(b.Slicer.Claim) && b.Settings.Lot == settings.LotAll && !b.Slicer.Sealed:
		return "slicing; no worker starts until the whole input has been read", "", nil
	case c.Host.Now().Live(b.Slicer.Claim):
		return "slicing", "", nil
	}
	switch other, err := c.Lanes.Ahead(ctx, b); {
	case err != nil:
		return "", "", err
	case other != "":
		return "waiting for its turn in the lanes, behind " + other, "", nil
	case quiet < 2*c.Host.Stall:
		return "waiting for a worker", "", nil
	case c.Machine != nil:
		return "held by a process that makes no progress", "if that process is suspended, resume it or end it", nil
	}
	return fmt.Sprintf("no worker has picked it up for %s", quiet.Round(time.Second)),
		"other batches may fill the pool; if not, `doctor` finds what is wrong with the stack", nil
}

// adviseOnPace says how a batch that is held below its rate can make more calls at once.
func adviseOnPace(b *state.Batch) string {
	const most = 1000 // of either setting
	flag, now := "--lanes", b.Settings.Lanes
	if b.PerRecord && !b.Transacts {
		flag, now = "--concurrency", b.Settings.Concurrency
	}
	if b.Settings.Ordered() || now >= most {
		return ""
	}
	return fmt.Sprintf("if the downstream can take more calls at once, `set %s %s %d` allows them", b.ID, flag, min(2*now, most))
}
