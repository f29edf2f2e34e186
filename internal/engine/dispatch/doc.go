// Package dispatch decides which slice runs next, and where. It has two schedulers.
//
// In shared lanes, the default, each slice has a message and Lambda's concurrency is the limit. In dedicated lanes,
// with --lanes, each lane has a message and picks slices by itself.
//
// Neither is needed for safety: the claim on a slice decides who runs it.
//
// # Shared and dedicated lanes
//
// In shared lanes, only a window of the slices' messages is in the queue at a time: four for each lane, and at least
// 128. The finalizer sends more as slices finish, so a cancel has little to drain. If a worker finds its slice locked,
// it leaves the message in the queue until that attempt must be over. Attempts are counted in the log and not by SQS's
// receive count, which throttling also raises.
//
// Dedicated lanes (`--lanes`, or a rate) have a message for each lane. The job has an item in the table for each lane,
// and the worker that gets the message must take a lease on that item. So neither a repeated message nor a second batch
// adds a lane. The lease also gives the worker its share of the job's rate.
//
// The worker picks a span of open slices and claims them one after another, until it meets one that another lane has
// had. The finalizer divides the spans so that lanes start apart. After 30 seconds the worker gives the lane up and
// sends its message again, so that another batch that waits for the lane gets a turn. Waiting batches poll, so at most
// eight may wait for one lane. Further ones have no message. Their finalizer looks two or three times a minute, and
// lets them in when there is room.
//
// There are two schedulers because of what they cost. Dedicated lanes need writes to their lanes' items and more reads,
// and a batch without limits has no use for either.
package dispatch
