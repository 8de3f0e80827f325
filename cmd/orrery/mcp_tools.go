package main

import (
	"cmp"
	"context"
	"encoding/json"
	"fmt"
	"strconv"
)

const mostSteps = 1000

var (
	theEntity = textArgument("id", `an entity's handle, such as "12v3"`).needed()
	theName   = textArgument("name", "its name, as schema gives it").needed()
	theWorld  = textArgument("world", "the member that has the resource; leave it out for the group's own")
	theField  = listArgument("field", `the way to one part of the value, such as ["Items", "0", "Count"]`)
	theValue  = argument{name: "value", means: "the new value as JSON, in the form of an exact value that was read"}
	theOffset = numberArgument("offset", "how many to skip")
	theLimit  = numberArgument("limit", "the most to return, up to 1000")
	thePlace  = textArgument("at", `only for a recording or a journal: a tick such as "120", or a record such as "r57"; the end if left out`)
)

func isLive(a abilities) bool     { return a.Live }
func isEditable(a abilities) bool { return a.Editable }

var agentTools = []agentTool{
	{
		name: "schema", route: "GET overview", send: sendSchema,
		does: "Lists the game's worlds, components with their types, tags and relations, with counts. " +
			"Also gives the tick, whether it is paused and by which watch, and whether it allows edits.",
	},
	{
		name: "search", route: "GET entities", send: sendSearch,
		does: "Finds the entities that meet all the terms, in handle order, with brief values and the total.",
		arguments: []argument{
			listArgument("with", "components that they have"), listArgument("without", "components that they lack"),
			listArgument("tagged", "tags that they have"), listArgument("untagged", "tags that they lack"),
			listArgument("where", `conditions such as "health.Now<20" or "orrery.child_of=12v3", with = != < <= > >= or ~ for text that contains`),
			theOffset, theLimit, thePlace,
		},
	},
	{
		name: "entity", route: "GET entity", arguments: []argument{theEntity, thePlace},
		does: `Gives one entity: its components, tags, parent, children, and who links to it. A value that is not "exact" has parts left out.`,
	},
	{name: "resources", route: "GET resources", arguments: []argument{thePlace}, does: "Gives the resources, which are the game's singletons."},
	{
		name: "part", route: "GET part",
		does:      "Pages through a component or a resource that is too large to be given whole.",
		arguments: []argument{textArgument("id", "the entity; leave it out for a resource"), theWorld, theName, theField, theOffset, theLimit, thePlace},
	},
	{
		name: "changes", route: "GET changes",
		needs: func(a abilities) bool { return a.File != nil && a.File.Kind != "level" },
		does:  "Lists what differs between two ticks of a recording or a journal, by entity, component and field.",
		arguments: []argument{
			textArgument("from", "the earlier tick or record; the tick before if left out"), thePlace,
			textArgument("id", "only this entity"), textArgument("path", `only paths that contain this, such as "health.Now"`), theOffset, theLimit,
		},
	},
	{
		name: "watch", route: "PUT watch", needs: isLive,
		does:      "Starts to record an entity's changes for history, and can make the game pause at one. Calling it again replaces the terms.",
		arguments: []argument{theEntity, listArgument("pause", `pause when one of these changes or becomes true: "health", "#leader", "health.Now<20", "*"`)},
	},
	{name: "unwatch", route: "DELETE watch", needs: isLive, arguments: []argument{theEntity}, does: "Ends a watch, and drops its history."},
	{
		name: "history", route: "GET history", needs: isLive,
		does:      "Lists the changes of an entity since watch was called, newest first, each with its tick, the system that made it, and the value before.",
		arguments: []argument{theEntity, textArgument("name", "only this component or tag"), theOffset, theLimit},
	},
	{
		name: "events", route: "GET events", needs: isLive,
		does:      "Lists the events that each channel holds. Pause and step to see those of one tick.",
		arguments: []argument{textArgument("entity", "only those that name this handle"), textArgument("type", "only this channel"), theOffset, theLimit},
	},
	{
		name: "log", route: "GET log", needs: isLive, send: sendLog,
		does:      "Lists spawns, despawns, and components and tags that came or went, with the system. After a step it has all of that tick.",
		arguments: []argument{numberArgument("tick", "only this tick"), textArgument("entity", "only this handle"), theOffset, theLimit},
	},
	{
		name: "systems", route: "GET systems", needs: func(a abilities) bool { return a.Systems },
		does: "Lists the systems by phase, with what each reads and writes, and its time in nanoseconds.",
	},
	{
		name: "clients", route: "GET clients", needs: func(a abilities) bool { return a.Clients },
		does: "Lists the connected clients, with their round trip, lag and traffic.",
	},
	{name: "pause", route: "POST pause", needs: isLive, does: "Stops the game's ticks, for every player."},
	{name: "resume", route: "POST resume", needs: isLive, does: "Lets the game run again."},
	{
		name: "step", route: "POST step", needs: isLive, send: sendSteps,
		does:      "Pauses the game and runs some ticks. It stops early if a watch asks for a pause.",
		arguments: []argument{numberArgument("ticks", "from 1 to 1000; 1 if left out")},
	},
	{
		name: "set_component", route: "PUT component", needs: isEditable, destructive: true,
		does:      "Sets or adds a component. Without field it replaces the whole value, and what is left out becomes zero.",
		arguments: []argument{theEntity, theName, theField, theValue.needed()},
	},
	{
		name: "remove_component", route: "DELETE component", needs: isEditable, destructive: true,
		does: "Removes a component from an entity.", arguments: []argument{theEntity, theName},
	},
	{
		name: "add_tag", route: "PUT tag", needs: isEditable,
		does: "Gives an entity a tag that exists.", arguments: []argument{theEntity, theName},
	},
	{
		name: "remove_tag", route: "DELETE tag", needs: isEditable, destructive: true,
		does: "Takes a tag from an entity.", arguments: []argument{theEntity, theName},
	},
	{
		name: "set_resource", route: "PUT resource", needs: isEditable, destructive: true,
		does:      "Sets a resource that exists. Without field it replaces the whole value, and what is left out becomes zero.",
		arguments: []argument{theWorld, theName, theField, theValue.needed()},
	},
	{
		name: "despawn", route: "DELETE entity", needs: isEditable, destructive: true,
		does: "Despawns an entity, and not its children.", arguments: []argument{theEntity},
	},
}

