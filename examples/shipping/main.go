// Command shipping prices parcels, and takes checksums of files. It needs nothing but its input.
package main

import "github.com/slicelane/slicelane/cli"

func main() { cli.Main(quotes, loads, checksums) }
