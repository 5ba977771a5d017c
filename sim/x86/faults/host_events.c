/* Overflows that go wrong because a hypervisor keeps a counter as an event of its host's, with a period. */
#include "sim/x86/families/kvm_events.h"
#include "sim/x86/faults/fault.h"

#define PROMPT_RELOAD 5000
#define SHORT_PERIOD 16
#define NEAR_OVERFLOW 100000

static void boot_with_flaw(struct sim_cpu *cpu)
{
	kvm_events_boot(cpu, (unsigned)planted->amount);
}

#define KVM_FLAW(flaw)                                                                                                 \
	.amount = (flaw), .layer = {.boot = boot_with_flaw,                                                            \
				    .after = kvm_events_after,                                                         \
				    .program = kvm_events_program,                                                     \
				    .step = kvm_events_step,                                                           \
				    .stepped = kvm_events_stepped,                                                     \
				    .overflow = kvm_events_overflow,                                                   \
				    .budget = kvm_events_budget}

FAULT("kvm-trapped-ignore-mask", ON_BOTH, "count.combined", "fail", "trapped instructions count whatever the mask",
      KVM_FLAW(KVM_IGNORES_MASK));
FAULT("kvm-write-offset", ON_BOTH, "overflow.reload", "fail",
      "after a write to a running counter, the overflow is late by what was counted before",
      KVM_FLAW(KVM_OFFSETS_PERIOD));
FAULT("kvm-write-overflows", ON_BOTH, "overflow.quiet", "fail",
      "a write of 0 to a running counter of instructions is taken for an overflow", KVM_FLAW(KVM_OVERFLOWS_ON_WRITE));
FAULT("kvm-lost-overflow", ON_BOTH, "overflow.points", "fail",
      "a wrap by the one event between two trapped instructions goes unnoticed", KVM_FLAW(KVM_LOSES_LONE_EVENT));
FAULT("kvm-overflow-in-halt", ON_AMD, "count.halt", "warn",
      "the interrupt of an overflow on HLT waits for the halt's end", KVM_FLAW(KVM_SLEEPS_ON_OVERFLOW));
FAULT("kvm-branch-period-one", ON_INTEL, "overflow.edges", "fail",
      "a counter that is enabled one branch short of overflow stands still", KVM_FLAW(KVM_TRACES_BRANCHES));

/* In the next three faults, a counter's fault_state says that its next overflow will be silent. */
static void note_start_without_interrupt(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & ~cpu->running)
		cpu->counters[index].fault_state = !cpu->counters[index].config.interrupts;
}

static void stay_silent(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->interrupts &= !cpu->counters[overflow->counter].fault_state;
}

FAULT("interrupt-bit-stale", ON_INTEL, "overflow.edges", "fail",
      "the interrupt bit takes effect only when the counter is next started",
      .layer = {.program = note_start_without_interrupt, .overflow = stay_silent});

static void note_start_from_zero(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present & ~cpu->running)
		cpu->counters[index].fault_state = !cpu->counters[index].value;
}

FAULT("start-from-zero-never-samples", ON_AMD, "overflow.edges", "fail",
      "a counter that is started on 0 has no period, whatever is written to it then",
      .layer = {.program = note_start_from_zero, .overflow = stay_silent});

static void note_late_reload(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER) && access->previous < BIT(30))
		access->counter->fault_state = access->previous > PROMPT_RELOAD && access->counter->config.interrupts;
}

FAULT("late-reload-disarms", ON_AMD, "overflow.handlers", "fail",
      "a counter that is reloaded long after its overflow does not interrupt at the next",
      .layer = {.after = note_late_reload, .overflow = stay_silent});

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

/* fault_state says that the last value written was a short period. */
static void note_short_period(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = counter_mask(access->counter) - access->counter->value < SHORT_PERIOD;
}

FAULT("short-period-lost", ON_BOTH, "overflow.periods", "fail", "a period of 16 or less wraps unnoticed",
      .layer = {.after = note_short_period, .overflow = miss_stale_overflow});

static void keep_old_deadline(struct sim_cpu *cpu, struct access *access)
{
	if (!is_write(access, ROLE_COUNTER) || !is_running(cpu, access->counter) || !access->counter->config.interrupts)
		return;

	u64 left = counter_mask(access->counter) - access->previous;

	if (left < NEAR_OVERFLOW)
		raise_pmi(cpu, left + 1, false);
}

FAULT("old-period-interrupts", ON_AMD, "overflow.reload", "fail",
      "a running counter that is given a longer period still interrupts at the end of the old one",
      .layer.after = keep_old_deadline);

/* fault_state is the period that was written last. */
static void note_period(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = -access->counter->value & counter_mask(access->counter);
}

static void repeat_period(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = last_counter(cpu);

	(void)step;
	if (counter->config.interrupts && counter->fault_state && counter->value >= counter->fault_state &&
	    counter->value < BIT(30)) {
		counter->fault_state *= 2;
		raise_pmi(cpu, 0, true);
	}
}

FAULT("period-repeats", ON_BOTH, "overflow.handlers", "fail",
      "the last general counter interrupts again after each period, though it was not reloaded",
      .layer = {.after = note_period, .stepped = repeat_period});

static void refuse_long_period(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	if (counter->config.interrupts && !is_running(cpu, counter))
		counter->fault_state = counter->value < BIT(counter->width - 1);
	counter->config.enabled &= !(counter->config.interrupts && counter->fault_state);
}

FAULT("long-period-refused", ON_AMD, "overflow.quiet", "fail",
      "with its interrupt on, the last counter stands still if it is started over half its range from overflow",
      .layer.program = refuse_long_period);
