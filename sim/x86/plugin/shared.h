/* What the plugin and the hypervisor share: a page of counts in the machine's RAM, and the way to find it. */
#pragma once

/*
 * The hypervisor signals to the plugin by a MOVABS to RAX. The immediate's high half is one of these numbers, and its
 * low half the distance from that instruction to a structure.
 */
#define PLUGIN_ENTRY_MARKER 0x756d7062 /* before each entry, with struct plugin_page */
#define PLUGIN_EXIT_MARKER 0x78657062  /* after each exit, with none */
#define PLUGIN_LOG_MARKER 0x72627062   /* before each entry that watches branches, with struct branch_log */

/* The hypervisor moves from where it is loaded to the start of a large page, and fits in that. */
#define HYPERVISOR_LOADED_AT 0x10000000
#define HYPERVISOR_MAX_SIZE 0x200000

#define WATCH_INSTRUCTIONS 1
#define WATCH_MISPREDICTS 2
#define WATCH_CACHE 4
#define WATCH_BRANCHES 8

#ifndef __ASSEMBLER__

#include "sim/x86/branch.h"

struct plugin_counts {
	u64 branches, conditional, far_transfers, locked;
	u64 repeats; /* QEMU counts each pass of a REP as an instruction: these are the passes after the first */
	u64 mispredicts, data_accesses, cache_misses;
};

struct plugin_page {
	u32 watching;	  /* WATCH_ bits while the guest runs, and 0 in the hypervisor */
	u32 wanted;	  /* what `watching` will be at the next entry */
	u64 repeating;	  /* the address of the last REP, until a branch follows it */
	u64 trapped_size; /* of the last instruction that the hypervisor might carry out */
	u64 irets;	  /* that have begun */
	struct plugin_counts counts;
};

struct branch_log {
	u32 types;	       /* a bit for each enum branch_type that is wanted */
	bool is_pending;       /* a branch has begun, and no instruction since */
	struct branch pending; /* its `to` is the address that follows it, until it arrives */
	u64 count;
	struct branch taken[BRANCHES_KEPT]; /* a ring */
};

/* The next instruction is at this address. Returns whether that completes a taken branch of a wanted type. */
static inline bool branch_arrives(struct branch_log *log, u64 address)
{
	bool taken = log->is_pending && (log->pending.type != BRANCH_CONDITIONAL || address != log->pending.to);

	log->is_pending = false;
	log->pending.to = address;
	return taken && (log->types >> log->pending.type & 1);
}

#endif
