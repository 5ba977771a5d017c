/* The table of count.classes, which count_classes.S makes beside the code. */
#pragma once

/* These are a class's flags. Only a plain class can fail. */
#define PLAIN 1
#define ONLY_KERNEL 2
#define ONLY_USER 4
#define NEEDS_DEVICE 8
#define NEEDS_APIC 16

/* These are bits of CPUID leaf 1's EDX. Every part with SSE has the long NOPs too. */
#define FPU (1 << 0)
#define TSC (1 << 4)
#define CLFSH (1 << 19)
#define MMX (1 << 23)
#define FXSR (1 << 24)
#define SSE ((1 << 25) | FXSR)
#define SSE2 (1 << 26)

#ifndef __ASSEMBLER__

#include "lib/types.h"

/* The counts are those of one pass, without the loop's own two instructions. */
struct class_row {
	const char *name; /* NULL ends the table */
	const void *code;
	u32 features, flags;
	u16 instructions, branches, unconditional;
	u16 exits; /* the steps that may enter the hypervisor or the kernel */
};

extern const struct class_row class_rows[];

#endif
