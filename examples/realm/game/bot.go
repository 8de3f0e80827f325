package game

import (
	"math/rand/v2"
	"time"

	"github.com/orrery/orrery/events"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/netsync"
)

// Bot is a player on an ordinary client, which knows nothing of the cluster.
type Bot struct {
	Name   string
	Group  *group.Group
	Client *netsync.Client

	random *rand.Rand
	seen   *join.Query2[join.Read[Character], join.Read[Position]]
}

// NewBot returns a bot that connects at its first Play.
func NewBot(name string, dial netsync.Dialer, random *rand.Rand) *Bot {
	g := group.New()
	g.AddWorld("game", member.NewRegistry(World.Types...))
	config := netsync.ClientConfig{Events: Events, Credentials: []byte(name), MaxBackoff: time.Second / 2}
	return &Bot{
		Name: name, Group: g, Client: netsync.NewClient(g, dial, config), random: random,
		seen: join.New2[join.Read[Character], join.Read[Position]](g),
	}
}

// Play runs one frame. A bot that is not resting walks somewhere else once it has
// arrived, and now and then pays someone that it sees.
func (b *Bot) Play(resting bool) error {
	for _, row := range b.seen.All() {
		character, at := row.Get()
		switch name := character.Peek().Name; {
		case resting || b.random.IntN(10) > 0:
		case name != b.Name:
			events.Send(b.Group, Pay{To: name, Gold: 1 + b.random.IntN(20)})
		case character.Peek().Goal == at.Get():
			events.Send(b.Group, Walk{Position{b.anywhere(), b.anywhere() / 2}})
		}
	}
	defer b.Group.Step()
	return b.Client.Update()
}

func (b *Bot) anywhere() float64 { return Reach * (2*b.random.Float64() - 1) }
