package detect

import (
	"bytes"
	"cmp"
	"strings"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/codec"
	"github.com/slicelane/slicelane/internal/codec/csv"
	"github.com/slicelane/slicelane/internal/codec/fixed"
	"github.com/slicelane/slicelane/internal/codec/internal/chars"
)

// HeadSize is how much of a file Layout needs.
const HeadSize = 1 << 20

// Layout works out a file's layout from its name, valid options and head: the
// first HeadSize bytes of its text, decompressed and in UTF-8. A shorter head is
// taken to be the whole file. The error is a *DataError, unless it is an option
// that does not suit the format. A Parquet file gets only its Format.
func Layout(head []byte, name string, o codec.Options) (*codec.Layout, error) {
	format := implied(name, o)
	if isParquet(head, name, o) {
		return &codec.Layout{Format: codec.Parquet}, suit(o, codec.Parquet)
	}
	if err := CheckText(head); err != nil {
		return nil, err
	}
	h := &fileHead{text: head[:min(len(head), HeadSize)], whole: len(head) < HeadSize, at: codec.Position{Line: 1}}
	for bytes.HasPrefix(h.rest(), []byte(codec.ByteOrderMark)) {
		h.at.Offset += int64(len(codec.ByteOrderMark))
	}
	bom := h.at.Offset > 0
	h.cr, h.mixed = endsInCR(h.rest())
	if match := rejectsStart.FindSubmatch(h.rest()); match != nil {
		// The flags that found the records of its input do not describe a rejects file.
		format, o = codec.CSV, codec.Options{Format: codec.CSV, Delimiter: string(match[1]), Decimal: o.Decimal}
	}
	if l := h.detectWebLog(format, o); l != nil {
		return l, cmp.Or(h.checkAbove(l.Start), h.checkReading(l, o))
	}
	if o.SkipLines != nil {
		if err := h.skipLines(*o.SkipLines); err != nil {
			return nil, err
		}
	}
	if o.Format == "" {
		format = h.refine(format, extension(name), o)
	}
	if format == "" {
		return nil, codec.BadData(0, "neither the file's name nor its contents tell its format; give --format csv, tsv, jsonl, json or lines")
	}
	if err := suit(o, format); err != nil {
		return nil, err
	}
	l := &codec.Layout{Format: format, BOM: bom, CR: h.cr, SkipLines: int(h.at.Line - 1), Trailer: o.Trailer, Start: h.at}
	var err error
	switch format {
	case codec.CSV:
		err = h.detectTable(l, extension(name), o)
	case codec.Fixed:
		var names []string
		l.Widths, names, err = fixed.ParseWidths(o.Widths)
		l.DecimalCommas, l.Encoding = strings.EqualFold(o.Decimal, "comma"), o.Encoding
		nameColumns(l, names, len(names))
		h.learnUnit(l)
	case codec.Lines:
		l.Columns = []string{"line"}
		if len(o.Columns) > 0 {
			l.Columns = o.Columns
		}
	default:
		if o.Records != "" {
			l.Format, l.Pointer = codec.JSONArray, o.Records
			return l, h.checkAbove(l.Start)
		}
		err = h.detectJSON(l, o.Format != "")
		if formats[extension(name)] == codec.JSONLines { // its name says that a line is a record
			l.Wraps = ""
		}
	}
	if err == nil {
		err = cmp.Or(h.checkAbove(l.Start), h.checkReading(l, o))
	}
	if err != nil {
		return nil, err
	}
	l.RejectsReport = l.Format == codec.JSONLines && reportStart.Match(h.rest())
	if l.Format == codec.CSV {
		noteHabits(l, h.text[l.Start.Offset:])
	}
	l.Currencies = h.currencies(l)
	if o.Dates == "" && l.RejectColumns == nil { // the odd rows of a rejects file prove nothing
		l.Dates = h.dateOrders(l)
	}
	return l, nil
}

// HasTrailer reports whether the options give a file with this head a trailer, which must be taken off before Layout.
func HasTrailer(head []byte, name string, o codec.Options) bool {
	return o.Trailer > 0 && !isParquet(head, name, o) && !rejectsStart.Match(bytes.TrimLeft(head, codec.ByteOrderMark)) &&
		checkLineBreaks(head, o) == nil // or all the records would pass for the trailer
}

func isParquet(head []byte, name string, o codec.Options) bool {
	format := implied(name, o)
	return format == codec.Parquet || format == "" && bytes.HasPrefix(head, []byte("PAR1\x15"))
}

