package netsync

import (
	"context"
	"fmt"
	"sync"
	"sync/atomic"
	"time"

	"github.com/orrery/orrery/internal/store"
)

// door is the part of a server that the goroutines of connections share.
type door struct {
	schema  atomic.Pointer[schema]
	serving sync.WaitGroup

	mu       sync.Mutex
	lines    map[*line]struct{}
	refusing int // of lines, those being told that the server is full
	joining  []*peer
	lastID   ClientID
	closed   bool
}

// Serve runs one client's connection, closes it, and returns why it ended.
// Transports call it, from any goroutine.
func (s *Server) Serve(conn Conn) error {
	l := newLine(conn)
	entered, refusal := s.door.enter(l, s.config.MaxClients)
	if !entered {
		_ = conn.Close() // the refusal says more
		return refusal
	}
	defer s.door.leave(l, refusal != nil)
	return l.run(func() error {
		if refusal != nil {
			return refusal
		}
		p, err := s.handshake(l)
		if err != nil {
			return err
		}
		return p.read(&s.config)
	})
}

// enter counts a line in. Over the limit, as many again are kept just long
// enough to be told so.
func (d *door) enter(l *line, limit int) (entered bool, refusal error) {
	d.mu.Lock()
	defer d.mu.Unlock()
	if d.closed {
		return false, ErrClosed
	}
	if len(d.lines)-d.refusing >= limit {
		if d.refusing >= limit {
			return false, ErrFull
		}
		d.refusing++
		refusal = ErrFull
	}
	d.lines[l] = struct{}{}
	d.serving.Add(1)
	return true, refusal
}

func (d *door) leave(l *line, refused bool) {
	d.mu.Lock()
	defer d.mu.Unlock()
	delete(d.lines, l)
	if refused {
		d.refusing--
	}
	d.serving.Done()
}

// admit gives p its id, welcomes it and hands it to the game loop.
func (d *door) admit(p *peer, reply welcome, config *ServerConfig) error {
	d.mu.Lock()
	defer d.mu.Unlock()
	switch {
	case d.closed:
		return ErrClosed
	case len(d.joining) >= config.MaxClients: // they come and go while the loop stands still
		return ErrFull
	}
	if err := p.line.err(); err != nil {
		return err
	}
	d.lastID++
	p.id = d.lastID
	reply.client, reply.maxMessage = p.id, config.MaxMessage
	p.line.send(outgoing{msg: reply.encode(p.protocol)})
	d.joining = append(d.joining, p)
	return nil
}

func (d *door) newID() ClientID {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.lastID++
	return d.lastID
}

func (d *door) takeJoining() (joining []*peer) {
	d.mu.Lock()
	defer d.mu.Unlock()
	joining, d.joining = d.joining, nil
	return joining
}

func (d *door) shut() {
	d.mu.Lock()
	defer d.mu.Unlock()
	d.closed = true
}

// hangUp ends every line of a shut door and waits for them.
func (d *door) hangUp() {
	d.mu.Lock()
	for l := range d.lines {
		l.end(ErrClosed)
		signal(l.hurried)
	}
	d.mu.Unlock()
	d.serving.Wait()
}

func (s *Server) handshake(l *line) (*peer, error) {
	limit := s.config.HandshakeTimeout
	timer := time.AfterFunc(limit, func() { l.end(fmt.Errorf("%w: no handshake within %v", ErrTimeout, limit)) })
	defer timer.Stop()

	h, err := s.awaitHello(l)
	if err != nil {
		return nil, err
	}
	p, schema := newPeer(l, &s.config), s.door.schema.Load()
	if p.dialect, err = s.agree(h, schema); err != nil {
		return nil, err
	}
	if len(h.Cursor) > 0 || h.protocol == 1 {
		if err := p.resumed.UnmarshalCBOR(h.Cursor); err != nil {
			return nil, fmt.Errorf("%w: %w", ErrProtocol, err)
		}
	}
	p.base, p.unreliable = p.resumed, unreliablePacker(l, defaultMaxMessage)
	if p.name, err = s.authenticate(l, h.Credentials); err != nil {
		return nil, err
	}
	var reply welcome
	if h.asksForSchema() {
		reply.Schema, reply.Events = schema.encoded, s.catalog.encode()
	}
	host, err := s.route(l, p.name)
	if err != nil {
		return nil, err
	}
	return p, host.door.admit(p, reply, &host.config)
}

// route returns the server that a client plays on. On a gateway that is its zone's.
func (s *Server) route(l *line, name string) (*Server, error) {
	router := store.Open(s).Router
	if router == nil {
		return s, nil
	}
	ctx, stop := l.context()
	defer stop()
	chosen, err := router(ctx, name)
	if err != nil {
		return nil, err
	}
	return chosen.(*edge).server, nil
}

// context returns one that ends with the line. Stop waits for the goroutine that sees to that.
func (l *line) context() (ctx context.Context, stop func()) {
	ctx, cancel := context.WithCancel(context.Background())
	var watcher sync.WaitGroup
	watcher.Go(func() {
		select {
		case <-l.ended:
			cancel()
		case <-ctx.Done():
		}
	})
	return ctx, func() {
		cancel()
		watcher.Wait()
	}
}

func (s *Server) awaitHello(l *line) (hello, error) {
	// A hello holds a schema, which may by itself be longer than other messages.
	kind, r, err := l.receive(s.config.MaxMessage + 2*(len(s.door.schema.Load().encoded)+len(s.catalog.encode())))
	if err != nil {
		return hello{}, err
	}
	if kind != kindHello {
		return hello{}, errUnexpected(kind)
	}
	return readHello(r.Rest())
}

func (s *Server) authenticate(l *line, credentials []byte) (name string, err error) {
	if s.config.Authenticate == nil {
		return "", nil
	}
	if err := l.err(); err != nil {
		return "", err
	}
	ctx, stop := l.context()
	defer stop()
	defer func() { // the credentials are a stranger's, and the game cannot recover on this goroutine
		if cause := recover(); cause != nil {
			err = fmt.Errorf("%w: Authenticate panicked: %v", ErrDenied, cause)
		}
	}()
	name, err = s.config.Authenticate(ctx, Login{Credentials: credentials, Addr: l.conn.RemoteAddr()})
	if err != nil {
		return "", fmt.Errorf("%w: %s", ErrDenied, err.Error()) // not wrapped: it must not pass for another reason
	}
	return name, nil
}
