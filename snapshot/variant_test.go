package snapshot_test

import (
	"bytes"
	"errors"
	"io"
	"os"
	"slices"
	"strings"
	"testing"

	"github.com/stretchr/testify/assert"
	"github.com/stretchr/testify/require"

	"github.com/orrery/orrery/delta"
	"github.com/orrery/orrery/entity"
	"github.com/orrery/orrery/group"
	"github.com/orrery/orrery/member"
	"github.com/orrery/orrery/resources"
	"github.com/orrery/orrery/snapshot"
)

// A behaviour tree, with a case for each way that Go keeps a value in an interface.
type (
	Node      any
	Halt      struct{}
	Follow    struct{ Whom entity.ID }
	Countdown struct{ Left int32 }
	Sequence  struct{ Steps []Node }
	Weights   map[string]Node
	Wrapped   struct{ Inner *Node }
	Plan      struct{ Root Node }
)

var nodes = member.Variant[Node](
	member.Case[Sequence]("sequence"), member.Case[Halt]("halt"), member.Case[Follow]("follow"),
	member.Case[*Countdown]("countdown"), member.Case[Weights]("weights"), member.Case[Wrapped]("wrapped"),
	member.Case[string]("say"),
)

func planGame() *group.Group {
	return groupOf(member.Define[Plan]("plan", nodes), member.DefineResource[Plan]("master"))
}

func treeAround(leader entity.ID) Plan {
	return Plan{Sequence{[]Node{
		&Countdown{3}, Follow{leader}, nil, (*Countdown)(nil), Halt{}, "héllo",
		Weights{"near": Sequence{[]Node{Follow{leader}}}}, Weights(nil), Wrapped{new(Node(Follow{leader}))}, Wrapped{new(Node)},
	}}}
}

func countdownOf(p *Plan) *Countdown { return p.Root.(Sequence).Steps[0].(*Countdown) }

func plannedGame() (g *group.Group, leader, pet entity.ID) {
	g = planGame()
	leader = g.Spawn(Plan{})
	resources.Insert(g, Plan{Follow{leader}})
	return g, leader, g.Spawn(treeAround(leader))
}

func TestTheGoldenFileWithVariantsIsWrittenAndRead(t *testing.T) {
	g, leader, pet := plannedGame()
	golden, err := os.ReadFile("testdata/format2.orrery")
	require.NoError(t, err)
	assert.Equal(t, golden, bytesOf(t, g))
	loaded := planGame()
	require.NoError(t, loadBytes(golden, loaded))
	assert.Equal(t, treeAround(leader), valueOf[Plan](t, loaded, pet))
	assert.Equal(t, Plan{Follow{leader}}, *resources.Must[Plan](loaded))
}

func TestOnlyAFileThatHoldsAVariantHasFormat2(t *testing.T) {
	format := func(file []byte) byte { return file[len("\xd9\xd9\xf7\x86\x66orrery")] }
	g := planGame()
	g.Spawn()
	assert.EqualValues(t, 1, format(bytesOf(t, g)))
	assert.EqualValues(t, 2, format(bytesOf(t, g, snapshot.Header(Plan{}))))
	var tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, g)
	require.NoError(t, err)
	recorder.Close()
	assert.EqualValues(t, 2, format(tape.Bytes()), "a record may come to hold one")
}

func TestAVariantIsSentAndReplayed(t *testing.T) {
	g, leader, pet := plannedGame()
	var tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, g)
	require.NoError(t, err)
	copied, source := planGame(), delta.NewSource(g)
	replica := delta.NewReplica(copied)
	for _, change := range []func(){
		func() {},
		func() { countdownOf(group.Mut[Plan](g, pet)).Left-- },
		func() { group.Set(g, leader, Plan{Halt{}}) },
		func() { resources.Must[Plan](g).Root = "stop" },
	} {
		change()
		data, _, err := source.Since(replica.Cursor())
		require.NoError(t, errors.Join(err, replica.Apply(data), recorder.Record("")))
		require.Equal(t, bytesOf(t, g), bytesOf(t, copied))
	}
	replayed := planGame()
	require.NoError(t, snapshot.Replay(&tape, replayed))
	assert.Equal(t, bytesOf(t, g), bytesOf(t, replayed))
}

