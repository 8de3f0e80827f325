package netsync

import (
	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/internal/store"
)

// View returns what a client sees, to be changed at any time. It starts empty,
// and the first state waits a tick for the reader of [Joined] to fill it in. A
// client that has left gets a view that nobody sees. It needs [ServerConfig].Views.
func (s *Server) View(client ClientID) *delta.View {
	s.needViews()
	if p := s.peer(client); p != nil {
		return p.view
	}
	return s.NewView()
}

// NewView returns an empty view for [Server.SetView].
func (s *Server) NewView() *delta.View {
	view := delta.NewView(s.source)
	store.FollowRecalls(s.record, view, func(view *delta.View, r store.Recall) { store.Open(view).Forget(r.Entity, r.Since) })
	return view
}

// SetView gives a client a view from this server's NewView. Clients that share
// one, such as a team, share the work of encoding it, and one that gets it again
// on rejoining can resume. It returns false if there is no such client.
func (s *Server) SetView(client ClientID, view *delta.View) bool {
	s.needViews()
	if view == nil {
		panic("netsync: SetView with a nil view; make one with Server.NewView")
	}
	p := s.peer(client)
	if p != nil && p.view != view {
		s.setView(p, view, true)
	}
	return p != nil
}

func (s *Server) needViews() {
	if !s.config.Views {
		panic("netsync: this server shows every client everything; set ServerConfig.Views")
	}
}

func (s *Server) giveFirstView(p *peer) {
	if s.config.Views {
		s.setView(p, s.NewView(), false)
	} else {
		s.setView(p, s.everything, true)
	}
}

func (s *Server) setView(p *peer, view *delta.View, shared bool) {
	p.view, p.sharesView = view, shared
	if s.config.Budget == 0 {
		return
	}
	var priority func(entity.ID) float64
	if s.config.Priority != nil {
		priority = func(e entity.ID) float64 { return s.config.Priority(p.id, e) }
	}
	p.budget = delta.NewBudget(view, s.config.Budget, priority)
	for _, event := range p.pending {
		p.urge(event.named)
	}
}
