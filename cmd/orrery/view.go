package main

import (
	"crypto/rand"
	"flag"
	"fmt"
	"io"
	"net"
	"net/http"
	"os"
	"path/filepath"
	"time"

	"github.com/orrery/orrery/inspect"
	"github.com/orrery/orrery/internal/timeline"
	"github.com/orrery/orrery/snapshot"
)

func init() {
	commands["view"] = command{"FILE", "show a snapshot, recording, journal or level in the browser",
		func(flags *flag.FlagSet) func(*tool, []string) error {
			address := flags.String("addr", "127.0.0.1:0", "the `address` to listen on; port 0 takes a free one")
			root := flags.String("root", "", "the `folder` that a level's paths of prefabs start at (default the one that the level is in)")
			return func(t *tool, operands []string) error { return t.view(operands[0], *root, *address) }
		}}
}

func (t *tool) view(path, root, address string) error {
	listener, err := net.Listen("tcp", address)
	if err != nil {
		return err
	}
	defer func() { _ = listener.Close() }()
	return t.viewOn(listener, path, root)
}

// viewOn prints the page's address, and serves it until the listener is closed.
func (t *tool) viewOn(listener net.Listener, path, root string) error {
	url, token := fmt.Sprintf("http://%v/", listener.Addr()), ""
	if !listener.Addr().(*net.TCPAddr).IP.IsLoopback() {
		token = rand.Text()
		url += "#token=" + token
	}
	page, err := t.pageOf(path, root, token)
	if err != nil {
		return err
	}
	if err := t.print(url + "\n"); err != nil {
		return err
	}
	server := http.Server{Handler: page, ReadHeaderTimeout: 10 * time.Second}
	return server.Serve(listener)
}

// pageOf follows a file or a folder. Anything else, such as a pipe, can be read only once.
func (t *tool) pageOf(path, root, token string) (page http.Handler, err error) {
	info, err := os.Stat(path)
	if path == "-" || err != nil || !info.IsDir() && !info.Mode().IsRegular() {
		err = t.withInput(path, func(r io.Reader) (err error) {
			page, err = inspect.ForSnapshot(r, snapshot.Limits(t.limits), inspect.Title(filepath.Base(path)), inspect.Token(token))
			return err
		})
		return page, err
	}
	f, err := follow(path, root, t.limits)
	if err == nil {
		page, err = timeline.Serve(f.look, t.limits, filepath.Base(f.path), token)
	}
	if err != nil {
		return nil, fmt.Errorf("%s: %w", path, err)
	}
	if problem := f.content.Problem; problem != nil {
		t.warnf("orrery: warning: %s: %v\n", path, problem)
	}
	return page, nil
}
