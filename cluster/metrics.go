package cluster

import (
	"time"

	"github.com/prometheus/client_golang/prometheus"
	"github.com/prometheus/client_golang/prometheus/promauto"
)

// metrics has a registry of its own, so that a process can have several clusters.
type metrics struct {
	registry       *prometheus.Registry
	roles          *prometheus.GaugeVec
	tickTimes      *prometheus.HistogramVec
	lags           *prometheus.GaugeVec
	zoneClients    *prometheus.GaugeVec
	gatewayClients *prometheus.GaugeVec
	handovers      *prometheus.CounterVec
	underWay       *prometheus.GaugeVec
}

func newMetrics() *metrics {
	registry := prometheus.NewRegistry()
	factory := promauto.With(registry)
	gauge := func(name, help string, labels ...string) *prometheus.GaugeVec {
		return factory.NewGaugeVec(prometheus.GaugeOpts{Name: name, Help: help}, append([]string{"zone"}, labels...))
	}
	return &metrics{
		registry:       registry,
		roles:          gauge("orrery_zone_role", "How many of this process's turns at the zone have the role.", "role"),
		lags:           gauge("orrery_durable_lag_seconds", "How long the oldest tick that is not durable has waited."),
		zoneClients:    gauge("orrery_zone_clients", "Players in the zone, on all gateways."),
		gatewayClients: gauge("orrery_gateway_clients", "Players of the zone on this process's gateways."),
		underWay:       gauge("orrery_handovers_under_way", "Hand-overs from the zone that have no outcome yet."),
		tickTimes: factory.NewHistogramVec(prometheus.HistogramOpts{
			Name: "orrery_tick_seconds", Help: "The time of a tick, with its commit and its state for the gateways.",
			Buckets: prometheus.ExponentialBuckets(0.00025, 2, 12),
		}, []string{"zone"}),
		handovers: factory.NewCounterVec(prometheus.CounterOpts{
			Name: "orrery_handovers_total", Help: "Hand-overs by outcome: departed, arrived or returned.",
		}, []string{"zone", "outcome"}),
	}
}

// setRole counts neither the first role nor the last.
func (m *metrics) setRole(zone string, before, after Role) {
	if before != Starting {
		m.roles.WithLabelValues(zone, string(before)).Dec()
	}
	if after != Stopped {
		m.roles.WithLabelValues(zone, string(after)).Inc()
	}
}

// zoneMeters is the metrics of one owner.
type zoneMeters struct {
	tickTime                    prometheus.Observer
	lag, clients, underWay      prometheus.Gauge
	departed, arrived, returned prometheus.Counter
}

func (m *metrics) ofZone(zone string) zoneMeters {
	return zoneMeters{
		tickTime: m.tickTimes.WithLabelValues(zone),
		lag:      m.lags.WithLabelValues(zone),
		clients:  m.zoneClients.WithLabelValues(zone),
		underWay: m.underWay.WithLabelValues(zone),
		departed: m.handovers.WithLabelValues(zone, "departed"),
		arrived:  m.handovers.WithLabelValues(zone, "arrived"),
		returned: m.handovers.WithLabelValues(zone, "returned"),
	}
}

func (m zoneMeters) observe(tickTime, lag time.Duration, clients, underWay int) {
	m.tickTime.Observe(tickTime.Seconds())
	m.lag.Set(lag.Seconds())
	m.clients.Set(float64(clients))
	m.underWay.Set(float64(underWay))
}

func (m zoneMeters) reset() {
	m.lag.Set(0)
	m.clients.Set(0)
	m.underWay.Set(0)
}
