// Jobs is the slicelane command with the two jobs that the contests need.
package main

import (
	"context"
	"os"
	"strconv"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/bench/order"
	"github.com/slicelane/slicelane/cli"
)

func main() {
	rounds, _ := strconv.Atoi(os.Getenv("ROUNDS")) // only sign needs it
	cli.Main(
		slicelane.PerRecord("noop", func(context.Context, slicelane.Record[struct{ N int }]) (struct{}, error) {
			return struct{}{}, nil
		}, slicelane.Options{}),
		slicelane.PerRecord("sign", func(_ context.Context, r slicelane.Record[order.Order]) (order.Signed, error) {
			return order.Sign(r.Value, rounds), nil
		}, slicelane.Options{}),
	)
}
