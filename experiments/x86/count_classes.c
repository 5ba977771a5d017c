/*
 * count.classes: an instruction of any class is one instruction, and a branch only if it is one.
 *
 * 1. Run a loop of each class in each ring that may run it, under counters of that ring alone.
 * 2. Expect each exact event's count. An instruction with REP counts once, and one that faults does not count.
 * 3. Where a hypervisor may trap the class, or it enters the kernel, warn of up to one event more for each such step.
 *    Expect a counter of the other ring to see no more than that.
 *
 * Real cores miscount many microcoded instructions, so only the plain classes can fail.
 *
 * Sources: Intel SDM vol. 3 (2016), 18.2.1.2; Weaver, Terpstra and Moore, "Non-Determinism and Overcount on Modern
 * Hardware Performance Counter Implementations" (2013); KVM's cpl_is_matched().
 */
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/measure.h"
#include "harness/x86/workloads.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"

#define PASSES 8

#define CR0_EM (1UL << 2)
#define CR0_TS (1UL << 3)
#define CR4_OSFXSR (1UL << 9)
/* These are bits of CPUID leaf 1's EDX. Every part with SSE has the long NOPs too. */
#define FPU (1U << 0)
#define TSC (1U << 4)
#define CLFSH (1U << 19)
#define MMX (1U << 23)
#define FXSR (1U << 24)
#define SSE (1U << 25 | FXSR)
#define SSE2 (1U << 26)

/* Its name, rings, and whether it is plain; its instructions, branches, unconditional ones and exits; its features. */
#define CLASSES(X)                                                                                                     \
	X(arithmetic, RING_ALL, true, 10, 0, 0, 0, 0)                                                                  \
	X(memory, RING_ALL, true, 6, 0, 0, 0, 0)                                                                       \
	X(fused, RING_ALL, true, 10, 4, 0, 0, 0)                                                                       \
	X(jumps, RING_ALL, true, 9, 5, 3, 0, 0)                                                                        \
	X(calls, RING_ALL, true, 9, 5, 5, 0, 0)                                                                        \
	X(stack, RING_ALL, true, 7, 0, 0, 0, 0)                                                                        \
	X(nops, RING_ALL, true, 5, 0, 0, 0, SSE)                                                                       \
	X(loops, RING_ALL, false, 7, 5, 0, 0, 0)                                                                       \
	X(strings, RING_ALL, false, 9, 0, 0, 0, 0)                                                                     \
	X(rep, RING_ALL, false, 8, 0, 0, 0, 0)                                                                         \
	X(rep_compare, RING_ALL, false, 7, 0, 0, 0, 0)                                                                 \
	X(rep_empty, RING_ALL, false, 2, 0, 0, 0, 0)                                                                   \
	X(x87_control, RING_ALL, false, 5, 0, 0, 0, FPU)                                                               \
	X(x87, RING_ALL, false, 6, 0, 0, 0, FPU)                                                                       \
	X(fwait, RING_ALL, false, 1, 0, 0, 0, FPU)                                                                     \
	X(fxsave, RING_ALL, false, 2, 0, 0, 0, FXSR)                                                                   \
	X(mmx, RING_ALL, false, 4, 0, 0, 0, MMX)                                                                       \
	X(sse, RING_ALL, false, 5, 0, 0, 0, SSE)                                                                       \
	X(prefetch, RING_ALL, false, 2, 0, 0, 0, SSE)                                                                  \
	X(fences, RING_ALL, false, 5, 0, 0, 0, SSE2 | CLFSH)                                                           \
	X(locked, RING_ALL, false, 3, 0, 0, 0, 0)                                                                      \
	X(flags, RING_ALL, false, 4, 0, 0, 0, 0)                                                                       \
	X(segments, RING_ALL, false, 4, 0, 0, 0, 0)                                                                    \
	X(mov_ss, RING_ALL, false, 2, 0, 0, 0, 0)                                                                      \
	X(sti, RING_KERNEL, false, 2, 0, 0, 0, 0)                                                                      \
	X(pause, RING_ALL, false, 1, 0, 0, 1, 0)                                                                       \
	X(rdtsc, RING_ALL, false, 1, 0, 0, 1, TSC)                                                                     \
	X(control_registers, RING_KERNEL, false, 7, 0, 0, 7, 0)                                                        \
	X(debug_registers, RING_KERNEL, false, 2, 0, 0, 2, 0)                                                          \
	X(tables, RING_KERNEL, false, 3, 0, 0, 3, 0)                                                                   \
	X(invlpg, RING_KERNEL, false, 1, 0, 0, 1, 0)                                                                   \
	X(port_write, RING_KERNEL, false, 1, 0, 0, 1, 0)                                                               \
	X(mmio, RING_KERNEL, false, 2, 0, 0, 1, 0)                                                                     \
	X(apic, RING_KERNEL, false, 3, 0, 0, 2, 0)                                                                     \
	X(system_call, RING_USER, false, 1, 1, 1, 1, 0)                                                                \
	X(invalid_opcode, RING_USER, false, 0, 0, 0, 2, 0)                                                             \
	X(privileged, RING_USER, false, 0, 0, 0, 2, 0)                                                                 \
	X(absent_counter, RING_USER, false, 1, 0, 0, 2, SSE2)                                                          \
	X(divide_error, RING_USER, false, 1, 0, 0, 2, 0)

