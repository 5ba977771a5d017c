/* The exception table, and the parts of the kernel that a trap leads to. */
#pragma once

#include <mode.h>

#include "kernel/cpu.h"
#include "kernel/interrupt.h"

/* For inline assembly: a fault at the label 1 resumes at the label 2, with its fault_code in SI. */
#define MAY_FAULT(instruction)                                                                                         \
	"1: " instruction "\n2:\n.pushsection fixups, \"a\"\n.balign 4\n.long 1b, 2b\n.popsection"

#define FAULT_OF_VECTOR(vector) ((fault_code)(vector) + 1)

/* entry.S calls one of these. */
void trap_nmi(struct trap_frame *frame);
void trap_dispatch(struct trap_frame *frame);

extern pmi_handler *volatile pmi_handlers[CPUS_MAX];
void timer_interrupt(const struct interrupted *at);
