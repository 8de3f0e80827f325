package inspect

import (
	"net/http"
	"time"

	"github.com/orrery/orrery/schedule"
)

// Mux is where [Plugin] mounts the inspector, such as an *http.ServeMux.
type Mux interface {
	Handle(pattern string, handler http.Handler)
}

// Plugin returns a plugin that mounts an inspector of its app at a pattern such
// as "/inspect/", and answers requests at the end of each frame. The page then
// also shows the app's plan and timings, and pauses and steps its clock.
func Plugin(mux Mux, pattern string, opts ...Option) schedule.Plugin {
	setUp := func(s *schedule.Setup) schedule.Func {
		in := New(s.TakeGroup(), opts...)
		in.game.app, in.game.clock = s.App(), s.App()
		mux.Handle(pattern, in)
		return func(schedule.Time) error {
			in.Poll()
			return nil
		}
	}
	return schedule.Plugin{Name: "inspect", Systems: []schedule.System{schedule.FrameEnd.System("inspect", setUp)}}
}

type systemsReply struct {
	Tick         uint64        `json:"tick"`
	Step         time.Duration `json:"step"`
	DroppedTicks uint64        `json:"droppedTicks"`
	Plugins      []string      `json:"plugins"`
	Phases       []phaseInfo   `json:"phases"`
}

type timing struct {
	Name string        `json:"name"`
	Runs uint64        `json:"runs"`
	Last time.Duration `json:"last"`
	Mean time.Duration `json:"mean"`
	Max  time.Duration `json:"max"`
}

type phaseInfo struct {
	timing
	Rate    string       `json:"rate"`
	Systems []systemInfo `json:"systems"`
}

type systemInfo struct {
	timing
	Plugin      string   `json:"plugin"`
	Reads       []string `json:"reads"`
	Writes      []string `json:"writes"`
	Queues      []string `json:"queues"`
	After       []string `json:"after"`
	Exclusive   bool     `json:"exclusive"`
	Conditional bool     `json:"conditional"`
}

func timingOf(t schedule.Timing) timing { return timing{t.Name, t.Runs, t.Last, t.Mean, t.Max} }

func (l *live) listSystems(*request) (any, error) {
	if l.app == nil {
		return nil, refuse(http.StatusNotFound, "the game has no scheduler, or has not given it inspect.Plugin")
	}
	plan, timings := l.app.Plan(), l.app.Timings()
	reply := systemsReply{Tick: l.group.Tick, Step: l.app.FixedStep(), DroppedTicks: timings.DroppedTicks, Plugins: plan.Plugins}
	for i, phase := range plan.Phases {
		info := phaseInfo{timing: timingOf(timings.Phases[i].Timing), Rate: phase.Rate}
		for j, s := range phase.Systems {
			info.Systems = append(info.Systems, systemInfo{
				timing: timingOf(timings.Phases[i].Systems[j]), Plugin: s.Plugin,
				Reads: orEmpty(s.Reads), Writes: orEmpty(s.Writes), Queues: orEmpty(s.Queues), After: orEmpty(s.After),
				Exclusive: s.Exclusive, Conditional: s.Conditional,
			})
		}
		reply.Phases = append(reply.Phases, info)
	}
	return reply, nil
}
