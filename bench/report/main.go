// Command report measures Orrery and prints the tables of docs/performance.md.
// It fails if a workload gives a wrong result, and never for being slow.
package main

import (
	"flag"
	"fmt"
	"log"
	"regexp"
	"runtime"
	"time"

	"github.com/orrery/orrery/bench/internal/workload"
)

var (
	only    = flag.String("run", "", "measure only the workloads whose name matches this `regexp`")
	budget  = flag.Duration("time", 500*time.Millisecond, "how long to sample each workload")
	scaling = flag.Bool("scaling", false, "print nanoseconds per entity from 1 to ten million entities instead (slow, and needs several GB)")
)

func main() {
	log.SetFlags(0)
	flag.Parse()
	wanted, err := regexp.Compile(*only)
	if err != nil {
		log.Fatalf("report: -run: %v", err)
	}
	fmt.Printf("%s %s/%s, %d cores\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	floor := workload.NewStopwatch(workload.Floor, workload.Standard)
	if *scaling {
		printScaling(wanted, floor)
		return
	}
	printCosts(wanted, floor)
	printRatios(wanted)
	printSizes(wanted)
}

func printCosts(wanted *regexp.Regexp, floor *workload.Stopwatch) {
	fmt.Print("\n| work | entities | ns each | floor rows | target |\n|---|--:|--:|--:|--:|\n")
	for _, w := range workload.All() {
		if wanted.MatchString(w.Name) {
			nanoseconds, cost := measure(w, w.Size, floor)
			fmt.Printf("| %s | %d | %s | %s | %s |\n", w.Name, w.Size, workload.Figure(nanoseconds), workload.Figure(cost), workload.Verdict(cost, w.Target))
		}
	}
}

func printRatios(wanted *regexp.Regexp) {
	fmt.Print("\n| work | entities | ratio | target |\n|---|--:|--:|--:|\n")
	for _, r := range workload.Ratios() {
		if wanted.MatchString(r.Name) {
			_, ratio := measure(r.Workload, r.Size, workload.NewStopwatch(r.Against, r.Size))
			fmt.Printf("| %s | %d | %s | %s |\n", r.Name, r.Size, workload.Figure(ratio), workload.Verdict(ratio, r.Target))
		}
	}
}

func printSizes(wanted *regexp.Regexp) {
	fmt.Print("\n| size | bytes | target |\n|---|--:|--:|\n")
	for _, s := range workload.Sizes() {
		if wanted.MatchString(s.Name) {
			size, err := s.Measure()
			check(s.Name, err)
			fmt.Printf("| %s | %s | %s |\n", s.Name, workload.Figure(size), workload.Verdict(size, s.Target))
		}
	}
}

func printScaling(wanted *regexp.Regexp, floor *workload.Stopwatch) {
	fmt.Print("\n| ns per entity | 1 | 1,000 | 16,384 | 1,000,000 | 10,000,000 |\n|---|--:|--:|--:|--:|--:|\n")
	for _, w := range workload.All() {
		if w.Size == 1 || !wanted.MatchString(w.Name) {
			continue
		}
		fmt.Printf("| %s |", w.Name)
		for _, n := range []int{1, 1000, workload.Standard, 1_000_000, 10_000_000} {
			nanoseconds, _ := measure(w, n, floor)
			fmt.Printf(" %s |", workload.Figure(nanoseconds))
		}
		fmt.Println()
	}
	fmt.Println()
	for _, n := range []int{1_000_000, 10_000_000} {
		size, err := workload.Memory(n)
		check("memory", err)
		fmt.Printf("memory at %d entities: %s bytes each\n", n, workload.Figure(size))
	}
}

func measure(w workload.Workload, n int, reference *workload.Stopwatch) (nanoseconds, ratio float64) {
	nanoseconds, ratio, err := workload.Compare(workload.NewStopwatch(w.Setup, n), reference, *budget)
	check(w.Name, err)
	return nanoseconds, ratio
}

func check(name string, err error) {
	if err != nil {
		log.Fatalf("\nreport: %s gave a wrong result: %v", name, err)
	}
}
