package manual

import (
	"io/fs"
	"path/filepath"
	"regexp"
	"slices"
	"strings"
	"testing"
)

const root = "../../.."

// writtenPages returns the README and each page of docs/ that is not generated.
func writtenPages(t *testing.T) []string {
	t.Helper()
	return slices.DeleteFunc(allPages(t), func(page string) bool { return strings.HasPrefix(read(t, page), "<!-- Code generated") })
}

func allPages(t *testing.T) []string {
	t.Helper()
	pages, err := filepath.Glob(root + "/docs/*.md")
	if err != nil || len(pages) == 0 {
		t.Fatalf("found no pages (%v)", err)
	}
	return append(pages, root+"/README.md")
}

// walk calls visit for each file below a folder of the repository, less what is hidden or built.
func walk(t *testing.T, folder string, visit func(path string)) {
	t.Helper()
	top := filepath.Join(root, folder)
	err := filepath.WalkDir(top, func(path string, entry fs.DirEntry, err error) error {
		switch {
		case err != nil:
			return err
		case entry.Type().IsRegular():
			visit(path)
		case entry.IsDir() && path != top && notSource.MatchString(entry.Name()):
			return fs.SkipDir
		}
		return nil
	})
	if err != nil {
		t.Fatal(err)
	}
}

var notSource = regexp.MustCompile(`^(\..*|bin|dist|node_modules|__pycache__)$`)

// checkedElsewhere says, for the pages whose blocks of some languages are no quotes, what checks those.
var checkedElsewhere = map[string][]string{
	"README.md":       {"sh", "text"},        // make test-project runs them
	"money.md":        {"sh", "text"},        // the same
	"tutorial.md":     {"sh", "text"},        // make test-languages and make test-deployed
	"scripts.md":      {"python", "js"},      // make test-languages
	"aws.md":          {"sh", "json", "hcl"}, // nothing: they are for a real account
	"architecture.md": {""},                  // a drawing
}

// TestPagesQuoteTheExamples holds each block of code to be a run of lines
// in an example, and each command to be one that an example's test runs.
func TestPagesQuoteTheExamples(t *testing.T) {
	var code, tests strings.Builder
	for _, folder := range []string{"examples", "internal/project/scaffold/payments"} {
		walk(t, folder, func(path string) {
			text := unindent(read(t, path))
			code.WriteString(text)
			if strings.HasSuffix(path, "_test.go") || strings.HasSuffix(path, ".txtar") {
				tests.WriteString(text)
			}
		})
	}
	for _, page := range writtenPages(t) {
		if filepath.Base(page) == "ui.md" {
			continue // it quotes no example
		}
		for _, b := range blocksOf(t, page) {
			switch {
			case slices.Contains(checkedElsewhere[filepath.Base(page)], b.language):
			case b.language == "sh":
				for line := range strings.SplitSeq(strings.TrimSpace(b.text), "\n") {
					if !regexp.MustCompile(`(?m)(^|^! |")` + regexp.QuoteMeta(line) + `("|$)`).MatchString(tests.String()) {
						t.Errorf("%s: no test runs: %s", page, line)
					}
				}
			case !strings.Contains(code.String(), unindent(b.text)):
				t.Errorf("%s: no example has:\n%s", page, b.text)
			}
		}
	}
}

var indent = regexp.MustCompile(`\n[ \t]+`)

func unindent(text string) string { return indent.ReplaceAllString("\n"+text, "\n") }
