//go:build !js

package main

import (
	"crypto/tls"
	"crypto/x509"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"os"
	"os/exec"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

const patience = 30 * time.Second

func play(mode, program string) error {
	server := exec.Command(program, "serve", mode)
	server.Stderr = os.Stderr
	input, err := server.StdinPipe()
	if err != nil {
		return err
	}
	output, err := server.StdoutPipe()
	if err != nil {
		return err
	}
	if err := server.Start(); err != nil {
		return err
	}
	return errors.Join(playOn(output), input.Close(), server.Wait())
}

func dialerFor(serverOutput io.Reader) (netsync.Dialer, error) {
	var a address
	if err := json.NewDecoder(serverOutput).Decode(&a); err != nil {
		return nil, fmt.Errorf("reading the server's address: %w", err)
	}
	if a.Certificate == nil {
		return ws.Dialer(a.Where), nil
	}
	certificate, err := x509.ParseCertificate(a.Certificate)
	if err != nil {
		return nil, err
	}
	roots := x509.NewCertPool()
	roots.AddCert(certificate)
	return quic.Dialer(a.Where, &tls.Config{RootCAs: roots}), nil
}

// playOn orders each tower when the last one stands, and then waits to equal the server.
func playOn(serverOutput io.Reader) error {
	dial, err := dialerFor(serverOutput)
	if err != nil {
		return err
	}
	app, err := newApp()
	if err != nil {
		return err
	}
	g := app.Group()
	client := netsync.NewClient(g, dial, netsync.ClientConfig{Events: protocol, Credentials: []byte(password)})
	defer client.Close()

	var (
		connections events.Cursor[netsync.Connected]
		answers     events.Cursor[built]
		ends        events.Cursor[ended]
		standing    int
		final       string
	)
	for start := time.Now(); time.Since(start) < patience; time.Sleep(frame) {
		if err := client.Update(); err != nil {
			return err
		}
		for range events.Consume(g, &connections) {
			events.Send(g, order{})
		}
		for _, answer := range events.Consume(g, &answers) {
			if answer.Number != standing || !group.Has[tower](g, answer.Tower) {
				return fmt.Errorf("got %v, want tower %d and its state", answer, standing)
			}
			standing++
			if standing < orders {
				events.Send(g, order{standing, answer.Tower})
			}
		}
		for _, end := range events.Consume(g, &ends) {
			final = end.State
		}
		if standing == orders && final == describe(g, false) {
			return nil
		}
		g.Step()
	}
	return errors.Join(client.Err(), fmt.Errorf("%d of %d towers stand, and the state is\n%s\nwant\n%s", standing, orders, describe(g, false), final))
}
