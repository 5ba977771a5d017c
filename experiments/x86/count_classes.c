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
#include "experiments/x86/count_classes.h"

#include "harness/bounds.h"
#include "harness/crowding.h"
#include "harness/experiment.h"
#include "harness/setup.h"
#include "harness/x86/workloads.h"
#include "kernel/x86/acpi.h"
#include "kernel/x86/apic.h"
#include "kernel/x86/cpu.h"

#define PASSES 8

/* The class mmio reads this register: the I/O APIC's index, which every hypervisor emulates. */
uintptr_t class_device;
/* The class apic reads this register of the xAPIC, and writes it back. */
volatile u32 *class_apic;

struct team {
	counter_set counters;
	enum event_id events[PMU_COUNTERS_MAX];
	u32 features;
	bool user, counts; /* where the code runs, and whether the counters are set for that ring */
};

static void count_class(struct trial *t, const struct team *team, const struct workload *workload, bool plain)
{
	struct near_count near[PMU_COUNTERS_MAX];
	struct measurement result;

	for_each_in_set(t->pmu, counter, team->counters) {
		enum event_id event = team->events[counter->index];

		near[counter->index].expected = team->counts ? workload_events(workload, event, PASSES) : 0;
		/* No exit or interrupt is a conditional branch. */
		near[counter->index].allowed =
			event == EVENT_CONDITIONAL_BRANCHES ? 0 : (s64)workload->special * PASSES;
	}
	measure_near(t, &(struct job){workload, PASSES, team->user, .counters = team->counters}, 1, near, &result);
	for_each_in_set(t->pmu, counter, team->counters) {
		s64 count = result.of[counter->index].count, least = near[counter->index].expected;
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
				  least + near[counter->index].allowed) &&
		    workload->special)
			check_at_most(t, "no-surplus", count, least);
	}
}

static bool may_run(const struct class_row *row, const struct team *team)
{
	/* A fault's handler would be the kernel's own count, and only traps can stray into the other ring. */
	if (!team->counts && (!row->exits || (row->flags & ONLY_USER)))
		return false;
	return !(row->flags & (team->user ? ONLY_KERNEL : ONLY_USER)) && !(row->features & ~team->features) &&
	       (class_device || !(row->flags & NEEDS_DEVICE)) && (class_apic || !(row->flags & NEEDS_APIC));
}

static void count_classes(struct trial *t, const struct team *team)
{
	for (const struct class_row *row = class_rows; row->name; row++) {
		/* The loop adds a decrement and a branch. */
		const struct workload workload = {.name = row->name,
						  .code = row->code,
						  .instructions = row->instructions + 2U,
						  .branches = row->branches + 1U,
						  .unconditional = row->unconditional,
						  .special = row->exits};

		if (may_run(row, team))
			count_class(t, team, &workload, row->flags & PLAIN);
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
			configure_event(counter, event, rings);
			team->events[counter->index] = event;
			team->counters |= counter_bit(counter);
			*wanted &= ~(1U << event);
		}
	}
}

static void count_in_ring(struct trial *t, bool user, bool counts)
{
	struct team team = {.features = cpuid(1, 0).edx, .user = user, .counts = counts};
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
