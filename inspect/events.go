package inspect

import "reflect"

type eventsReply struct {
	Tick     uint64        `json:"tick"`
	Channels []channelInfo `json:"channels"`
}

type channelInfo struct {
	Type   string  `json:"type"`
	World  string  `json:"world"`
	Held   int     `json:"held"`
	Events []value `json:"events"` // the latest of those held, oldest first
}

func (l *live) listEvents(r *request) (any, error) {
	limit, err := r.number("limit", 20, maxLimit)
	if err != nil {
		return nil, err
	}
	reply := eventsReply{Tick: l.group.Tick, Channels: []channelInfo{}}
	for _, scope := range l.scopes() {
		for _, channel := range scope.Channels {
			info := channelInfo{Type: channel.Type.String(), World: scope.Name, Held: channel.Len(), Events: []value{}}
			for i := max(0, info.Held-limit); i < info.Held; i++ {
				event := valueOf(reflect.NewAt(channel.Type, channel.Event(i)), briefly)
				event.resolveLinks(&l.group.Entities)
				info.Events = append(info.Events, event)
			}
			reply.Channels = append(reply.Channels, info)
		}
	}
	return reply, nil
}
