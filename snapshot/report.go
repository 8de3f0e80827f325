package snapshot

import (
	"fmt"
	"strings"

	"github.com/orrery/orrery/internal/codec"
)

// Report lists how a file differed from the program that loaded it. It is empty
// if every type matched. See [ReportTo].
type Report []Adaptation

// Adaptation is one thing that a load did to make saved data fit.
type Adaptation struct {
	Action   Action
	Role     string // "component", "resource" or "tag"
	Name     string // today's, unless the whole type was dropped
	Field    string // a path such as "Stats.Max" or, for a case, "State.chase"; empty for the whole type
	From, To string // the names if Renamed, the types if Converted, the versions if Migrated
}

// Action is the kind of an [Adaptation].
type Action uint8

// The actions.
const (
	Renamed   = Action(codec.Renamed)   // by member.Formerly or member.FieldFormerly
	Zeroed    = Action(codec.Added)     // a new field without a default
	Defaulted = Action(codec.Defaulted) // by member.Default
	Converted = Action(codec.Converted) // to another type that holds the same value
	Dropped   = Action(codec.Dropped)   // by member.DropField, member.DropCase or a load option
	Migrated  = Action(codec.Migrated)  // by member.Migrate
)

// String returns the action's name in lower case.
func (a Action) String() string {
	names := [...]string{"renamed", "zeroed", "defaulted", "converted", "dropped", "migrated"}
	if int(a) >= len(names) {
		return fmt.Sprintf("Action(%d)", a)
	}
	return names[a]
}

// String returns a line such as `component "health", field Max: renamed from Limit to Max`.
func (a Adaptation) String() string {
	text := fmt.Sprintf("%s %q", a.Role, a.Name)
	if a.Field != "" {
		text += ", field " + a.Field
	}
	switch a.Action {
	case Migrated:
		return fmt.Sprintf("%s: migrated from version %s to %s", text, a.From, a.To)
	case Renamed, Converted:
		return fmt.Sprintf("%s: %v from %s to %s", text, a.Action, a.From, a.To)
	default:
		return fmt.Sprintf("%s: %v", text, a.Action)
	}
}

// String returns one line for each adaptation.
func (r Report) String() string {
	lines := make([]string, len(r))
	for i, a := range r {
		lines[i] = a.String()
	}
	return strings.Join(lines, "\n")
}
