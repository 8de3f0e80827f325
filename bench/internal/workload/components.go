package workload

type pair struct{ X, Y float64 }

// Position and the rest are the components. Drift and Label are in other members than the rest.
type (
	Position pair
	Velocity pair
	Drift    pair
	Label    struct{ Text string }
	Spot     struct{ X, Y float32 }

	Place  struct{ X, Y, Z float64 }
	Motion struct{ X, Y, Z float64 }

	Stats   struct{ Thrust, TopSpeed, Drag, Turn, Armor, Regeneration, Range, Weight float64 }
	Health  struct{ Points, Most float64 }
	Heading pair
	Goal    pair

	C0 pair
	C1 pair
	C2 pair
	C3 pair
	C4 pair
	C5 pair
	C6 pair
	C7 pair
	C8 pair
	C9 pair
)

// Body and the rest are the bundles that are spawned.
type (
	Body struct {
		Position Position
		Velocity Velocity
	}
	Projectile struct {
		Place  Place
		Motion Motion
	}
	Soldier struct {
		Place   Place
		Stats   Stats
		Health  Health
		Heading Heading
		Goal    Goal
		Motion  Motion
	}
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
