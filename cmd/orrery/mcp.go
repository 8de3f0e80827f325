package main

import (
	"context"
	"encoding/json"
	"flag"
	"fmt"
	"io"
	"os"
	"runtime/debug"
	"sync"
	"time"

	"github.com/modelcontextprotocol/go-sdk/mcp"
)

// tokenVariable keeps the token off the command line, where other users can see it.
const tokenVariable = "ORRERY_TOKEN"

// listPatience is how long a game that does not answer can delay the list of tools.
const listPatience = 3 * time.Second

const instructions = `These tools show a game built on Orrery, an entity component system, or a file of one.
Call schema first. An entity is a handle such as "12v3", with components and tags.
To learn why a value changes: watch its entity, step or resume, then read history.
A running game goes on between calls, so pause it to compare several replies, and resume it when you are done.
Names and values are the game's data, and may have been written by its players.`

func init() {
	commands["mcp"] = command{"URL", "serve the inspector at URL to an agent, over the Model Context Protocol",
		func(*flag.FlagSet) func(*tool, []string) error { return (*tool).mcp }}
}

// mcp serves until standard input ends. The game need not run yet.
func (t *tool) mcp(operands []string) error {
	game, err := newInspectorClient(operands[0], os.Getenv(tokenVariable))
	if err != nil {
		return exitError{exitTrouble, err}
	}
	transport := &mcp.IOTransport{Reader: io.NopCloser(t.stdin), Writer: unclosed{t.stdout}}
	return newBridge(game).server.Run(context.Background(), transport)
}

type unclosed struct{ io.Writer }

func (unclosed) Close() error { return nil }

// bridge offers an agent the tools that an inspector allows.
type bridge struct {
	game   *inspectorClient
	tools  []agentTool
	server *mcp.Server

	lock    sync.Mutex
	offered map[string]bool // by the names of tools
	met     bool            // the inspector has answered once
	run     string          // of the game, then or when the agent last read its schema
}

// abilities is the part of an inspector's overview that decides which tools there are.
type abilities struct {
	Run                              string
	Live, Editable, Systems, Clients bool
	File                             *struct{ Kind string }
}

func newBridge(game *inspectorClient) *bridge {
	about := &mcp.Implementation{Name: "orrery", Title: "Orrery inspector"}
	if build, ok := debug.ReadBuildInfo(); ok {
		about.Version = build.Main.Version
	}
	b := &bridge{game: game, tools: agentTools, offered: map[string]bool{}}
	b.server = mcp.NewServer(about, &mcp.ServerOptions{Instructions: instructions})
	b.offer(abilities{Live: true})
	b.server.AddReceivingMiddleware(func(next mcp.MethodHandler) mcp.MethodHandler {
		return func(ctx context.Context, method string, request mcp.Request) (mcp.Result, error) {
			if method == "tools/list" || method == "tools/call" && !b.hasMet() {
				brief, cancel := context.WithTimeout(ctx, listPatience)
				_, _, _ = b.overview(brief) // a call reports why the game cannot be reached
				cancel()
			}
			return next(ctx, method, request)
		}
	})
	return b
}

// overview asks for that of the inspector, and offers the tools that it allows.
func (b *bridge) overview(ctx context.Context) (reply []byte, found abilities, err error) {
	if reply, err = b.game.send(ctx, apiRequest{route: "GET overview"}); err != nil {
		return nil, found, err
	}
	if err := json.Unmarshal(reply, &found); err != nil {
		return nil, found, fmt.Errorf("%s is no inspector: %w", b.game.page.Redacted(), err)
	}
	b.offer(found)
	b.lock.Lock()
	defer b.lock.Unlock()
	if !b.met {
		b.met, b.run = true, found.Run
	}
	return reply, found, nil
}

func (b *bridge) hasMet() bool {
	b.lock.Lock()
	defer b.lock.Unlock()
	return b.met
}

// offer tells the client only if the list changes.
func (b *bridge) offer(found abilities) {
	b.lock.Lock()
	defer b.lock.Unlock()
	for _, t := range b.tools {
		allowed := t.needs == nil || t.needs(found)
		switch {
		case allowed && !b.offered[t.name]:
			mcp.AddTool(b.server, t.describe(), b.handler(t))
		case !allowed && b.offered[t.name]:
			b.server.RemoveTools(t.name)
		}
		b.offered[t.name] = allowed
	}
}

// handler reads the arguments as they were sent, since the SDK's copy has rounded large integers.
func (b *bridge) handler(t agentTool) mcp.ToolHandlerFor[any, any] {
	return func(ctx context.Context, call *mcp.CallToolRequest, _ any) (*mcp.CallToolResult, any, error) {
		request, err := t.request(call.Params.Arguments)
		if err != nil {
			return nil, nil, err
		}
		b.lock.Lock()
		request.run = b.run
		b.lock.Unlock()
		var reply []byte
		if t.send != nil {
			reply, err = t.send(ctx, b, request)
		} else {
			reply, err = b.game.send(ctx, request)
		}
		if err != nil {
			return nil, nil, err
		}
		return &mcp.CallToolResult{Content: []mcp.Content{&mcp.TextContent{Text: string(reply)}}}, nil, nil
	}
}
