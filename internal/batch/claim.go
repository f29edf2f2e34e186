package batch

// Claim is a lock, taken by a conditional write.
type Claim struct {
	Token   string `json:"token"`
	Expires Time   `json:"expires"`
	// Owner names the holder's process, where a backend can tell that one has died.
	Owner string `json:"owner,omitempty"`
}

// Place is one of a job's dedicated lanes. All the job's batches share it.
type Place struct {
	Stored
	N     int    `json:"n"`
	Claim Claim  `json:"claim,omitzero"`
	Batch string `json:"batch,omitempty"`
	// Line holds the batches whose lane message is on its way, longest wait first.
	Line []Waiter `json:"line,omitempty"`
}

// Waiter is a batch in line for a place. It lapses with its claim.
type Waiter struct {
	Batch string `json:"batch"`
	Claim Claim  `json:"claim"`
}
