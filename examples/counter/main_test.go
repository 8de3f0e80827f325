package main

func Example() {
	main()
	// Output:
	// init short
	// tick 0: short is 1
	// init long
	// tick 0: long is 1
	// tick 1: short is 2
	// tick 1: long is 2
	// done short at 2
	// tick 2: long is 3
	// tick 2 is undone, as flaky failed: out of luck
	// tick 2: long is 3
	// tick 3: long is 4
	// done long at 4
}
