package shooter

import (
	"math"
	"math/rand/v2"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/join"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// Bot is a client that plays by what its screen shows.
type Bot struct {
	*Client
	// Resting stops it from walking and firing.
	Resting bool
	// Aimed, if set, is told of each well-aimed shot: one that, on the bot's screen,
	// passes through the middle half of a fighter. Every other shot is then uncompensated.
	Aimed func(shot Shot, compensated bool)

	dice     *rand.Rand
	walking  Input
	ticks    int
	lastSeen map[entity.ID]Position
	spent    map[uint64]bool // the bullets in flight that have met a fighter, by when they were fired
}

// NewBot returns a bot, whose App is for the caller to drive.
func NewBot(dial netsync.Dialer, seed uint64) (bot *Bot, err error) {
	bot = &Bot{dice: rand.New(rand.NewPCG(seed, 1)), lastSeen: map[entity.ID]Position{}, spent: map[uint64]bool{}}
	watching := schedule.Plugin{Name: "bot", Systems: []schedule.System{schedule.Update.System("watch", bot.watch)}}
	bot.Client, err = NewClient(dial, bot.decide, watching)
	return bot, err
}

// Me returns the client's own fighter, once it has one.
func (c *Client) Me() (entity.ID, bool) {
	for e := range c.Fighters.All() {
		if c.Owns(e) {
			return e, true
		}
	}
	return entity.ID{}, false
}

// Owns reports whether e is the client's fighter or one of its bullets.
func (c *Client) Owns(e entity.ID) bool {
	owner, owned := group.Get[predict.Owner](c.App.Group(), e)
	return owned && owner.Client == c.Net().ID()
}

func (b *Bot) decide() Input {
	me, playing := b.Me()
	if !playing || b.Resting {
		return Input{}
	}
	b.ticks++
	if b.dice.IntN(20) == 0 {
		b.walking = Input{X: int8(b.dice.IntN(3) - 1), Y: int8(b.dice.IntN(3) - 1)}
	}
	input := b.walking
	input.Aim, input.Fire = b.aim(me)
	input.Uncompensated = b.Aimed != nil && b.ticks/reloadTime%2 == 0
	return input
}

// aim leads the nearest fighter by how it has moved since the last tick.
func (b *Bot) aim(me entity.ID) (aim uint16, found bool) {
	from, _ := group.Get[Position](b.App.Group(), me)
	nearest, seen := math.Inf(1), map[entity.ID]Position{}
	for e := range b.Fighters.All() {
		at, _ := b.Positions.Get(e)
		seen[e] = at
		if was, known := b.lastSeen[e]; known && e != me && from.distance(at) < nearest {
			nearest = from.distance(at)
			aim, found = from.AimAt(blend(was, at, 1+nearest/bulletSpeed)), true
		}
	}
	b.lastSeen = seen
	return aim, found
}

// watch follows the bot's bullets across its screen.
func (b *Bot) watch(s *schedule.Setup) schedule.Func {
	bullets := join.New2[join.Read[Bullet], join.Read[Position]](s.TakeGroup())
	isRival := func(e entity.ID) bool {
		_, isFighter := b.Fighters.Get(e)
		return isFighter && !b.Owns(e)
	}
	return func(schedule.Time) error {
		spent := map[uint64]bool{}
		for e, row := range bullets.All() {
			bullet, at := row.Get()
			if fired := bullet.Get().Fired; b.Owns(e) {
				spent[fired] = b.spent[fired] || b.meets(bullet.Get(), at.Get(), isRival)
			}
		}
		b.spent = spent
		return nil
	}
}

func (b *Bot) meets(bullet Bullet, at Position, isRival func(entity.ID) bool) bool {
	hit, found := struck(bullet, at, b.Positions.All(), isRival)
	if _, aside := at.passing(bullet.Aim, hit.position); found && aside < Radius/2 && b.Aimed != nil {
		b.Aimed(Shot{b.Net().ID(), bullet.Fired, hit.entity}, !bullet.Uncompensated)
	}
	return found
}
