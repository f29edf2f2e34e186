package input

import (
	"fmt"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/batch"
)

// BenchmarkCut shows what grouping, spooling and sorting cost beside cutting a plain file.
func BenchmarkCut(b *testing.B) {
	var text strings.Builder
	text.WriteString("id,account,name,note,total\n")
	for i := range 500_000 {
		fmt.Fprintf(&text, "%d,A%07d,Customer %d,\"paid, with thanks for the prompt delivery\",%d.50\n", i, i/5*7919%100_000, i%977, i%5000)
	}
	for _, c := range []struct {
		name, contents string
		settings       batch.Settings
	}{
		{"plain", text.String(), batch.Settings{}},
		{"grouped", text.String(), batch.Settings{GroupBy: "account"}},
		{"regrouped", text.String(), batch.Settings{GroupBy: "account", Regroup: true}},
		{"gzip", gzipped(text.String()), batch.Settings{}},
	} {
		b.Run(c.name, func(b *testing.B) {
			c.settings.SliceSize = 1000
			r := fileRig(b, "/a.csv", c.contents, c.settings)
			b.SetBytes(int64(text.Len()))
			for b.Loop() {
				r.batch.Slicer, r.cuts = batch.Slicer{}, nil
				r.must(r.cutAll(always(goOn)))
			}
		})
	}
}
