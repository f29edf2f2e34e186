package outcome

import "iter"

// The log says which records each output is of. So a trace, or the next step of a flow, can lead it back to a line of the input.

// Yield is consecutive outputs of some records. With Each, every one of those has given so many by itself.
// Otherwise they are those of a per-slice call that has not said which record each is for.
type Yield struct {
	Range
	Outputs int
	Each    bool
}

// Total is the number of its outputs.
func (y Yield) Total() int {
	if y.Each {
		return y.Outputs * y.Len()
	}
	return y.Outputs
}

// AppendYield adds one that has outputs to a list, as part of the last if it continues that.
func AppendYield(list []Yield, y Yield) []Yield {
	n := len(list)
	switch {
	case y.Total() == 0:
		return list
	case n > 0 && list[n-1].Each && y.Each && list[n-1].To == y.From && list[n-1].Outputs == y.Outputs:
		list[n-1].To = y.To
		return list
	}
	return append(list, y)
}

// Yields returns those of the slice, in the order of its outputs.
func (l *Log) Yields() (all []Yield) {
	for e := range l.Outcomes() {
		all = append(all, e.Yields...)
	}
	return all
}

// Origins yields, for each output of some yields, the records that it is of.
func Origins(yields []Yield) iter.Seq[Range] {
	return func(yield func(Range) bool) {
		for _, y := range yields {
			for n := range y.Total() {
				of := y.Range
				if y.Each {
					of = One(y.From + n/y.Outputs)
				}
				if !yield(of) {
					return
				}
			}
		}
	}
}

// yields stores the outputs of one that is not Each as a negative number.
func (w *encoder) yields(all []Yield) {
	w.number(len(all))
	end := 0
	for _, y := range all {
		w.number(y.From - end)
		w.number(y.Len())
		if y.Each {
			w.number(y.Outputs)
		} else {
			w.number(-y.Outputs)
		}
		end = y.To
	}
}

func (r *decoder) yields() []Yield {
	all, end := make([]Yield, r.count()), 0
	for i := range all {
		y := &all[i]
		y.From = end + r.number()
		y.To = y.From + r.number()
		outputs := r.number()
		y.Outputs, y.Each, end = max(outputs, -outputs), outputs > 0, y.To
	}
	return all
}
