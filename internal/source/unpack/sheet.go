package unpack

import (
	"bufio"
	"bytes"
	"cmp"
	"errors"
	"io"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/detect"
	"github.com/slicelane/slicelane/internal/source/fetch"
)

const zipMagic = "PK\x03\x04"

// readSheet makes the text that of a workbook's sheet, as CSV. Any other zip file stays as it is, to be
// refused by name.
func (t *Text) readSheet(name string) error {
	if codec.OpenSheet == nil {
		return nil
	}
	head, err := io.ReadAll(io.LimitReader(t.Reader, detect.HeadSize))
	if err != nil {
		return err
	}
	t.Sheet, t.sheetName, err = codec.OpenSheet(io.MultiReader(bytes.NewReader(head), t.Reader), name)
	if errors.Is(err, codec.ErrNoWorkbook) {
		t.Reader = bytes.NewReader(head)
		return nil
	}
	if err != nil {
		return err
	}
	t.Reader, t.compression = cancellable{t.Sheet, t.Object}, cmp.Or(t.compression, "xlsx")
	return nil
}

// cancellable ends with its object's context, although it no longer reads the object.
type cancellable struct {
	reader io.Reader
	object *fetch.Reader
}

func (c cancellable) Read(p []byte) (int, error) {
	if err := c.object.Cancelled(); err != nil {
		return 0, err
	}
	return c.reader.Read(p)
}

// SkipRows passes over a sheet's first lines. head is what has been read of it, and is read again.
func (t *Text) SkipRows(lines int64, head []byte) error {
	text := bufio.NewReader(io.MultiReader(bytes.NewReader(head), t.Reader))
	t.Reader = text
	for lines > 0 {
		_, err := text.ReadSlice('\r')
		switch {
		case err == nil:
			lines--
		case errors.Is(err, bufio.ErrBufferFull):
		case err == io.EOF:
			return errors.New("its sheet ends before the row that the batch has reached: run it anew with --again")
		default:
			return err
		}
	}
	return nil
}

// Options returns those that apply to the text, with the encoding that it has had. How a sheet's is written is known.
func (t *Text) Options(o codec.Options) codec.Options {
	o.Encoding = t.encoding
	if t.Sheet != nil {
		o.Format, o.Delimiter, o.Dialect, o.Widths, o.Records, o.Decimal = codec.CSV, ",", codec.CSV, nil, "", ""
	}
	return o
}
