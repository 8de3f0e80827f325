package cluster

import (
	"errors"
	"fmt"
	"net/http"
	"sync"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promhttp"
)

// Handler serves three routes, with no authentication.
//
//	/healthz  200 unless the connection to NATS is closed for good
//	/readyz   200 if NATS is connected, a zone or a gateway is running, every zone has caught
//	          up and can reach its journal, and no gateway has met a zone whose schema it cannot
//	          follow; otherwise 503 with the reasons
//	/metrics  this package's, and those of Prometheus's default registry
func (c *Cluster) Handler() http.Handler {
	mux := http.NewServeMux()
	mux.Handle("GET /healthz", probe(c.unhealthy))
	mux.Handle("GET /readyz", probe(c.unready))
	gatherers := prometheus.Gatherers{c.metrics.registry, prometheus.DefaultGatherer}
	mux.Handle("GET /metrics", promhttp.HandlerFor(gatherers, promhttp.HandlerOpts{}))
	return mux
}

func probe(check func() error) http.HandlerFunc {
	return func(w http.ResponseWriter, _ *http.Request) {
		if err := check(); err != nil {
			http.Error(w, err.Error(), http.StatusServiceUnavailable)
			return
		}
		_, _ = fmt.Fprintln(w, "ok") // a prober that has gone needs no answer
	}
}

func (c *Cluster) unhealthy() error {
	if c.conn.IsClosed() {
		return errors.New("the connection to NATS is closed")
	}
	return nil
}

func (c *Cluster) unready() error {
	if !c.conn.IsConnected() {
		return errors.Join(errors.New("NATS is not connected"), c.parts.unready())
	}
	return c.parts.unready()
}

// part is a running zone or gateway.
type part interface{ unready() error }

type parts struct {
	mu      sync.Mutex
	running map[part]struct{}
}

func (p *parts) add(added part) (remove func()) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if p.running == nil {
		p.running = map[part]struct{}{}
	}
	p.running[added] = struct{}{}
	return func() {
		p.mu.Lock()
		defer p.mu.Unlock()
		delete(p.running, added)
	}
}

func (p *parts) unready() (err error) {
	p.mu.Lock()
	defer p.mu.Unlock()
	if len(p.running) == 0 {
		return errors.New("no zone and no gateway is running")
	}
	for running := range p.running {
		err = errors.Join(err, running.unready())
	}
	return err
}
