package inspect

import (
	"net/http"
	"slices"
	"strings"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/handle"
)

// census is who exists and what each has, in one form for a group and for a
// file. It borrows the subject's memory, so it lasts for one request.
type census struct {
	tick   uint64
	living *handle.Allocator
	worlds []censusWorld
	tags   []censusTag // by name
}

type censusWorld struct {
	components []string
	// tables visits the world's tables, which share no entity.
	tables func(visit func(has func(component string) bool, rows []entity.ID))
}

type censusTag struct {
	name    string
	members *handle.Set
}

// filter is a query by names.
type filter struct {
	with, without    []string
	tagged, untagged []*handle.Set
	where            []*condition
	local            string // "true", "false", or "" for both
}

func (c *census) parseFilter(r *request) (f filter, err error) {
	f = filter{local: r.Get("local")}
	if !slices.Contains([]string{"", "true", "false"}, f.local) {
		return f, refuse(http.StatusBadRequest, "local is %.40q; give true or false", f.local)
	}
	if f.with, err = c.componentsNamed(r.Values["with"]); err != nil {
		return f, err
	}
	if f.without, err = c.componentsNamed(r.Values["without"]); err != nil {
		return f, err
	}
	for _, text := range r.Values["where"] {
		where, err := parseCondition(text, c)
		if err == nil && where.operator == "" {
			err = refuse(http.StatusBadRequest, "%.80q compares nothing; write it as in %s", text, exampleCondition)
		}
		if err != nil {
			return f, err
		}
		f.where, f.with = append(f.where, where), append(f.with, where.component)
	}
	if f.tagged, err = c.tagsNamed(r.Values["tagged"]); err == nil {
		f.untagged, err = c.tagsNamed(r.Values["untagged"])
	}
	return f, err
}

func (c *census) componentNames() (names []string) {
	for _, w := range c.worlds {
		names = append(names, w.components...)
	}
	return names
}

func (c *census) componentsNamed(texts []string) (names []string, err error) {
	known := c.componentNames()
	for _, text := range texts {
		name, found := resolveName(text, known)
		if !found {
			return nil, c.noComponent(text)
		}
		names = append(names, name)
	}
	return names, nil
}

func (c *census) noComponent(name string) error {
	if tag, err := c.tagNamed(name); err == nil {
		return refuse(http.StatusNotFound, "there is no component %.80q, but there is a tag: #%.80s", name, tag.name)
	}
	return refuse(http.StatusNotFound, "there is no component %.80q", name)
}

// tagNamed takes a name with or without the # of a term.
func (c *census) tagNamed(text string) (censusTag, error) {
	var names []string
	for _, t := range c.tags {
		names = append(names, t.name)
	}
	for _, form := range []string{text, strings.TrimPrefix(text, "#")} {
		if name, found := resolveName(form, names); found {
			return c.tags[slices.Index(names, name)], nil
		}
	}
	if _, found := resolveName(text, c.componentNames()); found {
		return censusTag{}, refuse(http.StatusNotFound, "there is no tag %.80q, but there is a component of that name", text)
	}
	return censusTag{}, refuse(http.StatusNotFound, "there is no tag %.80q", text)
}

func (c *census) tagsNamed(texts []string) (sets []*handle.Set, err error) {
	for _, text := range texts {
		tag, err := c.tagNamed(text)
		if err != nil {
			return nil, err
		}
		sets = append(sets, tag.members)
	}
	return sets, nil
}

// match decides table by table and then 64 entities at a time, so it reads each
// row at most once however many terms the filter has.
func (c *census) match(f filter) indexSet {
	var required, excluded []indexSet
	for _, w := range c.worlds {
		with, without := w.own(f.with), w.own(f.without)
		switch {
		case len(with) > 0:
			required = append(required, c.rows(w, func(has func(string) bool) bool {
				return !slices.ContainsFunc(with, func(name string) bool { return !has(name) }) && !slices.ContainsFunc(without, has)
			}))
		case len(without) > 0:
			excluded = append(excluded, c.rows(w, func(has func(string) bool) bool { return slices.ContainsFunc(without, has) }))
		}
	}
	for _, tag := range f.tagged {
		required = append(required, viewOf(tag))
	}
	for _, tag := range f.untagged {
		excluded = append(excluded, viewOf(tag))
	}
	if len(required) == 0 {
		required = append(required, livingIn(c.living))
	}
	matches := combine(required, excluded)
	switch f.local {
	case "true":
		matches[sharedRange] = nil
	case "false":
		matches[localRange] = nil
	}
	return matches
}

// narrow takes out of matches the entities that do not meet a condition. A field
// that none of them has is an error, as it is most likely misspelt.
func (c *census) narrow(matches indexSet, of subject, where *condition) error {
	meets := of.tester(where)
	matches.keep(func(index uint32) bool { return meets(c.living.Occupant(index)) })
	return where.misspelt()
}

// own returns those of names that are components of the world.
func (w censusWorld) own(names []string) []string {
	return slices.DeleteFunc(slices.Clone(names), func(name string) bool { return !slices.Contains(w.components, name) })
}

func (c *census) rows(w censusWorld, wanted func(has func(string) bool) bool) indexSet {
	set := roomFor(c.living)
	w.tables(func(has func(string) bool, rows []entity.ID) {
		if wanted(has) {
			set.addAll(rows)
		}
	})
	return set
}

// resolveLinks notes which of the entities that the values refer to are alive.
func (c *census) resolveLinks(values []namedValue) []namedValue {
	for _, v := range values {
		v.resolveLinks(c.living.Alive)
	}
	return orEmpty(values)
}
