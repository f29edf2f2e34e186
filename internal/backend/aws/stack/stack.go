package stack

import (
	"context"
	"errors"
	"fmt"
	"maps"
	"net/http"
	"regexp"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-sdk-go-v2/aws"
	awshttp "github.com/aws/aws-sdk-go-v2/aws/transport/http"
	"github.com/aws/aws-sdk-go-v2/service/cloudformation"
	"github.com/aws/aws-sdk-go-v2/service/lambda"
	"github.com/aws/aws-sdk-go-v2/service/sts"
	"github.com/aws/smithy-go"

	"github.com/slicelane/slicelane/internal/backend"
	awsbackend "github.com/slicelane/slicelane/internal/backend/aws"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
)

// Stack is a deployed stack. It is safe for concurrent use.
type Stack struct {
	config    aws.Config
	resources awsbackend.Resources
	objects   backend.Objects
	lambda    *lambda.Client
	control   *control.Control

	slicer, worker, finalizer string // function names
	deadLetters, failures     string // queue URLs
	uploads                   string // a queue URL
	sweep                     string // rule name
	inputFolder               string // empty without an InputBucket
	pools                     []pool
}

// pool is a further worker function, with its queue's URL.
type pool struct{ name, function, queue string }

func (p pool) role() string { return "worker of " + p.name }

var poolOutput = regexp.MustCompile(`^Pool(\w+)Function$`)

// Open finds the stack with the usual profile, region and endpoint settings.
// A name that is not a slicelane stack is a *fault.UsageError.
func Open(ctx context.Context, name string) (*Stack, error) {
	cfg, err := awsbackend.LoadConfig(ctx)
	if err != nil {
		return nil, &fault.UsageError{Err: err}
	}
	outputs, err := readOutputs(ctx, cfg, name)
	if err != nil {
		return nil, err
	}
	if err := checkFormat(name, outputs); err != nil {
		return nil, err
	}
	var missing []string
	output := func(key string) string {
		if outputs[key] == "" {
			missing = append(missing, key)
		}
		return outputs[key]
	}
	s := &Stack{
		config: cfg, objects: awsbackend.NewObjects(cfg), lambda: lambda.NewFromConfig(cfg, waitForSlicer),
		slicer: output("SlicerFunction"), worker: output("WorkerFunction"), finalizer: output("FinalizerFunction"),
		deadLetters: output("DeadLetterQueue"), failures: output("FailureQueue"), sweep: output("SweepRule"), uploads: output("UploadQueue"),
		inputFolder: outputs["InputFolder"],
	}
	for _, key := range slices.Sorted(maps.Keys(outputs)) {
		if name := poolOutput.FindStringSubmatch(key); name != nil {
			s.pools = append(s.pools, pool{strings.ToLower(name[1]), outputs[key], output("Pool" + name[1] + "Queue")})
		}
	}
	s.resources, err = awsbackend.ReadResources(name, func(key, _ string) string { return output(key) })
	if len(missing) > 0 {
		return nil, fault.Usagef("stack %s has no output %s: deploy slicelane's template.yaml to it, and wait until that is done", name, missing[0])
	} else if err != nil {
		return nil, err
	}
	s.control = engine.New(engine.Config{
		Table:     awsbackend.NewTable(cfg, s.resources.Table),
		Queue:     awsbackend.NewQueue(cfg, s.resources.Queues),
		Objects:   s.objects,
		Scratch:   s.resources.Scratch(),
		Results:   s.resources.Results(),
		Compacted: s.resources.Compacted(),
		Approvals: s.resources.Approvals(),
		Timing:    host.Lambda(s.resources.MaxSliceTimeout, s.resources.Lanes),
	}).Control
	s.control.Submit, s.control.Operator = s.Submit, s.operator
	return s, nil
}

// checkFormat refuses a stack of another format. Both sides write to its table, so one could not read what the other has stored.
func checkFormat(name string, outputs map[string]string) error {
	switch format, _ := strconv.Atoi(outputs["Format"]); {
	case outputs["SlicerFunction"] == "": // it is no stack of ours, or is still being made
	case format > backend.Format:
		return fault.Usagef("stack %s runs a newer slicelane: upgrade this command or client", name)
	case format < backend.Format:
		return fault.Usagef("stack %s runs an older slicelane: upgrade it by deploying this version over it, after which its batches go on", name)
	}
	return nil
}

// operator returns the ARN of the credentials in use. That needs no permission, and a pause must not wait long for it.
func (s *Stack) operator(ctx context.Context) string {
	ctx, cancel := context.WithTimeout(ctx, 2*time.Second)
	defer cancel()
	caller, err := sts.NewFromConfig(s.config).GetCallerIdentity(ctx, nil)
	if err != nil {
		return host.User()
	}
	return aws.ToString(caller.Arn)
}

// waitForSlicer outlasts the longest invocation, as the slicer may list a large prefix before it answers.
func waitForSlicer(o *lambda.Options) {
	if client, ok := o.HTTPClient.(*awshttp.BuildableClient); ok {
		o.HTTPClient = client.WithTransportOptions(func(t *http.Transport) { t.ResponseHeaderTimeout = 16 * time.Minute })
	}
}

func readOutputs(ctx context.Context, cfg aws.Config, name string) (map[string]string, error) {
	if name == "" { // which would describe every stack
		return nil, fault.Usagef("the stack's name is empty")
	}
	described, err := cloudformation.NewFromConfig(cfg).DescribeStacks(ctx, &cloudformation.DescribeStacksInput{StackName: &name})
	if api, ok := errors.AsType[smithy.APIError](err); ok && strings.Contains(api.ErrorMessage(), "does not exist") {
		return nil, fault.Usagef("there is no stack %q in %s: check the name, AWS_PROFILE and AWS_REGION", name, cfg.Region)
	} else if err != nil {
		return nil, fmt.Errorf("find stack %s in %s: %w", name, cfg.Region, err)
	}
	outputs := map[string]string{}
	for _, stack := range described.Stacks {
		for _, output := range stack.Outputs {
			outputs[aws.ToString(output.OutputKey)] = aws.ToString(output.OutputValue)
		}
	}
	return outputs, nil
}

// Control stages, steers and shows the stack's batches.
func (s *Stack) Control() *control.Control { return s.control }
