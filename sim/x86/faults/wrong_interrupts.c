/* Interrupts that have no cause, come at the wrong time, or do not obey LVTPC. */
#include "sim/x86/disturbance.h"
#include "sim/x86/families/select.h"
#include "sim/x86/faults/fault.h"
#include "sim/x86/lvt.h"

#define SECOND_INTERRUPT_DELAY 5000 /* outlasts a handler, during which LVTPC may be masked */
#define FOREIGN_NMI_TICKS 5000000
#define SKID_GROWTH 16
#define LVT_MODE_AND_VECTOR 0x7ffU

FAULT("interrupt-bit-ignored", ON_BOTH, "overflow.delivery", "fail",
      "the last general counter interrupts although its select says not to", MISREADS(.set = PERFEVTSEL_INT));

/* This happens to one overflow in `amount`. */
static void interrupt_twice(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && ++cpu->fault_state % planted->amount == 0) {
		raise_pmi(cpu, overflow->skid + SECOND_INTERRUPT_DELAY, false);
		overflow->merges = false;
	}
}

FAULT("doubled-interrupt", ON_BOTH, "overflow.delivery", "fail", "each overflow interrupts a second time, soon after",
      .amount = 1, .layer.overflow = interrupt_twice);
FAULT("sometimes-doubled-interrupt", ON_AMD, "overflow.sustained", "warn", "every 200th overflow interrupts twice",
      .amount = 200, .layer.overflow = interrupt_twice);

static void interrupt_on_far_transfer(struct sim_cpu *cpu, const struct step *step)
{
	if (step->events[EVENT_FAR_TRANSFERS] > 8 && cpu->running)
		raise_pmi(cpu, 0, true);
}

FAULT("interrupt-while-counting", ON_BOTH, "count.far", "fail",
      "a burst of far transfers raises a PMI while any counter runs", .layer.stepped = interrupt_on_far_transfer);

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

/* fault_state is the time of the last NMI. */
static void send_nmi(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	if (cpu->clock - cpu->fault_state < FOREIGN_NMI_TICKS)
		return;
	cpu->signals |= SIM_SIGNAL_NMI;
	cpu->fault_state = cpu->clock;
}

static u64 until_nmi(const struct sim_cpu *cpu)
{
	return instructions_until(cpu, cpu->fault_state + FOREIGN_NMI_TICKS);
}

FAULT("steady-foreign-nmis", ON_INTEL, "overflow.sustained", "warn", "another device sends 200 NMIs a second",
      .layer = {.stepped = send_nmi, .budget = until_nmi});

/* The interrupt comes `amount` events early. fault_state says that this overflow's has already been sent. */
static u64 until_early_interrupt(const struct sim_cpu *cpu)
{
	const struct counter *counter = &cpu->counters[0];
	u64 room = counter_mask(counter) - counter->value;

	if (!is_running(cpu, counter) || !counter->config.interrupts || counter->fault_state)
		return SIM_NEVER;
	return room > planted->amount ? room - planted->amount : 0;
}

static void interrupt_early(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = &cpu->counters[0];

	(void)step;
	if (counter_mask(counter) - counter->value > planted->amount)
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
      .amount = 64,
      .layer = {.stepped = interrupt_early, .overflow = skip_timely_interrupt, .budget = until_early_interrupt});

/* Here the overflow comes before the handler looks, so only the place of the interrupt gives it away. */
FAULT("slightly-early-interrupt", ON_BOTH, "overflow.skid", "fail",
      "counter 0 interrupts 12 events before it overflows", .amount = 12,
      .layer = {.stepped = interrupt_early, .overflow = skip_timely_interrupt, .budget = until_early_interrupt});

static void trail_far_behind(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->skid += random_between(&cpu->random, 200, 3000);
	overflow->merges = false;
}

FAULT("amd-late-nmi", ON_AMD, "overflow.together", "warn",
      "each NMI trails its overflow so far that an earlier handler may have served it",
      .layer.overflow = trail_far_behind);

/* fault_state is the counter's overflows since its interrupt was turned on. */
static void end_drift(struct sim_cpu *cpu)
{
	for_each_in_set(index, cpu->present)
		cpu->counters[index].fault_state *= cpu->counters[index].config.interrupts;
}

static void drift(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->skid += SKID_GROWTH * cpu->counters[overflow->counter].fault_state++;
}

FAULT("period-drifts", ON_INTEL, "overflow.sustained", "warn",
      "each interrupt comes 16 instructions later than the last", .layer = {.program = end_drift, .overflow = drift});

static void invert_masking(struct sim_cpu *cpu)
{
	cpu->pmi_masks_lvt = !cpu->pmi_masks_lvt;
}

FAULT("kvm-amd-lvtpc-masked", ON_AMD, "overflow.mask", "fail", "an interrupt masks LVTPC, as only Intel's parts should",
      .layer.boot = invert_masking);
FAULT("kvm-lvtpc-not-masked", ON_INTEL, "overflow.mask", "fail", "an interrupt leaves LVTPC unmasked",
      .layer.boot = invert_masking);

static void bypass_mask(struct sim_cpu *cpu, struct overflow *overflow)
{
	cpu->signals |= overflow->interrupts ? SIM_SIGNAL_NMI : 0;
	overflow->interrupts = false;
}

FAULT("mask-ignored", ON_AMD, "overflow.quiet", "fail", "an overflow is an NMI, whatever LVTPC says",
      .layer.overflow = bypass_mask);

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
