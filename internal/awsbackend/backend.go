// Package awsbackend implements the ports on DynamoDB, SQS, S3 and EventBridge.
// It holds no rule of the protocol, only what those services need to keep the
// ports' promises.
package awsbackend

import (
	"context"
	"errors"
	"fmt"
	"net/http"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/config"
)

// Resources names the parts of one stack.
type Resources struct {
	Stack    string
	Table    string
	Bucket   string
	Queues   Queues
	EventBus string
	// MaxSliceTimeout is the longest slice that the worker function has time for.
	MaxSliceTimeout time.Duration
}

// ReadResources finds each resource through lookup, which is given both the
// name of its stack output and that of its environment variable.
func ReadResources(stack string, lookup func(output, variable string) (string, error)) (Resources, error) {
	var errs []error
	get := func(output, variable string) string {
		value, err := lookup(output, variable)
		errs = append(errs, err)
		return value
	}
	r := Resources{
		Stack:    stack,
		Table:    get("Table", "SLICELANE_TABLE"),
		Bucket:   get("Bucket", "SLICELANE_BUCKET"),
		EventBus: get("EventBus", "SLICELANE_EVENT_BUS"),
		Queues: Queues{
			Slicer:    get("SlicerQueue", "SLICELANE_SLICER_QUEUE"),
			Worker:    get("WorkerQueue", "SLICELANE_WORKER_QUEUE"),
			Finalizer: get("FinalizerQueue", "SLICELANE_FINALIZER_QUEUE"),
		},
	}
	timeout := get("MaxSliceTimeout", "SLICELANE_MAX_SLICE_TIMEOUT")
	err := errors.Join(errs...)
	if err != nil {
		return r, err
	}
	if r.MaxSliceTimeout, err = time.ParseDuration(timeout); err != nil {
		return r, fmt.Errorf("the stack's MaxSliceTimeout: %w", err)
	}
	return r, nil
}

// Input is the folder in which an upload starts a batch.
func (r Resources) Input() string { return Location(r.Bucket, "input/") }

// Uploads is the folder for submitted files. Nothing in it starts a batch.
func (r Resources) Uploads() string { return Location(r.Bucket, "uploads/") }

// Scratch is the folder for spools and parts.
func (r Resources) Scratch() string { return Location(r.Bucket, "scratch/") }

// Results is the folder for output, rejects and summaries.
func (r Resources) Results() string { return Location(r.Bucket, "results/") }

// Location returns the URL of an object. The key stands in it as it is, not escaped.
func Location(bucket, key string) string { return "s3://" + bucket + "/" + key }

// IsLocation reports whether location is in S3.
func IsLocation(location string) bool { return strings.HasPrefix(location, "s3://") }

// LoadConfig reads the usual profile, region and endpoint settings.
func LoadConfig(ctx context.Context) (aws.Config, error) {
	client := awshttp.NewBuildableClient().WithTransportOptions(func(t *http.Transport) {
		// The SDK keeps ten, so a join would shake hands for most of its requests.
		t.MaxIdleConnsPerHost = parallelFetches + parallelParts
		t.MaxIdleConns = 2 * t.MaxIdleConnsPerHost
		// A connection that died while the function was frozen must not use up a claim.
		t.ResponseHeaderTimeout = 30 * time.Second
	})
	cfg, err := config.LoadDefaultConfig(ctx, config.WithHTTPClient(client))
	if err != nil {
		return cfg, fmt.Errorf("read the AWS settings: %w", err)
	}
	if cfg.Region == "" {
		return cfg, errors.New("no AWS region is set: set AWS_REGION, or AWS_PROFILE to a profile that has one")
	}
	return cfg, nil
}
