package main

import (
	"fmt"
	"io"
	"math"
	"strings"

	"github.com/orrery/orrery/bench/internal/workload"
)

func printHead(out io.Writer, sizes []int) {
	fmt.Fprintf(out, "| work | Orrery, ns at %s | Ark | donburi | time over Ark's at", grouped(sizes[len(sizes)/2]))
	for _, n := range sizes {
		fmt.Fprintf(out, " %s |", grouped(n))
	}
	fmt.Fprintf(out, " target |\n|---|%s\n", strings.Repeat("--:|", len(sizes)+4))
}

// printRow sets in bold each ratio that is over the row's target.
func printRow(out io.Writer, r *row, sizes []int) {
	times, ratios := make([]string, ofDonburi+1), make([]string, len(sizes))
	for library, t := range r.middle().nanoseconds {
		times[library] = workload.Figure(t)
	}
	for i, measured := range r.results {
		ratios[i] = fmt.Sprintf("%.2f", measured.overArk)
		if math.Round(measured.overArk*100)/100 > r.target {
			ratios[i] = "**" + ratios[i] + "**"
		}
	}
	fmt.Fprintf(out, "| %s | %s | %s | %g |\n", r.name, strings.Join(times, " | "), strings.Join(ratios, " | "), r.target)
}

// grouped writes n with commas between the thousands.
func grouped(n int) string {
	if n < 1000 {
		return fmt.Sprint(n)
	}
	return fmt.Sprintf("%s,%03d", grouped(n/1000), n%1000)
}
