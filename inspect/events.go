package inspect

import (
	"cmp"
	"maps"
	"math"
	"net/http"
	"reflect"
	"slices"

	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

type eventsReply struct {
	Tick     uint64        `json:"tick"`
	Channels []channelInfo `json:"channels"`
}

type channelInfo struct {
	Type   string      `json:"type"`
	World  string      `json:"world"`
	Held   int         `json:"held"`
	Total  int         `json:"total"`  // of those held, the ones that match
	Events []eventInfo `json:"events"` // oldest first
}

type eventInfo struct {
	value
	Index int    `json:"index"` // among those held
	Tick  uint64 `json:"tick"`
}

// listEvents gives each channel's latest events, or with an offset those from there on.
func (l *live) listEvents(r *request) (any, error) {
	w, windowErr := r.window(20)
	named, entityErr := r.optionalHandle("entity")
	only, typeErr := l.eventType(r)
	if err := cmp.Or(windowErr, entityErr, typeErr); err != nil {
		return nil, err
	}
	reply := eventsReply{Tick: l.group.Tick, Channels: []channelInfo{}}
	for _, scope := range l.scopes() {
		for _, channel := range scope.Channels {
			if only != "" && only != channel.Type.String() {
				continue
			}
			matches := eventsNaming(channel, named)
			if !r.Has("offset") {
				w.offset = max(0, len(matches)-w.limit)
			}
			info := channelInfo{Type: channel.Type.String(), World: scope.Name, Held: channel.Len(), Total: len(matches), Events: []eventInfo{}}
			for _, i := range pageOf(matches, w) {
				info.Events = append(info.Events, l.describeEvent(channel, i))
			}
			reply.Channels = append(reply.Channels, info)
		}
	}
	return reply, nil
}

// eventType returns the type that the parameter "type" stands for, or "" if that is absent.
func (l *live) eventType(r *request) (string, error) {
	if !r.Has("type") {
		return "", nil
	}
	types := map[string]bool{}
	for _, scope := range l.scopes() {
		for _, channel := range scope.Channels {
			types[channel.Type.String()] = true
		}
	}
	name, found := resolveName(r.Get("type"), slices.Collect(maps.Keys(types)))
	if !found {
		return "", refuse(http.StatusNotFound, "there is no channel of %.80q yet; there are %.1000s", r.Get("type"), cmp.Or(keyList(types), "none"))
	}
	return name, nil
}

// eventsNaming returns the positions of the events that hold a handle, or with the zero one of all.
func eventsNaming(channel *store.Channel, e entity.ID) (positions []int) {
	for i := range channel.Len() {
		if e.IsZero() || nodeAt(reflect.NewAt(channel.Type, channel.Event(i)).Elem()).holds(e) {
			positions = append(positions, i)
		}
	}
	return positions
}

// event returns the one that a request names by its channel and its index.
func (l *live) event(r *request) (node, error) {
	i, err := r.number("event", 0, math.MaxInt32)
	if err != nil {
		return nil, err
	}
	for _, scope := range l.scopes() {
		for _, channel := range scope.Channels {
			if scope.Name == r.Get("world") && channel.Type.String() == r.Get("name") && i < channel.Len() {
				return nodeAt(reflect.NewAt(channel.Type, channel.Event(i)).Elem()), nil
			}
		}
	}
	return nil, refuse(http.StatusNotFound, "no channel of %.80q holds an event %d", r.Get("name"), i)
}

func (l *live) describeEvent(channel *store.Channel, i int) eventInfo {
	event := eventInfo{valueOf(reflect.NewAt(channel.Type, channel.Event(i)), inEvents), i, l.group.Tick}
	event.resolveLinks(l.group.Entities.Alive)
	if i < channel.Ended() && event.Tick > 0 {
		event.Tick--
	}
	return event
}
