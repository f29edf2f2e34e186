package jobs

import (
	"context"

	"github.com/slicelane/slicelane"
)

// Convert passes each record through, from any input format to JSON Lines or CSV.
var Convert = slicelane.PerRecord("convert",
	func(_ context.Context, r slicelane.Record[slicelane.Row]) (slicelane.Row, error) { return r.Value, nil },
	slicelane.Options{Description: "Pass each record through, to JSON Lines or CSV"})
