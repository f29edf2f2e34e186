package xlsx

import (
	"bufio"
	"bytes"
	"encoding/xml"
	"errors"
	"fmt"
	"io"
	"regexp"
	"strconv"
	"strings"
	"unicode/utf16"

	"golang.org/x/text/encoding/htmlindex"
	"golang.org/x/text/encoding/unicode"
	"golang.org/x/text/transform"

	"github.com/slicelane/slicelane/internal/codec"
)

// maxTokenBytes bounds one tag or text. A spreadsheet's cell holds 32,767 characters, but a tag may list many ranges.
const maxTokenBytes = 8 << 20

var (
	errCutShort = errors.New("its XML is cut short")
	errTooLong  = fmt.Errorf("a text or a tag is longer than the limit of %d MiB", maxTokenBytes>>20)
)

// markup reads the XML of a part. It forgives two slips of programs that write XML by hand, since neither
// leaves a doubt: a bare & and a control character.
type markup struct {
	part    io.Reader
	source  *xmlSource
	decoder *xml.Decoder
	// open names the elements that have begun and not ended.
	open  []string
	begun bool
}

// element is a start tag. Names have no prefixes, which differ from one writer to another.
type element struct {
	name       string
	attributes []xml.Attr
}

func (e element) attribute(name string) string {
	for _, a := range e.attributes {
		if a.Name.Local == name && a.Name.Space != "xmlns" {
			return a.Value
		}
	}
	return ""
}

func newMarkup(part io.Reader) *markup {
	text := transform.NewReader(part, unicode.BOMOverride(transform.Nop))
	m := &markup{part: part, source: &xmlSource{Reader: bufio.NewReader(text)}}
	m.decoder = xml.NewDecoder(m.source)
	m.decoder.Strict = false
	m.decoder.CharsetReader = func(name string, same io.Reader) (io.Reader, error) {
		if strings.HasPrefix(strings.ToLower(name), "utf") { // its byte order mark has had it decoded
			return same, nil
		}
		from, err := htmlindex.Get(name)
		if err == nil {
			m.source.Reader = bufio.NewReader(from.NewDecoder().Reader(m.source.Reader))
		}
		return same, err
	}
	return m
}

// inside names the innermost element that is open.
func (m *markup) inside() string {
	if len(m.open) == 0 {
		return ""
	}
	return m.open[len(m.open)-1]
}

// token returns io.EOF only at the end of a whole part, whose checksum is right.
func (m *markup) token() (xml.Token, error) {
	m.source.taken = 0
	token, err := m.decoder.RawToken()
	if syntax, ok := errors.AsType[*xml.SyntaxError](err); ok {
		return nil, fmt.Errorf("its XML is malformed: %s", syntax.Msg)
	}
	if err == io.EOF && (len(m.open) > 0 || !m.begun) { //nolint:errorlint // a wrapped EOF is damage, not the end
		return nil, errCutShort
	}
	switch t := token.(type) {
	case xml.StartElement:
		if len(m.open) == maxNesting {
			return nil, fmt.Errorf("its XML is nested past the limit of %d levels", maxNesting)
		}
		m.open, m.begun = append(m.open, t.Name.Local), true
	case xml.EndElement:
		if t.Name.Local != m.inside() {
			return nil, fmt.Errorf("its XML is malformed: </%.40s> ends <%.40s>", t.Name.Local, m.inside())
		}
		m.open = m.open[:len(m.open)-1]
	}
	return token, err
}

// next moves past the next tag. For an end tag it returns an element without a name.
func (m *markup) next() (element, error) {
	for {
		token, err := m.token()
		if err != nil {
			return element{}, err
		}
		switch t := token.(type) {
		case xml.StartElement:
			return element{t.Name.Local, t.Attr}, nil
		case xml.EndElement:
			return element{}, nil
		}
	}
}

// children reads to the end of the element that has just begun. What visit leaves unread of a child is passed over.
func (m *markup) children(visit func(element) error) error {
	for depth := len(m.open); len(m.open) >= depth; {
		e, err := m.next()
		if err == nil && e.name != "" && len(m.open) == depth+1 {
			err = visit(e)
		}
		if err != nil {
			return err
		}
	}
	return nil
}

// appendText reads to the end of the element that has just begun, which must hold only text.
func (m *markup) appendText(dst []byte) ([]byte, error) {
	for start := len(dst); len(dst) <= codec.MaxRecord; {
		token, err := m.token()
		if err != nil {
			return nil, err
		}
		switch t := token.(type) {
		case xml.CharData:
			dst = append(dst, t...)
		case xml.StartElement:
			return nil, fmt.Errorf("its XML is malformed: a text holds the tag <%.40s>", t.Name.Local)
		case xml.EndElement:
			text := unescape(dst[start:])
			m.source.odd = m.source.odd || start+len(text) != len(dst)
			return append(dst[:start], text...), nil
		}
	}
	return nil, errTooLong
}

// appendRichText is appendText for a text that may be in several runs. It leaves out a guide to pronunciation.
func (m *markup) appendRichText(dst []byte) ([]byte, error) {
	err := m.children(func(e element) (err error) {
		switch e.name {
		case "t":
			dst, err = m.appendText(dst)
		case "r":
			dst, err = m.appendRichText(dst)
		}
		return err
	})
	return dst, err
}

// escapes matches the way in which a workbook writes characters that XML cannot hold, as units of UTF-16.
var escapes = regexp.MustCompile(`(_x[[:xdigit:]]{4}_)+`)

func unescape(text []byte) []byte {
	if !bytes.Contains(text, []byte("_x")) {
		return text
	}
	return escapes.ReplaceAllFunc(text, func(run []byte) []byte {
		var units []uint16
		for ; len(run) > 0; run = run[len("_x0000_"):] {
			unit, _ := strconv.ParseUint(string(run[2:6]), 16, 16) // the pattern allows only such digits
			units = append(units, uint16(unit))
		}
		return []byte(string(utf16.Decode(units)))
	})
}

// xmlSource hands the decoder its bytes. It bounds a token, and escapes the control characters that the writer has not.
type xmlSource struct {
	*bufio.Reader
	// taken counts the bytes of the present token, and escape is the rest of an escape.
	taken  int
	escape string
	// odd says that there has been an escape or a bare &, which format 2 did not always read.
	odd bool
}

var entity = regexp.MustCompile(`^(amp|lt|gt|quot|apos|#x?[[:xdigit:]]+);`)

func (s *xmlSource) ReadByte() (byte, error) {
	if s.escape != "" {
		c := s.escape[0]
		s.escape = s.escape[1:]
		return c, nil
	}
	s.taken++
	if s.taken > maxTokenBytes {
		return 0, errTooLong
	}
	c, err := s.Reader.ReadByte()
	if c == '&' {
		next, _ := s.Peek(len("#x10FFFF;")) // an error comes again
		s.odd = s.odd || !entity.Match(next)
	}
	if c < ' ' && err == nil && c != '\t' && c != '\n' && c != '\r' {
		s.escape = fmt.Sprintf("x%04X_", c)
		return '_', nil
	}
	return c, err
}
