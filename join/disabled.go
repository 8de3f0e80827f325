package join

import (
	"slices"

	"github.com/orrery/orrery/internal/store"
)

// IncludeDisabled lets a query match the entities of [tags.Disabled] too.
func IncludeDisabled() Filter {
	return Filter{apply: func(q *query) { q.disabled.included = true }}
}

// disabled is what a query knows of the tag of disabled entities. The query gets a
// term for it only when an entity has it, and so pays nothing before.
type disabled struct {
	included  bool
	tag       *store.Tag // nil if it is included, or does not exist
	knownTags int        // how many the group had when the tag was looked for
	skipping  bool       // the term is the last of query.tags
	rows      *disabledRows
}

// followDisabled adds the term once it is needed.
func (q *query) followDisabled() {
	if q.disabled.tag != nil || q.disabled.knownTags != len(q.group.Tags) {
		q.lookForDisabled()
	}
}

func (q *query) lookForDisabled() {
	d, g := &q.disabled, q.group
	if d.knownTags != len(g.Tags) && !d.included {
		d.knownTags, d.tag = len(g.Tags), g.TagNamed(store.DisabledTag)
	}
	if d.tag == nil || d.skipping || d.tag.Members.Len() == 0 {
		return
	}
	d.skipping, q.tags = true, append(q.tags, tagTerm{d.tag, false})
	q.plan.built, q.plan.registered = never, -1
	d.rows.startMoves(g)
}

// forgetDisabled takes the term away, until followDisabled finds that it is still needed.
func (q *query) forgetDisabled() {
	if q.disabled.skipping {
		q.disabled.skipping, q.tags = false, slices.Delete(q.tags, len(q.tags)-1, len(q.tags))
	}
}

// terms returns how many of query.tags are there to skip disabled entities.
func (d *disabled) terms() int {
	if d.skipping {
		return 1
	}
	return 0
}

// maskDisabled turns a plan by tables into one by masks, if it may reach a disabled entity.
func (q *query) maskDisabled() {
	p := &q.plan
	p.hidden = q.disabled.rows.in(p.driver, q.disabled.tag)
	if q.varying || slices.ContainsFunc(p.spans, func(s *span) bool { return p.hidden.maskOf(s.table) != nil }) {
		p.strategy, p.spanned = byMasks, false
	}
}
