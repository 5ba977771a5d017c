/* Faults at a counter's wrap or carry, and in what follows one. */
#include "sim/x86/faults/fault.h"

#define SKIPPED_EVENTS 4096
#define HEAD_START 1500

static void saturate(struct sim_cpu *cpu, struct overflow *overflow)
{
	struct counter *counter = &cpu->counters[overflow->counter];

	if (counter == last_counter(cpu) && !overflow->interrupts)
		counter->value = counter_mask(counter);
}

FAULT("counter-saturates", ON_BOTH, "overflow.wrap", "fail",
      "with no interrupt asked for, the last general counter sticks at its top", .layer.overflow = saturate);

static void skip_at_wrap(struct sim_cpu *cpu, struct overflow *overflow)
{
	struct counter *counter = &cpu->counters[overflow->counter];

	counter->value = (counter->value + SKIPPED_EVENTS) & counter_mask(counter);
}

FAULT("wrap-skips-ahead", "sim:p6,sim:netburst,sim:k7", "virtual.extend", "fail", "a counter wraps to 4096, not to 0",
      .layer.overflow = skip_at_wrap);
FAULT("silent-wrap-skips-ahead", "sim:p5,sim:cyrix", "virtual.poll", "fail",
      "a counter that cannot interrupt wraps to 4096, not to 0", .layer.overflow = skip_at_wrap);

static void skip_at_interrupt(struct sim_cpu *cpu, struct overflow *overflow)
{
	struct counter *counter = &cpu->counters[overflow->counter];

	counter->value += overflow->interrupts && counter == last_counter(cpu) ? 32 : 0;
}

FAULT("wrap-skips", ON_AMD, "overflow.points", "fail", "the last counter gains 32 at each overflow that interrupts",
      .layer.overflow = skip_at_interrupt);

static void note_low_halves(struct sim_cpu *cpu, struct step *step)
{
	(void)step;
	for_each_in_set(index, cpu->running)
		cpu->counters[index].fault_state = cpu->counters[index].value & low_bits(32);
}

static void skip_at_carry(struct sim_cpu *cpu, const struct step *step)
{
	(void)step;
	for_each_in_set(index, cpu->running)
		if ((cpu->counters[index].value & low_bits(32)) < cpu->counters[index].fault_state)
			add_to_counter(cpu, (unsigned)index, SKIPPED_EVENTS);
}

FAULT("carry-skips-ahead", "sim:p5,sim:p6", "virtual.tasks", "fail", "a carry out of bit 31 adds 4096 events",
      .layer = {.step = note_low_halves, .stepped = skip_at_carry});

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

static void overflow_falsely(struct sim_cpu *cpu, const struct counter *counter)
{
	cpu->status |= BIT(counter_index(cpu, counter));
	if (counter->config.interrupts)
		raise_pmi(cpu, 0, true);
}

static void overflow_on_write(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_COUNTER) && access->previous == counter_mask(access->counter))
		overflow_falsely(cpu, access->counter);
}

FAULT("write-overflows", ON_BOTH, "overflow.quiet", "fail", "a write to a counter that holds all ones overflows it",
      .layer.after = overflow_on_write);

static void note_value(struct sim_cpu *cpu, struct step *step)
{
	(void)step;
	last_counter(cpu)->fault_state = last_counter(cpu)->value;
}

static void overflow_on_carry(struct sim_cpu *cpu, const struct step *step)
{
	struct counter *counter = last_counter(cpu);

	(void)step;
	if (counter->value >> 32 > counter->fault_state >> 32)
		overflow_falsely(cpu, counter);
}

FAULT("carry-overflows", ON_BOTH, "overflow.quiet", "fail", "a carry out of bit 31 overflows the last general counter",
      .layer = {.step = note_value, .stepped = overflow_on_carry});

/* From here on, a counter's fault_state says that it has wrapped since it was last written. */
static void note_write(struct sim_cpu *cpu, struct access *access)
{
	(void)cpu;
	if (is_write(access, ROLE_COUNTER))
		access->counter->fault_state = 0;
}

static void show_carry(struct sim_cpu *cpu, struct access *access)
{
	note_write(cpu, access);
	if (access->kind == ACCESS_RDPMC && access->counter && access->counter->fault_state)
		access->value += counter_mask(access->counter) + 1;
}

static void note_wrap(struct sim_cpu *cpu, struct overflow *overflow)
{
	cpu->counters[overflow->counter].fault_state = 1;
}

FAULT("kvm-rdpmc-unmasked", ON_BOTH, "register.routes", "fail", "after a wrap, RDPMC shows the carry above the width",
      .layer = {.after = show_carry, .overflow = note_wrap});

static void interrupt_on_zero(struct sim_cpu *cpu, struct access *access)
{
	note_write(cpu, access);
	for_each_in_set(index, access->kind == ACCESS_APIC_WRITE ? cpu->running : 0)
		if (cpu->counters[index].fault_state && !cpu->counters[index].value)
			overflow_falsely(cpu, &cpu->counters[index]);
}

FAULT("xen-zero-interrupts-for-ever", ON_INTEL, "overflow.points", "warn",
      "a counter that rests on 0 after its overflow interrupts at each unmask, as Xen found on Nehalem",
      .layer = {.after = interrupt_on_zero, .overflow = note_wrap});

static void keep_status_on_zero(struct sim_cpu *cpu, struct access *access)
{
	note_write(cpu, access);
	for_each_in_set(index, is_write(access, ROLE_GLOBAL_CONTROL) ? cpu->running & ~access->value : 0)
		if (cpu->counters[index].fault_state && cpu->counters[index].value < 1000 &&
		    cpu->counters[index].config.rings == ALL_RINGS)
			cpu->counters[index].fault_state = 2;
	for_each_in_set(index, cpu->present)
		cpu->status |= cpu->counters[index].fault_state == 2 ? BIT(index) : 0;
}

FAULT("status-sticks-at-stop", ON_INTEL, "overflow.points", "warn",
      "the status of a counter that is stopped just after its overflow cannot be cleared until it is written",
      .needs_global_registers = true, .layer = {.after = keep_status_on_zero, .overflow = note_wrap});

static void wait_for_reload(struct sim_cpu *cpu)
{
	struct counter *counter = last_counter(cpu);

	counter->config.enabled &= !(counter->fault_state && counter->config.interrupts);
}

FAULT("waits-for-reload", ON_INTEL, "overflow.handlers", "fail",
      "the last general counter stands still from its interrupt until it is reloaded",
      .layer = {.after = note_write, .program = wait_for_reload, .overflow = note_wrap});
