/* Overflow interrupts that are missing, late, early or repeated, and status that is wrong. */
#include "sim/x86/families/amd.h"
#include "sim/x86/families/intel.h"
#include "sim/x86/families/kvm.h"
#include "sim/x86/faults/fault.h"

#define SECOND_INTERRUPT_DELAY 5000 /* outlasts a handler, during which LVTPC may be masked */
#define SHORT_PERIOD 16
#define EVENTS_LOST_IN_PMI 200
#define MILLISECOND 1000000
#define PMIS_IN_A_MILLISECOND 40

static bool is_last(struct sim_cpu *cpu, const struct overflow *overflow)
{
	return &cpu->counters[overflow->counter] == last_counter(cpu);
}

static void never_interrupt(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (is_last(cpu, overflow))
		overflow->interrupts = false;
}

FAULT("lost-interrupt", ON_BOTH, "overflow.delivery", "fail", "the last general counter overflows without an interrupt",
      .layer.overflow = never_interrupt);

static void never_interrupt_fixed(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)cpu;
	if (overflow->counter == FIRST_FIXED + 1)
		overflow->interrupts = false;
}

FAULT("lost-fixed-interrupt", ON_INTEL, "overflow.delivery", "fail", "fixed counter 1 overflows without an interrupt",
      .min_version = 2, .layer.overflow = never_interrupt_fixed);

static void sometimes_lose(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && ++cpu->fault_state % 50 == 0)
		overflow->interrupts = false;
}

FAULT("sometimes-lost-interrupt", ON_BOTH, "overflow.sustained", "fail", "every 50th overflow interrupt is lost",
      .layer.overflow = sometimes_lose);

/* fault_state is the number of this millisecond, and below it the interrupts that came in it. */
static void limit_rate(struct sim_cpu *cpu, struct overflow *overflow)
{
	u64 start = cpu->clock / MILLISECOND << 32;

	cpu->fault_state = MAX(cpu->fault_state, start) + overflow->interrupts;
	if (cpu->fault_state - start > PMIS_IN_A_MILLISECOND)
		overflow->interrupts = false;
}

FAULT("interrupt-rate-limited", ON_BOTH, "overflow.sustained", "warn",
      "overflows beyond 40 in a millisecond set their status but do not interrupt", .layer.overflow = limit_rate);

static void interrupt_twice(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (!overflow->interrupts)
		return;
	raise_pmi(cpu, overflow->skid + SECOND_INTERRUPT_DELAY, false);
	overflow->merges = false;
}

FAULT("doubled-interrupt", ON_BOTH, "overflow.delivery", "fail", "each overflow interrupts a second time, soon after",
      .layer.overflow = interrupt_twice);

static void always_interrupt(struct sim_cpu *cpu)
{
	last_counter(cpu)->config.interrupts = true;
}

FAULT("interrupt-bit-ignored", ON_BOTH, "overflow.delivery", "fail",
      "the last general counter interrupts although its select says not to", .layer.program = always_interrupt);

static u64 early_events = 64;

/* fault_state says that this overflow's interrupt has already been sent. */
static u64 until_early_interrupt(const struct sim_cpu *cpu)
{
	const struct counter *counter = &cpu->counters[0];
	u64 room = counter_mask(counter) - counter->value;

	if (!is_running(cpu, counter) || !counter->config.interrupts || counter->fault_state)
		return SIM_NEVER;
	return room > early_events ? room - early_events : 0;
}

static void interrupt_early(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = &cpu->counters[0];

	(void)step;
	if (counter_mask(counter) - counter->value > early_events)
		counter->fault_state = 0;
	if (until_early_interrupt(cpu) == 0) {
		counter->fault_state = 1;
		raise_pmi(cpu, 0, true);
	}
}

static void skip_timely_interrupt(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->counter == 0 && cpu->counters[0].fault_state)
		overflow->interrupts = false;
}

FAULT("early-interrupt", ON_BOTH, "overflow.skid", "fail", "counter 0 interrupts 64 events before it overflows",
      .layer = {.stepped = interrupt_early, .overflow = skip_timely_interrupt, .budget = until_early_interrupt});

/* The overflow then comes before the handler looks, so only the place of the interrupt gives it away. */
static void only_slightly(struct sim_cpu *cpu)
{
	(void)cpu;
	early_events = 12;
}

FAULT("slightly-early-interrupt", ON_BOTH, "overflow.skid", "fail",
      "counter 0 interrupts 12 events before it overflows",
      .layer = {.boot = only_slightly,
		.stepped = interrupt_early,
		.overflow = skip_timely_interrupt,
		.budget = until_early_interrupt});

/* fault_state says that the counter was written while it ran, and so has a stale period. */
static void keep_period(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = is_running(cpu, access->counter);
	for_each_in_set(index, cpu->present & ~cpu->running)
		cpu->counters[index].fault_state = 0;
}

static void miss_stale_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (cpu->counters[overflow->counter].fault_state)
		overflow->interrupts = overflow->sets_status = false;
}

FAULT("kvm-stale-period-intel", ON_BOTH, "overflow.reload", "fail",
      "a write to a running counter changes its value but not when it overflows",
      .layer = {.after = keep_period, .overflow = miss_stale_overflow});

