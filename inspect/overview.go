package inspect

type overview struct {
	Title string `json:"title"`
	status
	Run         string          `json:"run,omitempty"`
	Live        bool            `json:"live"`
	Editable    bool            `json:"editable"`
	Systems     bool            `json:"systems"`
	Clients     bool            `json:"clients"`
	Entities    int             `json:"entities"`
	Local       int             `json:"localEntities"`
	FreeHandles int             `json:"freeHandles"`
	Worlds      []worldInfo     `json:"worlds"`
	Tags        []tagInfo       `json:"tags"`
	Components  []componentInfo `json:"components"`
	Relations   []string        `json:"relations"`
	Watches     []watchInfo     `json:"watches,omitempty"`
	PausedBy    *trigger        `json:"pausedBy,omitempty"`
}

type status struct {
	Tick   uint64 `json:"tick"`
	Paused bool   `json:"paused"`
}

type worldInfo struct {
	Name   string      `json:"name"`
	Rows   int         `json:"rows"`
	Bytes  int         `json:"bytes"`
	Tables []tableInfo `json:"tables"`
}

type tableInfo struct {
	Components []string `json:"components"`
	Local      bool     `json:"local"`
	Rows       int      `json:"rows"`
	Capacity   int      `json:"capacity"`
	Bytes      int      `json:"bytes"`
}

type componentInfo struct {
	Name     string `json:"name"`
	World    string `json:"world"`
	Type     string `json:"type"`
	Kept     string `json:"kept"`
	Entities int    `json:"entities"`
}

type tagInfo struct {
	Name     string `json:"name"`
	Entities int    `json:"entities"`
}

type resourcesReply struct {
	Tick      uint64       `json:"tick"`
	Resources []namedValue `json:"resources"`
}

func listResources(of subject) resourcesReply {
	c := of.census()
	return resourcesReply{c.tick, c.resolveLinks(of.resources())}
}

// orEmpty makes a nil slice encode as [] and not as null.
func orEmpty[T any](s []T) []T {
	if s == nil {
		return []T{}
	}
	return s
}

func tagInfos(tags []censusTag) []tagInfo {
	infos := []tagInfo{}
	for _, t := range tags {
		infos = append(infos, tagInfo{t.name, t.members.Len()})
	}
	return infos
}
