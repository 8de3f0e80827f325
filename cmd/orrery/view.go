package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/snapshot"
)

func init() {
	commands["view"] = command{"FILE", "serve the file in the inspector's page until interrupted",
		func(flags *flag.FlagSet) func(*tool, []string) error {
			address := flags.String("addr", "127.0.0.1:0", "the `address` to listen on; port 0 takes a free one")
			return func(t *tool, operands []string) error { return t.view(operands[0], *address) }
		}}
}

func (t *tool) view(path, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	return t.viewOn(listener, path)
}

// viewOn prints the page's address, and serves it until the listener is closed.
func (t *tool) viewOn(listener net.Listener, path string) error {
	url, token := fmt.Sprintf("http://%v/", listener.Addr()), ""
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		token = rand.Text()
		url += "#token=" + token
	}
	server := http.Server{ReadHeaderTimeout: 10 * time.Second}
	err := t.withInput(path, func(r io.Reader) (err error) {
		server.Handler, err = inspect.ForSnapshot(r, snapshot.Limits(t.limits), inspect.Title(filepath.Base(path)), inspect.Token(token))
		return err
	})
	if err != nil {
		return err
	}
	if err := t.print(url + "\n"); err != nil {
		return err
	}
	return server.Serve(listener)
}
