// Package state holds what is stored of a batch, a slice and a lane, each beside the rules that change it.
//
// A rule is a function of the stored item, an event and the time. It edits the item
// that it is given and does nothing else: it reads no table and sends no message. A role
// hands it to the store, which writes the result if the item is still as it was read,
// and otherwise applies the rule again to what the other writer stored.
//
// That writer may have been this one, if the answer to its write was lost. So a rule
// must be harmless when it meets its own result. It returns fault.ErrNoChange if there
// is nothing to write, and fault.ErrSuperseded if its claim has passed to another.
//
// # States
//
// The rules in controls.go, verdict.go and ending.go move a batch through these states:
//
//	          seal            last lot          all slices settled
//	staging ───────► slicing ─────────► running ──────────────────► finishing ─┬─► succeeded
//	                   ▲ │               ▲ │                           │       ├─► partial
//	            resume │ ▼ pause, budget │ ▼                           │       ├─► failed ────┐ retry: back to slicing
//	                   └──── paused ─────┘   ◄──── a damaged part ─────┘       └─► cancelled ─┘ or running (a new round)
//
// A batch begins in `staging` only if its records are added in pieces, with `stage`. A cancel, a fatal error or a limit
// such as `--deadline` can stop it in any state before `finishing`. That writes the verdict to come in the batch's
// field `Stop`. No call starts after that, and the batch is `finishing` once its slices have settled.
//
// A failed batch also records a `fault.Obstacle` if a plain retry would fail in the same way: a limit that `retry` can
// lift (`--max-rejects`, `--deadline`), or an input, output or ledger that no retry can mend, such as an input that has
// changed. A step of a flow may also be held up by an earlier one. `engine/control/advice.go` reads the obstacle to
// advise only a command that can work, and the web page to decide whether to offer a retry. The `retry` command itself
// does not check it.
//
// Those in attempt.go and slice.go move a slice through these:
//
//	           claim                   each has an outcome
//	pending ──────────► running ─────────────────────────────► done
//	 ▲  │ ▲                │ │   all that is left is out of attempts
//	 │  │ └────────────────┘ └───────────────────────────────► failed ─┐
//	 │  │   records are left, or the lease expired                     │
//	 │  └────────────────────────────────────────────────────► closed ─┤
//	 │      the batch stops                                            │
//	 └───────────────────────────── retry ─────────────────────────────┘
//
// A slice that is done goes back to `pending` or `failed` if its part is damaged: see [LoseResults]. Package finalizer
// lists the cases.
package state
