//go:build !js

package main

import (
	"context"
	"errors"
	"fmt"
	"math/rand/v2"
	"net"
	"os"
	"path/filepath"
	"slices"
	"strconv"
	"strings"
	"syscall"
	"time"

	"github.com/orrery/orrery/cluster"
	"github.com/orrery/orrery/examples/realm/game"
)

// The slots of the processes.
var (
	nodeSlots    = []int{0, 1, 2}
	zoneSlots    = map[string][]int{game.West: {3, 4}, game.East: {5, 6}}
	gatewaySlots = []int{7, 8}
)

// chaos is the realm as separate processes, to which it does harm.
type chaos struct {
	watch     *watch
	random    *rand.Rand
	processes []*process
	crash     context.CancelCauseFunc
}

func runChaos(ctx context.Context, o options, w *watch) error {
	if freezeSignal == nil {
		return errors.New("-chaos needs the signals of Unix")
	}
	ctx, crash := context.WithCancelCause(ctx)
	defer crash(nil)
	c := &chaos{watch: w, random: rand.New(rand.NewPCG(o.seed, 0)), crash: crash}
	defer func() {
		for _, p := range slices.Backward(c.processes) {
			_ = p.end(os.Kill) // which is how it ended
		}
	}()
	var err error
	if o.nats, err = c.startNodes(ctx, o); err != nil {
		return err
	}
	for _, zone := range []string{game.West, game.West, game.East, game.East} {
		err = errors.Join(err, c.start(o, "a process of "+zone, "-role", "zone", "-name", zone, "-nats", o.nats))
	}
	for i := range gatewaySlots {
		err = errors.Join(err, c.start(o, fmt.Sprint("gateway ", i+1), "-role", "gateway", "-nats", o.nats))
	}
	if err != nil {
		return err
	}
	realm, disconnect, err := connect(o)
	if err != nil {
		return err
	}
	defer disconnect()
	return playAndAudit(ctx, o, realm, w, func() { c.rage(ctx, o.duration) })
}

func (c *chaos) start(o options, name string, args ...string) error {
	slot := len(c.processes)
	p := &process{name: name, args: append(args, fmt.Sprint("-v=", o.verbose)), crash: c.crash, hear: func(n news) { c.watch.hear(slot, n) }}
	c.processes = append(c.processes, p)
	return p.start()
}

// startNodes returns the nodes' addresses once each takes connections.
func (c *chaos) startNodes(ctx context.Context, o options) (string, error) {
	ports, err := freePorts(2 * len(nodeSlots))
	if err != nil {
		return "", err
	}
	forClients, forRoutes := ports[:len(nodeSlots)], ports[len(nodeSlots):]
	var addresses []string
	for i, port := range forClients {
		routes := strings.Join(slices.Concat(forRoutes[i:], forRoutes[:i]), ",")
		folder := filepath.Join(o.folder, "node-"+port)
		if err := c.start(o, fmt.Sprint("NATS node ", i+1), "-role", "nats", "-name", port, "-nats", routes, "-folder", folder); err != nil {
			return "", err
		}
		addresses = append(addresses, "nats://127.0.0.1:"+port)
	}
	return strings.Join(addresses, ","), retry(ctx, startTime, func() error {
		for _, address := range addresses {
			conn, err := cluster.Dial(address)
			if err != nil {
				return err
			}
			conn.Close()
		}
		return nil
	})
}

func freePorts(n int) (ports []string, err error) {
	for range n {
		listener, err := net.Listen("tcp", "127.0.0.1:0")
		if err != nil {
			return nil, err
		}
		defer func() { _ = listener.Close() }() // not before the others are chosen
		ports = append(ports, strconv.Itoa(listener.Addr().(*net.TCPAddr).Port))
	}
	return ports, nil
}

// fault is one thing that goes wrong, and is then put right.
type fault struct {
	victim string
	harm   harm
}

// harm is done to a process. It returns what puts that right.
type harm struct {
	verb string
	do   func(p *process) (mend func() error, err error)
}

var (
	kill = harm{"killing", func(p *process) (func() error, error) {
		_ = p.end(os.Kill) // which is how it ended
		return p.start, nil
	}}
	stop = harm{"stopping", func(p *process) (func() error, error) {
		return p.start, p.end(syscall.SIGTERM)
	}}
	freeze = harm{"freezing", func(p *process) (func() error, error) {
		child := p.command.Process
		return func() error { return child.Signal(thawSignal) }, child.Signal(freezeSignal)
	}}
)

// rage deals the faults like cards, so that a long enough run has each.
func (c *chaos) rage(ctx context.Context, duration time.Duration) {
	deck := []fault{
		{"owner", kill}, {"owner", freeze}, {"owner", stop}, {"owner", kill}, {"standby", kill},
		{"gateway", kill}, {"gateway", freeze}, {"gateway", stop}, {"node", kill}, {"node", freeze},
	}
	for dealt, end := 0, time.Now().Add(duration); time.Now().Before(end); dealt++ {
		if dealt%len(deck) == 0 {
			c.random.Shuffle(len(deck), func(i, j int) { deck[i], deck[j] = deck[j], deck[i] })
		}
		if !sleep(ctx, time.Second/4+time.Duration(c.random.Int64N(int64(time.Second/2)))) {
			return
		}
		if err := c.inflict(ctx, deck[dealt%len(deck)]); err != nil {
			c.crash(err)
		}
	}
}

func (c *chaos) inflict(ctx context.Context, f fault) error {
	zone := []string{game.West, game.East}[c.random.IntN(2)]
	node, gateway := nodeSlots[c.random.IntN(len(nodeSlots))], gatewaySlots[c.random.IntN(len(gatewaySlots))]
	outage := time.Second + time.Duration(c.random.Int64N(int64(time.Second)))
	owner, _ := c.watch.ownerOf(zone)
	slot, victim := gateway, c.processes[gateway].name
	switch f.victim {
	case "node":
		slot, victim = node, c.processes[node].name
	case "standby":
		slot, victim = zoneSlots[zone][0]+zoneSlots[zone][1]-owner, "the standby of "+zone
	case "owner":
		slot, victim = c.watch.strike(zone), "the owner of "+zone
	}
	c.watch.say("%s %s", f.harm.verb, victim)
	mend, err := f.harm.do(c.processes[slot])
	if err != nil {
		return fmt.Errorf("%s %s: %w", f.harm.verb, victim, err)
	}
	sleep(ctx, outage)
	err = retry(ctx, settleTime, func() error {
		if _, has := c.watch.ownerOf(zone); !has {
			return fmt.Errorf("nobody has taken over %s", zone)
		}
		return nil
	})
	return errors.Join(err, mend())
}
