package cli

import (
	"cmp"
	"fmt"
	"runtime"
	"strings"
	"time"

	"github.com/schollz/progressbar/v3"

	"github.com/slicelane/slicelane/internal/state"
)

const (
	// plainPeriod is the time between progress lines where there is no terminal.
	plainPeriod = 5 * time.Second
	// rateWindow is how far back the rate looks.
	rateWindow = 15 * time.Second
	barWidth   = 16
	// barSteps is never reached, because a bar that is full refuses to be drawn again.
	barSteps = 10_000
)

// progress shows how one batch moves.
type progress struct {
	console *console
	samples []sample
	printed time.Time
	state   state.State
}

type sample struct {
	at      time.Time
	handled int64
}

func (p *progress) show(b *state.Batch) {
	if b.State.Ended() {
		return
	}
	now := time.Now()
	share, text := p.describe(b, now)
	if p.console.width != nil {
		p.console.drawBar(share, text)
		return
	}
	if p.printed.IsZero() {
		p.printed = now
	}
	paused := b.State != p.state && (b.State == state.Paused || p.state == state.Paused)
	if p.state = b.State; paused || b.State != state.Paused && now.Sub(p.printed) >= plainPeriod {
		p.printed = now
		p.console.notef("%s: %s", b.ID, text)
	}
}

func (p *progress) describe(b *state.Batch, now time.Time) (share float64, text string) {
	records := b.Summary().Records
	handled := records.Done + records.Rejected
	if b.Slicer.Sealed && records.Read > 0 {
		share = float64(handled) / float64(records.Read)
	}
	parts := []string{comma(handled) + " of " + comma(records.Read)}
	if b.IsFlow() {
		share, parts = stepsProgress(b.Flow.Steps)
	}
	switch {
	case b.Decided():
		parts = append(parts, "writing the results")
	case b.Stopping():
		parts = append(parts, "stopping")
	case b.State == state.Paused && b.Throttle.Budget != "":
		parts = append(parts, "pausing at the budget for "+b.Throttle.Budget)
	case b.Throttle.Outage.Lasts() && b.Active():
		p.samples = nil
		parts = append(parts, "waiting out an outage, for "+brief(now.Sub(b.Throttle.Outage.Waiting.UTC()))+" so far: "+clip(b.Throttle.Outage.Error))
	case b.AwaitsApproval():
		parts = append(parts, "waiting for approval")
	case b.Asks():
		parts = append(parts, "pausing, to ask")
	case b.Limited():
		parts = append(parts, "pausing, as --pause-after asks")
	case b.State == state.Paused:
		p.samples = nil
		parts = append(parts, "paused, waiting for resume")
	case b.Waiting() || b.WaitsFor() != "":
		parts = []string{"waiting for " + cmp.Or(b.Order.WaitsFor, "the job's earlier batches") + ", which --serial puts first"}
	case b.State == state.Staging:
		parts = []string{"staging, waiting for stage --seal"}
	case b.IsFlow() && b.Notice() != "":
		parts = append(parts, b.Notice())
	case b.IsFlow():
	case b.Slicer.Released.Slices == 0:
		parts = []string{"slicing", count(records.Read, "record") + " read"}
	default:
		if !b.Slicer.Sealed {
			parts[0] += " so far"
		}
		if rate := p.rate(now, handled); rate > 0 {
			parts = append(parts, perSecond(rate))
			if left := float64(records.Unprocessed) / rate; b.Slicer.Sealed && left < 1e8 {
				parts = append(parts, brief(time.Duration(left+1)*time.Second)+" left")
			}
		}
		switch status := b.Status(); {
		case status.TableHeld:
			parts = append(parts, "held back by the table")
		case status.RateHeld && status.AutoPace:
			parts = append(parts, "held below the rate by its number of processes")
		case status.RateHeld:
			parts = append(parts, "held below the rate by --lanes and --concurrency")
		}
	}
	if wait := b.Throttle.BusyUntil.UTC().Sub(now); wait > 0 && b.Active() {
		parts = append(parts, "asked by the downstream to wait another "+brief(wait))
	}
	if failures := b.Ledger.Failures(); failures > 0 {
		parts = append(parts, count(failures, "error"))
	}
	if records.Waiting > 0 {
		parts = append(parts, comma(records.Waiting)+" waiting for an answer")
	}
	if records.Rejected > 0 {
		parts = append(parts, comma(records.Rejected)+" rejected")
	}
	if failed := b.Ledger.Settled.SlicesFailed; failed > 0 {
		parts = append(parts, count(failed, "slice")+" failed")
	}
	return share, strings.Join(parts, ", ")
}

// rate is records a second, or 0 while it is too early to tell. It keeps only
// the moments when the count moved, so slices slower than that time still give one.
func (p *progress) rate(now time.Time, handled int64) float64 {
	if len(p.samples) == 0 || p.samples[len(p.samples)-1].handled != handled {
		p.samples = append(p.samples, sample{now, handled})
	}
	for len(p.samples) > 2 && now.Sub(p.samples[1].at) > rateWindow {
		p.samples = p.samples[1:]
	}
	first, last := p.samples[0], p.samples[len(p.samples)-1]
	took := last.at.Sub(first.at)
	if took < 300*time.Millisecond {
		return 0
	}
	return float64(last.handled-first.handled) / max(took, now.Sub(last.at)).Seconds()
}

func perSecond(rate float64) string {
	if rate < 10 {
		return fmt.Sprintf("%.2g/s", rate)
	}
	return comma(int64(rate+0.5)) + "/s"
}

func (c *console) drawBar(share float64, text string) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if c.bar == nil {
		c.bar = progressbar.NewOptions(barSteps,
			progressbar.OptionSetWriter(writerFunc(c.stderr.Write)),
			progressbar.OptionSetWidth(barWidth),
			progressbar.OptionSetTheme(progressbar.Theme{Saucer: "█", SaucerPadding: "░"}),
			progressbar.OptionUseANSICodes(runtime.GOOS != "windows"),
			progressbar.OptionSetPredictTime(false),
			progressbar.OptionShowDescriptionAtLineEnd(),
		)
	}
	// A line that wraps cannot be drawn over.
	room := max(c.width()-barWidth-len(" 100%    ")-1, 0)
	_ = c.bar.Set(min(int(share*barSteps), barSteps-1))
	c.bar.Describe(text[:min(len(text), room)])
}

func (c *console) clearProgress() {
	c.mu.Lock()
	defer c.mu.Unlock()
	c.eraseBar()
}

// eraseBar needs the lock.
func (c *console) eraseBar() {
	if c.bar != nil {
		_ = c.bar.Clear()
		c.bar = nil
	}
}