func TestAVariantIsRolledBackDeeply(t *testing.T) {
	type sketch struct{ Plan Plan }
	g, leader, pet := plannedGame()
	g.Register(member.Define[sketch]("sketch", member.Transient()))
	group.Set(g, pet, sketch{treeAround(leader)})
	ring := snapshot.NewCheckpoints(g, 1)
	require.NoError(t, ring.Take())
	for range 2 {
		countdownOf(group.Mut[Plan](g, pet)).Left = 0
		require.NoError(t, ring.Restore(0))
		require.Equal(t, treeAround(leader), valueOf[Plan](t, g, pet))
	}
	require.Error(t, snapshot.Transact(g, func() error {
		countdownOf(&group.Mut[sketch](g, pet).Plan).Left = 0
		return io.EOF
	}))
	assert.Equal(t, sketch{treeAround(leader)}, valueOf[sketch](t, g, pet))
}

func TestAnImportedPetFollowsItsOwnOwner(t *testing.T) {
	g, leader, pet := plannedGame()
	prefab, err := snapshot.NewPrefab(g, leader, pet)
	require.NoError(t, err)
	var file bytes.Buffer
	require.NoError(t, prefab.Save(&file))
	loaded, err := snapshot.LoadPrefab(&file, g)
	require.NoError(t, err)
	for _, p := range []*snapshot.Prefab{prefab, prefab, loaded} {
		copies, err := p.Import(g)
		require.NoError(t, err)
		require.Equal(t, treeAround(copies.Of(leader)), valueOf[Plan](t, g, copies.Of(pet)))
		countdownOf(group.Mut[Plan](g, copies.Of(pet))).Left = 0
	}
	group.Set(g, leader, treeAround(leader))
	twin, err := snapshot.Clone(g, leader)
	require.NoError(t, err)
	require.Equal(t, treeAround(twin), valueOf[Plan](t, g, twin))
	countdownOf(group.Mut[Plan](g, twin)).Left = 0
	assert.Equal(t, treeAround(leader), valueOf[Plan](t, g, leader))
	assert.Equal(t, treeAround(leader), valueOf[Plan](t, g, pet))
}

func TestAnUndeclaredCaseNamesTheFieldAndTheFix(t *testing.T) {
	g := planGame()
	e := g.Spawn(Plan{Sequence{[]Node{Countdown{}}}})
	_, hashing := snapshot.Hash(g)
	_, cloning := snapshot.Clone(g, e)
	_, _, sending := delta.NewSource(g).Since(delta.Cursor{})
	for _, err := range []error{snapshot.Save(io.Discard, g), hashing, cloning, sending, snapshot.NewCheckpoints(g, 1).Take()} {
		require.ErrorIs(t, err, snapshot.ErrValue)
		require.ErrorContains(t, err, "field Root.sequence.Steps")
		assert.ErrorContains(t, err, "add member.Case[snapshot_test.Countdown](name) to its member.Variant")
	}
}

func TestWhatAVariantCannotSaveIsRefused(t *testing.T) {
	g := planGame()
	loop := Weights{}
	loop["again"] = loop
	e := g.Spawn(Plan{loop})
	require.ErrorIs(t, snapshot.Save(io.Discard, g), snapshot.ErrValue)
	require.NoError(t, snapshot.NewCheckpoints(g, 1).Take(), "a cycle is copied as a cycle")
	group.Set(g, e, Plan{Follow{g.SpawnLocal()}})
	assert.ErrorIs(t, snapshot.Save(io.Discard, g), snapshot.ErrLocalHandle)
}

func TestSaveAndLoadAgreeOnTheLimitsOfVariants(t *testing.T) {
	g, _, _ := plannedGame()
	data := bytesOf(t, g)
	save := func(l snapshot.Limits) error { return snapshot.Save(io.Discard, g, l) }
	load := func(l snapshot.Limits) error { return loadBytes(data, planGame(), l) }
	assert.Equal(t, leastMemory(t, save), leastMemory(t, load))
	for depth := 1; depth < 14; depth++ {
		assert.Equal(t, save(snapshot.Limits{Depth: depth}) == nil, load(snapshot.Limits{Depth: depth}) == nil, depth)
	}
}

// The cases of a later version of the game, which has also changed its interface.
type (
	Task   any
	Escort struct {
		Ward entity.ID
		Gap  float32
	}
	Timer   struct{ Millis int64 }
	Routine struct {
		First Task
		Rest  []Task
	}
	routineV0 struct{ Steps []Task }
	Chores    struct{ Root, Fallback Task }
)

