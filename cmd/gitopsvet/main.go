// Command gitopsvet says what Flux and Argo CD will do to a cluster when a change merges.
package main

import "github.com/gitopsvet/gitopsvet/cli"

func main() { cli.Main() }
