// Command finalizer is the Lambda function that watches, repairs and ends batches.
package main

import (
	"github.com/slicelane/slicelane/jobs"
	"github.com/slicelane/slicelane/serverless"
)

func main() { serverless.Finalizer(jobs.All()...) }
