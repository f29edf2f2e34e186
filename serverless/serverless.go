package serverless

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"runtime/debug"
	"slices"
	"strconv"
	"strings"
	"time"

	"github.com/aws/aws-lambda-go/lambda"
	"github.com/aws/aws-lambda-go/lambda/messages"
	"github.com/aws/aws-lambda-go/lambdacontext"
	"github.com/aws/aws-sdk-go-v2/aws"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/backend"
	awsbackend "github.com/slicelane/slicelane/internal/backend/aws"
	_ "github.com/slicelane/slicelane/internal/codec/parquet" // here, because a main in another module could not import it
	workbook "github.com/slicelane/slicelane/internal/codec/xlsx"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/project/catalog"
	"github.com/slicelane/slicelane/internal/sink/parquet"
)

// Slicer runs the function that starts a batch for each upload, schedule or
// request, and cuts its input into slices. It calls a job's Source, Partitions and Verify. It does not return.
func Slicer(jobs ...slicelane.Job) {
	workbook.Use()
	serve(jobs, (*function).slicer)
}

// Worker runs the function that calls the jobs' handlers. It does not return.
func Worker(jobs ...slicelane.Job) {
	parquet.Use()
	serve(jobs, (*function).worker)
}

// Finalizer runs the function that watches, repairs and ends batches. It calls
// a job's Finish. It does not return.
func Finalizer(jobs ...slicelane.Job) {
	parquet.Use()
	serve(jobs, (*function).finalizer)
}

// replyTime is kept back from the engine, so that a call that runs out of time
// can still give up its claim and answer before Lambda ends the process.
const replyTime = 2 * time.Second

// invocationHandler answers one event with a value that is sent back as JSON.
type invocationHandler func(f *function, ctx context.Context, payload json.RawMessage) (any, error)

// function is what one container keeps between invocations.
type function struct {
	environment
	config   aws.Config
	engine   *engine.Engine
	objects  backend.Objects
	postpone func(ctx context.Context, url, receipt string, after time.Duration) error
	post     func(ctx context.Context, url, text string) error
	log      *slog.Logger
	metrics  *metrics
}

// environment is what the template tells a function.
type environment struct {
	awsbackend.Resources
	// deadLetters is the URL of the queue to which the other three redrive.
	deadLetters string
	// uploads and failures are the URLs of those queues. Only the slicer has them.
	uploads, failures string
	// helpers is the number of slicers that one batch may add to its own.
	helpers int
	// ownQueue is the one that a worker is fed from.
	ownQueue string
	// catalog has the jobs of slicelane.toml. pool is the worker's, or empty for the stack's own, and secrets are that pool's.
	catalog *catalog.Catalog
	pool    string
	secrets poolSecrets
	// inputPrefix and inputJob apply to uploads in a bucket other than the stack's.
	inputPrefix, inputJob string
}

func serve(jobs []slicelane.Job, handle invocationHandler) {
	log := lambdacontext.NewLogger()
	slog.SetDefault(log)
	if mb := int64(lambdacontext.MemoryLimitInMB); mb > 0 && os.Getenv("GOMEMLIMIT") == "" {
		debug.SetMemoryLimit(mb << 20 * 85 / 100) // collect harder rather than be killed
	}
	f, err := connect(context.Background(), handler.Unwrap(append(slices.Clip(jobs), proofJob())...).WithSteps(), log)
	if err != nil {
		refuseToStart(err)
	}
	lambda.Start(func(ctx context.Context, payload json.RawMessage) (any, error) {
		reply, err := f.invoke(ctx, handle, payload)
		if errors.Is(err, fault.ErrStuck) {
			// Returning would freeze the handler, and thaw it after its lease has expired.
			log.Error("ending the process", "error", err)
			os.Exit(1)
		}
		return reply, err
	})
}

// refuseToStart answers a call with the reason, and does not return. The call's messages come back, and the next call starts afresh.
func refuseToStart(err error) {
	lambdacontext.NewLogger().Error("the function cannot start", "error", err)
	lambda.Start(func() error {
		return messages.InvokeResponse_Error{Type: awsbackend.StartErrorType, Message: err.Error(), ShouldExit: true}
	})
}

func connect(ctx context.Context, jobs []*handler.Job, log *slog.Logger) (*function, error) {
	s, err := readEnvironment(os.Getenv)
	if err != nil {
		return nil, err
	}
	cfg, err := awsbackend.LoadConfig(ctx)
	if err != nil {
		return nil, err
	}
	jobs, err = s.addCatalog(ctx, cfg, jobs)
	if err != nil {
		return nil, err
	}
	queue := awsbackend.NewQueue(cfg, s.Queues)
	f := &function{environment: s, config: cfg, objects: awsbackend.NewObjects(cfg), postpone: queue.Postpone, post: queue.Post, log: log, metrics: newMetrics(os.Stdout, s.Stack)}
	timing := host.Lambda(s.MaxSliceTimeout, s.Lanes)
	timing.Helpers = s.helpers
	f.engine = engine.New(engine.Config{
		Table:     awsbackend.NewTable(cfg, s.Table),
		Queue:     queue,
		Objects:   f.objects,
		Announcer: exceptProofs{awsbackend.NewAnnouncer(cfg, s.EventBus, s.Stack)},
		Jobs:      jobs,
		Scratch:   s.Scratch(),
		Results:   s.Results(),
		Timing:    timing,
		Compacted: s.Compacted(),
		Approvals: s.Approvals(),
		Code:      host.Version(),
		Log:       log,
		Count:     f.metrics.count,
	})
	return f, nil
}

func readEnvironment(getenv func(string) string) (s environment, err error) {
	var missing []string
	need := func(variable string) string {
		if getenv(variable) == "" {
			missing = append(missing, variable)
		}
		return getenv(variable)
	}
	s.Resources, err = awsbackend.ReadResources(need("SLICELANE_STACK"), func(_, variable string) string { return need(variable) })
	s.deadLetters = need("SLICELANE_DEAD_LETTER_QUEUE")
	s.ownQueue = s.Queues.Worker
	s.uploads, s.failures = getenv("SLICELANE_UPLOAD_QUEUE"), getenv("SLICELANE_FAILURE_QUEUE")
	if slicers, err := strconv.Atoi(getenv("SLICELANE_SLICERS")); err == nil {
		s.helpers = slicers - 2 // one is left for another batch
	}
	s.inputPrefix, s.inputJob = getenv("SLICELANE_INPUT_PREFIX"), getenv("SLICELANE_INPUT_JOB")
	if len(missing) > 0 {
		return s, fmt.Errorf("the environment lacks %s: deploy the function with template.yaml", strings.Join(missing, ", "))
	}
	return s, err
}

func (f *function) invoke(ctx context.Context, handle invocationHandler, payload json.RawMessage) (any, error) {
	defer f.metrics.flush()
	if deadline, ok := ctx.Deadline(); ok {
		var cancel context.CancelFunc
		ctx, cancel = context.WithDeadline(ctx, deadline.Add(-replyTime))
		defer cancel()
	}
	reply, err := handle(f, ctx, payload)
	if fault.Is[*fault.UsageError](err) {
		f.log.ErrorContext(ctx, "event refused", "error", err)
		return nil, messages.InvokeResponse_Error{Type: awsbackend.RefusalType, Message: err.Error()}
	}
	return reply, err
}
