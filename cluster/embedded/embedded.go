//go:build !js

// Package embedded runs a NATS server inside the program, so that a cluster needs
// nothing installed. Only a program that imports it links the server.
package embedded

import (
	"errors"
	"fmt"
	"os"
	"path/filepath"
	"sync"
	"time"

	"github.com/gofrs/flock"
	"github.com/nats-io/nats-server/v2/server"
	"github.com/nats-io/nats.go"

	"github.com/orrery/orrery/cluster"
)

// startTimeout allows for the server to check a large folder.
const startTimeout = time.Minute

// Dial is [cluster.Dial] if there is an address. With none, it starts a server on a free
// port of loopback, which keeps its data in the folder and syncs before it acknowledges,
// and connects to that. Other programs can reach it at the connection's ConnectedUrl,
// with no credentials. One process at a time may use a folder.
//
// Stop closes the connection, and the server if there is one.
func Dial(address, folder string, options ...nats.Option) (conn *nats.Conn, stop func(), err error) {
	stopServer := func() {}
	if address == "" {
		if address, stopServer, err = start(folder); err != nil {
			return nil, nil, fmt.Errorf("embedded: a server in %q: %w", folder, err)
		}
		options = nil // credentials and TLS are for a real cluster
	}
	if conn, err = cluster.Dial(address, options...); err != nil {
		stopServer()
		return nil, nil, err
	}
	return conn, sync.OnceFunc(func() {
		conn.Close()
		stopServer()
	}), nil
}

func start(folder string) (address string, stop func(), err error) {
	if err := os.MkdirAll(folder, 0o750); err != nil {
		return "", nil, err
	}
	lock := flock.New(filepath.Join(folder, "lock")) // NATS takes none, and two servers would ruin the data
	if locked, err := lock.TryLock(); !locked {
		return "", nil, errors.Join(errors.New("the folder cannot be locked; is another process using it?"), err)
	}
	s, err := server.NewServer(&server.Options{
		Host: "127.0.0.1", Port: server.RANDOM_PORT, NoSigs: true,
		JetStream: true, StoreDir: folder, SyncAlways: true,
	})
	if err != nil {
		return "", nil, errors.Join(err, lock.Close())
	}
	stop = func() {
		s.Shutdown()
		s.WaitForShutdown()
		_ = lock.Close() // the lock ends with the process at the latest
	}
	log := &logger{}
	s.SetLogger(log, false, false)
	s.Start()
	if err := log.failure(); err != nil || !s.ReadyForConnections(startTimeout) {
		stop()
		return "", nil, errors.Join(errors.New("it did not start"), err)
	}
	return s.ClientURL(), stop, nil
}
