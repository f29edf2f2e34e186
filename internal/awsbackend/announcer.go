package awsbackend

import (
	"context"
	"encoding/json"
	"fmt"

	"github.com/aws/aws-sdk-go-v2/aws"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge"
	"github.com/aws/aws-sdk-go-v2/service/eventbridge/types"

	"github.com/slicelane/slicelane/internal/batch"
)

// Users' rules match these.
const (
	eventSource     = "slicelane"
	eventDetailType = "Batch Ended"
)

// Announcer is a batch.Announcer on EventBridge.
type Announcer struct {
	client     *eventbridge.Client
	bus, stack string
}

var _ batch.Announcer = (*Announcer)(nil)

// NewAnnouncer returns an announcer whose events go to bus and name stack.
func NewAnnouncer(cfg aws.Config, bus, stack string) *Announcer {
	return &Announcer{client: eventbridge.NewFromConfig(cfg), bus: bus, stack: stack}
}

// Announce implements batch.Announcer.
func (a *Announcer) Announce(ctx context.Context, summary batch.Summary) error {
	detail, err := json.Marshal(struct {
		Stack string `json:"stack"`
		batch.Summary
	}{a.stack, summary})
	if err != nil {
		return fmt.Errorf("encode the completion event: %w", err)
	}
	in := &eventbridge.PutEventsInput{Entries: []types.PutEventsRequestEntry{{
		EventBusName: &a.bus, Source: new(eventSource), DetailType: new(eventDetailType), Detail: new(string(detail)),
	}}}
	return persist(ctx, func() (bool, error) {
		out, err := a.client.PutEvents(ctx, in)
		if err != nil {
			return false, failure("announce on event bus "+a.bus, err)
		}
		for _, entry := range out.Entries {
			if entry.ErrorCode != nil {
				return true, fmt.Errorf("announce on event bus %s: %s: %s", a.bus, *entry.ErrorCode, aws.ToString(entry.ErrorMessage))
			}
		}
		return false, nil
	})
}
