/* State that outlives what it was for: an old period, an old vector, a freeze, a saved reading. */
#include "sim/x86/families/intel.h"
#include "sim/x86/faults/fault.h"
#include "sim/x86/lvt.h"

#define LVT_MODE_AND_VECTOR 0x7ffU
#define LVT_MODE 0x700U
#define NEAR_OVERFLOW 100000
#define LATE_ECHO 5000
#define EVENTS_MISSED 10
#define HEAD_START 1500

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

/* fault_state is the last vector that LVTPC was given. */
static void note_vector(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_APIC_WRITE && access->address == APIC_LVTPC &&
	    !(access->value & (LVT_MODE | LVT_MASKED)))
		cpu->fault_state = access->value & LVT_MODE_AND_VECTOR;
}

static void use_old_vector(const struct sim_cpu *cpu, u32 offset, u32 *value)
{
	if (offset == APIC_LVTPC && cpu->fault_state)
		*value = (*value & ~LVT_MODE_AND_VECTOR) | (u32)cpu->fault_state;
}

FAULT("vector-sticks", ON_INTEL, "overflow.delivery", "fail",
      "once LVTPC has had a vector, it never sends an NMI again",
      .layer = {.after = note_vector, .apic_value = use_old_vector});

static void keep_freeze(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_STATUS_CLEAR) && (cpu->debug_control & DEBUGCTL_FREEZE_PERFMON_ON_PMI))
		access->value &= ~GLOBAL_STATUS_CTR_FRZ;
}

FAULT("freeze-never-thaws", ON_INTEL, "overflow.freeze", "fail", "CTR_Frz cannot be cleared while freeze on PMI is on",
      .min_version = 4, .layer.before = keep_freeze);

/* A counter's fault_state is the last value written to it. */
static void read_written_value(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = access->counter->value;
	if (access->kind == ACCESS_RDPMC && access->counter->config.interrupts &&
	    (cpu->status & BIT(counter_index(cpu, access->counter))))
		access->value = access->counter->fault_state;
}

FAULT("rdpmc-hides-overflow", ON_INTEL, "cost.handler", "fail",
      "until its overflow is acknowledged, RDPMC gives the value that a counter was loaded with",
      .needs_global_registers = true, .layer.after = read_written_value);

static void echo_now_and_then(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && ++cpu->fault_state % 200 == 0) {
		raise_pmi(cpu, overflow->skid + LATE_ECHO, false);
		overflow->merges = false;
	}
}

FAULT("sometimes-doubled-interrupt", ON_AMD, "overflow.sustained", "warn", "every 200th overflow interrupts twice",
      .layer.overflow = echo_now_and_then);

static void interrupt_on_acknowledge(struct sim_cpu *cpu, struct access *access)
{
	const struct counter *counter = last_counter(cpu);

	if (is_write(access, ROLE_STATUS_CLEAR) && access->value && is_running(cpu, counter) &&
	    counter->config.interrupts && !(access->value & BIT(counter_index(cpu, counter))))
		raise_pmi(cpu, 0, true);
}

FAULT("acknowledge-interrupts", ON_AMD, "overflow.bystanders", "fail",
      "the last counter interrupts when another's status bit is cleared", .needs_global_registers = true,
      .layer.after = interrupt_on_acknowledge);

/* fault_state says that the CPU has halted since user code last ran. */
static void wake_late(struct sim_cpu *cpu, struct step *step)
{
	if (step->kind == STEP_HALT)
		cpu->fault_state = 1;
	if (cpu->fault_state && step->ring == 3 && step->events[EVENT_INSTRUCTIONS] > EVENTS_MISSED) {
		step->events[EVENT_INSTRUCTIONS] -= EVENTS_MISSED;
		cpu->fault_state = 0;
	}
}

FAULT("counters-wake-late", ON_INTEL, "overflow.idle", "fail", "10 instructions of user code go uncounted after a halt",
      .layer.step = wake_late);

/* The counter holds more than it shows. */
static void add_head_start(struct sim_cpu *cpu, struct access *access)
{
	struct counter *counter = last_counter(cpu);

	if (access->counter != counter)
		return;
	if (access->kind == ACCESS_WRMSR)
		counter->value = (counter->value + HEAD_START) & counter_mask(counter);
	else
		access->value = (access->value - HEAD_START) & counter_mask(counter);
}

FAULT("early-overflow", ON_AMD, "overflow.sustained", "fail",
      "the last counter sets its status and interrupts 1,500 events before it wraps", .layer.after = add_head_start);
