package state

import (
	"github.com/slicelane/slicelane/internal/clock"
	"github.com/slicelane/slicelane/internal/fault"
)

// The rules for the index of --once and --reuse. Under --reuse, a result's key stands in for the ID.
// Each ID has one reservation, which is replaced by a conditional write. An attempt
// reserves an ID before it calls the job, even one that an earlier attempt had. So a reservation whose
// attempt is over, and whose record is neither done nor waits for an answer, can never be done: it is safe to replace.

// Reservation points from an ID to the record that has last taken it.
// It does not say whether the job has done that record: the log of its slice does.
type Reservation struct {
	Stored
	ID string `json:"-"`
	// Expires is when the ID is forgotten.
	Expires  clock.Time `json:"-"`
	Batch    string     `json:"batch"`
	Instance string     `json:"serial"`
	Slice    int        `json:"slice"`
	Attempt  int        `json:"attempt"`
	// Index is the record's among those of its slice.
	Index int `json:"index"`
	Contents
}

// Contents is what --once keeps of a record's values. Package ids makes and compares it.
type Contents struct {
	Digest string `json:"contents,omitempty"`
	// Excerpt has some of the values, to say what has changed. Earlier releases have stored none.
	Excerpt string `json:"excerpt,omitempty"`
}

// Recalled is what a job's memory says of an ID that a record has asked for. Zero says that the record has got it.
type Recalled struct {
	// Busy says that another record has it, and may yet be done.
	Busy bool
	// DoneBy is the batch that has done a record with this ID, and Contents those of that record.
	DoneBy   string
	Contents Contents
	// DoubtedBy is a batch that has left it in doubt. The record has got the ID all the same.
	DoubtedBy string
	// DisputedBy is a batch that may have done it with other Contents. The record has not got the ID.
	DisputedBy string
	// Held is set, along with Busy, if the other record has been handed over.
	Held Held
	// Kept says that the record has it from an earlier attempt, which has handed it over, so there is nothing to write.
	Kept bool
}

// Held is an ID whose record waits for an answer.
type Held struct {
	// Due is when its batch looks for that next.
	Due clock.Time
	// StoppedIn is that batch, if it will not look unless someone has it go on.
	StoppedIn string
}

// Remembered is what the log of a reservation's slice says of its record.
type Remembered struct {
	Acted, InDoubt bool
	// Disputed says that it is in doubt, and that a sum would be wrong if its ID were now done with other contents.
	Disputed bool
	Held     Held
}

// Recall says whether the record mine may take an ID from the reservation that is stored. s is the slice of that,
// read after it was, or nil if that has been purged. Its log must be read after s.
func Recall(mine, stored *Reservation, s *Slice, log Remembered, now Now) Recalled {
	own := stored.Instance == mine.Instance && stored.Slice == mine.Slice && stored.Index == mine.Index
	switch {
	case s == nil || stored.Expires <= now.Time:
	case own && stored.Attempt < mine.Attempt: // even if it is done: its results were lost, and it is to run again
		return Recalled{Kept: log.Held.Due != 0}
	case log.Acted:
		return Recalled{DoneBy: stored.Batch, Contents: stored.Contents}
	case log.Held.Due != 0:
		return Recalled{Busy: true, Held: log.Held}
	case s.State == SliceRunning && s.Last().N == stored.Attempt, s.Log.Unfenced >= stored.Attempt:
		return Recalled{Busy: true}
	case log.Disputed:
		return Recalled{DisputedBy: stored.Batch, Contents: stored.Contents}
	case log.InDoubt:
		return Recalled{DoubtedBy: stored.Batch}
	}
	return Recalled{}
}

// Free takes an expired claim from another batch's slice, which has an ID that is wanted. Locally, that batch may never run again.
func Free(s *Slice, b *Batch, now Now) error {
	if s.Round > b.Round || s.State != SliceRunning || now.Live(s.Claim) {
		return fault.ErrNoChange
	}
	CatchUp(s, b, now)
	return nil
}
