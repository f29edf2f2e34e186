// Package flows keeps a flow and its steps in agreement. It holds no rule: those are in package state. An operator's
// command brings them into agreement at once, and the finalizer does whenever it has looked at one of them.
//
// # How a flow is stored
//
// A flow is a batch without slices, and each step a batch of its own. A step's slicer reads the parts of the step
// before, as far as it has been fed: up to the first slice that is not done, or all of them. When it has read that much
// it is starved, and nothing runs for it until it is fed again. Each step's log says which records its outputs are of,
// and the next step's records take their lines from that.
//
// After each look at a step, the finalizer feeds the others and sums them up in the flow. A command is one write to the
// flow, with a number. Whoever then finds a step that has not obeyed that number sees to it, so an operator who is cut
// off leaves nothing half done. The flow ends once all its steps have, and they expire with it.
//
// A call that answers later logs its token, and its slice sleeps without a message. The finalizer's scan wakes it when
// it is due.
//
// # What its users can rely on
//
// A flow is a straight line of 2 to 16 steps. For branches and joins, use Step Functions. It takes files or its first
// step's `Source`, and cannot be staged. If the declared types of two steps disagree, or a column for `group_by` or
// `id` is missing from them, the flow is refused before any call. Without declared types, that shows when the step is
// reached: mend it, and `retry`.
//
//   - Each step keeps its job's options: lanes, rate, attempts, groups, `reuse`, `once` and safeguards. A step that is
//     part of two flows has one rate, and one index for `once` or `reuse`.
//   - A step waits for all of the one before. With a `lot`, it reads that one's slices as they are done, in order. A
//     step that regroups, or checks its input, always waits.
//   - A step that fails holds up the later ones, and `retry` goes on from there. Rejects do not: the flow then ends as
//     `partial`.
//   - The event, a task's answer and `Finish` come once the whole flow has an outcome. Each step's `Finish` gets the
//     flow's summary and rejects, and its own outputs.
//   - The summary has each step under `steps`, with its `outputs`. The flow's own `records` are the sums of its steps',
//     so read the number of input rows from the first.
//
// Each flag goes to the steps that it concerns:
//
//   - The first step gets the flags for the input, slices, groups, IDs, checks and money, and `--pause-after`. When a
//     step pauses, the whole flow does. To try all steps on a few records, use `--limit`, unless a step posts whole
//     groups.
//   - The last step gets `--out` and `--raw-cells`.
//   - The flow as a whole gets `--rejects`, `--budget`, `--deadline` and `--keep`.
//   - Each step that declares a parameter gets its `--param`.
//   - Every step gets `--lot`, `--reuse`, `--recurring`, `--repeatable`, `--serial`, `--max-rejects`, and the flags for
//     pace and failures. They lower a step's own lanes, rate and quota, and never raise them.
//
// `pause`, `resume`, `cancel`, `retry` and `approve` take the flow. `set` and `export` also take `--step NAME`, and
// `set --step` may raise that step's pace. `trace FLOW --line N` follows a line through every step to its outputs.
//
// A budget for a total that no step adds to pauses the flow once the last step that may spend has made 20 calls. If the
// total's name is a near miss of one that a step does add to, that step pauses it.
//
// # Rejects
//
// Each reject names its step, and the line of the input that it comes of. Where a per-slice call has not said which
// record an output is for, that is the line of the call's first record.
//
// `export FLOW --step NAME --rejects FILE.csv` writes one step's rejects. Correct that file and give it to the flow,
// which then begins with that step. That is a batch of its own, so a step that regroups gets only those records, and
// not the rest of their groups. To have whole groups again, correct the input and run all of it under `reuse`. A later
// step's records stand in the column `slicelane_json`. There a date is text, so declare the type of the step's records
// to have it read as a date again.
//
// # The next day, and the next version
//
// With `reuse` on each step that costs something, and `repeatable` on the others, a new or edited row costs only what
// comes of it, and a deleted row is gone from the output. Editing a step redoes that step, and whatever then comes out
// differently. A Python or JavaScript step's version covers its file, less the other steps' own code.
//
// A step that has none of the options for repeats is not given an input twice by accident. The flow pauses first, and
// `resume` lets that step make its calls while the others reuse theirs. `--again` has every step do every record anew.
//
// A record that `once` skips gives the later steps nothing, as they have had it before. If they have not, because that
// earlier flow has stopped short, the new flow pauses and names the `retry` that sees it through. Such a flow is kept
// for as long as its records are remembered, unless it has failed and `cancel` gives it up. The new flow also pauses,
// once, at records that the job has done outside the flow, in a batch that has not expired.
//
// # Calls that answer later
//
// A call may hand its records to a service and return `Later` with a token. The records then come back with that token,
// for a look at whether the answer has come.
//
//   - Waiting uses no attempt, and on a stack no worker runs meanwhile. Locally the command keeps running; stop it, and
//     the same line goes on.
//   - The token stays until the records have an outcome: through failed looks, crashes, deploys and `retry`. A crash
//     just before it is logged leaves the call in doubt, like any other.
//   - The rest of the records' group waits, and so do other batches' records with the same IDs.
//   - `status` shows the first tokens that are out, and `errors` all. A batch that is cancelled or fails lists them, so
//     that you can call that work off.
//   - Under a budget, each waiting record reserves the average spend. Until that is known, one call in each lane may
//     wait.
//   - A token has up to 16 KiB. A batch fails if no answer has come for 30 days, or at its `--deadline`.
//   - `Later` in a `sqltx` job with `Once` stops the batch, since a transaction cannot stay open. Make the handover a
//     step of its own.
package flows