static void invert_masking(struct sim_cpu *cpu)
{
	cpu->pmi_masks_lvt = !cpu->pmi_masks_lvt;
}

FAULT("kvm-amd-lvtpc-masked", ON_AMD, "overflow.mask", "fail", "an interrupt masks LVTPC, as only Intel's parts should",
      .layer.boot = invert_masking);
FAULT("kvm-lvtpc-not-masked", ON_INTEL, "overflow.mask", "fail", "an interrupt leaves LVTPC unmasked",
      .layer.boot = invert_masking);

static void trail_far_behind(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->skid += random_between(&cpu->random, 200, 3000);
	overflow->merges = false;
}

FAULT("amd-late-nmi", ON_AMD, "overflow.together", "warn",
      "each NMI trails its overflow so far that an earlier handler may have served it",
      .layer.overflow = trail_far_behind);

static void show_stray_bits(struct sim_cpu *cpu, struct access *access)
{
	if (is_read(access, ROLE_STATUS) && access->value && one_in(cpu, 2))
		access->value |= BIT(random_between(&cpu->random, 16, 31));
}

static void load_old_microcode(struct sim_cpu *cpu)
{
	cpu->microcode = 0x0a101116;
}

FAULT("zen4-status-reserved-bits", ON_AMD, "overflow.status", "warn",
      "reserved bits show in the status after an overflow, on a Zen 4 with old microcode",
      .min_version = AMD_PERFMON_V2, .layer = {.boot = load_old_microcode, .after = show_stray_bits});
FAULT("status-stray-bits", ON_INTEL, "overflow.status", "fail",
      "reserved bits show in the status after an overflow, on a part with no such erratum", .min_version = 2,
      .layer.after = show_stray_bits);

static void never_set_status(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (is_last(cpu, overflow))
		overflow->sets_status = false;
}

FAULT("status-never-set", ON_BOTH, "overflow.status", "fail", "the last general counter never sets its status bit",
      .needs_global_registers = true, .layer.overflow = never_set_status);

static void need_interrupt_bit(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->sets_status = cpu->counters[overflow->counter].config.interrupts;
}

FAULT("status-needs-interrupt", ON_AMD, "overflow.status", "warn",
      "only a counter that interrupts sets its status bit, which AMD's text leaves open",
      .needs_global_registers = true, .layer.overflow = need_interrupt_bit);

static void refuse_status_set(struct sim_cpu *cpu)
{
	for_each_register(msr, cpu, ROLE_STATUS_SET)
		msr->rule = WRITE_FAULTS;
}

FAULT("status-set-faults", ON_AMD, "overflow.status", "fail", "the register that sets status bits faults",
      .needs_global_registers = true, .layer.boot = refuse_status_set);
FAULT("kvm-no-status-set", ON_AMD, "overflow.status", "warn",
      "the register that sets status bits faults, under a KVM that may be older than 6.18",
      .needs_global_registers = true, .layer = {.boot = refuse_status_set, .cpuid = kvm_show_signature});

static void clear_all_status(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR) && access->value)
		cpu->status = 0;
}

FAULT("status-clear-clears-all", ON_BOTH, "overflow.status", "fail", "clearing one status bit clears them all",
      .needs_global_registers = true, .layer.after = clear_all_status);

static void saturate(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (is_last(cpu, overflow) && !overflow->interrupts)
		last_counter(cpu)->value = counter_mask(last_counter(cpu));
}

FAULT("counter-saturates", ON_BOTH, "overflow.wrap", "fail",
      "with no interrupt asked for, the last general counter sticks at its top", .layer.overflow = saturate);

static void lose_second_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (cpu->fault_state == cpu->clock)
		overflow->sets_status = false;
	cpu->fault_state = cpu->clock;
}

FAULT("simultaneous-overflow-lost", ON_BOTH, "overflow.together", "fail",
      "of two counters that overflow together, only one sets its status bit", .needs_global_registers = true,
      .layer.overflow = lose_second_overflow);

static void lose_events(struct sim_cpu *cpu, const struct step *step)
{
	for_each_in_set(index, step->kind == STEP_DELIVERY ? cpu->running : 0)
		if (!cpu->counters[index].config.interrupts)
			cpu->counters[index].value -= MIN(cpu->counters[index].value, EVENTS_LOST_IN_PMI);
}

FAULT("interrupt-loses-events", ON_BOTH, "overflow.conserve", "fail",
      "each overflow interrupt takes 200 events from the counters that only count", .layer.stepped = lose_events);

/* fault_state says that the last value written was a short period. */
static void note_short_period(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = counter_mask(access->counter) - access->counter->value < SHORT_PERIOD;
}

FAULT("short-period-lost", ON_BOTH, "overflow.periods", "fail", "a period of 16 or less wraps unnoticed",
      .layer = {.after = note_short_period, .overflow = miss_stale_overflow});

static void thaw(struct sim_cpu *cpu, struct overflow *overflow)
{
	(void)overflow;
	cpu->status &= ~GLOBAL_STATUS_CTR_FRZ;
	reprogram(cpu);
}

FAULT("freeze-ignored", ON_INTEL, "overflow.freeze", "fail", "freeze on PMI is accepted and does nothing",
      .min_version = 4, .layer.overflow = thaw);
