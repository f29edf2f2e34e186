// Command worker is the Lambda function that runs the jobs' handlers.
package main

import (
	"github.com/slicelane/slicelane/jobs"
	"github.com/slicelane/slicelane/serverless"
)

func main() { serverless.Worker(jobs.All()...) }
