package main

import (
	"bytes"
	"context"
	"encoding/json"
	"fmt"
	"io"
	"net/http"
	"os"
	"strconv"
	"time"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/cli"
)

func main() {
	service := api{&http.Client{Timeout: 30 * time.Second}, os.Getenv("NOTIFY_URL")}
	cli.Main(slicelane.PerRecord("notify", service.send, options))
}

var options = slicelane.Options{Description: "Send each message", Rate: 50, Once: true}

type message struct {
	To   string `json:"to"`
	Text string `json:"text"`
}

type api struct {
	client *http.Client
	url    string
}

func (a api) send(ctx context.Context, r slicelane.Record[message]) (struct{}, error) {
	body, err := json.Marshal(r.Value)
	if err != nil {
		return struct{}{}, err
	}
	request, err := http.NewRequestWithContext(ctx, http.MethodPost, a.url, bytes.NewReader(body))
	if err != nil {
		return struct{}{}, slicelane.Fatal(err)
	}
	request.Header.Set("Content-Type", "application/json")
	request.Header.Set("Idempotency-Key", r.ID) // the same on every attempt
	response, err := a.client.Do(request)
	if err != nil {
		return struct{}{}, err
	}
	defer response.Body.Close()
	return struct{}{}, outcome(response)
}

func outcome(response *http.Response) error {
	detail, _ := io.ReadAll(io.LimitReader(response.Body, 1000)) // the status is what counts
	err := fmt.Errorf("%s: %s", response.Status, bytes.TrimSpace(detail))
	switch response.StatusCode {
	case http.StatusOK, http.StatusCreated, http.StatusAccepted:
		return nil
	case http.StatusTooManyRequests:
		seconds, _ := strconv.Atoi(response.Header.Get("Retry-After"))
		return slicelane.RetryAfter(err, max(time.Duration(seconds)*time.Second, 100*time.Millisecond))
	case http.StatusUnprocessableEntity:
		return slicelane.Reject(err)
	case http.StatusUnauthorized:
		return slicelane.Fatal(err)
	}
	return err // the record is tried again
}
