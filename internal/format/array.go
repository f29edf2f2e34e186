package format

// scanElement is Scan for a JSON array. Its boundaries lie after the opening
// bracket, after each comma, and before the closing bracket.
func (s *Scanner) scanElement() bool {
	for s.skipToText() {
		text, last := s.window()
		if text[0] == ']' {
			s.advance(1)
			if s.skipToText() {
				return s.stop(badData(s.at.Line, "text follows the end of the JSON array; for one value a line, give --format jsonl"))
			}
			return s.stop(s.err)
		}
		end, fault := findElement(text)
		if fault != "" {
			return s.stop(badData(s.at.Line+s.breaks(text[:end]), "the JSON array is broken: %s", fault))
		}
		if end == len(text) && !last {
			s.fill()
			continue
		}
		if end == len(text) && !s.excerpt {
			break
		}
		raw, start := text[:end], s.at
		for isSpace(raw[len(raw)-1]) {
			raw = raw[:len(raw)-1]
		}
		if end < len(text) && text[end] == ',' {
			end++
		}
		s.advance(end)
		return s.found(raw, start)
	}
	switch {
	case s.done:
		return false
	case s.excerpt:
		return s.stop(nil)
	}
	return s.stop(badData(s.at.Line, "the file ends before the JSON array is closed; it may have been cut short"))
}

// skipToText passes over white space, and reports whether anything follows.
func (s *Scanner) skipToText() bool {
	for !s.done {
		s.advance(skipSpace(s.buf, s.pos) - s.pos)
		if text, last := s.window(); len(text) > 0 || last {
			return len(text) > 0
		}
		s.fill()
	}
	return false
}

func (s *Scanner) advance(n int) {
	s.at.Offset += int64(n)
	s.at.Line += s.breaks(s.buf[s.pos : s.pos+n])
	s.pos += n
}

// findElement returns the index of the comma or bracket that ends the element
// that text begins with, or len(text). With a fault, it returns where that is.
// Faults that leave the end in no doubt are the decoder's to find.
func findElement(text []byte) (end int, fault string) {
	depth := 0
	for i := 0; i < len(text); i++ {
		switch text[i] {
		case '"':
			for i++; i < len(text) && text[i] != '"'; i++ {
				switch text[i] {
				case '\\':
					i++
				case '\n':
					return i, "a string is not closed on its line"
				}
			}
		case '{', '[':
			depth++
		case '}', ']':
			if depth == 0 && text[i] == '}' {
				return i, "a } closes nothing"
			}
			if depth == 0 {
				return i, ""
			}
			if depth--; depth > 0 {
				continue
			}
			if i = skipSpace(text, i+1); i < len(text) && text[i] != ',' && text[i] != ']' {
				return i, "a comma is missing between two elements"
			}
			return i, ""
		case ',':
			if i == 0 {
				return i, "there is no element before a comma"
			}
			if depth == 0 {
				return i, ""
			}
		}
	}
	return len(text), ""
}
