/* Overflow interrupts that do not come. */
#include "sim/x86/families/select.h"
#include "sim/x86/faults/fault.h"

#define PMIS_IN_A_MILLISECOND 40
#define APIC_COMMAND 0x300
#define COINCIDENCE 5000 /* ticks */

static void never_interrupt(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (faulty_counters(cpu) & BIT(overflow->counter))
		overflow->interrupts = false;
}

FAULT("lost-interrupt", ON_BOTH, "overflow.delivery", "fail", "the last general counter overflows without an interrupt",
      .counters = LAST_GENERAL, .layer.overflow = never_interrupt);
FAULT("lost-fixed-interrupt", ON_INTEL, "overflow.delivery", "fail", "fixed counter 1 overflows without an interrupt",
      .min_version = 2, .counters = FIXED(1), .layer.overflow = never_interrupt);

static void sometimes_lose(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && (faulty_counters(cpu) & BIT(overflow->counter)) &&
	    ++cpu->fault_state % planted->amount == 0)
		overflow->interrupts = false;
}

FAULT("sometimes-lost-interrupt", ON_BOTH, "overflow.sustained", "fail", "every 50th overflow interrupt is lost",
      .counters = EVERY_COUNTER, .amount = 50, .layer.overflow = sometimes_lose);
FAULT("sometimes-lost-on-one-counter", ON_BOTH, "overflow.sustained", "fail",
      "every 90th overflow interrupt of the last general counter is lost", .counters = LAST_GENERAL, .amount = 90,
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

static void drop_on_cache_misses(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->interrupts &= cpu->counters[overflow->counter].config.event != EVENT_CACHE_MISSES;
}

FAULT("cache-misses-never-interrupt", ON_INTEL, "count.events", "warn",
      "an overflow on cache misses raises no interrupt", .layer.overflow = drop_on_cache_misses);

static void silence_cycles(struct sim_cpu *cpu, struct overflow *overflow)
{
	enum event event = cpu->counters[overflow->counter].config.event;

	if (event == EVENT_CYCLES || event == EVENT_CLOCKS)
		overflow->interrupts = false;
}

FAULT("watchdog-silent", "sim:p6,sim:netburst,sim:intel", "watchdog.lockup", "fail",
      "counters of cycles overflow without an interrupt", .layer.overflow = silence_cycles);

static void need_clear_status(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->interrupts &= !(cpu->status & BIT(overflow->counter));
}

FAULT("status-blocks-interrupt", ON_INTEL, "overflow.handlers", "warn",
      "a counter whose status bit is still set does not interrupt, which no manual rules out",
      .needs_global_registers = true, .layer.overflow = need_clear_status);

/* fault_state is the time until which an overflow is swallowed. */
static void note_posted_interrupt(struct sim_cpu *cpu, struct access *access)
{
	if (access->kind == ACCESS_APIC_WRITE && access->address == APIC_COMMAND)
		cpu->fault_state = cpu->clock + access->cost + COINCIDENCE;
}

static void swallow_overflow(struct sim_cpu *cpu, struct overflow *overflow)
{
	if (overflow->interrupts && cpu->clock <= cpu->fault_state)
		overflow->interrupts = overflow->sets_status = false;
}

FAULT("posted-nmi-swallows-overflow", "sim:intel,sim:p6", "virtual.coincide", "fail",
      "an overflow just after software has sent an NMI leaves no interrupt and no status",
      .layer = {.after = note_posted_interrupt, .overflow = swallow_overflow});

/* The CPU's fault_state says that interrupts are being dropped. */
static void follow_last_select(struct sim_cpu *cpu, struct access *access)
{
	if (is_write(access, ROLE_SELECT))
		cpu->fault_state = !(access->value & PERFEVTSEL_EN);
}

static void drop_interrupt(struct sim_cpu *cpu, struct overflow *overflow)
{
	overflow->interrupts &= !cpu->fault_state;
}

FAULT("xen-amd-stop-masks-pmi", ON_AMD, "overflow.bystanders", "fail",
      "a write that disables any select drops every counter's interrupts, until one enables a select",
      .layer = {.after = follow_last_select, .overflow = drop_interrupt});
