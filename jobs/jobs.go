// Package jobs holds the jobs that this repository's command and stack carry.
package jobs

import "github.com/slicelane/slicelane"

// All returns the jobs. One that is added here can be run locally and on the stack.
func All() []slicelane.Job { return []slicelane.Job{Convert, Invoke, Invoices} }
