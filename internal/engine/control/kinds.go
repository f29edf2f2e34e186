package control

import (
	"net/http"
	"regexp"
	"strconv"
	"strings"
)

// Errors and rejects are grouped in two steps. fault.Cause finds the line that says what went wrong,
// and kindOf blanks what differs in that line from one record to the next.

var (
	// variable matches quoted values, addresses, paths, and words with digits.
	variable = regexp.MustCompile(`"(?:[^"\\]|\\.)*"|\B'[^']*'|[\w.+-]*[@/][^\s"':,)]+|[\w.-]*\d[\w.-]*`)
	// Of those, a value still tells causes apart if it follows one of these: it is then a code, a name in the program or a place in it.
	labelsCode  = regexp.MustCompile(`(?i)(?:(?:status|\b(?:error_?|err_?|status_?|decline_)?code|\berrno|\bsqlstate|\berror)["']?[ :=]+|\.(?:py|[cm]?[jt]s|go|rb|rs):)$`)
	labelsName  = regexp.MustCompile(`(?i)\b(?:column|field|constraint|relation|table|attribute|reading|named|name|KeyError:) $`)
	labelsReply = regexp.MustCompile(`(?i)(?:^|: |[-=]> |[(\[]|\b(?:http(?:/[\d.]+)?|returned|answered|responded|replied|response|got|said|with) )$`)
	// A quoted word is a code only after a label that stands for one, since "error" may be followed by anything.
	labelsWord = regexp.MustCompile(`(?i)(?:status|\b(?:error_?|decline_)?code)["']?[ :=]+$|["'](?:error|type)["']: ?$`)
	shortCode  = regexp.MustCompile(`^[A-Z]{0,3}-?\d[\dA-Z]{0,4}$`)
	codeWord   = regexp.MustCompile(`^.(?:[A-Za-z_.-]{1,40}|[A-Z]{0,3}\d{1,5}).$`)
)

// kindOf blanks the values in a cause, such as IDs, amounts and times.
func kindOf(cause string) string {
	return blankValues(strings.ToValidUTF8(cause[:min(len(cause), longestCause)], ""), tellsApart)
}

// longestCause bounds the bytes that are looked at.
const longestCause = 500

// blankValues replaces each value with #, unless it is one to keep.
func blankValues(cause string, keep func(before, value, after string) bool) string {
	const label = 24 // bytes that are looked at before a value
	var kind strings.Builder
	at := 0
	for _, match := range variable.FindAllStringIndex(cause, -1) {
		before, value, after := cause[max(match[0]-label, 0):match[0]], strings.TrimRight(cause[match[0]:match[1]], "."), cause[match[1]:]
		kind.WriteString(cause[at:match[0]])
		if !keep(before, value, after) {
			value = "#"
		}
		kind.WriteString(value)
		at = match[1]
	}
	return kind.String() + cause[at:]
}

func tellsApart(before, value, after string) bool {
	if value[0] == '"' || value[0] == '\'' {
		return labelsName.MatchString(before) && !strings.ContainsAny(value, "0123456789@") || labelsWord.MatchString(before) && codeWord.MatchString(value)
	}
	if status, _ := strconv.Atoi(value); status >= 400 && http.StatusText(status) != "" {
		named := func(name string) bool { return strings.HasPrefix(after, " "+name) }
		if labelsReply.MatchString(before) || named(http.StatusText(status)) || named("Client Error") || named("Server Error") {
			return true
		}
	}
	return shortCode.MatchString(value) && labelsCode.MatchString(before)
}

// maxKinds bounds the kinds that are told apart. The rest share the kind furtherKinds.
const (
	maxKinds     = 1000
	furtherKinds = "(further kinds)"
)

// kinds holds a group for each kind.
type kinds[Group any] struct {
	groups []Group
	index  map[string]int
}

// find returns the group that a kind is counted in, and that group's kind.
func (k *kinds[Group]) find(kind string) (*Group, string) {
	if _, known := k.index[kind]; !known && len(k.groups) >= maxKinds {
		kind = furtherKinds
	}
	if _, known := k.index[kind]; !known {
		if k.index == nil {
			k.index = map[string]int{}
		}
		k.index[kind], k.groups = len(k.groups), append(k.groups, *new(Group))
	}
	return &k.groups[k.index[kind]], kind
}
