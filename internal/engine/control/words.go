package control

import (
	"encoding/json"
	"regexp"
	"slices"
	"strings"
)

// escapes matches the ways in which CSV and JSON spell a character otherwise than a person would type it.
var escapes = regexp.MustCompile(`""|(?:\\u[[:xdigit:]]{4})+|\\["\\/]`)

// HasWords reports whether each word is in one of the texts, in any letter case, and however it is escaped there.
func HasWords(words []string, texts ...string) bool {
	if len(words) == 0 {
		return true
	}
	all := strings.Join(texts, "\n")
	if strings.Contains(all, `\`) || strings.Contains(all, `""`) {
		all += "\n" + escapes.ReplaceAllStringFunc(all, unescape)
	}
	all = strings.ToLower(all)
	return !slices.ContainsFunc(words, func(word string) bool { return !strings.Contains(all, strings.ToLower(word)) })
}

func unescape(escape string) (plain string) {
	if escape == `""` {
		return `"`
	}
	_ = json.Unmarshal([]byte(`"`+escape+`"`), &plain) // the pattern has only matched what JSON allows
	return plain
}
