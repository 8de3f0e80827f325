// Package bench holds Orrery's benchmarks, and exports nothing.
//
//	go run ./bench/report        # the table in docs/performance.md
//	go test ./bench -bench .     # the same workloads and more, for benchstat and pprof
//
// Costs are given in floor rows: multiples of one row of a loop that adds one
// plain slice of 16,384 float64 pairs to another, timed alternately with the
// workload in the same process. Every workload checks its own result.
package bench
