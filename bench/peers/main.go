// Command peers times Orrery, Ark and donburi on the same work, in turns in one
// process, and prints the comparison in docs/performance.md. It fails if a library
// gives a wrong result, and never for being slow.
//
//	go -C bench/peers run .
//	go -C bench/peers run . -run 'spawn|frame' -sizes 1000
//	go -C bench/peers run . -docs ../../docs
//
// It is a module of its own, so that Orrery's users do not get its dependencies.
package main

import (
	"bytes"
	"errors"
	"flag"
	"fmt"
	"io"
	"log"
	"os"
	"path/filepath"
	"regexp"
	"runtime"
	"runtime/pprof"
	"strconv"
	"strings"
	"time"
)

func main() {
	log.SetFlags(0)
	if err := run(os.Args[1:], os.Stdout); err != nil {
		log.Fatal("peers: ", err)
	}
}

func run(args []string, out io.Writer) error {
	flags := flag.NewFlagSet("peers", flag.ExitOnError)
	only := flags.String("run", "", "measure only the rows whose name matches this `regexp`")
	sizeList := flags.String("sizes", "1000,16384,100000", "the numbers of entities, a `list` with commas")
	budget := flags.Duration("time", 150*time.Millisecond, "how long each trial samples the libraries")
	trials := flags.Int("trials", 3, "how many times each row is set up afresh and timed")
	withDonburi := flags.Bool("donburi", true, "time donburi too")
	docs := flags.String("docs", "", "put the table in performance.md, and the chart in images, in this `directory`")
	profileFile := flags.String("cpuprofile", "", "write a CPU profile to this `file`")
	if err := flags.Parse(args); err != nil {
		return err
	}
	wanted, err := regexp.Compile(*only)
	if err != nil {
		return fmt.Errorf("-run: %w", err)
	}
	sizes, err := parseSizes(*sizeList)
	if err != nil {
		return err
	}
	if *trials < 1 {
		return errors.New("-trials must be 1 or more")
	}
	chosen := rows(wanted, *withDonburi)
	if len(chosen) == 0 {
		return fmt.Errorf("-run: no row matches %q", *only)
	}
	if *profileFile != "" {
		file, err := os.Create(*profileFile)
		if err != nil {
			return err
		}
		defer file.Close()
		if err := pprof.StartCPUProfile(file); err != nil {
			return err
		}
		defer pprof.StopCPUProfile()
	}

	var table bytes.Buffer
	out = io.MultiWriter(out, &table)
	fmt.Fprintf(out, "%s %s/%s, %d cores\n\n", runtime.Version(), runtime.GOOS, runtime.GOARCH, runtime.GOMAXPROCS(0))
	printHead(out, sizes)
	for _, r := range chosen {
		if err := r.measure(sizes, *trials, *budget); err != nil {
			return err
		}
		printRow(out, r, sizes)
	}
	if *docs == "" {
		return nil
	}
	return publish(*docs, table.String(), chart(chosen, sizes))
}

// The table stands between these lines of the page.
const (
	tableStart = "<!-- bench/peers writes from here -->\n"
	tableEnd   = "<!-- to here -->\n"
)

func publish(docs, table string, chart []byte) error {
	name := filepath.Join(docs, "performance.md")
	page, err := os.ReadFile(name)
	if err != nil {
		return err
	}
	before, rest, _ := strings.Cut(strings.ReplaceAll(string(page), "\r\n", "\n"), tableStart)
	_, after, found := strings.Cut(rest, tableEnd)
	if !found {
		return fmt.Errorf("%s lacks the lines %q and %q", name, tableStart, tableEnd)
	}
	return errors.Join(
		os.WriteFile(name, []byte(before+tableStart+table+"\n"+tableEnd+after), 0o644),
		os.WriteFile(filepath.Join(docs, "images", "performance.svg"), chart, 0o644))
}

func parseSizes(list string) (sizes []int, err error) {
	for field := range strings.SplitSeq(list, ",") {
		n, err := strconv.Atoi(strings.TrimSpace(field))
		if err != nil || n < 1 {
			return nil, fmt.Errorf("-sizes: %q is not a number of entities; write a list such as 1000,16384", field)
		}
		sizes = append(sizes, n)
	}
	return sizes, nil
}
