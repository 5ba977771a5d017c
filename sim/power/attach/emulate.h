/* Executes the diverted instructions on the model, and delivers its interrupts. */
#pragma once

#include "sim/power/model.h"

/* Where the kernel's own vectors are kept, since the simulator takes their place. */
#define KERNEL_VECTORS 0x4000
#define H_CEDE 0xe0

enum extended_opcode {
	HYPERCALL = 17, /* what stands in this field of sc 1 */
	RFID = 18,
	WAIT = 30,
	MTMSRD = 178,
	MFSPR = 339,
	MFTB = 371,
	MTSPR = 467,
};

extern struct power_model model;
/* This is the kernel's own way to QEMU. The words are the call's number and its five arguments. */
s64 __real_hypercall(u64 *words);

/* Returns the instruction, diverted if the model must see it. A hypercall is diverted only if `hypercalls` asks. */
u32 divert(u32 instruction, bool hypercalls);
/* Whether the self-test found a clock that counts instructions exactly. */
bool clock_is_exact(void);