#define DECLARE(name, ...) extern const char name##_class[];
CLASSES(DECLARE)

#define DESCRIBE(name, rings, plain, instructions, branches, unconditional, exits, features)                           \
	{{#name, name##_class, WORKLOAD_SPECIAL, (instructions) + 2, (branches) + 1, unconditional,                    \
	  .special = (exits)},                                                                                         \
	 rings,                                                                                                        \
	 features,                                                                                                     \
	 plain},

static const struct class
{
	struct workload workload;
	unsigned rings;
	u32 features;
	bool plain;
} classes[] = {CLASSES(DESCRIBE)};

/* The class mmio reads this register: the I/O APIC's index, which every hypervisor emulates. */
uintptr_t class_device;
/* The class apic reads this register of the xAPIC, and writes it back. */
volatile u32 *class_apic;

struct team {
	counter_set counters;
	enum event_id events[PMU_COUNTERS_MAX];
	bool user, counts; /* where the code runs, and whether the counters are set for that ring */
};

static s64 expected(const struct team *team, const struct workload *workload, const struct pmu_counter *counter)
{
	return team->counts ? workload_events(workload, team->events[counter->index], PASSES) : 0;
}

/* No exit or interrupt is a conditional branch. */
static s64 allowed(const struct team *team, const struct workload *workload, const struct pmu_counter *counter)
{
	return team->events[counter->index] == EVENT_CONDITIONAL_BRANCHES ? 0 : (s64)workload->special * PASSES;
}

static bool agrees(struct trial *t, const struct team *team, const struct workload *workload,
		   const struct measurement *result, bool exactly)
{
	for_each_in_set(t->pmu, counter, team->counters) {
		s64 surplus = result->of[counter->index].count - expected(team, workload, counter);

		if (surplus < 0 || surplus > (exactly ? 0 : allowed(team, workload, counter)))
			return false;
	}
	return true;
}

static void count_class(struct trial *t, const struct team *team, const struct workload *workload, bool plain)
{
	const struct job job = {.workload = workload, .passes = PASSES, .user = team->user, .counters = team->counters};
	struct measurement result;

	measure_runs(t, &job, 1, &result);
	if (!agrees(t, team, workload, &result, true))
		measure_runs(t, &job, CALIBRATION_RUNS, &result);
	if (!agrees(t, team, workload, &result, false))
		measure_runs(t, &job, STUBBORN_RUNS, &result);
	for_each_in_set(t->pmu, counter, team->counters) {
		s64 count = result.of[counter->index].count, least = expected(team, workload, counter);
		enum event_id event = team->events[counter->index];

		/* The Pentium's event for branches takes in serializing instructions, as most of these are. */
		if (workload->special && t->pmu->events[event].serializing)
			continue;
		trial_event(t, event);
		trial_case(t, .counter = counter, .workload = workload->name,
			   .access = team->user ? "user code" : "the kernel");
		t->doubt = plain ? NULL
				 : "This class of instruction is miscounted, as microcoded ones are on many cores. "
				   "Counts of code that uses it much are off.";
		if (check_between(t, team->counts ? event_name(event) : "other-ring", count, least,
				  least + allowed(team, workload, counter)) &&
		    workload->special)
			check_at_most(t, "no-surplus", count, least);
	}
}

