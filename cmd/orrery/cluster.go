package main

import (
	"bytes"
	"cmp"
	"context"
	"errors"
	"flag"
	"fmt"
	"io"
	"log/slog"
	"strings"
	"text/tabwriter"
	"time"

	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/internal/atomicfile"
	"github.com/orrery/orrery/internal/savefile"
	"github.com/orrery/orrery/internal/timeline"
)

func init() {
	commands["zones"] = command{"URL", "list the zones of the cluster whose NATS is at URL",
		func(flags *flag.FlagSet) func(*tool, []string) error {
			access := declareAccess(flags)
			return func(t *tool, operands []string) error { return access.use(t, operands[0], t.zones) }
		}}
	commands["fetch"] = command{"URL ZONE", "write the last durable tick of a zone as a snapshot",
		func(flags *flag.FlagSet) func(*tool, []string) error {
			access := declareAccess(flags)
			output := flags.String("o", "-", "write to this `file`, which is replaced only on success")
			return func(t *tool, operands []string) error {
				if *output == "-" && isTerminal(t.stdout) {
					return exitError{exitTrouble, errors.New("a snapshot is binary; use -o FILE, or redirect the output")}
				}
				return access.use(t, operands[0], func(ctx context.Context, c *cluster.Cluster) error { return t.fetch(ctx, c, operands[1], *output) })
			}
		}}
}

// access is the flags that lead to a cluster.
type access struct {
	name, creds, ca, cert, key string
	timeout                    time.Duration
}

func declareAccess(flags *flag.FlagSet) *access {
	a := &access{}
	flags.StringVar(&a.name, "name", "game", "the cluster's Config.Name")
	flags.StringVar(&a.creds, "creds", "", "a `file` of NATS credentials")
	flags.StringVar(&a.ca, "ca", "", "a PEM `file` of the authorities to trust")
	flags.StringVar(&a.cert, "cert", "", "a PEM `file` of the client's certificate")
	flags.StringVar(&a.key, "key", "", "a PEM `file` of its key")
	flags.DurationVar(&a.timeout, "timeout", time.Minute, "give up after this long")
	return a
}

func (a *access) use(t *tool, url string, do func(context.Context, *cluster.Cluster) error) error {
	var options []nats.Option
	if a.creds != "" {
		options = append(options, nats.UserCredentials(a.creds))
	}
	if a.ca != "" {
		options = append(options, nats.RootCAs(a.ca))
	}
	if a.cert != "" || a.key != "" {
		options = append(options, nats.ClientCert(a.cert, a.key))
	}
	conn, err := cluster.Dial(url, options...)
	if err != nil {
		return err
	}
	defer conn.Close()
	c, err := cluster.New(conn, cluster.Config{Name: a.name, Log: slog.New(slog.NewTextHandler(t.stderr, nil))})
	if err != nil {
		return err
	}
	ctx, cancel := context.WithTimeout(context.Background(), a.timeout)
	defer cancel()
	return do(ctx, c)
}

func (t *tool) zones(ctx context.Context, c *cluster.Cluster) error {
	zones, err := c.Zones(ctx)
	if err != nil {
		return err
	}
	if len(zones) == 0 {
		return errors.New("this cluster has no zone; -name chooses another")
	}
	var text strings.Builder
	table := tabwriter.NewWriter(&text, 0, 0, 2, ' ', 0)
	_, _ = fmt.Fprintln(table, "zone\towner\ttick\tdurable\tplayers\treplicas\tlog bytes") // a Builder cannot fail
	for _, z := range zones {
		state := "-\t-\t-"
		if z.Owner != "" {
			state = fmt.Sprintf("%d\t%d\t%d", z.Tick, z.Durable, z.Players)
		}
		_, _ = fmt.Fprintf(table, "%s\t%s\t%s\t%d\t%d\n", savefile.Printable(z.Name), savefile.Printable(cmp.Or(z.Owner, "none")), state, z.Replicas, z.LogBytes)
	}
	return errors.Join(table.Flush(), t.print(text.String()))
}

func (t *tool) fetch(ctx context.Context, c *cluster.Cluster, zone, output string) error {
	var recording bytes.Buffer
	if err := c.Fetch(ctx, &recording, zone); err != nil {
		return err
	}
	played, _, err := timeline.Read(&recording, t.limits)
	if err := cmp.Or(err, played.Problem); err != nil {
		return err
	}
	last, err := played.At(played.Last())
	if err != nil {
		return err
	}
	write := func(w io.Writer) error { return last.Write(w, t.limits) }
	if output == "-" {
		return write(t.stdout)
	}
	return atomicfile.Write(output, write)
}
