package codec

import (
	"errors"
	"io"

	"github.com/slicelane/slicelane/internal/codec/schema"
)

// The readers of Parquet and workbooks add megabytes to a program, so only one that slices links them.
// These functions are nil until packages parquet and xlsx set them.
var (
	// OpenParquet returns a file's rows after the first skip.
	OpenParquet func(file io.ReaderAt, size, skip int64) (Rows, error)
	// OpenSheet returns a workbook's sheet, and its name. With no name, there must be only one to choose.
	OpenSheet func(file io.Reader, name string) (_ Sheet, sheet string, _ error)
)

// Sheet reads as CSV.
type Sheet interface {
	io.ReadCloser
	// Respelled says where format 2 may have had other text, in what has been read: for each column the last row
	// with such a value, and whether the text may differ at all.
	Respelled() (lastRows []int, differs bool)
}

// ErrNoWorkbook is what OpenSheet returns for any other zip file.
var ErrNoWorkbook = errors.New("it is not a workbook")

// Rows reads a Parquet file.
type Rows interface {
	Columns() []schema.Field
	Groups() []RowGroup
	// Next returns a row as a JSON object that is valid until the next call, or io.EOF.
	Next() ([]byte, error)
	Close()
}

// RowGroup is a stretch of a Parquet file, at whose start reading can begin.
type RowGroup struct{ Rows, Bytes int64 }
