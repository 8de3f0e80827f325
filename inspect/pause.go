package inspect

import (
	"reflect"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
)

// The terms that name no component and no tag.
const anyChange, death = "*", "@dead"

// pauseTerm is one reason for a watch to pause the game.
type pauseTerm struct {
	text      string
	tag       string
	condition *condition // with no operator, it stands for any change of that part
	held      bool       // the condition, at the last look
}

// trigger is why a watch has paused the game.
type trigger struct {
	ID     entity.ID `json:"id"`
	Term   string    `json:"term"`
	Change change    `json:"change"`
}

func (l *live) parsePauseTerm(text string, e entity.ID) (*pauseTerm, error) {
	term := &pauseTerm{text: text}
	c := l.census()
	if text == anyChange || text == death {
		return term, nil
	}
	if name, isTag := strings.CutPrefix(text, "#"); isTag {
		tag, err := c.tagNamed(name)
		term.tag = tag.name
		return term, err
	}
	where, err := parseCondition(text, &c)
	if err != nil {
		return nil, err
	}
	where.meets(nodeAt(reflect.New(l.group.ComponentNamed(where.component).Type).Elem()))
	term.condition, term.held = where, where.meets(l.component(e, where.component))
	return term, where.misspelt()
}

// trips reports whether a change is one to pause at. A condition is so when it becomes true.
func (t *pauseTerm) trips(w *watch, c *change) bool {
	where := t.condition
	switch {
	case t.text == anyChange:
		return true
	case where != nil && where.operator != "":
		if c.Name != "" && (c.Name != where.component || c.ofTag()) {
			return false
		}
		before := t.held
		t.held = w.alive && where.meets(w.tracer.game.component(w.entity, where.component))
		return t.held && !before
	case c.Change == "despawned":
		return true
	case where == nil:
		return c.ofTag() && c.Name == t.tag
	case c.ofTag() || c.Name != where.component:
		return false
	case c.Change != "set":
		return true
	}
	return !slices.EqualFunc(where.reach(nodeAt(c.was.Elem())), where.reach(nodeAt(c.is.Elem())), alike)
}

// pause stops the game after the present tick. Of several triggers in it the first is kept.
func (t *tracer) pause(why trigger) {
	if t.tripped == nil || !t.game.clock.Paused() {
		t.tripped = &why
	}
	t.game.clock.Pause()
}

// noticeResume forgets why the game was paused once that has gone on by itself.
func (t *tracer) noticeResume() {
	if t.tripped != nil && !t.game.clock.Paused() {
		t.tripped = nil
	}
}

func (l *live) pausedBy() *trigger {
	if l.tracer.tripped == nil || !l.clock.Paused() || l.tracer.tripped.Change.epoch != l.group.Timeline.Epoch() {
		return nil
	}
	why := *l.tracer.tripped
	why.Change = why.Change.resolved(l.group)
	return &why
}
