package sim_test

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"path"
	"strings"
	"sync"
	"testing"
	"testing/synctest"
	"time"

	"github.com/slicelane/slicelane"
	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/testing/sim"
)

var gigabytes = flag.Int("gigabytes", 15, "the size of the file in TestAHugeFile, which gets a lane for each and a slicer for every five")

const (
	// weight is the number of bytes for which each byte of the input and the output stands.
	weight = 4096
	// Slices have the 4 MiB at which real ones close.
	rowBytes, rowsInSlice = 256, 4
	sliceWork             = 10 * time.Second
)

type wideRow struct {
	Text string `json:"text"`
}

// weigh leaves as it is what does not grow with the input: the slicers' notes, the manifest, and the looks at the input's head and tail.
func weigh(inputSize int64) func(location string, from, to int64) int64 {
	return func(location string, from, to int64) int64 {
		note := strings.Contains(location, "/spool/") || strings.Contains(location, "/_manifest")
		look := strings.HasPrefix(location, "s3://in/") && (from < detect.HeadSize || from == inputSize-detect.TailSize && to == inputSize)
		if note || look {
			return to - from
		}
		return weight * (to - from)
	}
}

// milestones are the times of one batch, from its start.
type milestones struct {
	sync.Mutex
	began                                    time.Time
	firstRecord, sliced, lastCommit, written time.Duration
}

func (m *milestones) pass(first *time.Duration) {
	m.Lock()
	defer m.Unlock()
	if *first == 0 {
		*first = time.Since(m.began)
	}
}

func (m *milestones) wrote(_ *sim.Invocation, _ backend.Item, w backend.Write, made bool) {
	var item struct {
		State  string
		Slicer struct{ Sealed bool }
	}
	if _ = json.Unmarshal(w.Body, &item); made && item.Slicer.Sealed { // the other kinds of item are of no interest
		m.pass(&m.sliced)
	} else if made && item.State == string(state.SliceDone) {
		m.lastCommit = time.Since(m.began)
	}
}

// TestAHugeFile takes one CSV file to an output of its size. The figures in docs/performance.md are its log under make scale.
func TestAHugeFile(t *testing.T) {
	rows, lanes := *gigabytes*1e9/weight/rowBytes, *gigabytes
	text := []byte("text\n")
	for n := range rows {
		text = fmt.Appendf(text, "\"%0*d,\nx\"\n", rowBytes-6, n)
	}
	for out, limit := range map[string]time.Duration{"s3://out/part-*.csv": time.Minute, "s3://out/all.csv": 10 * time.Minute} {
		inBubble(t, path.Base(out), func(t *testing.T) {
			m, ended := &milestones{began: time.Now()}, make(chan state.Summary, 1)
			job := slicelane.PerSlice("work", func(_ context.Context, s *slicelane.Slice[wideRow]) (all []wideRow, _ error) {
				m.pass(&m.firstRecord)
				time.Sleep(sliceWork)
				for _, r := range s.Records {
					all = append(all, r.Value)
				}
				return all, nil
			}, slicelane.Options{SliceSize: rowsInSlice, Lot: 10})
			timing := host.Lambda(5*time.Minute, lanes)
			timing.Partition, timing.Bundle, timing.Helpers = timing.Partition/weight, timing.Bundle/weight, lanes/5-2
			world := sim.New(sim.Config{
				Seed: 1, Jobs: handler.Unwrap(job), Timing: timing, Pool: lanes, Ramp: true, FunctionTimeout: 5 * time.Minute,
				Network: &sim.Network{Function: 75e6, Copy: 75e6, Weigh: weigh(int64(len(text)))},
				Hooks:   sim.Hooks{Wrote: m.wrote, Announced: func(s state.Summary) { m.pass(&m.written); ended <- s }},
			})
			check(t, world.Objects.Put(t.Context(), "s3://in/all.csv", text))
			ctx, e := world.Operator()
			_, _, err := e.Start(ctx, state.Request{Job: "work", Settings: state.Settings{Input: "s3://in/all.csv", Output: out}})
			check(t, err)
			s := <-ended
			world.Stop()

			t.Logf("%d GB to %s in %d slices: the first record after %.1fs, all sliced after %.0fs, the last commit after %.0fs, the output %.0fs later; "+
				"busiest partition: %.0f write units a second", *gigabytes, out, s.Slices.Total,
				m.firstRecord.Seconds(), m.sliced.Seconds(), m.lastCommit.Seconds(), (m.written - m.lastCommit).Seconds(), world.Usage.PeakWrites)
			if s.State != "succeeded" || s.Records.Done != int64(rows) {
				t.Errorf("it ended as %+v", s)
			}
			if m.firstRecord > 30*time.Second || m.sliced > 5*time.Minute || m.written-m.lastCommit > limit || world.Usage.PeakWrites > sim.PartitionWrites {
				t.Error("one of those is over its limit")
			}
		})
	}
}

func inBubble(t *testing.T, name string, test func(*testing.T)) {
	t.Run(name, func(t *testing.T) { synctest.Test(t, test) })
}

func check(t *testing.T, err error) {
	t.Helper()
	if err != nil {
		t.Fatal(err)
	}
}
