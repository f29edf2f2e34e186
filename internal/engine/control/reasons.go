package control

import (
	"cmp"
	"hash/maphash"
	"iter"
	"regexp"
	"slices"
	"strings"
	"unicode"
	"unicode/utf8"

	"github.com/slicelane/slicelane/internal/fault"
)

// One reason cannot show whether a word in it is a value, as a customer's name is, or the very point, as a bank's
// return code is. Many can: if the same words stand around many different ones, those are values.

const (
	// gap stands for the values in a kind.
	gap = "…"
	// A gap is found once so many names, or so many other words, have stood in it.
	manyNames, manyWords = 6, 40
	// longestValue and longestReason are in words.
	longestValue, longestReason = 4, 60
)

// returnCode matches codes such as AC04 and R01, which kindOf would take for IDs.
var returnCode = regexp.MustCompile(`^[A-Z]{1,2}\d\d$`)

// kindOfReason is kindOf for a reject. It keeps return codes, and the end of a long reason.
func kindOfReason(reason string) string {
	cause := fault.Cause(reason)
	if len(cause) > 2*longestCause {
		cause = cause[:longestCause] + " " + cause[len(cause)-longestCause:]
	}
	kind := blankValues(strings.ToValidUTF8(cause, ""), func(before, value, after string) bool {
		return returnCode.MatchString(value) || tellsApart(before, value, after)
	})
	return cmp.Or(strings.Join(strings.Fields(strings.ReplaceAll(kind, gap, "...")), " "), "#")
}

// isOfKind reports whether a reason's own kind is that of a group, which may have a gap.
func isOfKind(own, group string) bool {
	if !strings.Contains(group, gap) {
		return own == group
	}
	for frame := range framesOf(own) {
		if frame == group {
			return true
		}
	}
	return false
}

// framesOf yields a kind with a gap in place of each short run of its words, and whether that run looks like a name.
func framesOf(kind string) iter.Seq2[string, bool] {
	return func(yield func(string, bool) bool) {
		words := strings.Fields(kind)
		if len(words) > longestReason {
			return
		}
		for length := 1; length <= min(longestValue, len(words)-1); length++ {
			for from := 0; from+length <= len(words); from++ {
				value, around := words[from:from+length], len(words)-length
				isName := !slices.ContainsFunc(value, func(word string) bool { return !looksLikeName(word) })
				if !isName && around < length { // too little would be left to say anything
					continue
				}
				frame := slices.Concat(words[:from], []string{gap}, words[from+length:])
				if !yield(strings.Join(frame, " "), isName && around > 1) {
					return
				}
			}
		}
	}
}

func looksLikeName(word string) bool {
	first, _ := utf8.DecodeRuneInString(word)
	return unicode.IsUpper(first) && strings.ContainsFunc(word, unicode.IsLower)
}

// reasons counts rejects by their kind, in bounded memory.
type reasons struct {
	groups map[string]*RejectGroup
	// order has the groups as they came, and fillers counts the kinds that each frame has been seen in.
	order   []*RejectGroup
	fillers map[uint64]int
	seed    maphash.Seed
}

func newReasons() *reasons {
	return &reasons{groups: map[string]*RejectGroup{}, fillers: map[uint64]int{}, seed: maphash.MakeSeed()}
}

func (r *reasons) add(kind, reason string) {
	group := r.find(kind)
	if group != nil {
		group.Count++
		return
	}
	group = &RejectGroup{Count: 1, Kind: kind, Reason: fault.Clip(fault.Cause(reason))}
	if len(r.order) >= maxKinds {
		group.Kind, group.Reason = furtherKinds, furtherKinds
	}
	r.groups[group.Kind], r.order = group, append(r.order, group)
	r.lookForGap(group.Kind)
}

func (r *reasons) find(kind string) *RejectGroup {
	if group := r.groups[kind]; group != nil {
		return group
	}
	for frame := range framesOf(kind) {
		if group := r.groups[frame]; group != nil {
			return group
		}
	}
	return r.groups[furtherKinds]
}

func (r *reasons) lookForGap(kind string) {
	for frame, isName := range framesOf(kind) {
		key := maphash.String(r.seed, frame)
		r.fillers[key]++
		if n := r.fillers[key]; n >= manyWords || isName && n >= manyNames {
			r.merge(frame)
			return
		}
	}
}

// merge makes one group of all that fit a frame.
func (r *reasons) merge(frame string) {
	merged := &RejectGroup{Kind: frame}
	var kept []*RejectGroup
	for _, group := range r.order {
		if !isOfKind(group.Kind, frame) {
			kept = append(kept, group)
			continue
		}
		merged.Count += group.Count
		merged.Reason = cmp.Or(merged.Reason, group.Reason)
		delete(r.groups, group.Kind)
	}
	r.groups[frame] = merged
	r.order = slices.Concat(kept, []*RejectGroup{merged})
}

// list returns the groups, the largest first.
func (r *reasons) list() []RejectGroup {
	all := make([]RejectGroup, len(r.order))
	for i, group := range r.order {
		all[i] = *group
	}
	slices.SortStableFunc(all, func(a, b RejectGroup) int { return cmp.Compare(b.Count, a.Count) })
	return all
}