// sendSchema leaves out the tables, of which there may be thousands. From here on,
// changes are meant for the run that it describes.
func sendSchema(ctx context.Context, b *bridge, _ apiRequest) ([]byte, error) {
	reply, found, err := b.overview(ctx)
	if err != nil {
		return nil, err
	}
	var overview map[string]json.RawMessage
	var worlds []struct {
		Name string `json:"name"`
		Rows int    `json:"rows"`
	}
	if err := cmp.Or(json.Unmarshal(reply, &overview), json.Unmarshal(overview["worlds"], &worlds)); err != nil {
		return nil, fmt.Errorf("%s is no inspector: %w", b.game.page.Redacted(), err)
	}
	if overview["worlds"], err = json.Marshal(worlds); err != nil {
		return nil, err
	}
	b.lock.Lock()
	b.run = found.Run
	b.lock.Unlock()
	return json.Marshal(overview)
}

// sendSearch asks for fewer entities than a page shows.
func sendSearch(ctx context.Context, b *bridge, r apiRequest) ([]byte, error) {
	r.query.Set("limit", cmp.Or(r.query.Get("limit"), "10"))
	return b.game.send(ctx, r)
}

func sendLog(ctx context.Context, b *bridge, r apiRequest) ([]byte, error) {
	r.query.Set("all", "true")
	return b.game.send(ctx, r)
}

// sendSteps replies with the watches, which say whether one has asked for a pause.
func sendSteps(ctx context.Context, b *bridge, r apiRequest) (reply []byte, err error) {
	ticks, err := strconv.Atoi(cmp.Or(r.query.Get("ticks"), "1"))
	if err != nil || ticks < 1 || ticks > mostSteps {
		return nil, fmt.Errorf("ticks is from 1 to %d; for more, watch with a term to pause at, and resume", mostSteps)
	}
	r.query.Del("ticks")
	for done := range ticks {
		if _, err := b.game.send(ctx, r); err != nil {
			return nil, fmt.Errorf("after %d of %d ticks: %w", done, ticks, err)
		}
		var watches struct{ PausedBy json.RawMessage }
		reply, err = b.game.send(ctx, apiRequest{route: "GET watches"})
		if err == nil {
			err = json.Unmarshal(reply, &watches)
		}
		if err != nil {
			return nil, fmt.Errorf("after %d of %d ticks: %w", done+1, ticks, err)
		}
		if watches.PausedBy != nil {
			break
		}
	}
	return reply, nil
}
