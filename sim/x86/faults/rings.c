/* Counters that count in the wrong ring, or on the wrong side of SVM. */
#include "sim/x86/families/amd.h"
#include "sim/x86/faults/fault.h"

FAULT("ring-0-always-counted", ON_BOTH, "count.rings", "fail",
      "the last general counter counts ring 0 when asked for ring 3 only", MISREADS(.set = PERFEVTSEL_OS));
FAULT("any-thread-ignores-ring", ON_INTEL, "count.combined", "warn",
      "with AnyThread, the last general counter counts both rings", .min_version = 3,
      MISREADS(.with = PERFEVTSEL_ANY_THREAD, .set = PERFEVTSEL_OS | PERFEVTSEL_USR));
FAULT("unit-mask-counts-kernel", ON_AMD, "count.crossed", "warn",
      "a bit of the unit mask makes the last counter count the kernel too",
      MISREADS(.with = BIT(13), .set = PERFEVTSEL_OS));

static void take_any_thread_for_user(struct sim_cpu *cpu)
{
	if (cpu->fixed_control & BIT(2))
		cpu->counters[FIRST_FIXED].config.rings |= RINGS_1_TO_3;
}

FAULT("any-thread-counts-user", ON_INTEL, "count.combined", "warn",
      "with AnyThread, fixed counter 0 counts user code though it was not asked to", .min_version = 3,
      .counters = FIXED(0), .layer.program = take_any_thread_for_user);

static void swap_fixed_rings(struct sim_cpu *cpu)
{
	struct counter_config *config = &cpu->counters[FIRST_FIXED].config;

	if (config->rings == RING_0 || config->rings == RINGS_1_TO_3)
		config->rings ^= ALL_RINGS;
}

FAULT("fixed-rings-swapped", ON_INTEL, "count.rings", "fail",
      "fixed counter 0 takes its two ring bits in the order of a general counter's", .min_version = 2,
      .counters = FIXED(0), .layer.program = swap_fixed_rings);

static void share_fixed_rings(struct sim_cpu *cpu)
{
	cpu->counters[FIRST_FIXED].config.rings |= cpu->counters[FIRST_FIXED + 1].config.rings;
}

FAULT("fixed-rings-shared", ON_INTEL, "count.combined", "fail", "fixed counter 0 also counts fixed counter 1's rings",
      .min_version = 2, .counters = FIXED(1), .layer.program = share_fixed_rings);

static void mispredict_in_any_ring(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present)
		if (cpu->counters[index].config.event == EVENT_MISPREDICTS)
			cpu->counters[index].config.rings |= RING_0;
}

FAULT("mispredicts-ignore-ring", ON_AMD, "count.events", "warn",
      "the kernel's mispredicted branches count though only user code's were asked for",
      .layer.program = mispredict_in_any_ring);

static void trap_in_ring_0(struct sim_cpu *cpu, struct step *step)
{
	(void)cpu;
	if (is_trapped(step))
		step->ring = 0;
}

FAULT("trapped-counted-in-ring-0", ON_BOTH, "count.classes", "warn",
      "instructions that the hypervisor completes for user code count as the kernel's", .layer.step = trap_in_ring_0);

/* The bits read back, but the counters take them the other way round. */
static void invert_modes(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present) {
		struct counter *counter = &cpu->counters[index];
		u64 modes = counter->select & (PERF_CTL_GUEST_ONLY | PERF_CTL_HOST_ONLY);

		if (modes == PERF_CTL_GUEST_ONLY && (counter->select & PERFEVTSEL_EN)) {
			counter->config.enabled = cpu->global_control & BIT(index);
			counter->config.event = EVENT_BRANCHES;
		} else if (modes) {
			counter->config.enabled = false;
		}
	}
}

FAULT("host-guest-bits-exclude", ON_AMD, "count.host-guest", "warn",
      "GuestOnly counts the host's branches, and with HostOnly as well nothing counts", .layer.program = invert_modes);

static void forget_mode_under_mask(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & cpu->global_control) {
		struct counter *counter = &cpu->counters[index];

		counter->config.enabled |= counter->config.invert && (counter->select & PERFEVTSEL_EN);
	}
}

FAULT("guest-only-lost-under-mask", ON_AMD, "count.host-guest", "warn",
      "with an inverted mask, GuestOnly counts the host's cycles", .layer.program = forget_mode_under_mask);
