package inspect

import (
	"bytes"
	"cmp"
	"math"
	"net/http"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/snapshot"
	"github.com/orrery/orrery/snapshot/diff"
)

// longestDifference is how many bytes of a value the list of changes shows.
const longestDifference = 1024

// comparison is all that differs between two states of a timeline.
type comparison struct {
	from, to    int
	differences []diff.Difference
}

type differencesReply struct {
	Tick    uint64           `json:"tick"`
	From    placeInfo        `json:"from"`
	At      placeInfo        `json:"at"`
	Total   int              `json:"total"`
	Offset  int              `json:"offset"`
	Changes []differenceInfo `json:"changes"`
}

type differenceInfo struct {
	Change string    `json:"change"`
	Entity entity.ID `json:"entity,omitzero"`
	Alive  bool      `json:"alive"`
	Path   string    `json:"path"`
	Before string    `json:"before,omitempty"`
	After  string    `json:"after,omitempty"`
}

func (a *archive) listChanges(r *request) (any, error) {
	from, fromErr := a.find("from", r.Get("from"), a.content.TickBefore(a.record))
	offset, offsetErr := r.number("offset", 0, math.MaxInt32)
	limit, limitErr := r.number("limit", 100, maxLimit)
	if err := cmp.Or(fromErr, offsetErr, limitErr); err != nil {
		return nil, err
	}
	var only entity.ID
	if err := only.UnmarshalText([]byte(cmp.Or(r.Get("id"), "none"))); err != nil {
		return nil, refuse(http.StatusBadRequest, "id: %v", err)
	}
	if err := a.compare(from); err != nil {
		return nil, err
	}
	path := strings.ToLower(r.Get("path"))
	reply := differencesReply{Tick: a.file.Tick, From: a.place(from), At: a.place(a.record), Offset: offset, Changes: []differenceInfo{}}
	for _, d := range a.compared.differences {
		if !only.IsZero() && d.Entity != only || !strings.Contains(strings.ToLower(d.Path), path) {
			continue
		}
		if reply.Total >= offset && len(reply.Changes) < limit {
			alive := a.counted.living.Alive(d.Entity)
			reply.Changes = append(reply.Changes, differenceInfo{changeOf(d), d.Entity, alive, d.Path, shortened(d.A), shortened(d.B)})
		}
		reply.Total++
	}
	return reply, nil
}

// compare sets a.compared to what differs between another state and the present one.
func (a *archive) compare(from int) error {
	if c := a.compared; c != nil && c.from == from && c.to == a.record {
		return nil
	}
	c := &comparison{from: from, to: a.record}
	if from != a.record {
		before, beforeErr := a.readForDiff(from)
		after, afterErr := a.readForDiff(a.record)
		if err := cmp.Or(beforeErr, afterErr); err != nil {
			return err
		}
		for d := range diff.Between(before, after) {
			// The reply has both ticks, and a record has no order of rows.
			if !d.Entity.IsZero() || d.Path != "tick" && d.Path != "order" {
				c.differences = append(c.differences, d)
			}
		}
	}
	a.compared = c
	return nil
}

func (a *archive) readForDiff(n int) (*diff.Save, error) {
	state, err := a.content.At(n)
	if err != nil {
		return nil, err
	}
	data, err := encoded(state)
	if err != nil {
		return nil, err
	}
	return diff.Read(bytes.NewReader(data), snapshot.Limits(unlimited))
}

func changeOf(d diff.Difference) string {
	switch {
	case d.Kind == diff.Changed:
		return "changed"
	case d.Kind == diff.OnlyInB && d.Path == "":
		return "spawned"
	case d.Kind == diff.OnlyInB:
		return "added"
	case d.Path == "":
		return "despawned"
	}
	return "removed"
}

func shortened(text string) string {
	if len(text) <= longestDifference {
		return text
	}
	return strings.ToValidUTF8(text[:longestDifference], "") + "…"
}
