// Command notify sends messages through an HTTP API that limits its rate.
//
// NOTIFY_URL is the address to which they are posted.
//
// `go test -v ./examples/notify` sends 3,000 records, on a simulated clock, to a server that accepts 50 in any second.
// Each is accepted once. In this table of its results, the last two rows show a rate that is set too high.
//
//	Pace                              A call takes  Of the allowed rate  Answers of 429
//	--rate 50                         40 ms         96%                  none
//	--rate 50                         2 s           99%                  none
//	--rate 50, 2 lanes of 25 calls    800 ms        96%                  none
//	--rate 100                        40 ms         100%                 about one a record
//	--rate 100, with Retry-After: 1   40 ms         91%                  one for a hundred records
package main
