package manual

import (
	"path/filepath"
	"regexp"
	"strings"
	"testing"
)

var (
	inlineCode  = regexp.MustCompile("`[^`]*`")
	engineWords = regexp.MustCompile(`(?i)\b(lot|lease|claim|fold|gate|spool|ledger|verdict|segment)s?\b`)
)

func TestTheEnginesWordsStayOnTheArchitecturePage(t *testing.T) {
	for _, page := range writtenPages(t) {
		if filepath.Base(page) == "architecture.md" {
			continue
		}
		if found := engineWords.FindAllString(inlineCode.ReplaceAllString(read(t, page), ""), -1); found != nil {
			t.Errorf("%s has %q", page, found)
		}
	}
}

func TestAFirstJobTakesLittleReading(t *testing.T) {
	const most = 3000
	for job, pages := range map[string][]string{
		"a flow over a paid API": {"README.md", "docs/tutorial.md", "docs/flows.md"},
		"a payment job":          {"README.md", "docs/money.md", "docs/jobs.md"},
	} {
		words := 0
		for _, page := range pages {
			words += len(strings.Fields(read(t, filepath.Join(root, page))))
		}
		if words >= most {
			t.Errorf("%s takes %d words of %q, and should take under %d", job, words, pages, most)
		}
	}
}
