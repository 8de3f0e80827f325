// Package sim holds a seeded simulation of a whole game. A server and its clients run on the fake
// clock of testing/synctest, over links that lose, delay and reorder. One client predicts, and
// one may be behind a gateway. Between ticks and within them the game edits, copies, rewinds,
// loads, restarts and panics at random. A model in plain maps says what each group must hold
// after every step, by the rules of docs/together.md.
//
//	go test ./internal/modeltest/sim                    # the seeds of CI
//	go test ./internal/modeltest/sim -seeds 2000        # more
//	go test ./internal/modeltest/sim -seed 17 -steps    # one again, printing each step
//
// # Adding a feature
//
// A feature is one file, which calls register from its init function. lifecycles_test.go is a short
// one to copy. The registered function runs once for each seed, keeps its own state in variables,
// and appends to the fields of the simulation:
//
//	kinds                  a component, tag or resource; it is then saved, rewound, copied, sent and compared
//	edits                  a change to make directly, in commands, in systems and in transactions
//	actions                something to do between ticks
//	plugins, opened        systems, and watchers or readers, for the server, each client and each replay
//	born, dying            what the model does when an entity comes or goes, such as the effect of a watcher
//	gained, losing         likewise, for a component or tag
//	beforeTick, afterTick  what the model does around a tick of the server
//	jumped, broken         what to do after a restore, a load or a restart, and after a link was cut
//	checks, settled        invariants after every step, and what must come true once the game is left alone
//	configure, connecting  options of the server and the clients, and what each client needs once it is made
//
// User code that may panic calls spring, and an action runs it under survive. Calls that the
// library must make are noted with called, and predicted with expect. A step that only some seeds
// reach is noted with notef, and listed in rareSteps.
//
// A seed must replay exactly. So take all chance from the simulation, on its own goroutine, and
// range over sorted keys. Never fill the model from the group, except with the handles that it issues.
package sim
