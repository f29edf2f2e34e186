package main

import (
	"context"
	"crypto/sha256"
	"encoding/hex"
	"io"
	"os"

	"github.com/slicelane/slicelane"
)

var checksums = slicelane.PerRecord("checksums", checksum, slicelane.Options{
	Description: "Take the SHA-256 of each local file; run it with --keys",
	SliceSize:   20,
})

type file struct {
	Location string `json:"location"`
	SHA256   string `json:"sha256,omitempty"`
}

func checksum(_ context.Context, r slicelane.Record[file]) (file, error) {
	contents, err := os.Open(r.Value.Location)
	if err != nil {
		return file{}, slicelane.Reject(err)
	}
	defer contents.Close()
	sum := sha256.New()
	_, err = io.Copy(sum, contents)
	return file{r.Value.Location, hex.EncodeToString(sum.Sum(nil))}, err
}
