#include "sim/arm64/shim/shim.h"

/* The shim spends fewer ticks than this on most exits. */
#define USUAL_EXIT 2000
#define FAR_FUTURE BIT(62)

struct world_habits world_habits;

static void switch_worlds(struct world *world)
{
	register struct world *argument __asm__("x0") = world;

	__asm__ volatile("bl world_switch"
			 : "+r"(argument)
			 :
			 : "x1", "x2", "x3", "x4", "x5", "x6", "x7", "x8", "x9", "x10", "x11", "x12", "x13", "x14",
			   "x15", "x16", "x17", "x18", "x19", "x20", "x21", "x22", "x23", "x24", "x25", "x26", "x27",
			   "x28", "x29", "x30", "cc", "memory");
}

/* Setting the alarm makes QEMU leave its loop. One that will come early anyway costs only an exit, and is left. */
u64 world_run(struct world *world, u64 clock, u64 budget)
{
	bool serves = world->armed > world->exited + USUAL_EXIT && world->armed <= world->exited + budget;

	world->alarm = serves ? 0 : budget + world_habits.alarm_lead;
	world->clock = clock - world_habits.clock_lead;
	switch_worlds(world);

	u64 instructions = world->exited - world->entered - world_habits.overhead;

	if (world_habits.counts_whole_block && world_exit(world) == EXIT_REGISTER &&
	    plugin_page->read_offset == (world->pc & 0xfff))
		instructions -= plugin_page->after_read;
	return instructions;
}

void world_cancel_alarm(struct world *world)
{
	if (world->armed != FAR_FUTURE)
		WRITE(cnthp_cval_el2, world->armed = FAR_FUTURE);
}
