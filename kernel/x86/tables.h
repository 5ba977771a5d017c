/* The descriptor tables, which all CPUs share, and what each CPU has of its own. */
#pragma once

#include <mode.h>

#define TRAP_STACK_SIZE (STACK_GUARD_SIZE + 16384)

struct cpu_area {
	u8 ring0_stack[TRAP_STACK_SIZE], nmi_stack[TRAP_STACK_SIZE], fault_stack[TRAP_STACK_SIZE];
	struct task_state task;
} __attribute__((aligned(4096)));

/* Once, on the boot CPU. */
void tables_build(void);
/* On each CPU, before anything that asks for cpu_index(). */
void tables_load(unsigned cpu, struct cpu_area *area);
void tables_guard_stacks(struct cpu_area *area);
/* On that CPU: loads its tables, task register and segments afresh. */
void tables_reload(unsigned cpu);
/* Describes a task that is not busy. */
void tables_set_task(unsigned selector, const struct task_state *task);
/* NULL puts back the usual entry. */
void tables_set_nmi_entry(void (*entry)(void));
struct cpu_area *cpu_area_here(void);

/* This is cpu_index(), for the way of an interrupt. Each CPU has a task of its own. */
static inline unsigned task_index(void)
{
	unsigned selector;

	__asm__ volatile("str %0" : "=r"(selector));
	return (unsigned)MAX((int)(u16)selector / 16 - FIRST_TASK / 16, 0);
}
