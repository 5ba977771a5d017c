/* The exception table, and the parts of the kernel that trap_dispatch() calls. */
#pragma once

#include <mode.h>

#include "kernel/interrupt.h"

/* For inline assembly: a fault at the label 1 resumes at the label 2, with its fault_code in SI. */
#define MAY_FAULT(instruction)                                                                                         \
	"1: " instruction "\n2:\n.pushsection fixups, \"a\"\n.balign 4\n.long 1b, 2b\n.popsection"

#define FAULT_OF_VECTOR(vector) ((fault_code)(vector) + 1)

void trap_dispatch(struct trap_frame *frame);

/* Returns whether the interrupt had a cause. */
bool pmi_interrupt(const struct interrupted *at);
void timer_interrupt(const struct interrupted *at);
/* For any interrupt: whether the hang alarm has gone off for this CPU. It asks the hardware only if that is likely. */
bool alarm_is_due(const struct interrupted *at, bool had_cause);