static void count_classes(struct trial *t, const struct team *team)
{
	u32 features = cpuid(1, 0).edx;
	unsigned ring = team->user ? RING_USER : RING_KERNEL;

	for (const struct class *class = classes; class < classes + ARRAY_SIZE(classes); class ++) {
		/* A fault's handler would be the kernel's own count, and only traps can stray into the other ring. */
		bool fits = team->counts || (class->workload.special && class->rings != RING_USER);

		if (fits && (class->rings & ring) && !(class->features & ~features) &&
		    (class->workload.code != mmio_class || class_device) &&
		    (class->workload.code != apic_class || class_apic))
			count_class(t, team, &class->workload, class->plain);
	}
	count_class(t, team, &workload_cpuids, false);
}

/* Gives each wanted event a general counter, as far as they fit, and instructions a fixed one too. */
static void form_team(struct trial *t, struct team *team, unsigned *wanted, unsigned rings)
{
	counter_set able = uncrowded(t, pmu_counters_with(t->pmu, t->pmu->features & PMU_FILTERS), team->user);
	unsigned asked = *wanted;

	team->counters = 0;
	for_each_in_set(t->pmu, counter, able) {
		bool general = counter->features & PMU_GENERAL;

		for (enum event_id event = 0; event < EVENT_KINDS; event++) {
			if (!((general ? *wanted : asked) & 1U << event) ||
			    !pmu_fits_beside(counter, &t->pmu->events[event], team->counters))
				continue;
			pmu_configure(counter, (struct pmu_setting){.event = t->pmu->events[event], .rings = rings});
			team->events[counter->index] = event;
			team->counters |= counter_bit(counter);
			*wanted &= ~(1U << event);
		}
	}
}

static void count_in_ring(struct trial *t, bool user, bool counts)
{
	struct team team = {.user = user, .counts = counts};
	unsigned wanted = 0, rings = !(t->pmu->features & PMU_FILTERS) ? RING_ALL
				     : user == counts		       ? RING_USER
								       : RING_KERNEL;

	for (enum event_id event = 0; event < (counts ? EVENT_KINDS : EVENT_BRANCHES); event++)
		wanted |= t->pmu->events[event].exact ? 1U << event : 0;
	for (form_team(t, &team, &wanted, rings); team.counters; form_team(t, &team, &wanted, rings)) {
		count_classes(t, &team);
		release_all(t, team.counters);
	}
}

/* The runner puts CR0 and CR4 back. */
static void every_class(struct trial *t)
{
	check_advise_noisy(t, "no-surplus",
			   "Each exit to the hypervisor, or each fault, adds an event. Counts run slightly high.");
	class_device = acpi_pin_of(0).ioapic;
	class_apic = apic_obstacle() ? NULL : apic_address(APIC_SVR);
	if (cpuid(1, 0).edx & FPU)
		cr0_write(cr0_read() & ~(CR0_EM | CR0_TS));
	if (cpuid(1, 0).edx & FXSR)
		cr4_write(cr4_read() | CR4_OSFXSR);
	/* With CR4.PCE, an RDPMC of no counter reaches the hypervisor, which raises the fault itself. */
	if (cpuid(1, 0).edx & SSE2)
		cr4_write(cr4_read() | CR4_PCE);
	count_in_ring(t, false, true);
	if (t->pmu->features & PMU_FILTERS) {
		count_in_ring(t, true, true);
		count_in_ring(t, false, false);
		count_in_ring(t, true, false);
	}
	if (!t->event)
		trial_skip(t, "this PMU has no exact event");
}

EXPERIMENT("count.classes", every_class, "Each class of instruction counts exactly, in each ring", .needs = PMU_COUNTS,
	   .bears = BEARS_COUNTING | BEARS_REPLAY,
	   .meaning = "A common class of instruction is miscounted. perf stat's figures are wrong, and if the branches "
		      "are conditional ones, rr will diverge.");
