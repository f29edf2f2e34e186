package backendtest_test

import (
	"testing"

	"github.com/slicelane/slicelane/internal/backendtest"
	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/memory"
)

func TestMemoryTable(t *testing.T) {
	backendtest.Table(t, func(*testing.T) batch.Table { return memory.NewTable() })
}

func TestMemoryObjects(t *testing.T) {
	backendtest.Objects(t, func(*testing.T) (batch.Objects, string) { return memory.NewObjects(), "/root/" })
}
