// Package unpack turns a file's bytes into UTF-8 text: decompressed, re-encoded, taken from
// a workbook's sheet, and without its trailer.
package unpack

import (
	"bufio"
	"bytes"
	"errors"
	"fmt"
	"io"
	"strings"

	"github.com/klauspost/compress/gzip"
	"github.com/klauspost/compress/zstd"
	"golang.org/x/text/encoding"
	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/source/fetch"
)

const (
	gzipMagic = "\x1f\x8b"
	zstdMagic = "\x28\xb5\x2f\xfd"
	// maxZstdWindow is the largest that zstd's own command reads without being asked to.
	maxZstdWindow = 128 << 20
)

// Text is a file's contents, decompressed and in UTF-8.
//
// gzip and zstd are known by their first bytes, whatever the file's name, and
// may have several members. A checksum comes at a member's end, so only under
// --lot all is damage sure to be found before any record is handled.
//
// A byte order mark says that a file is UTF-8 or UTF-16, and overrides
// --encoding, which takes the names that browsers do. Re-encoded text must not
// contain U+FFFD, since that stands for bytes that could not be read.
type Text struct {
	io.Reader
	Object                *fetch.Reader
	zstd                  *zstd.Decoder
	compression, encoding string
	trailer               *trailer
	// Sheet is set if the file is a workbook.
	Sheet     codec.Sheet
	sheetName string
}

// DropTrailer ends the text before its last lines. head is what has been read of it, and is read again.
func (t *Text) DropTrailer(lines int, head []byte) {
	t.trailer = &trailer{reader: io.MultiReader(bytes.NewReader(head), t.Reader), count: lines}
	t.Reader = t.trailer
}

// Plain returns the bytes of an object as they are, until Decode is called.
func Plain(object *fetch.Reader) *Text { return &Text{Reader: object, Object: object} }

// Decode stacks the readers that the file needs. It must stand at its first byte.
func (t *Text) Decode(o codec.Options, expanded int64) (err error) {
	declared := o.Encoding
	magic, err := t.peek()
	switch {
	case err != nil:
	case len(magic) > 0 && len(magic) < 4 &&
		(strings.HasPrefix(gzipMagic, string(magic)) || strings.HasPrefix(zstdMagic, string(magic))):
		return brokenArchive("compressed", io.ErrUnexpectedEOF)
	case bytes.HasPrefix(magic, []byte(gzipMagic)):
		t.compression = "gzip"
		t.Reader, err = gzip.NewReader(t.Reader)
	case string(magic) == zstdMagic,
		len(magic) == 4 && magic[0]>>4 == 5 && string(magic[1:]) == "\x2a\x4d\x18": // or a skippable frame
		t.compression = "zstd"
		t.zstd, err = zstd.NewReader(t.Reader, zstd.WithDecoderConcurrency(1), zstd.WithDecoderMaxWindow(maxZstdWindow))
		t.Reader = t.zstd
	}
	if err == nil && t.compression != "" {
		limit := min(max(expanded, t.Object.Object.Size*maxRatio), maxExpandedBytes)
		t.Reader = &expansion{reader: t.Reader, object: t.Object, compression: t.compression, limit: limit}
		magic, err = t.peek()
	} else if err != nil && t.compression != "" {
		err = brokenArchive(t.compression, err)
	}
	if err != nil {
		return err
	}
	switch {
	case string(magic) == zipMagic:
		return t.readSheet(o.Sheet)
	case bytes.HasPrefix(magic, []byte(codec.ByteOrderMark)):
		declared = ""
	case bytes.HasPrefix(magic, []byte("\xff\xfe")):
		declared = "utf-16le"
	case bytes.HasPrefix(magic, []byte("\xfe\xff")):
		declared = "utf-16be"
	}
	from, name, err := encodingOf(declared)
	if from != nil {
		t.Reader, t.encoding = transform.NewReader(t.Reader, from.NewDecoder()), name
	}
	return err
}

// CheckEncoding reports an --encoding that is not known.
func CheckEncoding(declared string) error {
	_, _, err := encodingOf(declared)
	return err
}

// encodingOf returns no encoding for UTF-8, which is checked and never repaired.
func encodingOf(declared string) (from encoding.Encoding, name string, err error) {
	if declared == "" {
		return nil, "", nil
	}
	from, err = htmlindex.Get(declared)
	if err != nil {
		return nil, "", fmt.Errorf("--encoding is %q: give a name such as utf-8, utf-16le, windows-1252, latin1 or shift_jis", declared)
	}
	if from == unicode.UTF8 {
		return nil, "", nil
	}
	name, err = htmlindex.Name(from)
	return from, name, err
}

// Note writes into a layout how the text was unpacked.
func (t *Text) Note(l *codec.Layout) {
	l.Compression, l.Encoding, l.Sheet = t.compression, t.encoding, t.sheetName
}

// peek returns up to four bytes without consuming them.
func (t *Text) peek() ([]byte, error) {
	buffered := bufio.NewReader(t.Reader)
	t.Reader = buffered
	magic, err := buffered.Peek(4)
	if err == io.EOF {
		err = nil
	}
	return magic, err
}

// Explain returns the port's error if there was one, since the readers above it
// take a failed read for a damaged file. Otherwise err is the data's fault.
func (t *Text) Explain(err error) error {
	if t.Object.Err != nil {
		return t.Object.Err
	}
	return fetch.BadData(t.Object.Object.Location, err)
}

// Close also closes the object.
func (t *Text) Close() {
	if t.zstd != nil {
		t.zstd.Close()
	}
	if t.Sheet != nil {
		_ = t.Sheet.Close() // nothing was written
	}
	t.Object.Close()
}

// expansion bounds what a decompressor gives, and words its errors.
type expansion struct {
	reader      io.Reader
	object      *fetch.Reader
	compression string
	read, limit int64
	err         error
}

func (e *expansion) Read(p []byte) (n int, _ error) {
	if e.err == nil { // one read of the object can expand for seconds
		e.err = e.object.Cancelled()
	}
	if e.err != nil {
		return 0, e.err
	}
	n, e.err = e.reader.Read(p)
	e.read += int64(n)
	if e.read > e.limit {
		e.err = fmt.Errorf("it expands past %d MiB, the limit for a compressed file of its size: decompress it first, or divide it", e.limit>>20)
	} else if e.err != nil && e.err != io.EOF { //nolint:errorlint // a wrapped EOF is damage, not the end
		e.err = brokenArchive(e.compression, e.err)
	}
	return n, e.err
}

func brokenArchive(compression string, err error) error {
	if errors.Is(err, io.ErrUnexpectedEOF) || errors.Is(err, io.EOF) {
		return fmt.Errorf("its %s data is cut short: copy or compress the file again", compression)
	}
	return fmt.Errorf("its %s data cannot be read (%w): copy or compress the file again", compression, err)
}

const (
	// MinExpandedBytes is what any compressed file may expand to. It may also expand to maxRatio times its size,
	// but never past maxExpandedBytes: a slicer that resumes has to decompress its way back to its position.
	MinExpandedBytes = 1 << 30
	maxRatio         = 500
	maxExpandedBytes = 64 << 30
)
