//go:build !js

package main

import (
	"context"
	"encoding/json"
	"errors"
	"fmt"
	"io"
	"net/http/httptest"
	"os"
	"strings"
	"time"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/netsync/quic"
	"github.com/orrery/orrery/netsync/ws"
)

type (
	// order asks for a tower. After names the tower before it, so handles travel both ways.
	order struct {
		Number int
		After  entity.ID
	}
	built struct {
		Number int
		Tower  entity.ID
	}
	// ended follows the last tower, and holds the state at which the server has stopped.
	ended struct{ State string }
)

var protocol = []netsync.Event{
	netsync.FromClient[order]("order"), netsync.FromServer[built]("built"), netsync.FromServer[ended]("ended"),
}

const (
	orders   = 12
	password = "friend"
	frame    = 2 * time.Millisecond
)

// address is what a server prints for its client. Only QUIC has a certificate.
type address struct {
	Where       string
	Certificate []byte
}

// serve runs until its standard input is closed.
func serve(mode string) error {
	app, err := newApp()
	if err != nil {
		return err
	}
	g := app.Group()
	transport, budgeted := strings.CutSuffix(mode, "+budget")
	config := netsync.ServerConfig{Events: protocol, Authenticate: authenticate}
	if budgeted {
		config.Views, config.Budget = true, 600
	}
	server := netsync.NewServer(g, config)
	defer server.Close()
	if err := listen(server, transport); err != nil {
		return err
	}
	ctx, stop := context.WithCancel(context.Background())
	go func() {
		defer stop()
		_, _ = io.Copy(io.Discard, os.Stdin) // any end of the input means that the client has gone
	}()

	var towers []entity.ID
	for ; ctx.Err() == nil; time.Sleep(frame) {
		for _, joined := range events.Frame[netsync.Joined](g) {
			if budgeted {
				server.View(joined.Client).ShowAll()
			}
		}
		for _, from := range events.Frame[netsync.From[order]](g) {
			towers, err = obey(g, from, towers)
			if err != nil {
				return err
			}
		}
		if len(towers) < orders {
			err = app.RunTick()
		} else {
			g.Step()
		}
		if err := errors.Join(err, server.Update()); err != nil {
			return err
		}
	}
	return nil
}

func obey(g *group.Group, from netsync.From[order], towers []entity.ID) ([]entity.ID, error) {
	want := order{Number: len(towers)}
	if len(towers) > 0 {
		want.After = towers[len(towers)-1]
	}
	if from.Event != want {
		return nil, fmt.Errorf("the server got the order %v, want %v", from.Event, want)
	}
	towers = append(towers, buildTower(g, want.Number))
	netsync.SendTo(g, from.Client, built{want.Number, towers[want.Number]})
	if len(towers) == orders {
		netsync.Broadcast(g, ended{describe(g, false)})
	}
	return towers, nil
}

func authenticate(_ context.Context, login netsync.Login) (string, error) {
	if string(login.Credentials) != password {
		return "", errors.New("wrong password")
	}
	return "player", nil
}

// listen opens a port on loopback for the life of the process, and prints its address.
func listen(server *netsync.Server, transport string) error {
	out := json.NewEncoder(os.Stdout)
	switch transport {
	case "websocket":
		web := httptest.NewServer(ws.Handler(server))
		return out.Encode(address{Where: "ws://" + web.Listener.Addr().String()})
	case "quic":
		config, _, err := quic.SelfSigned("127.0.0.1")
		if err != nil {
			return err
		}
		listener, err := quic.Listen(server, "127.0.0.1:0", config)
		if err != nil {
			return err
		}
		return out.Encode(address{listener.Addr().String(), config.Certificates[0].Certificate[0]})
	}
	return fmt.Errorf("no transport is called %q", transport)
}
