package parquet

import (
	"io"

	"github.com/parquet-go/parquet-go/format"
)

const (
	// windowBytes is shared out among the columns of a row group.
	windowBytes    = 32 << 20
	minWindowBytes = 16 << 10
)

// windows turns the library's many small reads into few large ones, in bounded
// memory: one for a row group that is small, and otherwise a window that moves along each column.
type windows struct {
	file    io.ReaderAt
	regions []region
	size    int64 // of one region's window
}

type region struct {
	from, to int64
	at       int64 // where data starts
	data     []byte
}

// plan prepares for reading a row group.
func (w *windows) plan(columns []format.ColumnChunk) {
	w.regions = nil
	var all region
	for i := range columns {
		meta := &columns[i].MetaData
		from := meta.DataPageOffset
		if meta.DictionaryPageOffset != 0 {
			from = meta.DictionaryPageOffset
		}
		column := region{from: from, to: from + meta.TotalCompressedSize}
		if i == 0 {
			all = column
		}
		all.from, all.to = min(all.from, column.from), max(all.to, column.to)
		w.regions = append(w.regions, column)
	}
	if all.to-all.from <= windowBytes {
		w.regions = []region{all}
	}
	w.size = max(windowBytes/int64(len(w.regions)), minWindowBytes)
}

func (w *windows) ReadAt(p []byte, at int64) (int, error) {
	end := at + int64(len(p))
	for i := range w.regions {
		r := &w.regions[i]
		if at < r.from || end > r.to || int64(len(p)) > w.size {
			continue
		}
		if at < r.at || end > r.at+int64(len(r.data)) {
			if r.at = at; r.to-r.from <= w.size {
				r.at = r.from
			}
			if r.data == nil {
				r.data = make([]byte, min(w.size, r.to-r.from))
			}
			r.data = r.data[:min(w.size, r.to-r.at)]
			if _, err := w.file.ReadAt(r.data, r.at); err != nil {
				r.data = nil
				return 0, err
			}
		}
		return copy(p, r.data[at-r.at:]), nil
	}
	return w.file.ReadAt(p, at)
}
