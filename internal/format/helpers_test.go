package format

import (
	"fmt"
	"strings"
	"testing"
)

func detect(tb testing.TB, name, text string, o Options) *Layout {
	tb.Helper()
	l, err := Detect([]byte(text), name, o)
	if err != nil {
		tb.Fatalf("Detect(%q): %v", excerpt(text), err)
	}
	return l
}

// scan reads text in one pass.
func scan(text string, l *Layout, buffer int) ([]Record, error) {
	s := NewScanner(strings.NewReader(text[l.Start.Offset:]), l, l.Start, buffer)
	var records []Record
	for s.Scan() {
		records = append(records, Record{Raw: []byte(string(s.Raw())), Number: int64(len(records) + 1), Line: s.Start().Line, Layout: l})
	}
	return records, s.Err()
}

// scanSliced reads text as a batch does, with a slicer that starts afresh after every cut.
func scanSliced(text string, l *Layout, slice, buffer int) ([]Record, error) {
	var records []Record
	for from := l.Start; ; {
		s := NewScanner(strings.NewReader(text[from.Offset:]), l, from, buffer)
		n := s.Skip(slice, 1<<40)
		part, err := Split([]byte(text[from.Offset:s.End().Offset]), l, from.Line, int64(len(records)+1))
		if err != nil || len(part) != n {
			return nil, fmt.Errorf("a cut of %d records split into %d: %w", n, len(part), err)
		}
		if records = append(records, part...); n == 0 || s.Err() != nil {
			return records, s.Err()
		}
		from = s.End()
	}
}

func recordsOf(tb testing.TB, name, text string, o Options) []Record {
	tb.Helper()
	records, err := scan(text, detect(tb, name, text, o), 0)
	if err != nil {
		tb.Fatal(err)
	}
	return records
}

// describe gives each record as JSON, or as "line N: reason" if it is rejected.
func describe[T any](records []Record, o Options) string {
	decoder, err := NewDecoder[T](o)
	if err != nil {
		return err.Error()
	}
	var lines []byte
	encoder := NewEncoder[T]()
	for _, r := range records {
		value, err := decoder.Decode(r)
		if err == nil {
			lines, err = encoder.Append(lines, value)
		}
		if err != nil {
			lines = fmt.Appendf(lines, "line %d: %v\n", r.Line, err)
		}
	}
	return strings.TrimSuffix(string(lines), "\n")
}

// convert describes a file's rows, or its fault.
func convert(name, text string, o Options) string {
	l, err := Detect([]byte(text), name, o)
	if err != nil {
		return "fault: " + err.Error()
	}
	records, err := scan(text, l, 0)
	if err != nil {
		return "fault: " + err.Error()
	}
	return describe[Row](records, o)
}

// match compares text with want, in which … stands for anything.
func match(tb testing.TB, got, want string) {
	tb.Helper()
	parts := strings.Split(want, "…")
	rest, ok := strings.CutPrefix(got, parts[0])
	for _, part := range parts[1:] {
		var found bool
		_, rest, found = strings.Cut(rest, part)
		ok = ok && found
	}
	if !ok || rest != "" && !strings.HasSuffix(want, "…") {
		tb.Errorf("got\n%.2000s\nwant\n%.2000s", got, want)
	}
}
