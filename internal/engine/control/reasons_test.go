package control

import (
	"fmt"
	"slices"
	"testing"
)

func TestReasonsAreGroupedByWhatVariesAmongMany(t *testing.T) {
	word := func(n int) string { return fmt.Sprintf("%c%c%c", 'a'+n%26, 'a'+n/26%26, 'a'+n/676) }
	for name, c := range map[string]struct {
		reason func(n int) string
		want   []int64
	}{
		"names":          {func(n int) string { return "customer M" + word(n) + " has no mandate" }, []int64{3000}},
		"full names":     {func(n int) string { return "no mandate for M" + word(n%9) + " N" + word(n) }, []int64{3000}},
		"user names":     {func(n int) string { return "the user " + word(n) + " is unknown" }, []int64{3000}},
		"IDs":            {func(n int) string { return fmt.Sprintf("order R%02d is closed", n%100) }, []int64{3000}},
		"return codes":   {func(n int) string { return fmt.Sprintf("returned with AC%02d", n%10) }, slices.Repeat([]int64{300}, 10)},
		"a few states":   {func(n int) string { return "the account is " + word(n%10) }, slices.Repeat([]int64{300}, 10)},
		"single words":   {func(n int) string { return "M" + word(n%10) }, slices.Repeat([]int64{300}, 10)},
		"too many kinds": {word, append([]int64{2000}, slices.Repeat([]int64{1}, maxKinds)...)},
	} {
		groups := newReasons()
		for n := range 3000 {
			groups.add(kindOfReason(c.reason(n)), c.reason(n))
		}
		var counts []int64
		for _, group := range groups.list() {
			counts = append(counts, group.Count)
		}
		if !slices.Equal(counts, c.want) {
			t.Errorf("%s: %d groups, such as %+v", name, len(counts), groups.list()[0])
		}
	}
}

func TestWordsAreFoundHoweverTheyAreEscaped(t *testing.T) {
	for word, text := range map[string]string{`O"Neil`: `7,"O""Neil"`, `o"neil`: `{"name":"O\"Neil"}`, "müller": `"M\u00fcller"`, `C:\in`: `"C:\\in"`, `""`: `7,""`} {
		if !HasWords([]string{word}, text) || HasWords([]string{word + "x"}, text) {
			t.Errorf("%s in %s", word, text)
		}
	}
}
