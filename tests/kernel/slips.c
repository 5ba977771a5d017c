/* Slips of an experiment's author, on any architecture. They are in the test images only. */
#include "harness/experiment.h"
#include "lib/memory.h"

static volatile struct {
	u64 words[600];
	void (*function)(void);
} *volatile forgotten;

static void (*volatile unset)(void);

static void load(struct trial *t)
{
	check_that(t, "loaded", forgotten->function, "a function", "none");
}

static void store(struct trial *t)
{
	forgotten->words[1]++;
	check_equal(t, "blamed", 1, 2);
}

static void wipe(struct trial *t)
{
	memset((void *)(uintptr_t)forgotten, 0, 16 << 10);
	check_equal(t, "blamed", 1, 2);
}

static void call(struct trial *t)
{
	unset();
	check_equal(t, "returned", 1, 2);
}

static void large_frame(struct trial *t)
{
	volatile u8 bytes[300 << 10];

	bytes[(uintptr_t)forgotten] = 1;
	check_equal(t, "kept", bytes[0], 1);
}

static void frame_that_fits(struct trial *t)
{
	volatile u8 bytes[100 << 10];

	bytes[(uintptr_t)forgotten] = 1;
	check_equal(t, "kept", bytes[0], 1);
}

EXPERIMENT("slip.load", load, "Loads through NULL", .needs = 0);
EXPERIMENT("slip.store", store, "Stores through NULL", .bears = BEARS_COUNTING);
EXPERIMENT("slip.wipe", wipe, "Clears a large structure through NULL", .needs = 0);
EXPERIMENT("slip.call", call, "Calls through NULL", .needs = 0);
EXPERIMENT("slip.stack", large_frame, "Overruns the stack", .needs = 0);
EXPERIMENT("slip.stack-again", large_frame, "And once more", .needs = 0);
EXPERIMENT("slip.none", frame_that_fits, "Uses most of the stack", .needs = 0);
