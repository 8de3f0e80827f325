package shooter

import (
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/netsync"
	"github.com/orrery/orrery/predict"
	"github.com/orrery/orrery/schedule"
)

// Client is one player's end of the game. Draw from its drawings after each App.Update.
type Client struct {
	*predict.Client[Input]
	App       *schedule.App
	Positions *predict.Drawing[Position]
	Fighters  *predict.Drawing[Fighter]
}

// NewClient returns a client that plays by the inputs that controls gives.
func NewClient(dial netsync.Dialer, controls func() Input, more ...schedule.Plugin) (*Client, error) {
	g := group.New()
	client := predict.NewClient(g, game, dial, predict.ClientConfig[Input]{Input: controls})
	app, err := schedule.New(g, schedule.Config{Step: Step}, append(more, world, client.Plugin())...)
	return &Client{
		Client: client, App: app,
		Positions: predict.Draw(client, blend),
		Fighters:  predict.Draw[Fighter](client, nil),
	}, err
}
