// Slicelane runs this repository's jobs, on this machine or on a stack.
package main

import (
	"github.com/slicelane/slicelane/cli"
	"github.com/slicelane/slicelane/jobs"
)

func main() { cli.Main(jobs.All()...) }
