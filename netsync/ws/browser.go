//go:build js

// This file uses the browser's WebSocket directly. The js build of
// github.com/coder/websocket cannot hang up without waiting (browsers refuse the
// status that its CloseNow sends), and may drop the last messages before a close.

package ws

import (
	"context"
	"fmt"
	"net"
	"sync"
	"syscall/js"

	"github.com/orrery/orrery/netsync"
)

// Dialer returns a dialer for a ws:// or wss:// URL. Certificates are verified.
func Dialer(url string) netsync.Dialer {
	return func(ctx context.Context) (netsync.Conn, error) {
		c, err := open(url)
		if err != nil {
			return nil, err
		}
		select {
		case <-c.opened:
			return c, nil
		case <-c.closed:
			err = fmt.Errorf("ws: cannot connect to %s", url)
		case <-ctx.Done():
			err = ctx.Err()
		}
		_ = c.Close()
		return nil, err
	}
}

// conn's listeners run on the browser's event loop, and so must never block.
type conn struct {
	socket         js.Value
	url            string
	opened, closed chan struct{}
	arrived        chan struct{}
	markClosed     func()

	mu        sync.Mutex
	queue     []js.Value
	listeners map[string]js.Func
}

func open(url string) (c *conn, err error) {
	defer catch(&err)
	c = &conn{
		socket: js.Global().Get("WebSocket").New(url, subprotocol), url: url,
		opened: make(chan struct{}), closed: make(chan struct{}), arrived: make(chan struct{}, 1),
		listeners: map[string]js.Func{},
	}
	c.markClosed = sync.OnceFunc(func() { close(c.closed) })
	c.socket.Set("binaryType", "arraybuffer")
	c.listen("open", func(js.Value) { close(c.opened) })
	c.listen("error", func(js.Value) { c.markClosed() })
	c.listen("close", func(js.Value) { c.markClosed() })
	c.listen("message", c.onMessage)
	return c, nil
}

// catch turns a JavaScript exception into an error.
func catch(err *error) {
	switch thrown := recover().(type) {
	case nil:
	case js.Error:
		*err = fmt.Errorf("ws: %w", thrown)
	default:
		panic(thrown)
	}
}

func (c *conn) listen(name string, handle func(event js.Value)) {
	c.listeners[name] = js.FuncOf(func(_ js.Value, args []js.Value) any {
		handle(args[0])
		return nil
	})
	c.socket.Call("addEventListener", name, c.listeners[name])
}

func (c *conn) onMessage(event js.Value) {
	data := event.Get("data")
	c.mu.Lock()
	c.queue = append(c.queue, data)
	c.mu.Unlock()
	select {
	case c.arrived <- struct{}{}:
	default:
	}
}

func (c *conn) isClosed() bool {
	select {
	case <-c.closed:
		return true
	default:
		return false
	}
}

func (c *conn) Send(msg []byte) (err error) {
	if c.isClosed() {
		return net.ErrClosed
	}
	defer catch(&err)
	array := js.Global().Get("Uint8Array").New(len(msg))
	js.CopyBytesToJS(array, msg)
	c.socket.Call("send", array)
	return nil
}

func (c *conn) Receive(limit int) ([]byte, error) {
	for {
		closed := c.isClosed()
		if data, ok := c.pop(); ok {
			return toBytes(data, limit)
		}
		if closed {
			return nil, net.ErrClosed
		}
		select {
		case <-c.arrived:
		case <-c.closed:
		}
	}
}

func (c *conn) pop() (data js.Value, ok bool) {
	c.mu.Lock()
	defer c.mu.Unlock()
	if len(c.queue) == 0 {
		return data, false
	}
	data, c.queue[0] = c.queue[0], js.Undefined()
	c.queue = c.queue[1:]
	return data, true
}

func toBytes(data js.Value, limit int) ([]byte, error) {
	if data.Type() == js.TypeString {
		return nil, errText
	}
	array := js.Global().Get("Uint8Array").New(data)
	if array.Length() > limit {
		return nil, errTooLong(limit)
	}
	msg := make([]byte, array.Length())
	js.CopyBytesToGo(msg, array)
	return msg, nil
}

func (c *conn) Close() (err error) {
	c.markClosed()
	c.mu.Lock()
	listeners := c.listeners
	c.listeners, c.queue = nil, nil
	c.mu.Unlock()
	defer catch(&err)
	for name, listener := range listeners {
		c.socket.Call("removeEventListener", name, listener)
		listener.Release()
	}
	c.socket.Call("close")
	return nil
}

func (c *conn) RemoteAddr() string { return c.url }

// Asleep tells the client that its game loop is held back, so that it stays connected.
// A worker has no document, and is never held back.
func (c *conn) Asleep() bool {
	document := js.Global().Get("document")
	return document.Truthy() && document.Get("hidden").Truthy()
}
