package format

import (
	"bytes"
	"encoding/binary"
	"encoding/json"
	"errors"
	"fmt"
	"iter"
	"math/bits"
	"strings"
	"unicode/utf8"
)

func isSpace(c byte) bool { return c <= ' ' && (c == ' ' || c == '\n' || c == '\t' || c == '\r') }

func isDigit(c byte) bool { return c-'0' <= 9 }

func skipSpace(text []byte, i int) int {
	for i < len(text) && isSpace(text[i]) {
		i++
	}
	return i
}

// checkJSON is json.Valid with a reason, a limit on nesting, and several times the speed.
func checkJSON(text []byte) error {
	_, err := inspectJSON(text)
	return err
}

// inspectJSON is checkJSON that also reports whether appendCompact would leave the text as it is.
func inspectJSON(text []byte) (compact bool, err error) {
	var w walker
	end := w.skipValue(text, w.skipSpace(text, 0), 0)
	if end == tooDeep {
		return false, fmt.Errorf("the JSON is nested deeper than the limit of %d levels", MaxNesting)
	}
	if end != invalid && w.skipSpace(text, end) == len(text) {
		return !w.spaced, nil
	}
	err = json.Unmarshal(text, new(json.RawMessage))
	if syntax, ok := errors.AsType[*json.SyntaxError](err); ok {
		return false, fmt.Errorf("not valid JSON at byte %d: %w", syntax.Offset, err)
	}
	return false, errors.New("not valid JSON")
}

// walker passes over JSON, and notes whether it met white space outside strings.
type walker struct{ spaced bool }

func (w *walker) skipSpace(text []byte, i int) int {
	for ; i < len(text) && isSpace(text[i]); i++ {
		w.spaced = true
	}
	return i
}

// What the skip functions return in place of an index.
const (
	invalid = -1
	tooDeep = -2
)

// skipValue returns the index after the value that begins at i.
func (w *walker) skipValue(text []byte, i, depth int) int {
	if i >= len(text) {
		return invalid
	}
	word := "null"
	switch text[i] {
	case '"':
		return skipString(text, i)
	case '{', '[':
		return w.skipNested(text, i, depth+1)
	case 't':
		word = "true"
	case 'f':
		word = "false"
	case 'n':
	default:
		return skipNumber(text, i)
	}
	if string(text[i:min(i+len(word), len(text))]) != word {
		return invalid
	}
	return i + len(word)
}

func (w *walker) skipNested(text []byte, i, depth int) int {
	if depth > MaxNesting {
		return tooDeep
	}
	closer := text[i] + 2 // in ASCII, ] and } are two after [ and {
	if i = w.skipSpace(text, i+1); at(text, i) == closer {
		return i + 1
	}
	for {
		if closer == '}' {
			if at(text, i) != '"' {
				return invalid
			}
			if i = skipString(text, i); i < 0 {
				return i
			}
			if i = w.skipSpace(text, i); at(text, i) != ':' {
				return invalid
			}
			i = w.skipSpace(text, i+1)
		}
		if i = w.skipValue(text, i, depth); i < 0 {
			return i
		}
		switch i = w.skipSpace(text, i); at(text, i) {
		case closer:
			return i + 1
		case ',':
			i = w.skipSpace(text, i+1)
		default:
			return invalid
		}
	}
}

// at returns text[i], or 0 past the end.
func at(text []byte, i int) byte {
	if i < len(text) {
		return text[i]
	}
	return 0
}

func skipString(text []byte, i int) int {
	for i++; i < len(text); i++ {
		if i+8 <= len(text) {
			found := escapes(binary.LittleEndian.Uint64(text[i:]))
			if found == 0 {
				i += 7
				continue
			}
			i += bits.TrailingZeros64(found) / 8
		}
		switch c := text[i]; {
		case c == '"':
			return i + 1
		case plain[c] || c >= utf8.RuneSelf:
		case c != '\\':
			return invalid
		case at(text, i+1) == 'u':
			if i+6 > len(text) || len(bytes.TrimLeft(text[i+2:i+6], "0123456789abcdefABCDEF")) > 0 {
				return invalid
			}
			i += 5
		default:
			if i++; strings.IndexByte(`"\/bfnrt`, at(text, i)) < 0 {
				return invalid
			}
		}
	}
	return invalid
}

