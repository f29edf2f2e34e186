package manual

import (
	"os"
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	link        = regexp.MustCompile(`\]\(([^): ]+)\)`)
	mention     = regexp.MustCompile(`\bdocs/[a-z]+\.md(#[a-z-]+)?`)
	sourceFile  = regexp.MustCompile(`\.(go|py|js|mjs|ts|tmpl|mk|tf|ya?ml|txtar)$|Makefile$`)
	notInAnchor = regexp.MustCompile(`[^a-z0-9 _-]`)
)

func TestLinksLeadSomewhere(t *testing.T) {
	for _, page := range append(allPages(t), root+"/CHANGELOG.md") {
		for _, found := range link.FindAllStringSubmatch(read(t, page), -1) {
			target := filepath.Join(filepath.Dir(page), found[1])
			if strings.HasPrefix(found[1], "#") {
				target = page + found[1]
			}
			if !exists(t, target) {
				t.Errorf("%s links to %s", page, found[1])
			}
		}
	}
}

func TestTheCodeNamesOnlyPagesThatExist(t *testing.T) {
	walk(t, ".", func(path string) {
		if !sourceFile.MatchString(path) {
			return
		}
		for _, target := range mention.FindAllString(read(t, path), -1) {
			if !exists(t, filepath.Join(root, target)) {
				t.Errorf("%s names %s", path, target)
			}
		}
	})
}

// exists reports whether there is such a file, and in it a heading for any anchor.
func exists(t *testing.T, target string) bool {
	t.Helper()
	file, anchor, _ := strings.Cut(target, "#")
	if _, err := os.Stat(file); err != nil || anchor == "" {
		return err == nil
	}
	for _, found := range headingOrBlock.FindAllStringSubmatch(read(t, file), -1) {
		if strings.ReplaceAll(notInAnchor.ReplaceAllString(strings.ToLower(found[1]), ""), " ", "-") == anchor {
			return true
		}
	}
	return false
}
