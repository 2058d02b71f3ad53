package ingest_test

import (
	"context"
	"fmt"
	"os"

	"github.com/dayfold/dayfold/ingest"
	"github.com/dayfold/dayfold/ingest/config"
	"github.com/dayfold/dayfold/partition"
)

func ExampleRefresh() {
	lake, _ := os.MkdirTemp("", "lake")
	defer os.RemoveAll(lake)

	for range 2 {
		report, err := ingest.Refresh(context.Background(), "../fixtures/landing", lake)
		if err != nil {
			fmt.Println(err)
			return
		}
		table := report.Tables[0]
		fmt.Printf("%s: %d rows, %d files read\n", table.Name, table.Rows, table.FilesRead)
	}
	// Output:
	// sales: 24 rows, 6 files read
	// sales: 24 rows, 0 files read
}

func ExampleJob_Run() {
	lake, _ := os.MkdirTemp("", "lake")
	defer os.RemoveAll(lake)

	job := ingest.New(&config.Config{Output: lake, Tables: []config.Table{{
		Name:   "sales",
		Source: "../fixtures/landing",
		Definition: config.Definition{
			Keep:    partition.Periods{Count: 5, Grain: partition.Years},
			Refresh: partition.Periods{Count: 2, Grain: partition.Months},
		},
	}}})
	report, err := job.Run(context.Background(), ingest.Request{AsOf: new(partition.Date(2025, 3, 15))})
	if err != nil {
		fmt.Println(err)
		return
	}
	for _, p := range report.Tables[0].Partitions {
		fmt.Println(p.Name, p.Window, p.Action, p.Rows)
	}
	// Output:
	// 2024 archive created 4
	// 2025-Q1-01 archive created 4
	// 2025-Q1-02 refresh created 4
	// 2025-Q1-03 refresh created 12
}

func ExampleUndo() {
	lake, _ := os.MkdirTemp("", "lake")
	defer os.RemoveAll(lake)

	job := ingest.New(&config.Config{Source: "../fixtures/landing", Output: lake})
	wrongDay := &partition.Selection{Days: []partition.Day{partition.Date(2025, 3, 14)}}
	for _, request := range []ingest.Request{{}, {Drop: wrongDay}, {Undo: &ingest.Undo{}}} {
		report, err := job.Run(context.Background(), request)
		if err != nil {
			fmt.Println(err)
			return
		}
		fmt.Printf("%s: %d rows\n", report.Command, report.Tables[0].Rows)
	}
	// Output:
	// refresh: 24 rows
	// drop: 20 rows
	// undo: 24 rows
}
