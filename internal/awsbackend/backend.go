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
