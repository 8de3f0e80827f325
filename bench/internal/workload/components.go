package workload

type pair struct{ X, Y float64 }

type (
	// Position is where a body is.
	Position pair
	// Velocity is how far it moves in a frame.
	Velocity pair
	// Drift is a velocity in another member than the rest.
	Drift pair
	// Label is in a third member.
	Label struct{ Text string }
	// Spot is a position of 8 bytes.
	Spot struct{ X, Y float32 }

	// Place is a position of 24 bytes.
	Place struct{ X, Y, Z float64 }
	// Motion is a velocity of 24 bytes.
	Motion struct{ X, Y, Z float64 }

	// Stats is 64 bytes that loops only read.
	Stats struct{ Thrust, TopSpeed, Drag, Turn, Armor, Regeneration, Range, Weight float64 }
	// Health grows up to its most.
	Health struct{ Points, Most float64 }
	// Heading is the way that a ship points.
	Heading pair
	// Goal is where a ship is going.
	Goal pair

	// C0 widens a row.
	C0 pair
	// C1 widens a row.
	C1 pair
	// C2 widens a row.
	C2 pair
	// C3 widens a row.
	C3 pair
	// C4 widens a row.
	C4 pair
	// C5 widens a row.
	C5 pair
	// C6 widens a row.
	C6 pair
	// C7 widens a row.
	C7 pair
	// C8 widens a row.
	C8 pair
	// C9 widens a row.
	C9 pair
)

type (
	// Body is the bundle of two small components.
	Body struct {
		Position Position
		Velocity Velocity
	}
	// Projectile is the bundle of 48 bytes.
	Projectile struct {
		Place  Place
		Motion Motion
	}
	// Soldier is the bundle of 160 bytes.
	Soldier struct {
		Place   Place
		Stats   Stats
		Health  Health
		Heading Heading
		Goal    Goal
		Motion  Motion
	}
	// Ten is the bundle of ten components.
	Ten struct {
		C0 C0
		C1 C1
		C2 C2
		C3 C3
		C4 C4
		C5 C5
		C6 C6
		C7 C7
		C8 C8
		C9 C9
	}
)

// Unit is the velocity of most workloads.
var Unit = Velocity{1, 2}

var (
	sampleMotion = Motion{1, 2, 3}
	sampleC9     = C9{4, 5}
)

// Sample returns the value with which a bundle is spawned.
func Sample[B any]() (bundle B) {
	switch b := any(&bundle).(type) {
	case *Body:
		b.Velocity = Unit
	case *Projectile:
		b.Motion = sampleMotion
	case *Soldier:
		b.Motion = sampleMotion
	case *Ten:
		b.C9 = sampleC9
	}
	return bundle
}

// AllSampled checks that the entities were spawned with the Sample of B, by its last component.
func AllSampled[B, E any](entities []E, velocity func(E) Velocity, motion func(E) Motion, c9 func(E) C9) error {
	switch any(new(B)).(type) {
	case *Body:
		return ExpectEach("velocity", entities, velocity, func(int) Velocity { return Unit })
	case *Ten:
		return ExpectEach("c9", entities, c9, func(int) C9 { return sampleC9 })
	}
	return ExpectEach("motion", entities, motion, func(int) Motion { return sampleMotion })
}
