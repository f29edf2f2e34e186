package sim

import (
	"context"
	"hash/fnv"
	"math/rand/v2"
	"sync"
	"time"

	"github.com/slicelane/slicelane/internal/backend"
	"github.com/slicelane/slicelane/internal/backend/memory"
	"github.com/slicelane/slicelane/internal/engine"
	"github.com/slicelane/slicelane/internal/engine/host"
	"github.com/slicelane/slicelane/internal/handler"
	"github.com/slicelane/slicelane/internal/state"
)

// Config describes a stack.
type Config struct {
	Seed   uint64
	Jobs   []*handler.Job
	Timing host.Timing
	Faults Faults
	// Pool is the worker function's concurrency. With Ramp it starts at 5 and gains 300 a minute.
	Pool int
	Ramp bool
	// FunctionTimeout is the slicer's and the finalizer's. The worker's follows from Timing.
	FunctionTimeout time.Duration
	// WarmWrites is the write units that the table takes in a second, if it is not a new one.
	WarmWrites float64
	// Network makes S3's bytes take time. Without it only its requests do.
	Network *Network
	Hooks   Hooks
}

// Hooks let a test watch the world and bend it. They run one at a time, and may be nil.
type Hooks struct {
	// Call sees each port call before it is applied, and may change its fate.
	Call func(*Call)
	// Wrote sees each write to the table, made or not, with the item before it.
	Wrote func(by *Invocation, before backend.Item, w backend.Write, made bool)
	// Published sees each joined object as it appears.
	Published func(backend.Object)
	Announced func(state.Summary)
	// Answered is needed if a caller waits with a token.
	Answered func(token string, summary state.Summary)
	// Sent may drop a message by returning false.
	Sent func(backend.Message) bool
	// Acknowledged sees each message that a function is done with.
	Acknowledged func(*Invocation)
}

// World is one stack: its storage, its queues and its three functions.
type World struct {
	Config
	// Table and Objects are the storage itself, without latency or faults.
	Table   *memory.Table
	Objects *memory.Objects
	Usage   Usage

	started time.Time
	running sync.WaitGroup

	mu            sync.Mutex
	rand          *rand.Rand
	stopped       bool
	invocations   uint64
	trace         uint64
	reads, writes capacity
	recent        map[backend.Key]overwritten
	functions     map[backend.Kind]*function
}

// New starts a world and its sweep.
func New(config Config) *World {
	w := &World{
		Config: config, Table: memory.NewTable(), Objects: memory.NewObjects(),
		started: time.Now(), rand: rand.New(rand.NewPCG(config.Seed, 1)), recent: map[backend.Key]overwritten{},
	}
	worker := &function{name: "worker", timeout: w.Timing.Turn + w.Timing.MaxSliceTimeout + host.Overhead, pool: w.Pool, ramp: w.Ramp}
	slicer := &function{name: "slicer", timeout: w.FunctionTimeout, pool: max(10, w.Timing.Helpers+2), ramp: w.Ramp}
	w.functions = map[backend.Kind]*function{
		backend.KindCut:       slicer,
		backend.KindPartition: slicer,
		backend.KindBundle:    worker,
		backend.KindReconcile: {name: "finalizer", timeout: w.FunctionTimeout, pool: 10},
		backend.KindSlice:     worker,
		backend.KindLane:      worker,
	}
	w.sweepLater()
	return w
}

// Heal ends the faults.
func (w *World) Heal() {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Faults = Faults{Skew: w.Faults.Skew}
}

// Deploy gives new containers other jobs. It retires half of those that are warm, and the rest go on with theirs.
func (w *World) Deploy(jobs ...*handler.Job) {
	w.mu.Lock()
	defer w.mu.Unlock()
	w.Jobs = jobs
	for _, kind := range []backend.Kind{backend.KindCut, backend.KindSlice} {
		f := w.functions[kind]
		f.warm = f.warm[:len(f.warm)/2]
	}
}

// Stop starts nothing more, and waits for what runs.
func (w *World) Stop() {
	w.mu.Lock()
	w.stopped = true
	w.mu.Unlock()
	w.running.Wait()
	time.Sleep(time.Hour) // for handlers that were left behind
}

// Trace is a hash of every port call so far. Two runs of one seed have the same.
func (w *World) Trace() uint64 {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.trace
}

// Operator returns an engine and a context for calls from outside the functions. They meet faults, but do not crash.
func (w *World) Operator() (context.Context, *engine.Engine) {
	w.mu.Lock()
	defer w.mu.Unlock()
	return w.newInvocation("operator").context(), w.newContainer()
}

// Observer returns an engine that reads the storage as it is, at once.
func (w *World) Observer() *engine.Engine {
	return engine.New(engine.Config{Table: w.Table, Objects: w.Objects, Scratch: scratch, Results: results, Timing: w.Timing})
}

const scratch, results = "/scratch/", "/results/"

// newContainer returns an engine with a clock of its own. It needs the lock.
func (w *World) newContainer() *engine.Engine {
	offset := time.Duration((2*w.rand.Float64() - 1) * float64(w.Faults.Skew))
	return engine.New(engine.Config{
		Table: table{w}, Queue: queue{w}, Objects: objects{w}, Announcer: announcer{w},
		Jobs: w.Jobs, Scratch: scratch, Results: results, Timing: w.Timing,
		Now:  func() time.Time { return time.Now().Add(offset) },
		Rand: rand.NewPCG(w.rand.Uint64(), 2).Uint64,
	})
}

// after runs do with the lock, at an instant of its own. It needs the lock.
func (w *World) after(d time.Duration, do func()) {
	time.AfterFunc(d+time.Duration(w.rand.Int64N(int64(time.Millisecond))), func() {
		w.mu.Lock()
		defer w.mu.Unlock()
		if !w.stopped {
			do()
		}
	})
}

func (w *World) chance(p float64) bool { return p > 0 && w.rand.Float64() < p }

// Hash mixes values into a number that looks random.
func Hash(text string, numbers ...uint64) uint64 {
	h := fnv.New64a()
	_, _ = h.Write([]byte(text)) // a hash cannot fail
	sum := h.Sum64()
	for _, n := range numbers {
		sum = (sum ^ n) * 0x9e3779b97f4a7c15
		sum ^= sum >> 29
	}
	return sum
}