// Above returns the lines above the header that are not blank. head is what the layout was detected from.
func Above(l *codec.Layout, head []byte) (lines []string) {
	for rest, n := bytes.TrimLeft(head, codec.ByteOrderMark), 0; n < l.SkipLines; n++ {
		var line []byte
		line, rest, _ = bytes.Cut(rest, []byte{l.Newline()})
		if !BlankLine(line) {
			lines = append(lines, strings.Trim(string(line), "\r\n"))
		}
	}
	return lines
}

// BlankLine reports whether a line is empty, or an empty row as a spreadsheet saves one.
func BlankLine(line []byte) bool { return len(bytes.Trim(line, likelyDelimiters+" \"\r\n\x1a")) == 0 }

// fileHead is the start of a file, and how far detection has got in it.
type fileHead struct {
	text  []byte
	whole bool // the file ends with text
	cr    bool
	mixed bool // the first line ends in CR, and most in LF
	at    codec.Position
}

func (h *fileHead) rest() []byte { return h.text[h.at.Offset:] }

func (h *fileHead) newline() byte { return (&codec.Layout{CR: h.cr}).Newline() }

func (h *fileHead) skipLine() {
	h.at.Offset = int64(min(chars.IndexFrom(h.text, int(h.at.Offset), h.newline())+1, len(h.text)))
	h.at.Line++
}

// skipLines refuses to skip more lines than there are, which would pass for an empty input.
func (h *fileHead) skipLines(n int) error {
	empty := len(h.rest()) == 0
	for h.at.Line <= int64(n) && len(h.rest()) > 0 {
		h.skipLine()
	}
	switch {
	case len(h.rest()) == 0 && !h.whole:
		return codec.BadData(0, "--skip-lines %d goes past the first MiB of the file, which is the limit", n)
	case h.at.Line <= int64(n) && !empty:
		return codec.BadData(0, "--skip-lines %d goes past the end of the file, at line %d", n, h.at.Line-1)
	}
	return nil
}

// lineAt returns the line on which an offset stands.
func (h *fileHead) lineAt(offset int) int64 {
	return 1 + int64(bytes.Count(h.text[:offset], []byte{h.newline()}))
}

// checkAbove checks the text that no scanner will see.
func (h *fileHead) checkAbove(start codec.Position) error {
	if above := h.text[:start.Offset]; !utf8.Valid(above) {
		return codec.NotUTF8(h.lineAt(chars.ValidPrefix(above)))
	}
	return nil
}

// endsInCR reports whether lines end in a lone CR: the first outside quotes does,
// and no more end in LF. With mixed, the first does and is outnumbered.
// The delimiter is not known yet, so a quote may open after any likely one.
func endsInCR(text []byte) (cr, mixed bool) {
	if bytes.IndexByte(text, '\n') < 0 {
		return bytes.IndexByte(bytes.TrimRight(text, "\r"), '\r') >= 0, false
	}
	crs, lfs := 0, 0
	for i := 0; i < len(text) && (crs > 0 || lfs == 0); i++ {
		switch text[i] {
		case '"':
			if i == 0 || strings.IndexByte(likelyDelimiters+"\r\n", text[i-1]) >= 0 {
				closing, _ := csv.ClosingQuote(text, i)
				i = max(i, closing)
			}
		case '\n':
			lfs++
		case '\r':
			if next := chars.At(text, i+1); next != '\r' && next != '\n' {
				crs++
			}
		}
	}
	return crs > 0 && crs >= lfs, crs > 0 && crs < lfs
}

// refine decides the format where the name leaves it open.
func (h *fileHead) refine(format, extension string, o codec.Options) string {
	if len(o.Widths) > 0 {
		return codec.Fixed
	} else if format != "" && extension != "txt" {
		return format
	}
	text := bytes.TrimSpace(h.rest())
	switch {
	case o.Delimiter != "" || o.Dialect != "" || len(o.Columns) > 1:
		return codec.CSV
	case o.Records != "":
		return codec.JSONArray
	case format == codec.Lines:
		// Spreadsheets save tab-separated tables as .txt.
		if t := h.sample('\t', o); len(t.rows) > 1 && t.misfits() == 0 && t.columns() > 1 && t.rows[t.header].named() {
			return codec.CSV
		}
		return codec.Lines
	case len(text) == 0 || text[0] == '{':
		return codec.JSONLines
	case text[0] == '[':
		return codec.JSONArray
	case len(o.Columns) == 1 || h.bestSample("", o).columns() > 1:
		return codec.CSV
	}
	return ""
}
