package handler

import (
	"bytes"
	"fmt"

	"github.com/slicelane/slicelane/internal/batch"
	"github.com/slicelane/slicelane/internal/format"
)

// groups finds where an attempt's groups end. Without --group-by each record is one.
type groups struct {
	// ends holds, for each record, the index after its group's last.
	ends []int
	// keyless holds the reasons for the records whose key cannot be read. They stay in the group before them.
	keyless map[int]error
}

func findGroups(w *batch.Work) groups {
	if w.Settings.GroupBy == "" {
		return groups{}
	}
	g := groups{ends: make([]int, len(w.Records)), keyless: map[int]error{}}
	keyer, start := format.NewKeyer(w.Settings.GroupBy), 0
	var current []byte
	closeAt := func(end int) {
		for ; start < end; start++ {
			g.ends[start] = end
		}
	}
	for i, record := range w.Records {
		key, err := keyer.Key(record)
		if err != nil {
			g.keyless[i] = err
		} else if current == nil || !bytes.Equal(key, current) {
			closeAt(i)
			current = append(make([]byte, 0, len(key)), key...)
		}
	}
	closeAt(len(w.Records))
	return g
}

func (g groups) end(i int) int {
	if g.ends == nil {
		return i + 1
	}
	return g.ends[i]
}

// reader decodes records in order, and says which to reject unseen.
type reader[In any] struct {
	work    *batch.Work
	ids     []string
	groups  groups
	decoder *format.Decoder[In]
	// hold rejects the rest of a group after one of its records: up to heldUntil, because of heldBy.
	hold              bool
	heldBy, heldUntil int
}

func newReader[In any](w *batch.Work, ids []string, g groups, hold bool) (*reader[In], error) {
	decoder, err := format.NewDecoder[In](w.Settings.Options)
	return &reader[In]{work: w, ids: ids, groups: g, decoder: decoder, hold: hold}, err
}

func (r *reader[In]) read(i int) (Record[In], error) {
	raw := &r.work.Records[i]
	if err := r.groups.keyless[i]; err != nil {
		return Record[In]{}, err
	}
	if i < r.heldUntil {
		return Record[In]{}, fmt.Errorf("held back, because %s of the same group was rejected", place(&r.work.Records[r.heldBy]))
	}
	value, err := r.decoder.Decode(*raw)
	return Record[In]{ID: r.ids[i], Number: raw.Number, Line: raw.Line, File: raw.File, Value: value}, err
}

// reject returns record i as a reject.
func (r *reader[In]) reject(i int, reason error) format.Reject {
	if r.hold && i >= r.heldUntil {
		r.heldBy, r.heldUntil = i, r.groups.end(i)
	}
	return r.work.Records[i].Reject(reason.Error())
}
