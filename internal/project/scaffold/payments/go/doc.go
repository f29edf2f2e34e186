// Package jobs holds the job that init --payments adds to a new Go project. This file is not copied there.
package jobs
