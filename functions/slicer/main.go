// Command slicer is the Lambda function that starts batches and cuts their input.
package main

import (
	_ "github.com/slicelane/slicelane/internal/input/parquet" // lets the slicer read Parquet
	"github.com/slicelane/slicelane/jobs"
	"github.com/slicelane/slicelane/serverless"
)

func main() { serverless.Slicer(jobs.All()...) }
