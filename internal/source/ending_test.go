package source

import (
	"encoding/json"
	"errors"
	"fmt"
	"math/rand/v2"
	"strings"
	"testing"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/codec/xlsx/xlsxtest"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
)

func workbook(lines string) string { return xlsxtest.New(xlsxtest.Rows(lines)).Zip() }

func TestARowOfTotalsStopsAnyTableUntilItIsTheTrailer(t *testing.T) {
	const text = "ref,amount\na,120.5\nb,79.5\n,200\nSource: the bank,\n"
	long := "ref,amount\n" + strings.Repeat("a,120.5\n", detect.TailSize) + ",31588352\nSource: the bank,\n"
	for name, contents := range map[string]string{
		"a.csv": text, "a.csv.gz": gzipped(text), "wide.csv": utf16(text), "a.xlsx": workbook(text),
		"long.csv": long, "long.csv.zst": zstded(long),
	} {
		for _, input := range []string{"/in/" + name, "/in/"} {
			r := newRig(t, state.Settings{Input: input, SliceSize: 1 << 20}).put("/in/0.csv", "ref,amount\nc,1\n").put("/in/"+name, contents).pin()
			r.job.Repeatable = true
			wantError[*fault.UsageError](t, CheckNoTotals(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input), name, "and 1 more line,", "--trailer 2")
		}
		r := fileRig(t, "/in/"+name, contents, state.Settings{SliceSize: 1 << 20, Reading: codec.Options{Trailer: 2}})
		r.must(CheckNoTotals(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input))
		r.must(Inspect(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input))
		if len(contents) < detect.TailSize && !strings.HasPrefix(name, "long") {
			wantEqual(t, r.raws(always(restart)), "a,120.5|b,79.5")
		}
	}
}

func TestTotalsAreFoundFarIntoAFolder(t *testing.T) {
	r := newRig(t, state.Settings{Input: "/in/"})
	for i := range smallFiles - 1 {
		r.put(fmt.Sprintf("/in/%03d.csv", i), "ref,amount\nc,1\n")
	}
	r.put("/in/last.csv.gz", gzipped("ref,amount\na,1\nb,2\nTotal,3\n")).pin()
	wantError[*fault.UsageError](t, CheckNoTotals(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input), "last.csv.gz", "--trailer 1")
}

func TestASecondTableStopsAJobThatIsNotHarmless(t *testing.T) {
	r := fileRig(t, "/a.xlsx", workbook("ref,amount\na,1\nb,2\n\nRefunds\nref,amount\nc,7\n"), state.Settings{})
	wantError[*fault.UsageError](t, CheckNoTotals(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input), "second table", "--trailer none")
	r.job.Repeatable = true
	r.must(CheckNoTotals(t.Context(), r.objects, &r.job, &r.batch.Settings, r.batch.Input))
}

func TestAFileThatEndsBeforeItsOwnEndFails(t *testing.T) {
	const text = "id,name\n1,a\n2,b\n"
	parquet, _ := asParquet(rand.New(rand.NewPCG(1, 1)), []row{{ID: 1}, {ID: 2}})
	for name, contents := range map[string]string{
		"a.csv.gz": gzipped(text), "a.csv.zst": zstded(text), "a.xlsx": workbook(text), "a.parquet": parquet,
		"a.json": `[{"a":1},{"a":2}]`, "within.json": `{"rows":[1,2]}`,
	} {
		var s state.Settings
		if name == "within.json" {
			s.Records = "/rows"
		}
		for size := 1; size < len(contents); size += 1 + len(contents)/100 {
			if err := fileRig(t, "/"+name, contents[:size], s).cutAll(always(goOn)); !fault.Is[*fault.FatalError](err) {
				t.Errorf("%s cut to %d bytes: got %v", name, size, err)
			}
		}
	}
}

func TestRecordsWithoutLineBreaksAreNoTrailer(t *testing.T) {
	r := fileRig(t, "/a.dat", "a1b2c3", state.Settings{Reading: codec.Options{Widths: []string{"id:1", "n:1"}, Trailer: 1}})
	wantError[*fault.FatalError](t, r.cutAll(always(goOn)), "no line breaks")
}

func TestDamageFarIntoASheetFailsTheBatch(t *testing.T) {
	rows := xlsxtest.Rows("id,note\n" + strings.Repeat("1,"+strings.Repeat("a", 1000)+"\n", 1500))
	r := fileRig(t, "/a.xlsx", xlsxtest.New(rows+`<row><c t="s"><v>0</v></c></row>`).Zip(), state.Settings{SliceSize: 500})
	wantError[*fault.FatalError](t, r.cutAll(always(goOn)), "cell A1502", "shared text")
}

// A release may spell a cell otherwise than the one that stored the cursor, so only the row in that can be trusted.
func TestASheetIsResumedByItsRow(t *testing.T) {
	r := fileRig(t, "/a.xlsx", workbook("id,name\n1,a\n\n2,b\n3,c\n4,d\n"), state.Settings{})
	c := r.open()
	defer c.Close()
	first, err := c.Next(t.Context())
	r.must(errors.Join(err, r.save(c, []state.Cut{first})))
	var stored cursor
	r.must(json.Unmarshal(r.batch.Slicer.Cursor, &stored))
	stored.Position.Offset -= 3
	r.batch.Slicer.Cursor, err = json.Marshal(stored)
	r.must(err)
	wantEqual(t, r.raws(always(restart)), "1,a|2,b/3,c|4,d")
	wantEqual(t, r.load()[1][1].Line, 6)
}
