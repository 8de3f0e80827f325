package inspect

import (
	"time"

	"github.com/orrery/orrery/delta"
)

// Option adjusts an inspector.
type Option struct{ apply func(*settings) }

type settings struct {
	title    string
	editable bool
	token    string
	hosts    []string
	timeout  time.Duration
	clients  func() []value
	usage    func() [][]delta.Usage
}

func newSettings(opts []Option) *settings {
	s := &settings{timeout: 5 * time.Second}
	for _, opt := range opts {
		opt.apply(s)
	}
	return s
}

// Title names the game in the page.
func Title(title string) Option { return Option{func(s *settings) { s.title = title }} }

// AllowEdits lets requests change components, tags and resources, and despawn.
func AllowEdits() Option { return Option{func(s *settings) { s.editable = true }} }

// Token makes every API request need the secret, and admits those from other
// machines that have it. Open the page with #token=SECRET after its address;
// scripts send "Authorization: Bearer SECRET". An empty secret changes nothing.
func Token(secret string) Option { return Option{func(s *settings) { s.token = secret }} }

// Hosts lists the host names, without ports, that the page may be opened under
// besides localhost and IP addresses.
func Hosts(names ...string) Option {
	return Option{func(s *settings) { s.hosts = append(s.hosts, names...) }}
}

// Timeout sets how long a request waits for the end of a tick. The default is
// five seconds.
func Timeout(d time.Duration) Option {
	if d <= 0 {
		panic("inspect: with a Timeout of " + d.String() + " no request would be answered; pass a positive one")
	}
	return Option{func(s *settings) { s.timeout = d }}
}
