package cluster

import (
	"cmp"
	"crypto/rand"
	"errors"
	"fmt"
	"log/slog"
	"os"
	"strings"
	"time"
	"unicode/utf8"

	"github.com/nats-io/nats.go"
	"github.com/nats-io/nats.go/jetstream"

	"github.com/orrery/orrery/cluster/internal/zonelog"
)

// Errors of this package wrap one of these, one of package journal or snapshot, or one of NATS.
var (
	// ErrLost means that another process has taken over the zone.
	ErrLost = errors.New("the zone has another owner")
	// ErrNoZone means that no zone of that name exists, or that it does not answer.
	ErrNoZone = errors.New("the zone cannot be found")
	// ErrName means that a name is empty, too long, or not UTF-8.
	ErrName = errors.New("the name cannot be used")
)

// Config adjusts a [Cluster]. The zero value of each field stands for its default.
type Config struct {
	// Name keeps apart the games that share a NATS account: any text of up to 16 bytes.
	// The default is "game".
	Name string
	// Replicas is how many servers keep each new zone. The default is 3 on a NATS
	// cluster, and otherwise 1.
	Replicas int
	// Log is told of takeovers, stalls and damage. The default is slog.Default().
	Log *slog.Logger
}

// Cluster is one process's part in a game. Any goroutine may use it.
type Cluster struct {
	conn    *nats.Conn
	js      jetstream.JetStream
	config  Config
	metrics *metrics
	parts   parts
}

// Dial is nats.Connect with the defaults that a game needs: it never gives up
// connecting again, and leaves a server that has been silent for three seconds. The
// address may list several, with commas. The options come after those defaults, and
// bring credentials and TLS.
func Dial(address string, options ...nats.Option) (*nats.Conn, error) {
	if address == "" {
		return nil, errors.New("cluster: no address of NATS is given; embedded.Dial starts a server")
	}
	defaults := []nats.Option{
		nats.MaxReconnects(-1), nats.ReconnectWait(200 * time.Millisecond), nats.ReconnectJitter(100*time.Millisecond, 100*time.Millisecond),
		nats.PingInterval(time.Second), nats.MaxPingsOutstanding(2), nats.FlusherTimeout(3 * time.Second),
	}
	conn, err := nats.Connect(address, append(defaults, options...)...)
	return conn, public(err)
}

// New returns a cluster on a connection, which stays the caller's to close.
func New(conn *nats.Conn, config Config) (*Cluster, error) {
	config.Name = cmp.Or(config.Name, "game")
	config.Log = cmp.Or(config.Log, slog.Default())
	if config.Replicas < 0 || config.Replicas > 5 {
		return nil, fmt.Errorf("cluster: Replicas is %d, and JetStream keeps 1 to 5", config.Replicas)
	}
	if err := checkName("cluster", config.Name, longestClusterName); err != nil {
		return nil, public(err)
	}
	js, err := jetstream.New(conn)
	if err != nil {
		return nil, public(err)
	}
	return &Cluster{conn: conn, js: js, config: config, metrics: newMetrics()}, nil
}

// Once escaped, the longest names make a stream's name of just under 255 bytes.
const (
	longestClusterName = 16
	longestZoneName    = 64
)

func checkName(of, name string, longest int) error {
	if name == "" || len(name) > longest || !utf8.ValidString(name) {
		return fmt.Errorf("%w: a %s's is 1 to %d bytes of UTF-8, and not %.80q", ErrName, of, longest, name)
	}
	return nil
}

// escape makes any text one token of a subject, and a part of a stream's name. It keeps
// no capital, since that name becomes a folder's on systems that ignore case.
func escape(name string) string {
	var escaped []byte
	for _, b := range []byte(name) {
		if 'a' <= b && b <= 'z' || '0' <= b && b <= '9' {
			escaped = append(escaped, b)
		} else {
			escaped = fmt.Appendf(escaped, "_%02x", b)
		}
	}
	return string(escaped)
}

// The topics of a zone. Only the log is stored.
const (
	topicLog    = "log"
	topicOwner  = "owner"  // its beacon
	topicLink   = "link"   // a gateway dials
	topicLocate = "locate" // a gateway asks for a player
	topicParcel = "parcel" // another zone hands over
)

func (c *Cluster) subject(zone, topic string) string {
	return strings.Join([]string{"orrery", escape(c.config.Name), escape(zone), topic}, ".")
}

func (c *Cluster) streamPrefix() string { return "orrery-" + escape(c.config.Name) + "-" }

func (c *Cluster) address(zone string) zonelog.Address {
	return zonelog.Address{Zone: zone, Stream: c.streamPrefix() + escape(zone), Subject: c.subject(zone, topicLog)}
}

// newProcessName returns a name that people can trace, and that nothing else has.
func newProcessName() string {
	host, _ := os.Hostname() // the name is unique without it
	return fmt.Sprintf("%s/%d/%s", strings.ToValidUTF8(host, "?"), os.Getpid(), rand.Text()[:12])
}

func public(err error) error {
	if err == nil {
		return nil
	}
	return fmt.Errorf("cluster: %w", err)
}
