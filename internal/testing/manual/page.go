package manual

import (
	"os"
	"regexp"
	"strings"
	"testing"
)

// block is a fenced block of a page.
type block struct{ heading, language, text string }

var headingOrBlock = regexp.MustCompile("(?ms)^#+ ([^\n]*)$|^```(\\w*)\n(.*?)^```")

func read(t *testing.T, file string) string {
	t.Helper()
	text, err := os.ReadFile(file)
	if err != nil {
		t.Fatal(err)
	}
	return string(text)
}

func blocksOf(t *testing.T, page string) (blocks []block) {
	t.Helper()
	text, heading := read(t, page), ""
	for _, found := range headingOrBlock.FindAllStringSubmatch(text, -1) {
		if found[1] != "" {
			heading = found[1]
		} else {
			blocks = append(blocks, block{heading, found[2], found[3]})
		}
	}
	if 2*len(blocks) != strings.Count(text, "```") {
		t.Fatalf("%s: found %d code blocks, which cannot be all", page, len(blocks))
	}
	return blocks
}

// Step is a block of commands on a page.
type Step struct {
	// Heading is the one that it stands under.
	Heading string
	// Commands must each succeed, or end in a comment such as "# exits 3".
	Commands string
	// Prints is the block of text that follows, if any. It has some of the lines that the commands print, in order.
	// There, "..." stands for any text within a line, and spaces for any number of them.
	Prints string
}

// Steps returns the commands of a page, which must have some.
func Steps(t *testing.T, page string) (steps []Step) {
	t.Helper()
	previous := ""
	for _, b := range blocksOf(t, page) {
		switch {
		case b.language == "sh":
			steps = append(steps, Step{Heading: b.heading, Commands: b.text})
		case b.language == "text" && previous == "sh":
			steps[len(steps)-1].Prints = b.text
		case b.language == "text":
			t.Fatalf("%s: no command prints:\n%s", page, b.text)
		}
		previous = b.language
	}
	if len(steps) == 0 {
		t.Fatalf("%s has no commands", page)
	}
	return steps
}

// missing returns the first line of Prints that the output lacks.
func (s Step) missing(output string) string {
	output = tidy(output)
	for line := range strings.Lines(s.Prints) {
		pattern := strings.ReplaceAll(regexp.QuoteMeta(tidy(strings.TrimSpace(line))), `\.\.\.`, ".*")
		found := regexp.MustCompile(`(?m)^ ?` + pattern + `$`).FindStringIndex(output)
		if found == nil {
			return line
		}
		output = output[found[1]:]
	}
	return ""
}

var spaces = regexp.MustCompile(` +`)

func tidy(text string) string { return spaces.ReplaceAllString(text, " ") }
