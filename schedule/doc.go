// Package schedule runs a game as a set of plugins, whose systems run in
// parallel where they can and give the same result on any number of cores.
//
// A system is a function that is called once to set up, and returns the function
// to run. What it obtains while setting up is all that it may touch:
//
//	func move(s *schedule.Setup) schedule.Func {
//		bodies := join.New2[Position, join.Read[Velocity]](s.Group)
//		return func(t schedule.Time) error { ... }
//	}
//
// From task to function:
//
//   - Compose a game: [Plugin], [Phase.System], [New].
//   - Obtain components: any query, key or index made on [Setup.Group], and [ReadKey].
//   - Obtain the rest: [Resource], [ReadResource], [NewReader], [NewWriter],
//     [Setup.Commands], [Setup.Random], or everything with [Exclusive].
//   - Say when a system runs: [System.After], [System.Before], [System.If],
//     [PhaseAfter], [PhaseBefore].
//   - Have menus and levels: [Scenes], [LocalScenes], [StateOf], [OnEnter], [OnExit],
//     [InState], [BelongsTo], [NewFreshReader].
//   - Follow entities from first frame to last: [Each].
//   - Call another plugin: [Handle], [Caller].
//   - Drive it: [App.Run], or [App.Update] from a loop of your own.
//   - Control it: [App.Pause], [App.StepOnce], [App.SetTimeScale], [App.Finish],
//     [App.Reset], [App.Replace].
//   - Deal with failure: [Config.OnError], [Config.Transactional], [Error].
//   - Look inside: [App.Plan], [App.Timings].
//   - Look back: [App.Record], [App.Replay], [App.Changes].
//
// Build with -tags orrery_checks to have every undeclared access reported.
// docs/scheduling.md is the guide.
package schedule
