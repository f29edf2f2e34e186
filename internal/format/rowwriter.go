package format

// rowWriter writes rows as JSON objects, and remembers the names of the last layout.
type rowWriter struct {
	splitter
	layout *Layout
	names  [][]byte
}

// name returns what comes before the value of column i, as `"name":`, after a comma unless it is the first.
func (w *rowWriter) name(l *Layout, i int) []byte {
	if w.layout != l || i >= len(w.names) {
		w.spell(l, i)
	}
	return w.names[i]
}

func (w *rowWriter) spell(l *Layout, last int) {
	if w.layout != l {
		w.layout, w.names = l, w.names[:0]
	}
	for i := len(w.names); i <= last; i++ {
		comma := []byte(",")[:min(i, 1)]
		w.names = append(w.names, append(appendString(comma, l.column(i)), ':'))
	}
}

func (w *rowWriter) appendObject(dst []byte, cells [][]byte, l *Layout) []byte {
	dst = append(dst, '{')
	for i, cell := range cells {
		dst = appendString(append(dst, w.name(l, i)...), cell)
	}
	return append(dst, '}')
}

// appendPlain is the fast path before splitting and appendObject. It does both
// in one pass, and gives up on a row that has anything to unquote or escape.
func (w *rowWriter) appendPlain(dst, row []byte, l *Layout) (object []byte, ok bool) {
	if !l.plainTable() || len(row) < 8 {
		return nil, false
	}
	delimiter := l.delimiter()
	dst = append(dst, '{')
	for column, from := 0, 0; column < len(l.Columns); column++ {
		var to, end int
		if at(row, from) == '"' {
			from++
			if to = plainEnd(row, from, '"'); at(row, to) != '"' {
				break
			}
			end = to + 1
		} else {
			to = plainEnd(row, from, delimiter)
			end = to
		}
		dst = append(append(append(append(dst, w.name(l, column)...), '"'), row[from:to]...), '"')
		if end == len(row) {
			return append(dst, '}'), true
		} else if row[end] != delimiter {
			break
		}
		from = end + 1
	}
	return nil, false
}
