/* Runs a guest for at most a given number of instructions, and says exactly what it did. */
#pragma once

#include "sim/x86/hypervisor/vmcb.h"
#include "sim/x86/plugin/shared.h"

enum general_register {
	RAX,
	RCX,
	RDX,
	RBX,
	RSP,
	RBP,
	RSI,
	RDI,
	REGISTER_COUNT = 16
};

struct world {
	struct vmcb vmcb;
	u64 registers[REGISTER_COUNT]; /* but for RAX and RSP, which are in the VMCB */
	u64 repeating;		       /* the plugin's, while another world runs */
	u64 irets;		       /* in the last run */
	u64 trapped_size; /* of the instruction that has just exited, if skip_instruction() applies to it */
};

struct entry {
	u64 budget;    /* at least 1 */
	unsigned ring; /* of all but the first instruction */
	bool hide_exits;
	bool facilities; /* it goes through facilities.h */
	u64 tsc;	/* with hidden exits, what a first instruction would read; otherwise an offset from real time */
	unsigned watch; /* WATCH_ bits beyond WATCH_INSTRUCTIONS */
};

/* As QEMU counts: with every pass of a REP, and with some instructions that were intercepted or faulted. */
struct raw_work {
	u64 instructions;
	struct plugin_counts counts;
};

/* What the way in and out costs, in instructions. The self-test measures these. */
extern struct world_costs {
	u64 round_trip; /* between the two readings of the clock */
	u64 timer_lead; /* from the timer's start to the guest's */
	u64 tsc_lead;	/* from the first reading to the guest's start */
} world_costs;

/* Which MSRs, ports and control registers are intercepted, in SVM's layout. */
#define MSR_MAP_SIZE 0x2000
#define PORT_MAP_SIZE 0x3000
extern u8 msr_map[MSR_MAP_SIZE], port_map[PORT_MAP_SIZE];
extern u32 control_register_map;

#define INTERCEPT_ALWAYS                                                                                               \
	(INTERCEPT(EXIT_INTERRUPT) | INTERCEPT(EXIT_NMI) | INTERCEPT(EXIT_RDPMC) | INTERCEPT(EXIT_CPUID) |             \
	 INTERCEPT(EXIT_HLT) | INTERCEPT(EXIT_PORT) | INTERCEPT(EXIT_MSR) | INTERCEPT(EXIT_SHUTDOWN))

/* Fails unless QEMU offers SVM with nested paging, and what else a guest needs if it is a hypervisor. */
void world_enable(bool for_hypervisor);

/* A real-mode processor, as after INIT, with the intercepts that every guest has. */
void world_reset(struct world *world);
void world_use_own_maps(struct world *world);
void world_set_flat_segments(struct world *world, u16 code_selector, u16 code_size);

struct raw_work world_run(struct world *world, const struct entry *entry);

static inline u64 *general_register(struct world *world, unsigned number)
{
	return number == RAX ? &world->vmcb.rax : number == RSP ? &world->vmcb.rsp : &world->registers[number];
}

/* Was the last exit for the timer or a device, and not for anything that the guest did? */
static inline bool world_was_interrupted(const struct world *world)
{
	return world->vmcb.exit_code == EXIT_INTERRUPT || world->vmcb.exit_code == EXIT_NMI;
}
