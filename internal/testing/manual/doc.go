// Package manual keeps the README and docs/ true.
//
// Other tests use it to run a page's commands as its reader would: see [Steps] and [Shell].
// Its own tests check each page's code, links and words, and that the generated pages are current.
// make generate writes those.
package manual
