package main

func Example() {
	main()
	// Output:
	// At the start
	//   New game
	//   Load
	//     Castle
	//     Swamp
	//   Options
	//     Sound
	//     Keys
	//   Quit
	// Paused
	//   Resume
	//   New game
	//   Load
	//     Swamp
	//     Castle
	//   Sound
	//   Options
	//     Keys
	//   Quit
	// Without the castle and the options
	//   Resume
	//   New game
	//   Load
	//     Swamp
	//   Sound
	//   Quit
}
