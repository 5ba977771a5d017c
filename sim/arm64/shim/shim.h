/*
 * The shim runs at EL2 of QEMU's virt machine, beneath an unmodified guest, and gives it the model's PMU. Each CPU of
 * the guest has one of QEMU's, but only one runs at a time.
 */
#pragma once

#include "sim/arm64/model.h"
#include "sim/arm64/plugin/shared.h"
#include "sim/arm64/shim/world.h"

static struct plugin_page *const plugin_page = (struct plugin_page *)SHIM_PAGE;

/* The levels that may execute. With one alone, a change of level is an exit. */
enum fence {
	FENCE_EL0,
	FENCE_EL1,
	FENCE_NONE,
};

struct vcpu {
	struct world world;
	unsigned index;
	enum {
		OFF,
		RUNNING,
		WAITING,
	} activity;
	enum fence fence;
	bool line; /* of the PMU's interrupt */
	bool spun; /* its last run had a YIELD or WFE */
	bool physical_timer_fires;
	u64 physical_timer_control, physical_timer_due;
	u64 priority_mask; /* ICC_PMR_EL1, as the guest wrote it */
	u64 due;	   /* when it next needs a turn */
	u64 rested_until;
	struct arm_pmu pmu;
};

extern struct arm_machine machine;
extern struct vcpu vcpus[ARM_MAX_CPUS];
extern unsigned cpu_count;

/* NOLINTNEXTLINE(bugprone-macro-parentheses): the argument is a declarator. */
#define for_each_vcpu(item) for (struct vcpu *item = vcpus; (item) < vcpus + cpu_count; (item)++)

/* A trapped MRS or MSR. Each part that is offered one returns false unless the register is its own. */
struct access {
	u32 number;
	bool writes;
	u64 value;
};

static inline void plugin_update(void)
{
	__asm__ volatile("hint %0" : : "i"(PLUGIN_HINT) : "memory");
}

/* main.c; entry.S calls both. */
_Noreturn void shim_main(unsigned cpu);
_Noreturn void shim_fault(void);

/* tree.c: counts the CPUs, takes the settings and the shim's memory out of the tree, and makes PSCI's method HVC. */
void tree_adopt(void *tree, struct sim_settings *settings);
void tree_misname_interrupt(void *tree);

/* run.c */
_Noreturn void run_guest(struct vcpu *vcpu);

/* schedule.c */
/* Returns once this CPU has the turn and something to run. */
void schedule_await_turn(struct vcpu *vcpu);
u64 schedule_budget(const struct vcpu *vcpu);
/* Says that the CPUs that wait may have an interrupt. */
void schedule_stir(void);
void schedule_sleep(struct vcpu *vcpu);
void schedule_await_sleepers(void);

/* memory.c */
void memory_map(void);
void memory_hide_shim(void);
void memory_set_fence(struct vcpu *vcpu, enum fence fence);
void memory_forward_store(struct vcpu *vcpu);

/* gic.c */
#define GIC_DISTRIBUTOR 0x08000000
void gic_start(struct vcpu *vcpu);
void gic_set_pmu_line(struct vcpu *vcpu, bool level);
bool gic_has_guest_interrupt(void);
bool gic_access(struct vcpu *vcpu, struct access *access);
/* Returns what is to be stored in place of the guest's value, so that the shim keeps its interrupt. */
u64 gic_censor(u64 address, unsigned size, u64 value);
void gic_shut_guest_out(void);
void gic_let_guest_in(const struct vcpu *vcpu);
void gic_set_wake_up(const struct vcpu *vcpu, bool pending);

/* timers.c */
void timers_take_head_start(struct vcpu *vcpu);
bool timers_access(struct vcpu *vcpu, struct access *access);
/* Sets the physical timer's line by the clock. Returns the ticks until it fires, or ARM_NEVER. */
u64 timers_update_physical(struct vcpu *vcpu);
/* The same for both timers, while the guest does not run. */
u64 timers_update(struct vcpu *vcpu);

/* firmware.c */
#define PSCI_CPU_ON 0xc4000003
#define PSCI_SYSTEM_OFF 0x84000008
u64 qemu_psci(u64 function, u64 first, u64 second);
void firmware_call(struct vcpu *vcpu);
void firmware_start_cpu(struct vcpu *vcpu, u64 entry, u64 argument);

/* identity.c */
void identity_start(void);
bool identity_access(struct access *access);

/* self_test.c */
void self_test(struct vcpu *vcpu);

/* report.c */
extern struct statistics {
	u64 exits, instructions;
} statistics;

_Noreturn void refuse(const char *pattern, ...) PRINTF_LIKE(1, 2);
_Noreturn void fail(const char *pattern, ...) PRINTF_LIKE(1, 2);
void report_statistics(void);