func skipNumber(text []byte, i int) int {
	if at(text, i) == '-' {
		i++
	}
	if at(text, i) == '0' {
		i++
	} else if i = skipDigits(text, i); i < 0 {
		return i
	}
	if at(text, i) == '.' {
		if i = skipDigits(text, i+1); i < 0 {
			return i
		}
	}
	if at(text, i)|0x20 != 'e' {
		return i
	}
	if i++; at(text, i) == '+' || at(text, i) == '-' {
		i++
	}
	return skipDigits(text, i)
}

func skipDigits(text []byte, i int) int {
	if !isDigit(at(text, i)) {
		return invalid
	}
	for isDigit(at(text, i)) {
		i++
	}
	return i
}

func isObject(text []byte) bool { return at(text, skipSpace(text, 0)) == '{' }

// members yields the names, unquoted, and the JSON values of a valid object.
// Any other value has none.
func members(object []byte) iter.Seq2[[]byte, []byte] {
	return func(yield func(name, value []byte) bool) {
		if !isObject(object) {
			return
		}
		for i := skipSpace(object, skipSpace(object, 0)+1); at(object, i) == '"'; {
			nameEnd := skipString(object, i)
			from := skipSpace(object, skipSpace(object, nameEnd)+1)
			to := new(walker).skipValue(object, from, 0)
			if !yield(textOf(object[i:nameEnd]), object[from:to]) {
				return
			}
			i = skipSpace(object, skipSpace(object, to)+1)
		}
	}
}

// textOf returns a valid JSON value as a cell would hold it: a string without
// its quotes, null as nothing, and anything else as it is written.
func textOf(value []byte) []byte {
	switch {
	case value[0] == 'n':
		return nil
	case value[0] != '"':
		return value
	case bytes.IndexByte(value, '\\') < 0:
		return value[1 : len(value)-1]
	}
	var text string
	_ = json.Unmarshal(value, &text) // it is valid
	return []byte(text)
}

// appendCompact is json.Compact for JSON that is known to be valid.
func appendCompact(dst, text []byte) []byte {
	from := 0
	for i := 0; i < len(text); i++ {
		if c := text[i]; c == '"' {
			i = skipString(text, i) - 1
		} else if c <= ' ' {
			dst, from = append(dst, text[from:i]...), i+1
		}
	}
	return append(dst, text[from:]...)
}

// plain holds the ASCII bytes that stand for themselves in a JSON string.
var plain = func() (table [256]bool) {
	for c := ' '; c < utf8.RuneSelf; c++ {
		table[c] = c != '"' && c != '\\'
	}
	return table
}()

// appendString quotes text as encoding/json does when it does not escape HTML.
func appendString[T string | []byte](dst []byte, text T) []byte {
	dst = append(dst, '"')
	from := 0
	for i := 0; i < len(text); {
		for i < len(text) && plain[text[i]] {
			i++
		}
		if i == len(text) {
			break
		}
		r, size := utf8.DecodeRuneInString(string(text[i:min(i+utf8.UTFMax, len(text))]))
		if size == 1 || r == '\u2028' || r == '\u2029' {
			dst, from = appendEscape(append(dst, text[from:i]...), r), i+size
		}
		i += size
	}
	return append(append(dst, text[from:]...), '"')
}

func appendEscape(dst []byte, r rune) []byte {
	if i := strings.IndexRune("\"\\\n\r\t\b\f", r); i >= 0 {
		return append(dst, '\\', `"\nrtbf`[i])
	}
	const hex = "0123456789abcdef"
	return append(dst, '\\', 'u', hex[r>>12], hex[r>>8&15], hex[r>>4&15], hex[r&15])
}

// appendJSON is json.Marshal without HTML escaping.
func appendJSON(dst []byte, v any) ([]byte, error) {
	buffer := bytes.NewBuffer(dst)
	encoder := json.NewEncoder(buffer)
	encoder.SetEscapeHTML(false)
	if err := encoder.Encode(v); err != nil {
		return dst, err
	}
	return buffer.Bytes()[:buffer.Len()-1], nil
}

// unmarshal is json.Unmarshal that keeps the digits of untyped numbers.
func unmarshal(text []byte, v any) error {
	decoder := json.NewDecoder(bytes.NewReader(text))
	decoder.UseNumber()
	return decoder.Decode(v)
}
