package ui

import (
	"cmp"
	"errors"
	"maps"
	"regexp"
	"slices"
	"strings"

	"github.com/slicelane/slicelane/internal/engine/control"
	"github.com/slicelane/slicelane/internal/fault"
	"github.com/slicelane/slicelane/internal/state"
	"github.com/slicelane/slicelane/internal/state/settings"
)

// field is a setting that can be changed while a batch runs, as a form shows it. Its text is what the flag takes.
type field struct {
	Flag    string `json:"flag"`
	Section string `json:"section"`
	Help    string `json:"help"`
	Value   string `json:"value"`
	// Lift says that this limit has failed the batch, and would fail a retry too.
	Lift bool `json:"lift,omitempty"`
}

func fieldsOf(b *state.Batch) (fields []field) {
	for _, e := range settings.All {
		if !e.Live {
			continue
		}
		values := slices.DeleteFunc(e.Words(&b.Settings, nil), func(word string) bool { return word == "--"+e.Flag })
		fields = append(fields, field{
			Flag: e.Flag, Section: e.Section, Value: strings.Join(values, ", "),
			Help: withFieldNames(strings.NewReplacer("'", "", "; repeatable", "; several with commas").Replace(e.Help)),
			Lift: string(b.Ending.Verdict.Obstacle) == e.Flag,
		})
	}
	return fields
}

// parseFields reads the fields that have been edited, by flag. An empty one removes its limit.
func parseFields(edited map[string]string, b *state.Batch) (change state.Request, _ error) {
	for _, flag := range slices.Sorted(maps.Keys(edited)) {
		i := slices.IndexFunc(settings.All, func(e settings.Entry) bool { return e.Live && e.Flag == flag })
		if i < 0 {
			return change, fault.Usagef("there is no setting %q that can be changed", flag)
		}
		e, values := settings.All[i], []string{withoutCommas(edited[flag])}
		if strings.Contains(values[0], "=") {
			values = strings.Split(nextName.ReplaceAllString(values[0], "\n$1"), "\n")
		}
		for _, value := range values {
			value = strings.TrimSpace(value)
			if e.Optional {
				value = cmp.Or(value, "none")
			}
			if err := e.Parse(value, &change.Settings, &change.Off); err != nil {
				return change, fault.Usagef("%s cannot be %q: %w", fieldName(flag), value, err)
			}
		}
	}
	return change, cmp.Or(leavesOut("quota", b.Settings.Quota, change.Quota), leavesOut("budget", b.Settings.Budget, change.Budget))
}

// nextName matches the comma before a further NAME=AMOUNT.
var nextName = regexp.MustCompile(`,([^,=]*=)`)

// thousands matches a number as the page spells it. One such as 1,5 is left for its field to refuse.
var thousands = regexp.MustCompile(`\b[1-9]\d{0,2}(?:,\d{3})+\b`)

func withoutCommas(text string) string {
	return thousands.ReplaceAllStringFunc(text, func(number string) string { return strings.ReplaceAll(number, ",", "") })
}

func fieldName(flag string) string { return strings.ReplaceAll(flag, "-", " ") }

var flagNames = regexp.MustCompile(`--[a-z][a-z-]*`)

// withFieldNames calls each setting what the form does. A flag that has no field stays a flag.
func withFieldNames(text string) string {
	return flagNames.ReplaceAllStringFunc(text, func(flag string) string {
		name := strings.TrimPrefix(flag, "--")
		if slices.ContainsFunc(settings.All, func(e settings.Entry) bool { return e.Live && e.Flag == name }) {
			return fieldName(name)
		}
		return flag
	})
}

// inFormsWords does that to the refusal of a change.
func inFormsWords(err error) error {
	if !fault.Is[*fault.UsageError](err) || errors.Is(err, control.ErrStale) {
		return err
	}
	return fault.Usagef("%s", withFieldNames(err.Error()))
}

// leavesOut refuses a list of amounts without one that the batch has. A change only adds to such a list, so that one would stay unseen.
func leavesOut[Amount any](field string, has, typed map[string]Amount) error {
	for _, name := range slices.Sorted(maps.Keys(has)) {
		if _, kept := typed[name]; !kept && len(typed) > 0 {
			return fault.Usagef("the %s of %s cannot be removed alone: pause the batch, apply an empty %[1]s, and then enter those that stay", field, name)
		}
	}
	return nil
}
