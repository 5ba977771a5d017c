/* A twin's memory, which holds a debug store and its PEBS buffer. */
#pragma once

#include "sim/x86/model.h"

#define MEMORY_ADDRESS 0x200000

struct memory {
	u64 words[1024];
};

void memory_set_up(struct memory *memory);
/* Returns a guest that has this memory, and registers that all differ. */
struct sim_guest memory_guest(struct memory *memory, u64 address);