func laterGame(cases ...member.VariantCase) *group.Group {
	return groupOf(member.Define[Chores]("plan", member.Variant[Task](cases...), member.Default("Fallback", Halt{})))
}

var laterCases = []member.VariantCase{
	member.Case[Halt]("halt"),
	member.Case[Escort]("escort", member.Formerly("follow"), member.FieldFormerly("Ward", "Whom"), member.Default("Gap", 1.5)),
	member.Case[Timer]("countdown", member.Version(1), member.Migrate(0, func(old Countdown) (Timer, error) {
		if old.Left < 0 {
			return Timer{}, errors.New("overdue")
		}
		return Timer{1000 * int64(old.Left)}, nil
	})),
	member.Case[*Routine]("sequence", member.Version(2), member.Migrate(0, func(old routineV0) (*Routine, error) {
		return &Routine{old.Steps[0], old.Steps[1:]}, nil
	})),
}

func TestCasesAreRenamedAndMigrated(t *testing.T) {
	old := planGame()
	var tape bytes.Buffer
	recorder, err := snapshot.NewRecorder(&tape, old)
	require.NoError(t, err)
	leader := old.Spawn()
	pet := old.Spawn(Plan{Sequence{[]Node{Follow{leader}, Sequence{[]Node{&Countdown{2}}}, "bark"}}})
	require.NoError(t, recorder.Record(""))
	want := Chores{&Routine{Escort{leader, 1.5}, []Task{&Routine{Timer{2000}, []Task{}}, nil}}, Halt{}}

	cases := append(slices.Clip(laterCases), member.DropCase("say"))
	var report snapshot.Report
	assert.Equal(t, want, valueOf[Chores](t, reloaded(t, old, laterGame(cases...), snapshot.ReportTo(&report)), pet))
	assert.Subset(t, strings.Split(report.String(), "\n"), []string{
		`component "plan", field Root.countdown: migrated from version 0 to 1`,
		`component "plan", field Root.escort: renamed from follow to escort`,
		`component "plan", field Root.escort.Gap: defaulted`,
		`component "plan", field Root.say: dropped`,
	})
	replayed := laterGame(cases...)
	require.NoError(t, snapshot.Replay(&tape, replayed))
	assert.Equal(t, want, valueOf[Chores](t, replayed, pet))
}

func TestASavedCaseWithNoHomeNamesTheWayOut(t *testing.T) {
	for want, root := range map[string]Node{
		`field Root: snapshot_test.Task has no case "say" (entity 0v1); give its new member.Case the option member.Formerly`: "bark",
		`field Root.countdown: migration failed from version 0: overdue`:                                                     &Countdown{-1},
	} {
		old := planGame()
		old.Spawn(Plan{root})
		err := loadBytes(bytesOf(t, old), laterGame(laterCases...))
		require.ErrorIs(t, err, snapshot.ErrSchema)
		assert.ErrorContains(t, err, want)
	}
	later := laterGame(laterCases...)
	later.Spawn(Chores{Root: Timer{}})
	earlier := groupOf(member.Define[Plan]("plan", member.DropField("Fallback")))
	assert.ErrorIs(t, loadBytes(bytesOf(t, later), earlier), snapshot.ErrNewer)
}

// FuzzVariants loads into the same types and into later ones.
func FuzzVariants(f *testing.F) {
	g, _, _ := plannedGame()
	body := bodyOf(bytesOf(f, g))
	for i := 0; i < len(body); i += 16 {
		f.Add(slices.Replace(slices.Clone(body), i, i+1, body[i]+1))
	}
	same := planGame()
	type Steps struct{ Root Task }
	later := groupOf(member.Define[Steps]("plan", member.Variant[Task](
		member.Case[Halt]("halt"), laterCases[1], laterCases[2], member.Case[routineV0]("sequence"), member.DropCase("say", "weights", "wrapped"))))
	kinds := []error{snapshot.ErrCorrupt, snapshot.ErrSchema, snapshot.ErrLimit, snapshot.ErrNewer}
	f.Fuzz(func(t *testing.T, body []byte) {
		for _, g := range []*group.Group{same, later} {
			if err := loadBytes(framed(2, uint64(len(body)), 0, body), g, snapshot.DropResources("master")); err != nil {
				require.True(t, slices.ContainsFunc(kinds, func(kind error) bool { return errors.Is(err, kind) }), "%v", err)
				continue
			}
			saved := bytesOf(t, g)
			require.Equal(t, saved, bytesOf(t, reloaded(t, g, g)))
		}
	})
}
