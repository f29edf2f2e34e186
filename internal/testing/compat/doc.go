// Package compat holds what each released format looks like in storage, and the tests that the present engine carries
// on from there. A folder in testdata is never edited: a new format gets a new one, written by go test -write.
//
// make test-release also has each release's own command leave batches unfinished.
package compat
