//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/url"
	"os"
	"strconv"
	"strings"
	"sync"

	"github.com/nats-io/nats-server/v2/server"

	"github.com/orrery/orrery/examples/realm/game"
)

// childVariable is set for the processes of -chaos, which end when their standard input
// does. So none outlives the process that started it.
const childVariable = "REALM_CHILD"

// runRole is one part of the realm, which prints its news as lines of JSON.
func runRole(ctx context.Context, o options, out io.Writer) error {
	if os.Getenv(childVariable) != "" {
		go func() {
			_, _ = io.Copy(io.Discard, os.Stdin)
			os.Exit(1)
		}()
	}
	switch {
	case o.role == "nats":
		return runNode(ctx, o)
	case o.role != "zone" && o.role != "gateway":
		return fmt.Errorf("there is no role %q", o.role)
	case o.nats == "":
		return errors.New("-role needs the address of NATS in -nats")
	case o.role == "zone" && o.name != game.West && o.name != game.East:
		return fmt.Errorf("-role zone needs -name %s or %s", game.West, game.East)
	}
	c, disconnect, err := connect(o)
	if err != nil {
		return err
	}
	defer disconnect()
	var printing sync.Mutex
	tell := func(n news) {
		printing.Lock()
		defer printing.Unlock()
		_ = json.NewEncoder(out).Encode(n) // the part plays on with nobody watching
	}
	if o.role == "zone" {
		return runZone(ctx, c, o.name, tell)
	}
	return runGateway(ctx, c, tell)
}

// runNode is one of three NATS servers. Its -name is its port for clients, and its -nats
// the ports of all three for each other, its own first.
func runNode(ctx context.Context, o options) error {
	ports := strings.Split(o.nats, ",")
	clientPort, errClient := strconv.Atoi(o.name)
	routePort, errRoute := strconv.Atoi(ports[0])
	if err := errors.Join(errClient, errRoute); err != nil {
		return fmt.Errorf("a nats node needs ports in -name and -nats: %w", err)
	}
	var routes []*url.URL
	for _, port := range ports {
		routes = append(routes, &url.URL{Scheme: "nats", Host: "127.0.0.1:" + port})
	}
	node, err := server.NewServer(&server.Options{
		ServerName: "node-" + o.name, Host: "127.0.0.1", Port: clientPort, NoSigs: true,
		JetStream: true, StoreDir: o.folder, SyncAlways: true,
		Cluster: server.ClusterOpts{Name: "realm", Host: "127.0.0.1", Port: routePort}, Routes: routes,
	})
	if err != nil {
		return err
	}
	if o.verbose {
		node.ConfigureLogger()
	}
	node.Start()
	<-ctx.Done()
	node.Shutdown()
	return nil
}
