// Command dayfold turns folders of date-stamped CSV files into Parquet tables, and keeps them current.
package main

import (
	"os"

	"github.com/dayfold/dayfold/cmd/internal/cli"
)

func main() { os.Exit(cli.Main(cli.Dayfold())) }
