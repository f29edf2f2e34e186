// Package xlsxtest writes workbooks for tests from their XML, so that it can be as odd or as broken as they need.
package xlsxtest

import (
	"archive/zip"
	"bytes"
	"fmt"
	"html"
	"io"
	"maps"
	"slices"
	"strconv"
	"strings"
)

// The names of a Book's parts.
const (
	Workbook = "xl/workbook.xml"
	Links    = "xl/_rels/workbook.xml.rels"
	Sheet    = "xl/worksheets/sheet1.xml"
	Texts    = "xl/sharedStrings.xml"
	Styles   = "xl/styles.xml"
)

// Book holds the parts of a workbook by their names.
type Book map[string]string

// New returns a workbook with one sheet, named Data, that has these row elements.
func New(rows string) Book {
	return Book{
		"_rels/.rels": `<Relationships><Relationship Id="a" Type="x/officeDocument" Target="xl/workbook.xml"/></Relationships>`,
		Workbook:      `<workbook xmlns:r="x"><sheets><sheet name="Data" sheetId="1" r:id="a"/></sheets></workbook>`,
		Links:         `<Relationships><Relationship Id="a" Type="x/worksheet" Target="worksheets/sheet1.xml"/></Relationships>`,
		Sheet:         "<worksheet><sheetData>" + rows + "</sheetData></worksheet>",
	}
}

// Rows returns the elements for lines of values between commas. A value that is a number becomes one.
func Rows(lines string) string {
	var rows strings.Builder
	for line := range strings.Lines(lines) {
		rows.WriteString("<row>")
		for value := range strings.SplitSeq(strings.TrimSuffix(line, "\n"), ",") {
			if _, err := strconv.ParseFloat(value, 64); err == nil {
				fmt.Fprintf(&rows, "<c><v>%s</v></c>", value)
			} else {
				fmt.Fprintf(&rows, `<c t="inlineStr"><is><t>%s</t></is></c>`, html.EscapeString(value))
			}
		}
		rows.WriteString("</row>")
	}
	return rows.String()
}

// With sets a part.
func (b Book) With(part, contents string) Book {
	b[part] = contents
	return b
}

// Edit replaces the first occurrence of a text in a part.
func (b Book) Edit(part, text, with string) Book {
	return b.With(part, strings.Replace(b[part], text, with, 1))
}

// Zip returns the file. Its parts are not compressed, so a test can find and damage them.
func (b Book) Zip() string {
	var file bytes.Buffer
	w := zip.NewWriter(&file)
	for _, name := range slices.Sorted(maps.Keys(b)) {
		part, _ := w.CreateHeader(&zip.FileHeader{Name: name}) // a buffer cannot fail
		_, _ = io.WriteString(part, b[name])
	}
	_ = w.Close()
	return file.String()
}

// Namespaced adds the namespaces and the list of types, which other readers than ours insist on.
func (b Book) Namespaced() Book {
	const (
		root      = "http://schemas.openxmlformats.org/"
		main      = `xmlns="` + root + `spreadsheetml/2006/main"`
		relations = root + "officeDocument/2006/relationships"
	)
	names := strings.NewReplacer(
		"<Relationships>", `<Relationships xmlns="`+root+`package/2006/relationships">`, `Type="x/`, `Type="`+relations+"/",
		`<workbook xmlns:r="x">`, "<workbook "+main+` xmlns:r="`+relations+`">`,
		"<worksheet>", "<worksheet "+main+">", "<styleSheet>", "<styleSheet "+main+">")
	for part, contents := range b {
		b[part] = names.Replace(contents)
	}
	return b.With("[Content_Types].xml", `<Types xmlns="`+root+`package/2006/content-types"/>`)
}

// Formats gives the styles from 1 on these number formats.
func (b Book) Formats(codes ...string) Book {
	var formats, styles string
	for i, code := range codes {
		formats += fmt.Sprintf(`<numFmt numFmtId="%d" formatCode="%s"/>`, 164+i, html.EscapeString(code))
		styles += fmt.Sprintf(`<xf numFmtId="%d"/>`, 164+i)
	}
	return b.With(Styles, "<styleSheet><numFmts>"+formats+"</numFmts><cellXfs><xf/>"+styles+"</cellXfs></styleSheet>")
}

// Styled gives the first cell that stores a number one of the styles.
func (b Book) Styled(number string, style int) Book {
	return b.Edit(Sheet, "<c><v>"+number+"</v>", fmt.Sprintf(`<c s="%d"><v>%s</v>`, style, number))
}
