// Package tutorial holds the files of docs/tutorial.md, and the test that follows it.
package tutorial
