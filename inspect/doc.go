// Package inspect shows a running group, or a snapshot, in the browser, says which
// system changed a watched entity, and answers scripts through the JSON API that the
// page uses. An [Inspector] is an http.Handler that can be mounted under any prefix.
//
//	a game on the scheduler       [Plugin]
//	a loop of your own            [New], and [Inspector.Poll] between ticks
//	a save, without its types     [ForSnapshot]
//	let values be changed         [AllowEdits]
//	show connected clients        [Clients]
//	reach it from elsewhere       [Token], [Hosts]
//
// Requests wait for the game's loop, which answers them between ticks: each reply
// describes one tick, and nothing races. With no request and no watch, the cost
// is one check a frame. docs/inspecting.md describes the page and the API.
package inspect
