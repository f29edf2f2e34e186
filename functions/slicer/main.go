// Command slicer is the Lambda function that starts batches and cuts their input.
package main

import (
	"github.com/slicelane/slicelane/jobs"
	"github.com/slicelane/slicelane/serverless"
)

func main() { serverless.Slicer(jobs.All()...) }
