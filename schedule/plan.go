package schedule

import (
	"fmt"
	"slices"
	"strings"

	"github.com/orrery/orrery/internal/store"
)

// Plan describes a composed app.
type Plan struct {
	Plugins []string    // in the order in which they start
	Phases  []PhasePlan // those that have systems, in the order in which they run
}

// PhasePlan describes one phase.
type PhasePlan struct {
	Name    string
	Rate    string       // "once", "frame", "tick" or "state change"
	Systems []SystemPlan // in the order in which one worker runs them
}

// SystemPlan describes one system. Components are named by their Go type, the
// rest as in "resource game.Score", "event game.Hit", "tag boss" and "handles".
type SystemPlan struct {
	Name, Plugin  string
	Reads, Writes []string // sorted; Writes has the events that it sends
	// Queues has what its commands have changed so far, sorted: components, tags,
	// "spawns" and "despawns". Commands need no declaration, so it grows as the game runs.
	Queues      []string
	Exclusive   bool // it has the whole group
	Conditional bool
	// After names the systems of its phase that it waits for directly. Two systems
	// may run at once unless such steps lead from one to the other.
	After []string
}

var rates = [stageCount]string{"once", "frame", "state change", "state change", "tick", "frame", "once"}

// Plan returns the app's plan.
func (a *App) Plan() Plan {
	var plan Plan
	for _, p := range a.plugins {
		plan.Plugins = append(plan.Plugins, p.Name)
	}
	for _, p := range a.phases {
		phase := PhasePlan{Name: p.name, Rate: rates[p.stage]}
		var previous, present *batch
		for _, s := range p.systems {
			if s.batch != present {
				previous, present = present, s.batch
			}
			described := s.describe(previous)
			described.Queues = a.queuedBy(s)
			phase.Systems = append(phase.Systems, described)
		}
		plan.Phases = append(plan.Phases, phase)
	}
	return plan
}

func (s *system) describe(previous *batch) SystemPlan {
	plan := SystemPlan{Name: s.name, Plugin: s.plugin, Exclusive: s.exclusive, Conditional: len(s.gates) > 0}
	for on, m := range s.access {
		if m&(writes|sends) != 0 {
			plan.Writes = append(plan.Writes, on.String())
		}
		if m&(reads|writes) == reads {
			plan.Reads = append(plan.Reads, on.String())
		}
	}
	slices.Sort(plan.Reads)
	slices.Sort(plan.Writes)
	for _, earlier := range s.waitsFor {
		plan.After = append(plan.After, earlier.name)
	}
	if len(s.waitsFor) == 0 && previous != nil {
		for _, earlier := range previous.systems {
			if len(earlier.unblocks) == 0 {
				plan.After = append(plan.After, earlier.name)
			}
		}
	}
	return plan
}

func (a *App) queuedBy(s *system) (queued []string) {
	if s.commands == nil {
		return nil
	}
	use := store.Open(s.commands)
	for _, c := range use.Components {
		queued = append(queued, subject{component: c}.String())
	}
	for id := range use.Tags.All() {
		queued = append(queued, subject{tag: a.record.Tags[id]}.String())
	}
	if use.Spawns {
		queued = append(queued, "spawns")
	}
	if use.Despawns {
		queued = append(queued, "despawns")
	}
	slices.Sort(queued)
	return queued
}

var mermaidText = strings.NewReplacer("#", "#35;", `"`, "#34;", "<", "#60;", ">", "#62;", "&", "#38;", "`", "#96;", "\n", " ")

// Mermaid draws the plan as a Mermaid flowchart: a box for each phase, and an
// arrow to each system from those that it waits for. A system that has the whole
// group has double sides.
func (p Plan) Mermaid() string {
	var out strings.Builder
	out.WriteString("flowchart TD\n")
	ids := map[string]int{}
	for i, phase := range p.Phases {
		fmt.Fprintf(&out, "  subgraph p%d [\"%s (%s)\"]\n", i, mermaidText.Replace(phase.Name), phase.Rate)
		for _, s := range phase.Systems {
			id, shape := len(ids), "    s%d[\"%s\"]\n"
			ids[s.Name] = id
			if s.Exclusive {
				shape = "    s%d[[\"%s\"]]\n"
			}
			fmt.Fprintf(&out, shape, id, mermaidText.Replace(s.Name))
			for _, earlier := range s.After {
				fmt.Fprintf(&out, "    s%d --> s%d\n", ids[earlier], id)
			}
		}
		out.WriteString("  end\n")
		if i > 0 {
			fmt.Fprintf(&out, "  p%d --> p%d\n", i-1, i)
		}
	}
	return out.String()
}
