package schedule

import "slices"

// Phase is a named part of a run, a frame or a tick. When it ends, all that its
// systems queued has been applied.
type Phase struct {
	spec *phaseSpec
	when Condition // of each system in it, for OnEnter and OnExit
}

// The built-in phases, in their order.
var (
	// Startup runs once, before the first frame, and not on top of a loaded game.
	// Each of its systems has the whole group.
	Startup = builtIn("startup", starting)
	// FrameStart runs once a frame, before its ticks, also while the game is paused.
	FrameStart = builtIn("frame start", beforeTicks)

	exitPhase  = builtIn("exit", exiting)
	enterPhase = builtIn("enter", entering)

	// PreUpdate, Update and PostUpdate run once a tick.
	PreUpdate  = builtIn("pre-update", ticking)
	Update     = builtIn("update", ticking)
	PostUpdate = builtIn("post-update", ticking)

	// FrameEnd runs once a frame, after its ticks, also while the game is paused.
	FrameEnd = builtIn("frame end", afterTicks)
	// Shutdown runs once when the run finishes, the plugins in reverse order.
	// Each of its systems has the whole group.
	Shutdown = builtIn("shutdown", stopping)

	builtInPhases = []Phase{Startup, FrameStart, exitPhase, enterPhase, PreUpdate, Update, PostUpdate, FrameEnd, Shutdown}
)

// A stage is consecutive phases that run equally often.
type stage uint8

const (
	starting stage = iota
	beforeTicks
	exiting
	entering
	ticking
	afterTicks
	stopping
	stageCount
)

func (s stage) inTick() bool   { return s >= exiting && s <= ticking }
func (s stage) perFrame() bool { return s == beforeTicks || s == afterTicks }

type phaseSpec struct {
	name   string
	stage  stage
	anchor *phaseSpec // nil if built in
	after  bool
}

func builtIn(name string, s stage) Phase { return Phase{spec: &phaseSpec{name: name, stage: s}} }

// PhaseAfter returns a new phase that follows anchor and runs as often. Phases
// on one side of one anchor run in the order in which systems were added to them.
func PhaseAfter(anchor Phase, name string) Phase { return anchor.neighbour(name, true) }

// PhaseBefore is [PhaseAfter] for a phase that precedes anchor.
func PhaseBefore(anchor Phase, name string) Phase { return anchor.neighbour(name, false) }

func (p Phase) neighbour(name string, after bool) Phase {
	if p.spec == nil || name == "" {
		mistake("phase %q needs a name and an anchor, such as schedule.Update", name)
	}
	return Phase{&phaseSpec{name, p.spec.stage, p.spec, after}, p.when}
}

// String returns the phase's name.
func (p Phase) String() string {
	if p.spec == nil {
		return ""
	}
	return p.spec.name
}

func (p *phaseSpec) equal(other *phaseSpec) bool {
	if p == nil || other == nil {
		return p == other
	}
	return p.name == other.name && p.after == other.after && p.anchor.equal(other.anchor)
}

// phase is a Phase in one app.
type phase struct {
	*phaseSpec
	preceding, following []*phase
	systems              []*system
	timer                timer
	uneven               bool // it has a slow system that runs only now and then, so every run is timed
}

// phaseSet is the phases that an app's systems name, with their anchors.
type phaseSet map[string]*phase

func (set phaseSet) add(spec *phaseSpec, found *faults) *phase {
	p := set[spec.name]
	reserved := spec.anchor != nil && slices.ContainsFunc(builtInPhases, func(b Phase) bool { return b.spec.name == spec.name })
	if reserved || p != nil && !p.equal(spec) {
		found.add(ErrDuplicate, "two phases are named %q; share one Phase value, or rename one", spec.name)
		return &phase{phaseSpec: spec}
	}
	if p != nil {
		return p
	}
	p = &phase{phaseSpec: spec}
	set[spec.name] = p
	if spec.anchor == nil {
		return p
	}
	if anchor := set.add(spec.anchor, found); spec.after {
		anchor.following = append(anchor.following, p)
	} else {
		anchor.preceding = append(anchor.preceding, p)
	}
	return p
}

// inOrder returns the phases that have systems.
func (set phaseSet) inOrder() (phases []*phase) {
	for _, b := range builtInPhases {
		if p := set[b.spec.name]; p != nil {
			phases = p.appendTo(phases)
		}
	}
	return phases
}

func (p *phase) appendTo(phases []*phase) []*phase {
	for _, other := range p.preceding {
		phases = other.appendTo(phases)
	}
	if len(p.systems) > 0 {
		phases = append(phases, p)
	}
	for _, other := range p.following {
		phases = other.appendTo(phases)
	}
	return phases
}
